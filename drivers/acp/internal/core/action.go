package core

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/scope"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// Arguments is the input of a tool call. The protocol leaves its names to the
// agents, which between them use these.
type Arguments map[string]drivers.JSON

func ParseArguments(object drivers.JSON) Arguments {
	args := Arguments{}
	jsonx.Members(object, func(name []byte, value drivers.JSON) { args[string(name)] = value })
	return args
}

func (c *Call) Arguments() Arguments { return ParseArguments(c.Input) }

// Text returns the first of the named arguments that is a string with content.
func (a Arguments) Text(names ...string) string {
	for _, name := range names {
		if text := jsonx.String(a[name]); text != "" {
			return text
		}
	}
	return ""
}

func (a Arguments) Path() string {
	return a.Text("file_path", "filePath", "filepath", "fileName", "target_file", "target_directory", "path")
}

func (a Arguments) old() string { return a.Text("old_string", "oldString", "old_str") }

// action reduces the call by its standard kind. Relative paths start at dir.
func (c *Call) action(dir string) drivers.Action {
	args := c.Arguments()
	paths := c.paths(args, dir)
	switch c.Kind {
	case "execute":
		// With arguments apart, the command is not the whole of what would run.
		if command := args.Text("command"); command != "" && args["args"] == nil {
			return drivers.Action{Kind: drivers.Run, Command: command, Dir: args.Text("workdir", "cwd", "directory")}
		} else if words := scope.Words(args["command"], args["args"]); words.Command != "" {
			words.Paths = paths
			return words
		}
	case "read":
		if len(paths) > 0 {
			return drivers.Action{Kind: drivers.Read, Paths: paths}
		}
	case "search":
		if pattern := args.Text("pattern"); pattern != "" || len(paths) > 0 {
			return scope.Search(c.Name, cmp.Or(pattern, args.Text("query")), paths)
		}
	case "fetch":
		if target := args.Text("url", "query"); target != "" {
			return drivers.Action{Kind: drivers.Fetch, Text: target}
		}
	case "edit", "delete":
		edit := drivers.Action{Kind: drivers.Edit, Changes: c.changes(args, paths)}
		// An edit that leaves out one of the files would understate the call.
		if len(paths) > 0 && len(distinct(append(edit.Touched(), paths...), dir)) == len(distinct(edit.Touched(), dir)) {
			return edit
		}
	}
	return drivers.Action{Paths: paths}
}

// paths returns every file that the call names.
func (c *Call) paths(args Arguments, dir string) []string {
	paths := slices.Clone(c.locations)
	for _, diff := range c.diffs {
		paths = append(paths, diff.path)
	}
	return distinct(append(paths, args.Path()), dir)
}

// distinct drops empty paths, and those that repeat one in another spelling.
func distinct(paths []string, dir string) []string {
	if paths = slices.DeleteFunc(paths, func(name string) bool { return name == "" }); len(paths) == 0 {
		return nil
	} else if paths = slices.Compact(paths); len(paths) == 1 {
		return paths
	}
	var kept []string
	seen := map[string]bool{}
	for _, name := range paths {
		absolute := name
		if !path.IsAbs(name) {
			absolute = path.Clean(dir) + "/" + name
		}
		// Where ".." leads depends on links, so such a path is left as it is.
		if !slices.Contains(strings.Split(name, "/"), "..") {
			absolute = path.Clean(absolute)
		}
		if !seen[absolute] {
			seen[absolute], kept = true, append(kept, name)
		}
	}
	return kept
}

func (c *Call) changes(args Arguments, paths []string) []drivers.Change {
	var changes []drivers.Change
	everywhere := DecodeOrZero[bool](args["replace_all"]) || DecodeOrZero[bool](args["replaceAll"])
	switch single := len(paths) == 1; {
	case c.Kind == "delete":
		for _, name := range paths {
			changes = append(changes, drivers.Change{Path: name, Delete: true})
		}
	case single && args.Text("diff") != "":
		changes = append(changes, drivers.Change{Path: paths[0], Diff: args.Text("diff")})
	case len(c.diffs) > 0:
		for _, diff := range c.diffs {
			fragment := diff.old != "" && diff.old == args.old() || diff.change == "update"
			changes = append(changes, drivers.Change{
				Path: diff.path, Old: diff.old, New: diff.new, Delete: diff.change == "delete",
				Fragment: fragment, Everywhere: fragment && everywhere,
			})
		}
	case single && args.old() != "":
		changes = append(changes, drivers.Change{
			Path: paths[0], Old: args.old(), New: args.Text("new_string", "newString", "new_str"), Fragment: true, Everywhere: everywhere,
		})
	case single && args.Text("content", "file_text") != "":
		changes = append(changes, drivers.Change{Path: paths[0], New: args.Text("content", "file_text")})
	}
	return changes
}

// Delegation is the action of a call that starts a subagent.
func (c *Call) Delegation() drivers.Action {
	return drivers.Action{Kind: drivers.Delegate, Text: cmp.Or(c.Arguments().Text("prompt"), c.Title)}
}

// extra names what a call asks for beyond its action.
func (c *Call) extra(action drivers.Action) []string {
	var extra []string
	args := c.Arguments()
	for _, name := range []string{"additionalPermissions", "additional_permissions"} {
		if value := args[name]; len(value) > 0 && value.Kind() != 'n' {
			extra = append(extra, describePermissions(value)...)
		}
	}
	if url := args.Text("url"); url != "" && action.Kind == drivers.Run {
		extra = append(extra, "network access to "+url)
	}
	if DecodeOrZero[bool](args["dangerouslyDisableSandbox"]) {
		extra = append(extra, "running outside the sandbox")
	}
	return extra
}

// describePermissions words each member of a request for more permissions.
func describePermissions(value drivers.JSON) (words []string) {
	if value.Kind() != '{' {
		return []string{"the permissions " + string(value)}
	}
	jsonx.Members(value, func(name []byte, detail drivers.JSON) {
		switch {
		case detail.Kind() == 'n':
		case string(name) == "network":
			words = append(words, "network access")
		case string(name) == "fileSystem":
			words = append(words, "access to files: "+string(detail))
		default:
			words = append(words, string(name)+": "+string(detail))
		}
	})
	return words
}
