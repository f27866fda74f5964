package acp

import (
	"bytes"
	"cmp"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// A callUpdate tells of a tool call. Fields that are present replace what was known.
type callUpdate struct {
	ID, Name, Title, Kind, Status string
	Input, Output, Meta           drivers.JSON

	locations []string
	// content and diffs are the two sorts of the call's content.
	content string
	diffs   []diff
	// exitCode is that of its command, if the agent says.
	exitCode int
}

type diff struct {
	path, old, new string
	// change is "add", "update" or "delete", if the agent says.
	change string
}

// UnmarshalJSON reads the call in a request.
func (u *callUpdate) UnmarshalJSON(data []byte) error {
	if drivers.JSON(data).Kind() != '{' {
		return errNoCall
	}
	jsonx.Scan(bytes.Clone(data), func(in *jsonx.Scanner) { in.Object(func(name []byte) { u.readMember(name, in) }) })
	return nil
}

func (u *callUpdate) readMember(name []byte, in *jsonx.Scanner) {
	switch string(name) {
	case "toolCallId":
		u.ID = in.Text()
	case "name":
		u.Name = in.Text()
	case "title":
		u.Title = in.Text()
	case "kind":
		u.Kind = in.Text()
	case "status":
		u.Status = in.Text()
	case "rawInput":
		u.Input = in.Raw()
	case "rawOutput":
		u.Output = in.Raw()
	case "_meta":
		u.Meta = in.Raw()
	case "content":
		in.Array(func() { u.readContent(in) })
	case "locations":
		in.Array(func() { u.locations = append(u.locations, jsonx.String(member(in.Raw(), "path"))) })
	}
}

func (u *callUpdate) readContent(in *jsonx.Scanner) {
	var kind string
	var block contentBlock
	var d diff
	in.Object(func(name []byte) {
		switch string(name) {
		case "type":
			kind = in.Text()
		case "path":
			d.path = in.Text()
		case "oldText":
			d.old = in.Text()
		case "newText":
			d.new = in.Text()
		case "_meta":
			d.change = jsonx.String(member(in.Raw(), "kind"))
		case "content":
			block.read(in)
		}
	})

	switch kind {
	case "diff":
		u.diffs = append(u.diffs, d)
	case "terminal", "session":
		// These point at output and at a subagent, which come by themselves.
	case "content":
		u.addContent(block.String())
	default:
		u.addContent(cmp.Or(block.String(), "["+kind+"]"))
	}
}

func (u *callUpdate) addContent(text string) {
	if u.content != "" && text != "" {
		u.content += "\n"
	}
	u.content += text
}

// ended also knows "cancelled", which some agents add to the standard's statuses.
func (u *callUpdate) ended() bool {
	return u.Status == "completed" || u.Status == "failed" || u.Status == "cancelled"
}

// describes reports whether the update says anything about what the call does.
func (u *callUpdate) describes() bool {
	return u.Name != "" || u.Title != "" || u.Kind != "" || len(u.Input) > 0 || len(u.locations) > 0 || len(u.diffs) > 0
}

// result returns what a call that has ended gave back.
func (u *callUpdate) result() string {
	if u.content != "" {
		return u.content
	}
	return cmp.Or(jsonx.String(member(u.Output, "message")), jsonx.String(member(u.Output, "error")), jsonx.String(u.Output))
}

// readTerminal returns the new output that adapters put in _meta for clients
// without terminals, and notes the exit code.
func (u *callUpdate) readTerminal() (output string) {
	jsonx.Members(u.Meta, func(name []byte, value drivers.JSON) {
		switch string(name) {
		case "terminal_output_delta", "terminal_output", "mcp_output_delta":
			output = jsonx.String(member(value, "data"))
		case "terminal_exit":
			u.exitCode = peek[int](member(value, "exit_code"))
		}
	})
	return output
}

// member returns one member of an object, or nil.
func member(object drivers.JSON, name string) (found drivers.JSON) {
	jsonx.Members(object, func(key []byte, value drivers.JSON) {
		if string(key) == name {
			found = value
		}
	})
	return found
}
