package native

import (
	"bytes"
	"cmp"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A record is one line of a rollout. Its parts share memory with the line.
type record struct {
	line      []byte
	timestamp []byte
	// ordinal numbers the lines of a thread, in newer files.
	ordinal int64
	// kind is the line's type, and event that of its payload.
	kind, event []byte
	// bare marks the oldest layout, in which the line is its own payload.
	bare bool
}

// readRecord reads no further than the types, unless the line is laid out in
// another way than Codex's present one. Most lines are then skipped by those.
func readRecord(line []byte) (r record, ok bool) {
	r.line = line
	rest := line
	take := func(before string, end byte) (value []byte) {
		if after, found := bytes.CutPrefix(rest, []byte(before)); found {
			if i := bytes.IndexByte(after, end); i >= 0 {
				value, rest = after[:i], after[i:]
			}
		}
		return value
	}
	r.timestamp = take(`{"timestamp":"`, '"')
	rest = bytes.TrimPrefix(rest, []byte(`"`))
	r.ordinal = number(take(`,"ordinal":`, ','))
	r.kind = take(`,"type":"`, '"')
	r.event = take(`","payload":{"type":"`, '"')
	if r.kind != nil && (r.event != nil || !r.is("event_msg") && !r.is("response_item")) {
		return r, true
	}
	return readAnyRecord(line)
}

func readAnyRecord(line []byte) (r record, ok bool) {
	r = record{line: line, bare: true}
	hasID := false
	ok = jsonx.Members(line, func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "timestamp":
			r.timestamp = bytes.Trim(value, `"`)
		case "ordinal":
			r.ordinal = number(value)
		case "type":
			r.kind = bytes.Trim(value, `"`)
		case "payload":
			r.bare = false
		case "id":
			hasID = true
		}
	}, jsonx.Nested{Member: "payload", Visit: func(name []byte, value jsontext.Value) {
		if string(name) == "type" {
			r.event = bytes.Trim(value, `"`)
		}
	}})
	if r.bare && r.kind != nil {
		r.kind, r.event = []byte("response_item"), r.kind
	} else if r.bare && hasID {
		r.kind = []byte("session_meta")
	}
	return r, ok
}

func number(digits []byte) int64 {
	if len(digits) == 0 {
		return 0
	}
	n, _ := strconv.ParseInt(string(digits), 10, 64)
	return n
}

func (r *record) is(kind string) bool { return string(r.kind) == kind }

// name is the event of an event_msg, and the kind of any other record.
func (r *record) name() []byte {
	if r.is("event_msg") {
		return r.event
	}
	return r.kind
}

// time is zero if the record has none.
func (r *record) time() (at time.Time) {
	_ = at.UnmarshalText(r.timestamp)
	return at
}

// members visits those of the payload, and reports whether the line is sound.
func (r *record) members(visit jsonx.Visitor) bool {
	if r.bare {
		return jsonx.Members(r.line, visit)
	}
	return jsonx.Members(r.line, nil, jsonx.Nested{Member: "payload", Visit: visit})
}

// member returns one of the payload's, or nil.
func (r *record) member(wanted string) (found jsontext.Value) {
	if !r.members(func(name []byte, value jsontext.Value) {
		if string(name) == wanted {
			found = value
		}
	}) {
		return nil
	}
	return found
}

func (r *record) text(member string) string { return jsonx.String(r.member(member)) }

// A header is what the first line of a rollout says of its thread.
type header struct {
	ID, Root, Parent        string
	Folder, Branch, Version string
	// Name is the one that a subagent's parent chose, and Nickname one that Codex drew.
	Name, Nickname string
	// Helper marks a thread that Codex runs for itself, such as a reviewer.
	Helper bool
	// HasItems is set when the file has the turn's items, and not only the model's calls.
	HasItems bool

	// ForkedFrom is the thread that this one began as. Its history is either named by
	// Continues, or copied into the file, up to the ordinal FirstOwn if that is given.
	ForkedFrom, Continues string
	FirstOwn              int64
}

func (r *record) header() (h header) {
	var source, git, base jsontext.Value
	if !r.members(func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "id":
			h.ID = jsonx.String(value)
		case "session_id":
			h.Root = jsonx.String(value)
		case "parent_thread_id":
			h.Parent = jsonx.String(value)
		case "cwd":
			h.Folder = jsonx.String(value)
		case "cli_version":
			h.Version = jsonx.String(value)
		case "agent_path":
			_, h.Name = path.Split(jsonx.String(value))
		case "agent_nickname":
			h.Nickname = jsonx.String(value)
		case "history_mode":
			h.HasItems = jsonx.String(value) == "paginated"
		case "forked_from_id":
			h.ForkedFrom = jsonx.String(value)
		case "subagent_history_start_ordinal":
			h.FirstOwn = number(value)
		case "history_base":
			base = value
		case "source":
			source = value
		case "git":
			git = value
		}
	}) {
		return header{}
	}
	spawn := jsonx.Member(source, "subagent", "thread_spawn")
	h.Parent = cmp.Or(h.Parent, jsonx.String(jsonx.Member(spawn, "parent_thread_id")))
	h.Helper = spawn == nil && (jsonx.Member(source, "subagent") != nil || jsonx.Member(source, "internal") != nil)
	h.Branch, h.Continues = jsonx.String(jsonx.Member(git, "branch")), jsonx.String(jsonx.Member(base, "thread_id"))
	return h
}

// userText returns what the user said, if that is what the record holds.
func (r *record) userText() string {
	switch {
	case string(r.name()) == "user_message":
		return r.text("message")
	case string(r.name()) == "item_completed":
		if item := r.member("item"); jsonx.String(jsonx.Member(item, "type")) == "UserMessage" {
			return protocol.ResultText(jsonx.Member(item, "content"))
		}
	case r.bare && r.text("role") == "user":
		// Codex's own context goes in tags, under the same role.
		if text := protocol.ResultText(r.member("content")); !strings.HasPrefix(text, "<") {
			return text
		}
	}
	return ""
}

// agentText is what the agent says in the record, if it says anything.
func (r *record) agentText() string {
	switch string(r.name()) {
	case "agent_message":
		if r.is("event_msg") {
			return r.text("message")
		}
	case "item_completed":
		// Most items are calls, whose output is too long to walk through for nothing.
		if bytes.Contains(r.line, []byte(`"type":"AgentMessage"`)) {
			if item := r.member("item"); jsonx.String(jsonx.Member(item, "type")) == "AgentMessage" {
				return protocol.ResultText(jsonx.Member(item, "content"))
			}
		}
	}
	return ""
}
