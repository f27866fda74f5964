package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
)

// Warnings says where a rule that passes [Rule.Check] probably does not do what
// its author meant, and what to write instead.
func (r Rule) Warnings() []string {
	var w warnings
	if r.Effect == Allow {
		w.aboutAllow(r)
	} else {
		w.aboutGuard(r)
	}
	return w
}

// GuardsCase reports whether a deny or ask rule holds in the case with that id.
func (r Rule) GuardsCase(id string) bool { return matchName(readGuard(r).cases, id) }

// GuardsAgent reports whether a deny or ask rule holds for an agent of that name.
func (r Rule) GuardsAgent(name string) bool { return matchName(readGuard(r).agents, name) }

type warnings []string

func (w *warnings) addIf(holds bool, format string, args ...any) {
	if holds {
		*w = append(*w, fmt.Sprintf(format, args...))
	}
}

var (
	variable      = regexp.MustCompile(`\$\{?[A-Za-z_]|%\w+%`)
	placeholder   = regexp.MustCompile(`<\w[\w -]*>`)
	redirection   = regexp.MustCompile(`[<>]`)
	commandList   = regexp.MustCompile(`\w, *\w.*\*|\*, *\w|\S\|\S|\|\||\n`)
	pathList      = regexp.MustCompile(` [*.~/]`)
	looseRegexp   = regexp.MustCompile(`\.[*+]|\[.+\]|\\[sdw]`)
	address       = regexp.MustCompile(`^(https?://|domain:)`)
	noTool        = regexp.MustCompile(`^(create|delete|files?|http|internet|modify|net|network|remove|url|web)$`)
	commonProgram = regexp.MustCompile(`^(curl|docker|gh|git|kubectl|make|npm|pip|python3?|rm|ssh|sudo|wget)$`)
)

func (w *warnings) aboutGuard(r Rule) {
	g := readGuard(r)
	for _, tool := range g.tools {
		if !strings.ContainsAny(tool, ",|") && (strings.ContainsAny(tool, " /") && !strings.HasSuffix(tool, "__*") || commonProgram.MatchString(tool)) {
			w.addIf(true, "tool %q looks like a command or a file; a program goes under command, and a file under path", r.Tool)
			break
		}
	}
	if tool := strings.ToLower(strings.TrimSpace(r.Tool)); toolKind(tool) == drivers.Other && !strings.ContainsAny(tool, "*|,(") {
		meant := yamlfile.Nearest(tool, []string{"bash", "edit", "fetch", "read", "webfetch", "write"})
		w.addIf(noTool.MatchString(tool), "tool %q is no kind of tool; the kinds are run, read, edit, search, fetch, spawn and plan", r.Tool)
		w.addIf(meant != "" && len(*w) == 0, "tool %q is no tool that fanloft knows; did you mean %q?", r.Tool, meant)
	}
	if kind := toolKind(strings.TrimSpace(r.Tool)); kind != drivers.Other {
		w.addIf(g.commands != nil && kind != drivers.Run, "tool %q runs no command, so this rule never matches", r.Tool)
		w.addIf(g.paths != nil && kind != drivers.Run && !touchesFiles(kind), "tool %q touches no file, so this rule never matches", r.Tool)
	}
	if g.commands != nil && g.commandRegexp == nil {
		w.aboutGuardedCommand(g.commands[0], g.commands[len(g.commands)-1])
	}
	if g.paths != nil && g.pathRegexp == nil {
		file := g.paths[len(g.paths)-1]
		w.addIf(strings.HasPrefix(file, "!"), "path %q is not an exception: ! is a plain character here, and a deny or ask has none", r.Path)
		w.addIf(variable.MatchString(file), "path %q holds a variable, which is not expanded; write the folder, or ~", r.Path)
		w.addIf(address.MatchString(file), "path %q is an address, and path matches only files; use tool: fetch", r.Path)
		w.addIf(pathList.MatchString(file), "path %q is read as one name with a space; write a rule for each path", r.Path)
	}
}

// aboutGuardedCommand is given a pattern as written, and in its widest reading.
func (w *warnings) aboutGuardedCommand(written, command string) {
	last := command[strings.LastIndexByte(command, ' ')+1:]
	switch {
	case regexpSign.MatchString(written):
		w.addIf(true, "command %q is not a valid regular expression; write * for any text", written)
	case placeholder.MatchString(command), variable.MatchString(command):
		w.addIf(true, "command %q holds a placeholder or variable, which is matched as plain text; write * in its place", written)
	case looseRegexp.MatchString(command):
		w.addIf(true, "command %q is not read as a regular expression: only * is special; start it with ^ to make it one", written)
	case commandList.MatchString(command), strings.Contains(written, "\n"):
		w.addIf(true, "command %q is read as one command, not as a list; write a rule for each", written)
	case redirection.MatchString(command):
		w.addIf(true, "command %q matches a redirection only with that very spacing; name the file under path instead", written)
	case strings.HasPrefix(command, "-"), strings.HasPrefix(command, "!"):
		w.addIf(true, "command %q does not start with a program; write %q to match it anywhere", written, "* "+strings.TrimSuffix(command, " *")+" *")
	case !strings.Contains(command, "*"):
		w.addIf(true, "command %q matches only with no further arguments; write %q to take them in, or %q if that is meant",
			written, command+" *", "^"+regexp.QuoteMeta(command)+"$")
	case strings.Contains(last, "?"):
		w.addIf(true, "command %q holds a ?, which is a plain character here; write * for any text", written)
	}
}

// aboutAllow points out the spellings that only a deny or ask would understand.
func (w *warnings) aboutAllow(r Rule) {
	const asWritten = "an allow is taken as written, so %s %q can hardly match; %s"
	for _, f := range r.fields() {
		padded := *f.value != strings.TrimSpace(*f.value)
		w.addIf(padded && f.key != "reason" && f.key != "exact", asWritten, f.key, *f.value, "remove the space round it")
	}
	kind := toolKind(r.Tool)
	isMiscasedKind := strings.EqualFold(r.Tool, string(kind)) && r.Tool != string(kind) && !touchesFiles(kind)
	w.addIf(isMiscasedKind, asWritten, "tool", r.Tool, "write "+string(kind))
	w.addIf(strings.ContainsAny(r.Tool, "|,("), asWritten, "tool", r.Tool, "name one tool, or a kind such as edit")
	w.addIf(strings.HasSuffix(r.Command, ":*") && !strings.Contains(r.Command, " run "), asWritten, "command", r.Command,
		fmt.Sprintf("write %q", strings.TrimSuffix(r.Command, ":*")+" *"))
	w.addIf(strings.HasPrefix(r.Command, "^") || callForm.MatchString(r.Command), asWritten, "command", r.Command, `write it as "go test *" is written`)
	w.addIf(slices.ContainsFunc(strings.Fields(r.Command), func(word string) bool { return word == "&&" || word == "||" || word == "|" }) &&
		!strings.ContainsAny(r.Command, `"'`), asWritten, "command", r.Command, "write a rule for each of its commands")
	w.addIf(isProjectPath(r.Path), "path %q starts at the root of the disk; for the workspace, leave out the first /", r.Path)
	w.addIf(homeVariable.MatchString(r.Path) || workspaceVariable.MatchString(r.Path), asWritten, "path", r.Path, "variables are not expanded")
}
