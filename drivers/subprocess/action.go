package subprocess

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// toolInput holds the conventional fields of a call's input.
type toolInput struct {
	Command field `json:"command"`
	Cwd     field `json:"cwd"`

	FilePath   field `json:"file_path"`
	Path       field `json:"path"`
	OldString  field `json:"old_string"`
	NewString  field `json:"new_string"`
	ReplaceAll field `json:"replace_all"`
	Content    field `json:"content"`

	Pattern field `json:"pattern"`
	URL     field `json:"url"`
	Query   field `json:"query"`
	Plan    field `json:"plan"`

	Prompt       field `json:"prompt"`
	Description  field `json:"description"`
	Name         field `json:"name"`
	SubagentType field `json:"subagent_type"`
}

func inputOf(raw drivers.JSON) *toolInput {
	input := &toolInput{}
	if raw.Kind() == '{' {
		_ = jsonx.Decode(raw, input) // any object fits
	}
	return input
}

func toolCall(id, name string, raw drivers.JSON) *drivers.ToolCall {
	return &drivers.ToolCall{ID: id, Name: name, Input: raw, Action: actionOf(name, inputOf(raw))}
}

// actionOf goes by the input where that is telling. A path alone could be read
// or deleted, so there it takes a well-known name to call it a read.
func actionOf(name string, in *toolInput) drivers.Action {
	var paths []string
	for _, path := range [...]string{in.FilePath.text, in.Path.text} {
		if path != "" {
			paths = append(paths, path)
		}
	}
	switch {
	case in.Command.text != "":
		return drivers.Action{Kind: drivers.Run, Command: in.Command.text, Dir: in.Cwd.text, Paths: paths}
	case in.Command.isOdd() || in.FilePath.isOdd() || in.Path.isOdd():
		return drivers.Action{} // the rest would understate the call
	case len(paths) == 1 && in.NewString.isString():
		return editOf(drivers.Change{
			Path: paths[0], Old: in.OldString.text, New: in.NewString.text, Fragment: true, Everywhere: in.ReplaceAll.kind == 't',
		})
	case len(paths) == 1 && in.Content.isString():
		return editOf(drivers.Change{Path: paths[0], New: in.Content.text})
	}
	action := drivers.Action{Paths: paths}
	switch strings.ToLower(name) {
	case "read", "read_file", "view":
		if len(paths) > 0 {
			action.Kind = drivers.Read
		}
	case "grep", "glob", "search", "ls":
		action.Kind, action.Text = drivers.Search, cmp.Or(in.Pattern.text, in.Query.text)
	case "fetch", "webfetch", "websearch":
		action.Kind, action.Text = drivers.Fetch, cmp.Or(in.URL.text, in.Query.text)
	case "agent", "task":
		action.Kind, action.Text = drivers.Delegate, cmp.Or(in.Prompt.text, in.Description.text)
	case "plan", "exitplanmode":
		action.Kind, action.Text = drivers.Propose, in.Plan.text
	case "edit", "write":
		if len(paths) == 1 {
			return editOf(drivers.Change{Path: paths[0]})
		}
	}
	return action
}

func editOf(change drivers.Change) drivers.Action {
	return drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{change}}
}
