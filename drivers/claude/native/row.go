package native

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A row is a line of a transcript. Most of a history is never needed, so its
// values are parts of the line, and are decoded when they are used.
type row struct {
	kind, subtype, timestamp, uuid, parent       field
	session, requestSession, agent               field
	folder, branch, version, mode, effort        field
	title, text, attachment, origin, operation   field
	callID, detail, decision, pendingAgents      field
	sidechain, meta, summary, apiError, byPerson field

	// These are the members of its message.
	messageID, model, content, stopReason, usage field
}

// A field is a JSON value, or nil if it is absent.
type field []byte

func (f field) String() string { return jsonx.String(drivers.JSON(f)) }
func (f field) isTrue() bool   { return string(f) == "true" }

// is compares it with a string that needs no escapes.
func (f field) is(text string) bool { return len(f) == len(text)+2 && string(f[1:len(f)-1]) == text }

func (f field) number() int64 {
	n, _ := strconv.ParseInt(string(f), 10, 64)
	return max(n, 0)
}

// member returns one of an object's.
func (f field) member(name string) field { return field(jsonx.Member(drivers.JSON(f), name)) }

// parse reports whether the line is a JSON object.
func (r *row) parse(line []byte) bool {
	*r = row{}
	return jsonx.Members(line, r.set, jsonx.Nested{Member: "message", Visit: r.setInMessage})
}

func (r *row) set(name []byte, value drivers.JSON) {
	switch f := field(value); string(name) {
	case "type":
		r.kind = f
	case "subtype":
		r.subtype = f
	case "timestamp":
		r.timestamp = f
	case "uuid":
		r.uuid = f
	case "parentUuid":
		r.parent = f
	case "sessionId":
		r.session = f
	case "requestSessionId":
		r.requestSession = f
	case "agentId":
		r.agent = f
	case "cwd":
		r.folder = f
	case "gitBranch":
		r.branch = f
	case "version":
		r.version = f
	case "permissionMode":
		r.mode = f
	case "effort":
		r.effort = f
	case "customTitle", "aiTitle":
		r.title = f
	case "content":
		r.text = f
	case "attachment":
		r.attachment = f
	case "origin":
		r.origin = f
	case "operation":
		r.operation = f
	case "toolUseId":
		r.callID = f
	case "toolUseResult":
		r.detail = f
	case "permissionDecision":
		r.decision = f
	case "pendingBackgroundAgentCount":
		r.pendingAgents = f
	case "isSidechain":
		r.sidechain = f
	case "isMeta":
		r.meta = f
	case "isCompactSummary":
		r.summary = f
	case "isApiErrorMessage":
		r.apiError = f
	case "toolDenialByPerson":
		r.byPerson = f
	}
}

func (r *row) setInMessage(name []byte, value drivers.JSON) {
	switch f := field(value); string(name) {
	case "id":
		r.messageID = f
	case "model":
		r.model = f
	case "content":
		r.content = f
	case "stop_reason":
		r.stopReason = f
	case "usage":
		r.usage = f
	}
}

// startsWith reports whether two texts stand together near the start of a line,
// which is how bulky rows are told without reading them. They have bare quotes, so
// they cannot be part of a string. The search is for the second, and is the faster
// the rarer its first byte.
func startsWith(line []byte, first, second string) bool {
	before, _, found := bytes.Cut(line[:min(len(line), 512)], []byte(second))
	return found && bytes.HasSuffix(before, []byte(first))
}

func isResult(line []byte) bool {
	const content = `"user","content":`
	return startsWith(line, content, `[{"tool_use_id":`) || startsWith(line, content, `[{"type":"tool_result"`)
}

