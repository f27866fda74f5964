package claude

import (
	"bytes"
	"cmp"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// onLine handles one line of the current invocation.
func (s *session) onLine(line []byte) {
	var head header
	err := jsonx.Decode(line, &head)
	switch {
	case head.Type == "control_request": // even a damaged one needs an answer
		s.onRequest(head.RequestID, line)
	case err != nil || head.Type == "":
		s.sink.Emit(drivers.Main, &drivers.Log{Text: string(line)})
	default:
		if err := s.route(head, line); err != nil {
			s.warn(drivers.Main, "cannot read a "+head.Type+" line from Claude Code: "+err.Error())
		}
	}
}

func (s *session) route(head header, line []byte) error {
	switch head.Type {
	case "stream_event":
		return decoded(line, s.onStreamEvent)
	case "assistant":
		return decoded(line, s.onAssistant)
	case "user":
		return decoded(line, s.onUser)
	case "transcript_mirror":
		return decoded(line, s.onMirror)
	case "system":
		return s.routeSystem(head.Subtype, line)
	case "result":
		return decoded(line, s.onResult)
	case "command_lifecycle":
		return decoded(line, s.onLifecycle)
	case "control_response":
		return decoded(line, s.onReply)
	case "control_cancel_request":
		s.onCancel(head.RequestID)
	case "tool_progress":
		return decoded(line, s.onToolProgress)
	case "rate_limit_event":
		return decoded(line, s.onRateLimit)
	case "keep_alive": // of the pipe, not of the agent
	case "attachment", "tool_use_summary", "auth_status", "prompt_suggestion":
		s.alive()
	default:
		s.sink.Emit(drivers.Main, &drivers.Unknown{Name: head.Type, Payload: bytes.Clone(line)})
	}
	return nil
}

func (s *session) routeSystem(subtype string, line []byte) error {
	switch subtype {
	case "init":
		return decoded(line, s.onInit)
	case "session_state_changed":
		return decoded(line, s.onStateChange)
	case "task_started":
		return decoded(line, s.onTaskStarted)
	case "task_notification":
		return decoded(line, s.onTaskEnded)
	case "background_tasks_changed":
		return decoded(line, func(l backgroundLine) { s.cli.background = l.Tasks })
	case "api_retry":
		return decoded(line, s.onRetry)
	case "model_fallback", "permission_denied":
		return decoded(line, func(l remark) { s.warn(s.author(l.origin), cmp.Or(l.Content, l.Message, subtype)) })
	case "compact_boundary":
		s.sink.Emit(drivers.Main, &drivers.Notice{Text: "the conversation was compacted"})
	default: // dozens of kinds of bookkeeping
		s.alive()
	}
	return nil
}

func decoded[T any](line []byte, handle func(T)) error {
	var value T
	if err := jsonx.Decode(line, &value); err != nil {
		return err
	}
	handle(value)
	return nil
}

func (s *session) alive() { s.sink.Emit(drivers.Main, &drivers.Alive{}) }

func (s *session) onReply(line controlResponse) {
	if then := s.cli.awaited[line.Response.ID]; then != nil {
		delete(s.cli.awaited, line.Response.ID)
		then(line.Response)
	}
}

func (s *session) onRetry(r retry) { s.warn(r.AgentID, r.String()) }

func (s *session) onToolProgress(line progressLine) {
	if line.Retry != nil {
		s.onRetry(*line.Retry)
	} else {
		s.alive()
	}
}

func (s *session) onRateLimit(line rateLimitLine) {
	switch line.Info.Status {
	case "allowed_warning":
		s.warn(drivers.Main, "the account is close to its usage limit")
	case "rejected":
		s.warn(drivers.Main, "the account has reached its usage limit")
	}
}

// A response is the message that the main agent's model is streaming.
type response struct {
	translate.Message
	calls int
	open  bool
}

// onStreamEvent previews the main agent's message. Subagents' come whole.
func (s *session) onStreamEvent(line streamLine) {
	event, response := line.Event, &s.cli.response
	switch {
	case line.origin != origin{}:
		s.alive()
	case event.Type == "message_start":
		response.Message, response.calls, response.open = event.Message, 0, true
		s.content.DropPreview()
		s.ledger.Bill(drivers.Main, event.Message)
	case event.Type == "message_delta":
		response.Usage = event.Usage
		s.ledger.Bill(drivers.Main, response.Message)
	case event.Type == "message_stop":
		response.open = false
		s.decideHook()
		s.refreshCost()
	case event.Block.Type == "tool_use":
		response.calls++
		s.decideHook()
	case event.Delta.Text != "":
		s.content.Preview(event.Delta.Text, false)
	case event.Delta.Thinking != "":
		s.content.Preview(event.Delta.Thinking, true)
	default:
		s.alive()
	}
}

// onAssistant handles finished blocks. Their usage is a placeholder, and is ignored.
func (s *session) onAssistant(line assistantLine) {
	agent := s.author(line.origin)
	if agent == drivers.Main {
		s.cli.apiError = line.Error
	} else if !line.Message.Synthetic() {
		s.refreshCost()
	}
	s.content.Assistant(agent, line.Message, line.Error != "")
}

// onUser handles tool results. Text in a user line is a prompt, not speech.
func (s *session) onUser(line userLine) {
	for _, result := range s.content.Results(s.author(line.origin), line.Message, line.Detail) {
		if s.deferral != nil && s.deferral.request.Call.ID == result.ID {
			s.deferral = nil
			s.deliver()
		}
		if result.ID != "" && s.tree.spawned[result.ID] == result.ID {
			status := drivers.AgentCompleted
			if result.Failed {
				status = drivers.AgentFailed
			}
			s.sink.Emit(result.ID, &drivers.Completed{Status: status, Result: result.Text})
		}
	}
}
