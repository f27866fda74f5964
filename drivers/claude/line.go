package claude

import (
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A line is one message from the CLI. It has the members of the kinds that come
// in floods, which are read in one pass and without reflection. The handler of
// a rarer kind decodes raw into a type of its own.
type line struct {
	raw                     []byte // only valid while the line is handled
	typ, subtype, requestID string
	origin

	// Of assistant and user lines.
	message       translate.Message
	apiError      string
	aborted       bool
	commandFailed bool
	detail        drivers.JSON // a part of raw

	event streamEvent

	ofWorkflow bool // set on a task_progress line that lists a workflow's agents

	// Of transcript_mirror lines.
	path    string
	entries []entry
}

// origin says whose line it is. Older versions give only the spawning call.
type origin struct {
	AgentID   string `json:"agent_id"`
	SpawnCall string `json:"parent_tool_use_id"`
}

// A streamEvent is an event of the Messages API. The usage of a message_delta
// is in message too.
type streamEvent struct {
	typ          string
	message      translate.Message
	block, delta translate.Block
}

// An entry is a row of a transcript. Its message and detail are parts of the line.
type entry struct {
	typ, agent, effort string
	apiError           bool
	message, detail    drivers.JSON
}

// kind is the line's type, and for a system line also its subtype.
func (l *line) kind() string {
	if l.typ == "system" {
		return "system/" + l.subtype
	}
	return l.typ
}

func (l *line) scan(s *jsonx.Scanner) {
	s.Object(func(name []byte) {
		switch string(name) {
		case "type":
			l.typ = s.Text()
		case "subtype":
			l.subtype = s.Text()
		case "request_id":
			l.requestID = s.Text()
		case "agent_id":
			l.AgentID = s.Text()
		case "parent_tool_use_id":
			l.SpawnCall = s.Text()
		case "message":
			l.message.Scan(s)
		case "error":
			l.apiError = s.Text()
		case "aborted":
			l.aborted = s.Bool()
		case "local_command_source":
			l.commandFailed = strings.HasPrefix(s.Text(), commandError)
		case "tool_use_result":
			l.detail = s.Raw()
		case "event":
			l.event.scan(s)
		case "workflow_progress":
			l.ofWorkflow = true
		case "filePath":
			l.path = s.Text()
		case "entries":
			s.Array(func() { l.entries = append(l.entries, scanEntry(s)) })
		}
	})
}

func (e *streamEvent) scan(s *jsonx.Scanner) {
	s.Object(func(name []byte) {
		switch string(name) {
		case "type":
			e.typ = s.Text()
		case "message":
			e.message.Scan(s)
		case "usage":
			e.message.Usage.Scan(s)
		case "content_block":
			e.block.Scan(s)
		case "delta":
			e.delta.Scan(s)
		}
	})
}

func scanEntry(s *jsonx.Scanner) (e entry) {
	s.Object(func(name []byte) {
		switch string(name) {
		case "type":
			e.typ = s.Text()
		case "agentId":
			e.agent = s.Text()
		case "effort":
			e.effort = s.Text()
		case "isApiErrorMessage":
			e.apiError = s.Bool()
		case "message":
			e.message = s.Raw()
		case "toolUseResult":
			e.detail = s.Raw()
		}
	})
	return e
}
