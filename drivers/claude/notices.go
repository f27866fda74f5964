package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

func (s *session) notify(text string) { s.sink.Emit(drivers.Main, &drivers.Notice{Text: text}) }

func (s *session) warn(agent, text string) {
	s.sink.Emit(agent, &drivers.Notice{Warning: true, Text: text})
}

func (s *session) warnIfRefused(what string) func(reply) {
	return func(r reply) {
		if r.refused() {
			s.warn(drivers.Main, "Claude Code could not "+what+": "+r.Error)
		}
	}
}

// showActivity names a slow phase. When it ends, a compaction round it shows again.
func (s *session) showActivity(text string) {
	if text == "" && s.cli.compacting {
		text = "compacting the conversation"
	}
	s.sink.Emit(drivers.Main, &drivers.Activity{Text: text})
}

// A remark is a system line that only has something to tell. Each kind has its
// own name for the words.
type remark struct {
	origin
	Subtype  string `json:"subtype"`
	Content  string `json:"content"`
	Message  string `json:"message"`
	Text     string `json:"text"`
	Error    string `json:"error"`
	Reason   string `json:"reason"`
	Refusal  string `json:"api_refusal_explanation"`
	Level    string `json:"level"`
	Priority string `json:"priority"`
	Stops    bool   `json:"prevent_continuation"`
}

func (r remark) words() string {
	return strings.TrimSpace(cmp.Or(r.Content, r.Message, r.Text, r.Error, r.Reason, strings.ReplaceAll(r.Subtype, "_", " ")) + "\n" + r.Refusal)
}

func warning(prefix string) handler {
	return decoded(func(s *session, r remark) { s.warn(s.author(r.origin), prefix+r.words()) })
}

func (s *session) onInformation(r remark) {
	text := r.words()
	if r.Stops {
		text, _, _ = strings.Cut(text, "\nOriginal prompt: ")
		text = strings.Join(strings.Fields(text), " ")
		s.cli.stoppedBy = text
	}
	urgent := r.Stops || r.Level == "warning" || r.Priority == "high" || r.Priority == "immediate"
	s.sink.Emit(s.author(r.origin), &drivers.Notice{Warning: urgent, Text: text})
}

type statusLine struct {
	Status        string `json:"status"`
	Mode          string `json:"permissionMode"`
	CompactResult string `json:"compact_result"`
	CompactError  string `json:"compact_error"`
}

func (s *session) onStatus(line statusLine) {
	s.showSettings(drivers.Settings{Mode: translate.ModeID(line.Mode)})
	if line.CompactResult == "failed" {
		s.warn(drivers.Main, "the conversation could not be compacted: "+cmp.Or(line.CompactError, "no reason was given"))
	}
	switch compacting := line.Status == "compacting"; {
	case compacting != s.cli.compacting:
		s.cli.compacting = compacting
		s.showActivity("")
	case compacting, line.Status == "", line.Status == "requesting": // the last precedes every model call
		s.alive()
	default:
		s.showActivity(line.Status)
	}
}

type compactLine struct {
	Metadata struct {
		Tokens int64 `json:"post_tokens"`
	} `json:"compact_metadata"`
}

func (s *session) onCompacted(line compactLine) {
	s.notify("the conversation was compacted")
	s.ledger.SetContext(drivers.Main, line.Metadata.Tokens)
}

func (s *session) onReset(*line) {
	s.notify("the conversation was cleared")
	s.ledger.restart(&totals{})
}

type retry struct {
	AgentID    string       `json:"agent_id"`
	Attempt    int          `json:"attempt"`
	Max        int          `json:"max_retries"`
	DelayMs    float64      `json:"retry_delay_ms"`
	Status     int          `json:"error_status"`
	Error      string       `json:"error"`
	Category   string       `json:"error_category"`
	NoResponse drivers.JSON `json:"no_response"`
}

func (r retry) String() string {
	cause := strings.ReplaceAll(cmp.Or(r.Error, r.Category, "unknown"), "_", " ")
	switch {
	case r.NoResponse.Kind() == '{':
		cause = "the API did not respond"
	case cause == "rate limit":
		cause = "rate limited"
	case cause == "unknown":
		cause = "the API request failed"
	}
	if r.Status != 0 {
		cause += fmt.Sprintf(" (HTTP %d)", r.Status)
	}
	delay := time.Duration(r.DelayMs * float64(time.Millisecond)).Round(100 * time.Millisecond)
	return fmt.Sprintf("%s; retry %d of %d in %s", cause, r.Attempt, r.Max, delay)
}

func (s *session) onRetry(r retry) {
	s.warn(r.AgentID, r.String())
	s.sink.Emit(r.AgentID, &drivers.Activity{Text: "waiting to retry"})
}

type progressLine struct {
	Retry *retry `json:"subagent_retry"`
}

func (s *session) onToolProgress(line progressLine) {
	if line.Retry != nil {
		s.onRetry(*line.Retry)
	} else {
		s.alive()
	}
}

type rateLimitLine struct {
	Info struct {
		Status        string `json:"status"`
		ErrorCode     string `json:"errorCode"`
		UsingOverage  bool   `json:"isUsingOverage"`
		OverageStatus string `json:"overageStatus"`
	} `json:"rate_limit_info"`
}

