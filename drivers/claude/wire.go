package claude

import (
	"github.com/fanloft/fanloft/drivers"
)

type userMessage struct {
	Type string `json:"type"`
	UUID string `json:"uuid"`
	// Verbatim turns off slash commands and the expansion of @file.
	Verbatim bool        `json:"client_composed,omitzero"`
	Message  userContent `json:"message"`
}

type userContent struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type controlRequest struct {
	Type    string  `json:"type"`
	ID      string  `json:"request_id"`
	Request control `json:"request"`
}

// control is a request of ours.
type control struct {
	Subtype       string       `json:"subtype"`
	Hooks         *hookTable   `json:"hooks,omitzero"`
	TaskID        string       `json:"task_id,omitempty"`
	CancelQueued  bool         `json:"cancel_queued,omitzero"`
	SkipBehaviors bool         `json:"skip_behaviors,omitzero"`
	Mode          string       `json:"mode,omitempty"`
	Model         string       `json:"model,omitempty"`
	Settings      flagSettings `json:"settings,omitzero"`
}

// flagSettings last as long as the process, and are written to no file.
type flagSettings struct {
	Effort string `json:"effortLevel"`
}

type controlResponse struct {
	Type     string `json:"type"`
	Response reply  `json:"response"`
}

// A reply answers a control request, in either direction.
type reply struct {
	Subtype string       `json:"subtype"`
	ID      string       `json:"request_id"`
	Body    drivers.JSON `json:"response,omitzero"`
	Error   string       `json:"error,omitempty"`
}

func (r reply) refused() bool { return r.Subtype != "success" }

type systemInit struct {
	loadFailures
	Mode         string   `json:"permissionMode"`
	Effort       string   `json:"effort"`
	TerminalOnly []string `json:"terminal_slash_commands"`
	SessionID    string   `json:"session_id"`
	Dir          string   `json:"cwd"`
	Model        string   `json:"model"`
	Version      string   `json:"claude_code_version"`
}

type stateChange struct {
	State string `json:"state"`
}

type lifecycle struct {
	UUID  string `json:"command_uuid"`
	State string `json:"state"`
}

// An account is the CLI's running total over all agents.
type account struct {
	Cost   float64               `json:"total_cost_usd"`
	Models map[string]modelUsage `json:"model_usage"`
}

type modelUsage struct {
	Input         int64  `json:"inputTokens"`
	Output        int64  `json:"outputTokens"`
	CacheRead     int64  `json:"cacheReadInputTokens"`
	CacheCreation int64  `json:"cacheCreationInputTokens"`
	Window        int64  `json:"contextWindow"`
	Canonical     string `json:"canonicalModel"`
}
