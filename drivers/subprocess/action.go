package subprocess

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// toolInput holds the conventional fields of a call's input.
type toolInput struct {
	Command string `json:"command"`
	Cwd     string `json:"cwd"`

	FilePath   string  `json:"file_path"`
	Path       string  `json:"path"`
	OldString  string  `json:"old_string"`
	NewString  *string `json:"new_string"`
	ReplaceAll bool    `json:"replace_all"`
	Content    *string `json:"content"`

	Pattern string `json:"pattern"`
	URL     string `json:"url"`
	Query   string `json:"query"`
	Plan    string `json:"plan"`

	Prompt       string `json:"prompt"`
	Description  string `json:"description"`
	Name         string `json:"name"`
	SubagentType string `json:"subagent_type"`
}

// inputOf finds nothing in an input that breaks the conventions.
func inputOf(raw drivers.JSON) toolInput {
	var input toolInput
	if raw.Kind() != '{' || jsonx.Decode(raw, &input) != nil {
		return toolInput{}
	}
	return input
}

func toolCall(id, name string, raw drivers.JSON) *drivers.ToolCall {
	return &drivers.ToolCall{ID: id, Name: name, Input: raw, Action: actionOf(name, inputOf(raw))}
}

// actionOf goes by the input where that is telling. A path alone could be read
// or deleted, so there it takes a well-known name to call it a read.
func actionOf(name string, in toolInput) drivers.Action {
	var paths []string
	for _, path := range [...]string{in.FilePath, in.Path} {
		if path != "" {
			paths = append(paths, path)
		}
	}
	switch {
	case in.Command != "":
		return drivers.Action{Kind: drivers.Run, Command: in.Command, Dir: in.Cwd, Paths: paths}
	case len(paths) == 1 && in.NewString != nil:
		change := drivers.Change{Path: paths[0], Old: in.OldString, New: *in.NewString, Fragment: true, Everywhere: in.ReplaceAll}
		return drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{change}}
	case len(paths) == 1 && in.Content != nil:
		return drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: paths[0], New: *in.Content}}}
	}
	action := drivers.Action{Paths: paths}
	switch strings.ToLower(name) {
	case "read", "read_file", "view":
		if len(paths) > 0 {
			action.Kind = drivers.Read
		}
	case "grep", "glob", "search", "ls":
		action.Kind, action.Text = drivers.Search, cmp.Or(in.Pattern, in.Query)
	case "fetch", "webfetch", "websearch":
		action.Kind, action.Text = drivers.Fetch, cmp.Or(in.URL, in.Query)
	case "agent", "task":
		action.Kind, action.Text = drivers.Delegate, cmp.Or(in.Prompt, in.Description)
	case "plan", "exitplanmode":
		action.Kind, action.Text = drivers.Propose, in.Plan
	case "edit", "write":
		if len(paths) == 1 {
			return drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: paths[0]}}}
		}
	}
	return action
}
