package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// maxAlternatives bounds what one pattern such as {a,b} (c|d) stands for.
const maxAlternatives = 64

// A guard is a deny or ask rule as its author meant it. Each list holds the
// readings of one key, of which any may match; it is empty if the key is unset.
type guard struct {
	tools, commands, paths, agents, cases []string
	// scriptForms has the other way to write each command that runs a package's script.
	scriptForms []string
	// These are set when the key was written as a regular expression.
	commandRegexp, pathRegexp *regexp.Regexp
	// target is looked for in the call's URL or task, as in WebFetch(domain:x).
	target string
	exact  string
}

// readGuard understands the spellings of other tools: Claude Code's and Gemini
// CLI's permissions, hook matchers, .gitignore and regular expressions.
func readGuard(rule Rule) guard {
	g := guard{exact: rule.Exact}
	tool, command, file := strings.TrimSpace(rule.Tool), strings.TrimSpace(rule.Command), strings.TrimSpace(rule.Path)
	for _, key := range []*string{&tool, &command, &file} {
		form := callForm.FindStringSubmatch(*key)
		if form == nil || key != &tool && toolKind(form[1]) == drivers.Other {
			continue
		}
		if *key = ""; tool == "" {
			tool = form[1]
		}
		switch kind, argument := toolKind(form[1]), strings.TrimSpace(form[2]); {
		case argument == "" || argument == "*":
		case kind == drivers.Run && command == "":
			command = argument
			if strings.Contains(strings.ToLower(form[1]), "shell") && !strings.HasSuffix(command, "*") {
				command += " *" // Gemini CLI and Cursor name a prefix.
			}
		case touchesFiles(kind) && file == "":
			file = argument
		default:
			g.target = strings.ToLower(strings.TrimPrefix(argument, "domain:"))
		}
	}
	g.tools, g.agents, g.cases = readNames(tool, "__*"), readNames(rule.Agent, "/*"), readNames(rule.Case, "/*")
	if command != "" {
		g.commands, g.commandRegexp = readCommands(command), readRegexp(command)
		g.scriptForms = scriptForms(g.commands)
	}
	if file != "" {
		g.paths, g.pathRegexp = readPaths(file), readRegexp(file)
	}
	return g
}

var callForm = regexp.MustCompile(`^(\w+)\((.*)\)$`)

// toolKind knows the kinds themselves, and what agents call their tools.
func toolKind(name string) drivers.ActionKind {
	switch strings.ToLower(strings.ReplaceAll(name, "_", "")) {
	case "run", "bash", "sh", "shell", "shelltool", "runshellcommand", "shellcommand", "command", "exec", "execute", "execcommand", "terminal":
		return drivers.Run
	case "read", "readfile", "readfiletool", "readmanyfiles", "view":
		return drivers.Read
	case "edit", "edittool", "editfile", "multiedit", "notebookedit", "write", "writefile", "writefiletool", "replace", "patch", "applypatch":
		return drivers.Edit
	case "search", "grep", "glob", "searchfilecontent":
		return drivers.Search
	case "fetch", "webfetch", "websearch", "googlewebsearch":
		return drivers.Fetch
	case "spawn", "task", "agent", "spawnagent", "subagent":
		return drivers.Delegate
	case "plan", "exitplanmode":
		return drivers.Propose
	}
	return drivers.Other
}

// readNames reads a name, or a list such as Edit|Write, in lower case. A name
// also stands for its members: an MCP server for its tools, a case for its repeats.
func readNames(pattern, members string) []string {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	if pattern == "" {
		return nil
	}
	names := []string{pattern}
	for _, list := range alternatives(strings.Trim(pattern, "^$")) {
		for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '|' || r == ',' }) {
			name = strings.ReplaceAll(strings.TrimSpace(name), ".*", "*")
			names = append(appendNew(names, name), name+members)
		}
	}
	return names
}

// mcpNames returns what people and other agents call the tool mcp__SERVER__TOOL.
func mcpNames(name string) []string {
	rest, isMCP := strings.CutPrefix(strings.ToLower(name), "mcp__")
	server, tool, _ := strings.Cut(rest, "__")
	if !isMCP {
		return nil
	}
	names := []string{server, tool}
	for _, joint := range []string{".", ":", "_", "__"} {
		names = append(names, server+joint+tool, "mcp"+joint+server, "mcp"+joint+server+joint+tool)
	}
	return names
}

var (
	// openEnd finds "git push:*", "git push.*" and "git push ...".
	openEnd       = regexp.MustCompile(`(?: ?:\*| \.\.\.|\b\.\*)$`)
	markdownCode  = regexp.MustCompile("^`([^`]+)`$")
	homeInCommand = regexp.MustCompile(`\$HOME\b|\$\{HOME\}`)
	// pathAnywhere finds "*~/.ssh*", which is a path among the arguments of any program.
	pathAnywhere  = regexp.MustCompile(`^\*(~?/\S+)$`)
	packageScript = regexp.MustCompile(`^(bun|pnpm|yarn) (run )?(\w.*)`)
	// sqlStatement names no program, so it is looked for among the arguments.
	sqlStatement = regexp.MustCompile(`(?i)^(?:(?:drop|alter|truncate) (?:table|database|schema)|delete from)\b`)
)

