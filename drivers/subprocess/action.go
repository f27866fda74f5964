package subprocess

import (
	"bytes"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/scope"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// toolInput holds the members of a call's input that tell what it does,
// whatever the tool is called.
type toolInput struct {
	command, args, cwd, filePath, path        field
	oldString, newString, replaceAll, content field
}

func inputOf(input field) (in toolInput) {
	jsonx.Members(input, func(name []byte, value drivers.JSON) {
		switch f := field(value); string(name) {
		case "command":
			in.command = f
		case "args":
			in.args = f
		case "cwd":
			in.cwd = f
		case "file_path":
			in.filePath = f
		case "path":
			in.path = f
		case "old_string":
			in.oldString = f
		case "new_string":
			in.newString = f
		case "replace_all":
			in.replaceAll = f
		case "content":
			in.content = f
		}
	})
	return in
}

func toolCall(id, name string, input field) *drivers.ToolCall {
	return &drivers.ToolCall{ID: id, Name: name, Input: bytes.Clone(input), Action: actionOf(name, input)}
}

// actionOf goes by the input where that is telling. A path alone could be read
// or deleted, so there it takes a well-known name to call it a read.
func actionOf(name string, input field) drivers.Action {
	in := inputOf(input)
	var paths []string
	for _, path := range [...]string{in.filePath.text(), in.path.text()} {
		if path != "" {
			paths = append(paths, path)
		}
	}
	switch command := in.command.text(); {
	case in.command.isOdd() || command != "" && (in.args.isOdd() || in.args.text() != ""):
		return scope.Words(drivers.JSON(in.command), drivers.JSON(in.args))
	case command != "":
		return drivers.Action{Kind: drivers.Run, Command: command, Dir: in.cwd.text(), Paths: paths}
	case in.filePath.isOdd() || in.path.isOdd():
		return drivers.Action{} // the rest would understate the call
	case len(paths) == 1 && in.newString.isString():
		return editOf(drivers.Change{
			Path: paths[0], Old: in.oldString.text(), New: in.newString.text(), Fragment: true, Everywhere: in.replaceAll.isTrue(),
		})
	case len(paths) == 1 && in.content.isString():
		return editOf(drivers.Change{Path: paths[0], New: in.content.text()})
	}
	action := drivers.Action{Paths: paths}
	switch strings.ToLower(name) {
	case "read", "read_file", "view":
		if len(paths) > 0 {
			action.Kind = drivers.Read
		}
	case "grep", "glob", "search", "ls":
		return scope.Search(name, input.firstText("pattern", "query"), paths)
	case "fetch", "webfetch", "websearch":
		action.Kind, action.Text = drivers.Fetch, input.firstText("url", "query")
	case "agent", "task":
		action.Kind, action.Text = drivers.Delegate, input.firstText("prompt", "description")
	case "plan", "exitplanmode":
		action.Kind, action.Text = drivers.Propose, input.firstText("plan")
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