func (s *session) onRateLimit(line rateLimitLine) {
	switch info := line.Info; {
	case info.ErrorCode != "":
		s.warn(drivers.Main, "the account cannot go on: "+strings.ReplaceAll(info.ErrorCode, "_", " "))
	case info.UsingOverage && info.OverageStatus == "allowed_warning":
		s.warn(drivers.Main, "the account is close to the limit of its paid extra usage")
	case info.UsingOverage:
		s.warn(drivers.Main, "the account has reached its usage limit, and now pays for extra usage")
	case info.Status == "allowed_warning":
		s.warn(drivers.Main, "the account is close to its usage limit")
	case info.Status == "rejected":
		s.warn(drivers.Main, "the account has reached its usage limit")
	}
}

type authLine struct {
	Active bool     `json:"isAuthenticating"`
	Output []string `json:"output"`
	Error  string   `json:"error"`
}

func (s *session) onAuthStatus(line authLine) {
	if line.Error != "" {
		s.warn(drivers.Main, "logging in failed: "+line.Error)
	}
	if !line.Active {
		s.showActivity("")
		return
	}
	if n := len(line.Output); n > 0 { // it may be a link that the operator has to open
		s.notify(line.Output[n-1])
	}
	s.showActivity("logging in")
}

type goalLine struct {
	Goal *struct {
		Condition string `json:"condition"`
		Reason    string `json:"last_reason"`
	} `json:"value"`
}

func (s *session) onGoal(line goalLine) {
	if line.Goal != nil {
		s.notify(strings.TrimSpace("working towards the goal: " + line.Goal.Condition + "\n" + line.Goal.Reason))
	}
}

type pluginLine struct {
	Status string `json:"status"`
	Name   string `json:"name"`
	Error  string `json:"error"`
}

func (s *session) onPluginInstall(line pluginLine) {
	switch line.Status {
	case "failed":
		s.warn(drivers.Main, "the plugin "+line.Name+" could not be installed: "+line.Error)
	case "completed":
		s.showActivity("")
	default:
		s.showActivity("installing plugins")
	}
}

type persistedLine struct {
	Failed []struct {
		Name  string `json:"filename"`
		Error string `json:"error"`
	} `json:"failed"`
}

func (s *session) onFilesPersisted(line persistedLine) {
	for _, file := range line.Failed {
		s.warn(drivers.Main, "Claude Code could not save "+file.Name+": "+file.Error)
	}
}

type writesLostLine struct {
	Code string `json:"error_code"`
}

func (s *session) onWritesLost(line writesLostLine) {
	s.warn(drivers.Main, "Claude Code has no room on disk ("+line.Code+"), so a resumed session may lack what happens now")
}

// loadFailures is what an init line says could not be loaded.
type loadFailures struct {
	Servers []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"mcp_servers"`
	Plugins []struct {
		Name    string `json:"plugin"`
		Message string `json:"message"`
	} `json:"plugin_errors"`
}

// warnOfLoadFailures tells of each once, though every turn repeats them.
func (s *session) warnOfLoadFailures(line loadFailures) {
	once := func(text string) {
		if !slices.Contains(s.loadWarnings, text) {
			s.loadWarnings = append(s.loadWarnings, text)
			s.warn(drivers.Main, text)
		}
	}
	for _, server := range line.Servers {
		switch server.Status {
		case "failed":
			once("the MCP server " + server.Name + " failed to start")
		case "needs-auth":
			once("the MCP server " + server.Name + " needs a login")
		}
	}
	for _, plugin := range line.Plugins {
		once("the plugin " + plugin.Name + " did not load: " + plugin.Message)
	}
}

// A userHook is a hook from Claude Code's settings.
type userHook struct {
	Name     string `json:"hook_name"`
	Event    string `json:"hook_event"`
	Outcome  string `json:"outcome"`
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

// blockingExit is the exit code with which a hook objects.
const blockingExit = 2

func (s *session) onUserHookStarted(h userHook) { s.showActivity("running the " + h.Name + " hook") }

func (s *session) onUserHookEnded(h userHook) {
	s.showActivity("")
	var output struct {
		Continue *bool  `json:"continue"`
		Reason   string `json:"stopReason"`
	}
	stops := jsonx.Decode([]byte(h.Stdout), &output) == nil && output.Continue != nil && !*output.Continue
	hook, said := "the "+h.Name+" hook", cmp.Or(strings.TrimSpace(h.Stderr), "it gave no reason")
	switch {
	case h.Event == "UserPromptSubmit" && (stops || h.ExitCode == blockingExit): // an informational line follows
	case h.Event == "PreToolUse" && h.ExitCode == blockingExit: // the call's result has its words
	case stops:
		s.cli.stoppedBy = hook + " stopped the agent: " + cmp.Or(output.Reason, said)
		s.warn(drivers.Main, s.cli.stoppedBy)
	case h.ExitCode == blockingExit:
		s.warn(drivers.Main, hook+" objected: "+said)
	case h.Outcome == "cancelled" && !s.interrupted:
		s.warn(drivers.Main, hook+" timed out or was cancelled")
	case h.Outcome == "error":
		s.warn(drivers.Main, hook+" failed: "+said)
	}
}