func readCommands(pattern string) []string {
	commands := []string{pattern}
	tidy := strings.TrimPrefix(strings.Join(strings.Fields(pattern), " "), "$ ")
	tidy = homeInCommand.ReplaceAllString(tidy, "~")
	tidy = sqlStatement.ReplaceAllString(markdownCode.ReplaceAllString(tidy, "$1"), "*$0")
	for _, command := range alternatives(tidy) {
		commands = appendNew(appendNew(commands, command), openEnd.ReplaceAllString(command, " *"))
		commands = appendNew(commands, pathAnywhere.ReplaceAllString(command, "* $1"))
	}
	return commands
}

// scriptForms returns "pnpm run x" for "pnpm x", and the reverse.
func scriptForms(commands []string) (forms []string) {
	for _, command := range commands {
		switch found := packageScript.FindStringSubmatch(command); {
		case found == nil:
		case found[2] == "":
			forms = append(forms, found[1]+" run "+found[3])
		default:
			forms = append(forms, found[1]+" "+found[3])
		}
	}
	return forms
}

var (
	homeVariable      = regexp.MustCompile(`^(\$HOME|\$\{HOME\}|%USERPROFILE%)(/|$)`)
	workspaceVariable = regexp.MustCompile(`^\$\{?(PWD|CLAUDE_PROJECT_DIR|workspaceFolder)\}?(/|$)`)
	gluedStars        = regexp.MustCompile(`(^|/)\*\*([^/*])`)
	// wholeFolder finds secrets/* and Go's secrets/..., which take in the folder too.
	wholeFolder = regexp.MustCompile(`(\w)/(?:\*|\.\.\.)$`)
	// extension finds the endings of files that are seldom a file's whole name.
	extension = regexp.MustCompile(`^\.(?:crt|db|jks|key|lock|p12|pem|pfx|sql|sqlite3?|tfstate|tfvars)$`)

	// systemRoots are never taken for folders of a project.
	systemRoots = []string{
		"Applications", "Library", "System", "Users", "Volumes", "boot", "dev", "etc", "home", "mnt", "opt",
		"private", "proc", "root", "run", "sbin", "srv", "sys", "tmp", "usr", "var",
	}
)

func readPaths(pattern string) []string {
	paths, list := []string{pattern}, alternatives(strings.ReplaceAll(pattern, "@(", "("))
	if len(list) == 1 && !strings.Contains(pattern, "{") {
		list = strings.FieldsFunc(pattern, func(r rune) bool { return r == ',' || r == '|' || r == '\n' })
	}
	for _, name := range list[:min(len(list), maxAlternatives)] {
		name = strings.TrimPrefix(strings.Trim(name, ` "'`), "file://")
		name = windowsSeparator.ReplaceAllString(name, "/$1")
		name = workspaceVariable.ReplaceAllString(homeVariable.ReplaceAllString(name, "~/"), "./")
		name = wholeFolder.ReplaceAllString(gluedStars.ReplaceAllString(name, "$1**/*$2"), "$1/**")
		if name == "" {
			continue
		}
		paths = appendNew(paths, name)
		switch top, _, _ := strings.Cut(name[1:], "/"); {
		case strings.HasPrefix(name, "*/"), extension.MatchString(name):
			paths = append(paths, "*"+name)
		case name[0] == '@' && top != "":
			paths = append(paths, name[1:]) // As in a prompt.
		case name[0] == '/' && top != "" && !slices.Contains(systemRoots, top):
			paths = append(paths, "."+name) // As in .gitignore.
		}
	}
	return paths
}

var (
	windowsSeparator = regexp.MustCompile(`\\(\w|\*\*|\*$)`)
	// regexpSign finds what no command or path is likely to hold otherwise.
	regexpSign = regexp.MustCompile(`^\^|\w\$$|\\s[+*-]|\\b|\\\.\w|^\.\*[\w/\\]`)
)

// readRegexp returns nil unless pattern is plainly a regular expression.
func readRegexp(pattern string) *regexp.Regexp {
	if inner, slashed := strings.CutPrefix(pattern, "/^"); slashed {
		pattern = "^" + strings.TrimSuffix(inner, "/")
	}
	if !regexpSign.MatchString(pattern) {
		return nil
	}
	compiled, _ := regexp.Compile("(?i)" + pattern)
	return compiled
}

var choice = regexp.MustCompile(`\{[^{},]*(?:,[^{},]*)+\}|\([^()|]*(?:\|[^()|]*)+\)`)

// alternatives writes out each {a,b} and (a|b).
func alternatives(pattern string) []string {
	heads, end := []string{""}, 0
	for _, at := range choice.FindAllStringIndex(pattern, maxAlternatives) {
		separator := ","
		if pattern[at[0]] == '(' {
			separator = "|"
		}
		var longer []string
		for _, head := range heads {
			for option := range strings.SplitSeq(pattern[at[0]+1:at[1]-1], separator) {
				longer = append(longer, head+pattern[end:at[0]]+strings.TrimSpace(option))
			}
		}
		heads, end = longer[:min(len(longer), maxAlternatives)], at[1]
	}
	for i := range heads {
		heads[i] += pattern[end:]
	}
	return heads
}

// isProjectPath reports whether an absolute pattern looks like one from .gitignore.
func isProjectPath(pattern string) bool {
	return path.IsAbs(pattern) && slices.Contains(readPaths(pattern), "."+pattern)
}
