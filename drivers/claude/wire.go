package claude

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
)

// The same name has different shapes in different lines, so a line is decoded
// twice: as a header, and then as the type that the header names.
type header struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	RequestID string `json:"request_id"`
}

type userMessage struct {
	Type string `json:"type"`
	UUID string `json:"uuid"`
	// Verbatim turns off slash commands and the expansion of @file.
	Verbatim bool        `json:"client_composed"`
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
	Subtype       string     `json:"subtype"`
	Hooks         *hookTable `json:"hooks,omitzero"`
	TaskID        string     `json:"task_id,omitempty"`
	CancelQueued  bool       `json:"cancel_queued,omitzero"`
	SkipBehaviors bool       `json:"skip_behaviors,omitzero"`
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

// cliRequest is a control request of the CLI's: for permission, or for a hook.
type cliRequest struct {
	Subtype string `json:"subtype"`
	translate.Permission
	AgentID  string `json:"agent_id"`
	Callback string `json:"callback_id"`
}

type systemInit struct {
	SessionID string `json:"session_id"`
	Dir       string `json:"cwd"`
	Model     string `json:"model"`
	Version   string `json:"claude_code_version"`
}

type stateChange struct {
	State string `json:"state"`
}

type lifecycle struct {
	UUID  string `json:"command_uuid"`
	State string `json:"state"`
}

// origin says whose line it is. Older versions give only the spawning call.
type origin struct {
	AgentID   string `json:"agent_id"`
	SpawnCall string `json:"parent_tool_use_id"`
}

type assistantLine struct {
	origin
	Error   string            `json:"error"`
	Message translate.Message `json:"message"`
}

type userLine struct {
	origin
	Message translate.Message `json:"message"`
	Detail  drivers.JSON      `json:"tool_use_result"`
}

type streamLine struct {
	origin
	Event struct {
		Type    string            `json:"type"`
		Message translate.Message `json:"message"`
		Block   translate.Block   `json:"content_block"`
		Delta   translate.Block   `json:"delta"`
		Usage   translate.Usage   `json:"usage"`
	} `json:"event"`
}

type mirrorLine struct {
	Entries []struct {
		Type    string       `json:"type"`
		AgentID string       `json:"agentId"`
		Message drivers.JSON `json:"message"`
	} `json:"entries"`
}

// A task is a subagent or a command in the background.
type task struct {
	ID          string `json:"task_id"`
	Type        string `json:"task_type"`
	Parent      string `json:"parent_task_id"`
	CallID      string `json:"tool_use_id"`
	Description string `json:"description"`
	Role        string `json:"subagent_type"`
	Prompt      string `json:"prompt"`
	Status      string `json:"status"`
	Summary     string `json:"summary"`
}

type backgroundLine struct {
	Tasks []task `json:"tasks"`
}

type retry struct {
	AgentID  string  `json:"agent_id"`
	Attempt  int     `json:"attempt"`
	Max      int     `json:"max_retries"`
	DelayMs  float64 `json:"retry_delay_ms"`
	Status   int     `json:"error_status"`
	Error    string  `json:"error"`
	Category string  `json:"error_category"`
}

type progressLine struct {
	Retry *retry `json:"subagent_retry"`
}

// remark is a system line that only has something to tell.
type remark struct {
	origin
	Content string `json:"content"`
	Message string `json:"message"`
}

type rateLimitLine struct {
	Info struct {
		Status string `json:"status"`
	} `json:"rate_limit_info"`
}

// A result ends one turn of the main agent.
type result struct {
	Subtype    string                `json:"subtype"`
	IsError    bool                  `json:"is_error"`
	Text       string                `json:"result"`
	Errors     []string              `json:"errors"`
	Status     int                   `json:"api_error_status"`
	StopReason string                `json:"stop_reason"`
	Turns      int                   `json:"num_turns"`
	Deferred   *translate.Block      `json:"deferred_tool_use"`
	Cost       float64               `json:"total_cost_usd"`
	Models     map[string]modelUsage `json:"modelUsage"`
}

func (r *result) failed() bool { return r.IsError || r.StopReason == "refusal" }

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
