package core

import (
	"bytes"
	"cmp"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A CallUpdate tells of a tool call. Fields that are present replace what was known.
type CallUpdate struct {
	ID, Name, Title, Kind, Status string
	Input, Output, Meta           drivers.JSON

	locations []string
	// Content is the text in the call's content, and diffs the rest.
	Content string
	diffs   []diff
	// ExitCode is that of its command, if the agent says.
	ExitCode int
}

type diff struct {
	path, old, new string
	// change is "add", "update" or "delete", if the agent says.
	change string
}

// UnmarshalJSON reads the call in a request.
func (u *CallUpdate) UnmarshalJSON(data []byte) error {
	if drivers.JSON(data).Kind() != '{' {
		return errNoCall
	}
	jsonx.Scan(bytes.Clone(data), func(in *jsonx.Scanner) { in.Object(func(name []byte) { u.readMember(name, in) }) })
	return nil
}

func (u *CallUpdate) readMember(name []byte, in *jsonx.Scanner) {
	switch string(name) {
	case "toolCallId":
		u.ID = in.Text()
	case "name":
		u.Name = in.Text()
	case "title":
		u.Title = in.Text()
	case "kind":
		u.Kind = readText(in, "execute", "read", "edit", "search")
	case "status":
		u.Status = readText(in, "pending", "in_progress", "completed")
	case "rawInput":
		u.Input = in.Raw()
	case "rawOutput":
		u.Output = in.Raw()
	case "_meta":
		u.Meta = in.Raw()
	case "content":
		in.Array(func() { u.readContent(in) })
	case "locations":
		in.Array(func() { u.locations = append(u.locations, jsonx.String(jsonx.Member(in.Raw(), "path"))) })
	}
}

func (u *CallUpdate) readContent(in *jsonx.Scanner) {
	var kind string
	var block contentBlock
	var d diff
	in.Object(func(name []byte) {
		switch string(name) {
		case "type":
			kind = readText(in, "content")
		case "path":
			d.path = in.Text()
		case "oldText":
			d.old = in.Text()
		case "newText":
			d.new = in.Text()
		case "_meta":
			d.change = jsonx.String(jsonx.Member(in.Raw(), "kind"))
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

func (u *CallUpdate) addContent(text string) {
	if u.Content != "" && text != "" {
		u.Content += "\n"
	}
	u.Content += text
}

// Ended reports whether the call is over. It also knows "cancelled", which some agents add to the standard's statuses.
func (u *CallUpdate) Ended() bool {
	return u.Status == "completed" || u.Status == "failed" || u.Status == "cancelled"
}

// describes reports whether the update says anything about what the call does.
func (u *CallUpdate) describes() bool {
	return u.Name != "" || u.Title != "" || u.Kind != "" || len(u.Input) > 0 || len(u.locations) > 0 || len(u.diffs) > 0
}

// Result returns what a call that has ended gave back.
func (u *CallUpdate) Result() string {
	if u.Content != "" {
		return u.Content
	}
	return cmp.Or(jsonx.String(jsonx.Member(u.Output, "message")), jsonx.String(jsonx.Member(u.Output, "error")), jsonx.String(u.Output))
}

// readTerminal returns the new output that adapters put in _meta for clients
// without terminals, and notes the exit code.
func (u *CallUpdate) readTerminal() (output string) {
	jsonx.Members(u.Meta, func(name []byte, value drivers.JSON) {
		switch string(name) {
		case "terminal_output_delta", "terminal_output", "mcp_output_delta":
			output = jsonx.String(jsonx.Member(value, "data"))
		case "terminal_exit":
			u.ExitCode = DecodeOrZero[int](jsonx.Member(value, "exit_code"))
		}
	})
	return output
}
