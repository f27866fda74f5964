package acp

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

const (
	messageChunk = "agent_message_chunk"
	thoughtChunk = "agent_thought_chunk"
)

// An update is a session/update. The members of chunks, calls and usage, which come by
// the thousand, are read at once; other kinds are decoded from line. Its JSON is part of
// the line, so whatever is kept must be copied.
type update struct {
	sessionID, kind string
	// callUpdate also holds the _meta of every kind.
	callUpdate

	messageID string
	chunk     contentBlock

	context drivers.Context
	cost    drivers.JSON

	line drivers.JSON
}

// read reports whether the line is a session/update. It makes one pass, and
// uses no reflection.
func (u *update) read(line []byte) bool {
	isUpdate, hasID := false, false
	valid := jsonx.Scan(line, func(in *jsonx.Scanner) {
		in.Object(func(name []byte) {
			switch string(name) {
			case "method":
				isUpdate = in.Text() == "session/update"
			case "id":
				hasID = !in.Is('n')
			case "params":
				in.Object(func(name []byte) { u.readParam(name, in) })
			}
		})
	})
	u.line = line
	return valid && isUpdate && !hasID
}

func (u *update) readParam(name []byte, in *jsonx.Scanner) {
	switch string(name) {
	case "sessionId":
		u.sessionID = in.Text()
	case "update":
		in.Object(func(name []byte) { u.readMember(name, in) })
	}
}

func (u *update) readMember(name []byte, in *jsonx.Scanner) {
	switch {
	case string(name) == "sessionUpdate":
		u.kind = in.Text()
	case string(name) == "messageId":
		u.messageID = in.Text()
	case string(name) == "content" && in.Is('{'):
		u.chunk.read(in)
	case string(name) == "used":
		u.context.Used = in.Int()
	case string(name) == "size":
		u.context.Size = in.Int()
	case string(name) == "cost":
		u.cost = in.Raw()
	default:
		u.callUpdate.readMember(name, in)
	}
}

// routeUpdate keeps the kinds that describe the session, which mean the same in
// every dialect and count from its start. Anything else before the first prompt
// is a resumed session's history.
func (s *session) routeUpdate(u *update) {
	switch agent := s.subagentOrMain(u.sessionID); u.kind {
	case "available_commands_update":
		decodeUpdate(s, agent, u, s.onCommands)
	case "current_mode_update":
		decodeUpdate(s, agent, u, s.onMode)
	case "config_option_update":
		decodeUpdate(s, agent, u, s.onOptions)
	case "notice":
		decodeUpdate(s, agent, u, s.onNotice)
	default:
		if s.prompted {
			s.dialect.onUpdate(u)
		}
	}
}

// apply translates a standard update of an agent's. The audit in the tests
// says why some kinds are only a sign of life.
func (s *session) apply(agent string, u *update) {
	switch u.kind {
	case messageChunk, thoughtChunk:
		s.stream(agent, u.messageID, u.kind == thoughtChunk, u.chunk.String())
	case "tool_call", "tool_call_update":
		s.updateCall(agent, &u.callUpdate)
	case "plan":
		decodeUpdate(s, agent, u, s.onPlan)
	case "plan_update":
		decodeUpdate(s, agent, u, s.onPlanUpdate)
	case "plan_removed":
		s.plan(agent, nil)
	case "usage_update":
		s.onUsage(agent, u)
	case "compaction_update":
		decodeUpdate(s, agent, u, s.onCompaction)
	case "subagent_update":
		decodeUpdate(s, agent, u, s.onSubagent)
	case "session_message":
		decodeUpdate(s, agent, u, s.onSessionMessage)
	case "session_message_chunk":
		s.collectNotice(agent, u.messageID, u.chunk.String())
	case "user_message_chunk", "session_info_update", "compaction_summary_chunk":
		s.emit(agent, &drivers.Alive{})
	default:
		s.showUnknown(agent, u)
	}
}

// decodeUpdate hands the body of an update to translate, or shows one that does not fit.
func decodeUpdate[Body any](s *session, agent string, u *update, translate func(agent string, body Body)) {
	var body Body
	if jsonx.Decode(member(member(u.line, "params"), "update"), &body) != nil {
		s.showUnknown(agent, u)
		return
	}
	translate(agent, body)
}

func (s *session) showUnknown(agent string, u *update) {
	s.emit(agent, &drivers.Unknown{Name: cmp.Or(u.kind, "session/update"), Payload: member(u.line, "params").Clone()})
}

// optional decodes a detail. What is absent or misshapen reads as zero.
func peek[T any](data drivers.JSON) T {
	var value, zero T
	if len(data) == 0 || jsonx.Decode(data, &value) != nil {
		return zero
	}
	return value
}

type notice struct {
	Severity    string `json:"severity"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

// onNotice takes a severity that it does not know for a warning.
func (s *session) onNotice(agent string, n notice) {
	text := strings.TrimSpace(n.Title + "\n" + n.Description)
	s.emit(agent, &drivers.Notice{Warning: n.Severity != "info", Text: text})
	if agent == drivers.Main && s.prompted && !s.resting && n.Severity != "info" {
		s.lastWarning, s.lastWasError = text, n.Severity == "error"
	}
}

type compaction struct {
	ID     string `json:"compactionId"`
	Status string `json:"status"`
	Error  string `json:"error"`
}

func (s *session) onCompaction(agent string, c compaction) {
	// An agent may report one state again, to add the summary.
	if c == s.compactions[agent] {
		return
	}
	s.compactions[agent] = c
	s.closeMessage(agent)
	if c.Status == "in_progress" {
		s.emit(agent, &drivers.Activity{Text: "compacting the context"})
		return
	}
	s.emit(agent, &drivers.Activity{})
	switch c.Status {
	case "completed":
		s.emit(agent, &drivers.Notice{Text: "compacted the context"})
	case "cancelled":
		s.emit(agent, &drivers.Notice{Text: "compacting the context was cancelled"})
	default:
		s.warn(agent, "could not compact the context: %s", cmp.Or(c.Error, c.Status))
	}
}
