package claude

import (
	"bytes"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

type handler func(*session, *line) error

// handlers has the kinds of line that are translated.
var handlers = map[string]handler{
	"assistant":              scanned((*session).onAssistant),
	"user":                   scanned((*session).onUser),
	"stream_event":           scanned((*session).onStreamEvent),
	"transcript_mirror":      scanned((*session).onMirror),
	"control_request":        scanned((*session).onRequest),
	"control_cancel_request": scanned((*session).onCancel),
	"control_response":       decoded((*session).onReply),
	"command_lifecycle":      decoded((*session).onLifecycle),
	"result":                 decoded((*session).onResult),
	"conversation_reset":     scanned((*session).onReset),
	"tool_progress":          decoded((*session).onToolProgress),
	"rate_limit_event":       decoded((*session).onRateLimit),
	"auth_status":            decoded((*session).onAuthStatus),
	"active_goal":            decoded((*session).onGoal),

	"system/init":                  decoded((*session).onInit),
	"system/session_state_changed": decoded((*session).onStateChange),
	"system/status":                decoded((*session).onStatus),
	"system/commands_changed":      decoded((*session).onCommands),
	"system/compact_boundary":      decoded((*session).onCompacted),
	"system/api_retry":             decoded((*session).onRetry),

	"system/task_started":             decoded((*session).onTaskStarted),
	"system/task_progress":            (*session).onTaskProgress,
	"system/task_notification":        decoded((*session).onTaskEnded),
	"system/background_tasks_changed": decoded((*session).onBackground),

	"system/hook_started":  decoded((*session).onUserHookStarted),
	"system/hook_response": decoded((*session).onUserHookEnded),

	"system/informational":             decoded((*session).onInformation),
	"system/local_command_output":      decoded((*session).onInformation),
	"system/notification":              decoded((*session).onInformation),
	"system/plugin_install":            decoded((*session).onPluginInstall),
	"system/files_persisted":           decoded((*session).onFilesPersisted),
	"system/session_writes_lost":       decoded((*session).onWritesLost),
	"system/model_fallback":            warning(""),
	"system/model_refusal_fallback":    warning(""),
	"system/model_refusal_no_fallback": warning(""),
	"system/permission_denied":         warning(""),
	"system/mirror_error":              warning("subagents' tokens may be missing, since the transcript was not copied: "),
	"system/worker_shutting_down":      warning("Claude Code is shutting down: "),
}

// ignored has the kinds of line that are only a sign of life, and why.
var ignored = map[string]string{
	"attachment":        "context that the CLI adds for the model",
	"prompt_suggestion": "a guess at the next message, which fanloft does not ask for",
	"tool_use_summary":  "sums up calls that are shown",

	"system/control_request_progress": "only follows a side question, which fanloft never asks",
	"system/elicitation_complete":     "the call's result follows",
	"system/hook_progress":            "hook_response repeats the output",
	"system/memory_recall":            "context that the CLI adds for the model",
	"system/task_updated":             "task_notification repeats the end and its error",
	"system/thinking_tokens":          "an estimate; the exact count follows",
}

// keepAlive is a sign of life of the pipe, not of the agent.
const keepAlive = "keep_alive"

// onLine handles one line of the current invocation.
func (s *session) onLine(raw []byte) {
	l := &s.line
	*l = line{raw: raw, entries: l.entries[:0]}
	sound := jsonx.Scan(raw, l.scan)
	kind := l.kind()
	switch handle := handlers[kind]; {
	case kind == "" || !sound && kind != "control_request": // even a damaged request needs an answer
		s.sink.Emit(drivers.Main, &drivers.Log{Text: string(raw)})
	case handle != nil:
		if err := handle(s, l); err != nil {
			s.warn(drivers.Main, "cannot read a "+kind+" line from Claude Code: "+jsonx.Explain(err))
		}
	case ignored[kind] != "":
		s.alive()
	case kind != keepAlive:
		s.showUnknown(kind, l)
	}
}

func scanned(handle func(*session, *line)) handler {
	return func(s *session, l *line) error {
		handle(s, l)
		return nil
	}
}

func decoded[T any](handle func(*session, T)) handler {
	return func(s *session, l *line) error {
		var value T
		if err := jsonx.Decode(l.raw, &value); err != nil {
			return err
		}
		handle(s, value)
		return nil
	}
}

func (s *session) alive() { s.sink.Emit(drivers.Main, &drivers.Alive{}) }

func (s *session) showUnknown(kind string, l *line) {
	s.sink.Emit(drivers.Main, &drivers.Unknown{Name: kind, Payload: bytes.Clone(l.raw)})
}

func (s *session) onReply(line controlResponse) {
	if then := s.cli.awaited[line.Response.ID]; then != nil {
		delete(s.cli.awaited, line.Response.ID)
		then(line.Response)
	}
}
