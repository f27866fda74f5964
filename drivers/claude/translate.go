package claude

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// syntheticModel signs the messages that the CLI writes in the model's place.
const syntheticModel = "<synthetic>"

// translate handles one line of the current invocation.
func (s *session) translate(line []byte) {
	var head header
	err := jsonx.Decode(line, &head)
	switch {
	case head.Type == "control_request": // even a damaged one needs an answer
		s.inquired(head.RequestID, line)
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
		return decoded(line, s.streamed)
	case "assistant":
		return decoded(line, s.spoke)
	case "user":
		return decoded(line, s.heard)
	case "transcript_mirror":
		return decoded(line, s.mirrored)
	case "system":
		return s.routeSystem(head.Subtype, line)
	case "result":
		return decoded(line, s.turnEnded)
	case "command_lifecycle":
		return decoded(line, s.messageProgressed)
	case "control_response":
		return decoded(line, s.replied)
	case "control_cancel_request":
		s.cancelled(head.RequestID)
	case "tool_progress":
		return decoded(line, s.progressed)
	case "rate_limit_event":
		return decoded(line, s.limited)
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
		return decoded(line, s.turnStarted)
	case "session_state_changed":
		return decoded(line, s.stateChanged)
	case "task_started":
		return decoded(line, s.taskStarted)
	case "task_notification":
		return decoded(line, s.taskEnded)
	case "background_tasks_changed":
		return decoded(line, func(l backgroundLine) { s.cli.background = l.Tasks })
	case "api_retry":
		return decoded(line, s.retried)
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

func (s *session) replied(line controlResponse) {
	if then := s.cli.awaited[line.Response.ID]; then != nil {
		delete(s.cli.awaited, line.Response.ID)
		then(line.Response)
	}
}

func (s *session) retried(r retry) { s.warn(r.AgentID, r.String()) }

func (s *session) progressed(line progressLine) {
	if line.Retry != nil {
		s.retried(*line.Retry)
	} else {
		s.alive()
	}
}

func (s *session) limited(line rateLimitLine) {
	switch line.Info.Status {
	case "allowed_warning":
		s.warn(drivers.Main, "the account is close to its usage limit")
	case "rejected":
		s.warn(drivers.Main, "the account has reached its usage limit")
	}
}

// A response is the message that the main agent's model is streaming.
type response struct {
	billedReply
	calls int
	open  bool
}

// streamed previews the main agent's message. Subagents' come whole.
func (s *session) streamed(line streamLine) {
	event, response := line.Event, &s.cli.response
	switch {
	case line.origin != origin{}:
		s.alive()
	case event.Type == "message_start":
		response.billedReply, response.calls, response.open = event.Message, 0, true
		s.drafts.abandon()
		s.ledger.bill(drivers.Main, event.Message)
	case event.Type == "message_delta":
		response.Usage = event.Usage
		s.ledger.bill(drivers.Main, response.billedReply)
	case event.Type == "message_stop":
		response.open = false
		s.decideHook()
		s.reprice()
	case event.Block.Type == "tool_use":
		response.calls++
		s.decideHook()
	case event.Delta.Text != "":
		s.sink.Emit(drivers.Main, &drivers.Message{ID: s.drafts.extend("text"), Delta: true, Text: event.Delta.Text})
	case event.Delta.Thinking != "":
		s.sink.Emit(drivers.Main, &drivers.Message{ID: s.drafts.extend("thinking"), Delta: true, Thinking: true, Text: event.Delta.Thinking})
	default:
		s.alive()
	}
}

// drafts gives a block's deltas and its whole text the same id.
type drafts struct {
	count int
	kind  string // of the block that has had deltas, if any
}

func (d *drafts) extend(kind string) string {
	if d.kind != kind {
		d.kind = kind
		d.count++
	}
	return "m" + strconv.Itoa(d.count)
}

func (d *drafts) abandon() { d.kind = "" }

// spoke handles finished blocks. Their usage is a placeholder, and is ignored.
func (s *session) spoke(line assistantLine) {
	agent, synthetic := s.author(line.origin), line.Message.Model == syntheticModel
	if agent == drivers.Main {
		s.cli.apiError = line.Error
	} else if !synthetic {
		s.noteModel(agent, line.Message.Model)
		s.reprice()
	}
	for _, block := range line.Message.Content {
		text := cmp.Or(block.Text, block.Thinking)
		switch {
		case block.Type == "tool_use":
			s.called(agent, block)
		case text == "":
		case synthetic:
			s.sink.Emit(agent, &drivers.Notice{Warning: line.Error != "", Text: text})
		default:
			message := &drivers.Message{Thinking: block.Type == "thinking", Text: text}
			if agent == drivers.Main {
				message.ID = s.drafts.extend(block.Type)
				s.drafts.abandon()
			}
			s.sink.Emit(agent, message)
		}
	}
}

// heard handles tool results. Text in a user line is a prompt, not speech.
func (s *session) heard(line userLine) {
	agent := s.author(line.origin)
	for _, block := range blocks(line.Message.Content) {
		if block.Type == "tool_result" {
			s.returned(agent, block, line.Detail)
		}
	}
}

// plainText flattens a tool's result, naming the parts that are not text.
func plainText(content drivers.JSON) string {
	var parts []string
	for _, block := range blocks(content) {
		if block.Type == "text" {
			parts = append(parts, block.Text)
		} else {
			parts = append(parts, "["+block.Type+"]")
		}
	}
	return strings.Join(parts, "\n")
}
