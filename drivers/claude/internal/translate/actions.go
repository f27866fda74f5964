package translate

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/scope"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// toolInput has the arguments of the built-in tools.
type toolInput struct {
	replacement
	Command     string        `json:"command"`
	Description string        `json:"description"`
	Unsandboxed bool          `json:"dangerouslyDisableSandbox"`
	Domains     []string      `json:"allowed_domains"`
	Socket      drivers.JSON  `json:"ws"`
	File        string        `json:"file_path"`
	Notebook    string        `json:"notebook_path"`
	Content     string        `json:"content"`
	Edits       []replacement `json:"edits"`
	Path        string        `json:"path"`
	Pattern     string        `json:"pattern"`
	URL         string        `json:"url"`
	Query       string        `json:"query"`
	Prompt      string        `json:"prompt"`
	Plan        string        `json:"plan"`
	Host        string        `json:"host"`
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// ToolCall describes a call in neutral terms.
func ToolCall(id, name string, input drivers.JSON) *drivers.ToolCall {
	call := &drivers.ToolCall{ID: id, Name: name, Input: input, Todo: slices.Contains(todoTools, name), Asks: name == QuestionTool}
	var in toolInput
	if jsonx.Decode(input, &in) != nil {
		return call
	}
	call.Action = in.action(name)
	switch paths := call.Action.Touched(); {
	case slices.Contains(paths, ""):
		call.Action = drivers.Action{}
	case slices.ContainsFunc(paths, func(p string) bool { return p[0] == '~' }):
		// The CLI's home need not be ours, so the path alone must not allow the call.
		call.Action = drivers.Action{Paths: slices.Compact(paths)}
	}
	return call
}

func (in toolInput) action(tool string) drivers.Action {
	switch tool {
	case "Bash", "Monitor":
		if in.Unsandboxed || len(in.Domains) > 0 {
			return drivers.Action{Command: in.Command} // it asks for more than the command
		} else if in.Command != "" && in.Socket == nil {
			return drivers.Action{Kind: drivers.Run, Command: in.Command}
		}
	case "Read":
		return drivers.Action{Kind: drivers.Read, Paths: []string{in.File}}
	case "Write":
		return drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: in.File, New: in.Content}}}
	case "Edit":
		return edit(in.File, in.replacement)
	case "MultiEdit":
		return edit(in.File, in.Edits...)
	case "NotebookEdit": // a cell is neither the file nor a fragment of its text
		return drivers.Action{Paths: []string{in.Notebook}}
	case "Grep":
		return drivers.Action{Kind: drivers.Search, Text: in.Pattern, Paths: []string{cmp.Or(in.Path, ".")}}
	case "Glob":
		return drivers.Action{Kind: drivers.Search, Text: in.Pattern, Paths: []string{cmp.Or(scope.Beyond(in.Path, in.Pattern), in.Path, ".")}}
	case "WebFetch":
		return drivers.Action{Kind: drivers.Fetch, Text: in.URL}
	case networkTool:
		return drivers.Action{Kind: drivers.Fetch, Text: in.Host}
	case "WebSearch":
		return drivers.Action{Kind: drivers.Fetch, Text: in.Query}
	case "Agent", "Task":
		return drivers.Action{Kind: drivers.Delegate, Text: in.Prompt}
	case PlanTool:
		return drivers.Action{Kind: drivers.Propose, Text: in.Plan}
	}
	return drivers.Action{}
}

func edit(file string, replacements ...replacement) drivers.Action {
	var action drivers.Action
	for _, r := range replacements {
		action.Kind = drivers.Edit
		// An empty old text creates the file.
		action.Changes = append(action.Changes, drivers.Change{Path: file, Old: r.Old, New: r.New, Fragment: r.Old != "", Everywhere: r.All})
	}
	return action
}

// StartsSubagent knows that tool by its present name, and by its earlier one.
func StartsSubagent(tool string) bool { return tool == "Agent" || tool == "Task" }