// isBookkeeping recognises large rows that nothing is taken from. Those of type
// progress repeat what subagents say in their own files.
func isBookkeeping(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"type":"api-request`)) || bytes.HasPrefix(line, []byte(`{"type":"file-history`)) ||
		startsWith(line, `"type":"`, `progress","data":`)
}

func (r *row) time() time.Time {
	at, _ := time.Parse(time.RFC3339, r.timestamp.String())
	return at
}

func (r *row) synthetic() bool { return r.model.is("<synthetic>") }

// copied reports whether a fork took the row over from another session.
func (r *row) copied() bool {
	return r.requestSession.String() != "" && !bytes.Equal(r.requestSession, r.session)
}

// call returns the model call that the row bills, if it bills one.
func (r *row) call() (call native.Call, ok bool) {
	id, usage := r.messageID, r.usage
	if r.kind.is("assistant") {
		// A message that never got its end keeps the output count that it began with.
		call.Partial = r.stopReason.String() == ""
	} else if id, usage = r.uuid, nil; r.agent.is("model-calls") {
		usage = r.attachment.member("came").member("usage")
	}
	jsonx.Members(usage, func(name []byte, value drivers.JSON) {
		switch string(name) {
		case "input_tokens":
			call.Usage.Input = field(value).number()
		case "output_tokens":
			call.Usage.Output = field(value).number()
		case "cache_read_input_tokens":
			call.Usage.CacheRead = field(value).number()
		case "cache_creation_input_tokens":
			call.Usage.CacheCreation = field(value).number()
		}
	})
	if id == nil {
		id = r.uuid
	}
	call.Key, call.At = native.Key(string(id)), r.time().UnixMilli()
	return call, call.Usage != drivers.Usage{} && !r.synthetic() && !r.copied()
}

// modelOfCall returns the model that a row of the model-calls record sends to.
func (r *row) modelOfCall() string { return r.attachment.member("sent").member("model").String() }

// endsTurn reports whether an assistant row is the last of its turn. Older
// versions give no reason for stopping, and then text is taken for the end.
func (r *row) endsTurn() bool {
	return !r.stopReason.is("tool_use") && !r.stopReason.is("pause_turn") &&
		!bytes.Contains(r.content, []byte(`"tool_use"`)) && bytes.Contains(r.content, []byte(`"text"`))
}

func (r *row) message() translate.Message {
	return translate.Message{ID: r.messageID.String(), Model: r.model.String(), Content: contentOf(r.content)}
}

func contentOf(f field) (content translate.Content) {
	_ = content.UnmarshalJSON(f) // it takes anything
	return content
}

// An inputKind says what the text of a user row is.
type inputKind int

const (
	nothing inputKind = iota
	prompt
	// A command is a slash command, or one for the shell.
	command
	interruption
	notification
)

// input returns the text of a user row, and says whose it is.
func (r *row) input(content translate.Content) (string, inputKind) {
	var parts []string
	for _, block := range content {
		switch {
		case block.Type == "tool_result":
			return "", nothing
		case block.Type != "text":
			parts = append(parts, "["+block.Type+"]")
		case !strings.HasPrefix(block.Text, "<ide_") && !strings.HasPrefix(block.Text, "<system-reminder>"):
			parts = append(parts, block.Text)
		}
	}
	text, origin := strings.Join(parts, "\n"), r.origin.member("kind")
	switch {
	case origin.is("task-notification"), origin == nil && strings.HasPrefix(text, "<task-notification>"):
		return text, notification
	case r.meta.isTrue(), r.summary.isTrue(), origin != nil && !origin.is("human"):
		return "", nothing
	case strings.HasPrefix(text, "[Request interrupted"):
		return "", interruption
	case strings.HasPrefix(text, "<command-"):
		return strings.TrimSpace(tagged(text, "command-name") + " " + tagged(text, "command-args")), command
	case strings.HasPrefix(text, "<bash-input>"):
		return "! " + tagged(text, "bash-input"), command
	case text == "", strings.HasPrefix(text, "<local-command-"), strings.HasPrefix(text, "<bash-"):
		return "", nothing
	}
	return text, prompt
}

// tagged returns what is between the first pair of those tags.
func tagged(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inner, _, _ := strings.Cut(rest, "</"+tag+">")
	return inner
}

// warmup is the task of the agents that version 2.0 starts only to fill its cache.
const warmup = "Warmup"
