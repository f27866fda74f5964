package core

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const (
	MessageChunk = "agent_message_chunk"
	ThoughtChunk = "agent_thought_chunk"
)

// An Update is a session/update. The members of chunks, calls and usage, which come by
// the thousand, are read at once; other kinds are decoded from line. Its JSON is part of
// the line, so whatever is kept must be copied.
type Update struct {
	SessionID, Type string
	// CallUpdate also holds the _meta of every kind.
	CallUpdate

	messageID string
	Chunk     contentBlock

	Context drivers.Context
	cost    drivers.JSON

	line drivers.JSON
}

// read reports whether the line is a session/update. It makes one pass, and
// uses no reflection.
func (u *Update) read(line []byte) bool {
	lastSession := u.SessionID
	*u = Update{line: line}
	isUpdate, hasID := false, false
	valid := jsonx.Scan(line, func(in *jsonx.Scanner) {
		in.Object(func(name []byte) {
			switch string(name) {
			case "method":
				isUpdate = readText(in, "session/update") == "session/update"
			case "id":
				hasID = !in.Is('n')
			case "params":
				in.Object(func(name []byte) {
					if string(name) == "sessionId" {
						u.SessionID = readText(in, lastSession)
					} else if string(name) == "update" {
						in.Object(func(name []byte) { u.readMember(name, in) })
					}
				})
			}
		})
	})
	return valid && isUpdate && !hasID
}

func (u *Update) readMember(name []byte, in *jsonx.Scanner) {
	switch {
	case string(name) == "sessionUpdate":
		u.Type = readText(in, MessageChunk, "tool_call_update", "tool_call", ThoughtChunk, "usage_update")
	case string(name) == "messageId":
		u.messageID = in.Text()
	case string(name) == "content" && in.Is('{'):
		u.Chunk.read(in)
	case string(name) == "used":
		u.Context.Used = in.Int()
	case string(name) == "size":
		u.Context.Size = in.Int()
	case string(name) == "cost":
		u.cost = in.Raw()
	default:
		u.CallUpdate.readMember(name, in)
	}
}

// routeUpdate keeps the kinds that describe the session, which mean the same in
// every dialect and count from its start. Anything else before the first prompt
// is a resumed session's history.
func (s *Session) routeUpdate(u *Update) {
	switch agent := s.SubagentOrMain(u.SessionID); u.Type {
	case "available_commands_update":
		decodeUpdate(s, agent, u, s.onCommands)
	case "current_mode_update":
		decodeUpdate(s, agent, u, s.onMode)
	case "config_option_update":
		decodeUpdate(s, agent, u, s.onOptions)
	case "notice":
		decodeUpdate(s, agent, u, s.onNotice)
	default:
		if s.Prompted {
			s.Dialect.OnUpdate(u)
		}
	}
}

// Apply translates a standard update of an agent's. The audit in the tests
// says why some kinds are only a sign of life.
func (s *Session) Apply(agent string, u *Update) {
	switch u.Type {
	case MessageChunk, ThoughtChunk:
		s.Stream(agent, u.messageID, u.Type == ThoughtChunk, u.Chunk.String())
	case "tool_call", "tool_call_update":
		s.UpdateCall(agent, &u.CallUpdate)
	case "plan":
		decodeUpdate(s, agent, u, s.onPlan)
	case "plan_update":
		decodeUpdate(s, agent, u, s.onPlanUpdate)
	case "plan_removed":
		s.Plan(agent, nil)
	case "usage_update":
		s.onUsage(agent, u)
	case "compaction_update":
		decodeUpdate(s, agent, u, s.onCompaction)
	case "subagent_update":
		decodeUpdate(s, agent, u, s.onSubagent)
	case "session_message":
		decodeUpdate(s, agent, u, s.onSessionMessage)
	case "session_message_chunk":
		s.collectNotice(agent, u.messageID, u.Chunk.String())
	case "user_message_chunk", "session_info_update", "compaction_summary_chunk":
		s.Emit(agent, &drivers.Alive{})
	default:
		s.showUnknown(agent, u)
	}
}

// decodeUpdate hands the body of an update to translate, or shows one that does not fit.
func decodeUpdate[Body any](s *Session, agent string, u *Update, translate func(agent string, body Body)) {
	var body Body
	if jsonx.Decode(jsonx.Member(u.line, "params", "update"), &body) != nil {
		s.showUnknown(agent, u)
		return
	}
	translate(agent, body)
}

func (s *Session) showUnknown(agent string, u *Update) {
	s.Emit(agent, &drivers.Unknown{Name: cmp.Or(u.Type, "session/update"), Payload: jsonx.Member(u.line, "params").Clone()})
}

type notice struct {
	Severity    string `json:"severity"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

// onNotice takes a severity that it does not know for a warning.
func (s *Session) onNotice(agent string, n notice) {
	text := strings.TrimSpace(n.Title + "\n" + n.Description)
	s.Emit(agent, &drivers.Notice{Warning: n.Severity != "info", Text: text})
	if agent == drivers.Main && s.Prompted && !s.BetweenTurns && n.Severity != "info" {
		s.lastWarning, s.lastWasError = text, n.Severity == "error"
	}
}

type compaction struct {
	ID     string `json:"compactionId"`
	Status string `json:"status"`
	Error  string `json:"error"`
}

func (s *Session) onCompaction(agent string, c compaction) {
	// An agent may report one state again, to add the summary.
	if c == s.compactions[agent] {
		return
	}
	s.compactions[agent] = c
	s.CloseMessage(agent)
	if c.Status == "in_progress" {
		s.Emit(agent, &drivers.Activity{Text: "compacting the context"})
		return
	}
	s.Emit(agent, &drivers.Activity{})
	switch c.Status {
	case "completed":
		s.Emit(agent, &drivers.Notice{Text: "compacted the context"})
	case "cancelled":
		s.Emit(agent, &drivers.Notice{Text: "compacting the context was cancelled"})
	default:
		s.Warn(agent, "could not compact the context: %s", cmp.Or(c.Error, c.Status))
	}
}
