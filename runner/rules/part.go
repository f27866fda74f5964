package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A part is one simple command.
type part struct {
	node *syntax.CallExpr
	// env holds the assignments before it, each followed by a space.
	env  string
	text string
	// core is its words without the trimmings that change nothing.
	core []word
	// piped is set when another command reads its output.
	piped bool
	// firstRun and endRun bound what it may run, in [script.runs].
	firstRun, endRun int

	// The rest is found by [subject.parts].

	// from holds the folders that it may start in.
	from []folder
	// outside is the folder beyond the workspace that it moves to, as written.
	outside string
	// stays is set on a cd to where the shell is already.
	stays bool
}

func (p part) matches(pattern string) bool {
	// No wildcard covers a way out of the workspace.
	if p.outside != "" && strings.Contains(pattern, "*") && !slices.ContainsFunc(strings.Fields(withoutQuotes(pattern)), func(w string) bool {
		return w[strings.IndexByte(w, '=')+1:] == literalCommand(p.outside)
	}) {
		return false
	}
	// Nor an assignment, which can change what any program does.
	rest, spelled := strings.CutPrefix(pattern, literalCommand(p.env))
	if !spelled && !displaySetting.MatchString(p.env) {
		return false
	}
	return matchCommand(rest, p.text) || matchCommand(rest, joinWords(p.core))
}

// needsNoRule reports whether the part is as harmless as `|| true`.
func (p part) needsNoRule() bool {
	return p.env == "" && !p.piped && !slices.ContainsFunc(p.core, func(w word) bool { return w.glob }) &&
		(p.stays || noEffect.MatchString(p.text))
}

// parts returns the simple commands of a script that has no obstacle, with
// where each moves to.
func (s *subject) parts() []part {
	script := s.command()
	t := folderTracker{root: s.workspace(), parts: map[*syntax.CallExpr]*part{}}
	parts := slices.Clone(script.parts)
	for i := range parts {
		t.parts[parts[i].node] = &parts[i]
	}
	t.list(script.tree.Stmts, []folder{s.startFolder()})
	return parts
}

// A folderTracker follows a script through the folders that it may be in.
type folderTracker struct {
	root  folder
	parts map[*syntax.CallExpr]*part
}

func (t folderTracker) list(stmts []*syntax.Stmt, from []folder) (passed, failed []folder) {
	passed = from
	for _, stmt := range stmts {
		passed, failed = t.stmt(stmt, union(passed, failed))
	}
	return passed, failed
}

// stmt returns where the shell may be once stmt has passed, and once it has failed.
func (t folderTracker) stmt(stmt *syntax.Stmt, from []folder) (passed, failed []folder) {
	passed, failed = from, from
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		passed = t.call(t.parts[command], from)
	case *syntax.Block:
		passed, failed = t.list(command.Stmts, from)
	case *syntax.Subshell:
		t.list(command.Stmts, from)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			passed, failed = t.stmt(command.Stmt, from)
		}
	case *syntax.BinaryCmd:
		firstPassed, firstFailed := t.stmt(command.X, from)
		switch command.Op {
		case syntax.AndStmt:
			passed, failed = t.stmt(command.Y, firstPassed)
			failed = union(failed, firstFailed)
		case syntax.OrStmt:
			passed, failed = t.stmt(command.Y, firstFailed)
			passed = union(passed, firstPassed)
		default: // Zsh runs the end of a pipe in the shell itself, and Bash does not.
			passed = union(from, union(t.stmt(command.Y, from)))
			failed = passed
		}
	}
	switch {
	case stmt.Background:
		return from, from
	case stmt.Negated:
		return failed, passed
	}
	return passed, failed
}

func (t folderTracker) call(p *part, from []folder) []folder {
	p.from = from
	switch program := p.core[0].text; program {
	case "cd", "pushd", "popd":
		to := word{text: "~"}
		if operands := slices.DeleteFunc(slices.Clone(p.core[1:]), isCdOption); len(operands) == 1 {
			to = operands[0]
		}
		// These go back to a folder that may be from an earlier command.
		to.computed = program == "popd" || strings.HasPrefix(to.text, "-") || strings.HasPrefix(to.text, "+")
		reached := t.enter(p, from, to)
		p.stays = program == "cd" && p.outside == "" && slices.EqualFunc(from, reached, func(a, b folder) bool {
			return a.written == b.written || a.real != "" && a.real == b.real
		})
		return reached
	case "tar": // Its folder only says where the files are, which concerns guards alone.
		return from
	}
	at := from
	for _, to := range workingFolders(p.core) {
		at = t.enter(p, at, to)
	}
	if len(p.core) > 3 && p.core[0].text == "git" && p.core[1].text == "-C" && p.outside == "" {
		p.core = withoutTrimmings(append([]word{p.core[0]}, p.core[3:]...))
	}
	return from
}

func isCdOption(w word) bool { return w.text == "--" || w.text == "-L" || w.text == "-P" }

func (t folderTracker) enter(p *part, from []folder, to word) []folder {
	var reached []folder
	for _, dir := range from {
		if to.computed || to.glob || len(from) > maxFolders || !t.root.holds(dir.locate(to.text)) {
			p.outside = to.text
		}
		reached = appendNew(reached, dir.enter(to.text))
	}
	return reached
}

// union stops one past the limit, where no folder counts as known.
func union(a, b []folder) []folder {
	a = slices.Clip(a)
	for _, dir := range b {
		if len(a) <= maxFolders {
			a = appendNew(a, dir)
		}
	}
	return a
}

// folderOptions make a program work in another folder, as a cd before it would.
var folderOptions = map[string][]string{
	"cargo": {"-C", "--manifest-path"},
	"env":   {"-C", "--chdir"},
	"git":   {"-C", "--git-dir", "--work-tree"},
	"go":    {"-C"},
	"make":  {"-C", "--directory"},
	"ninja": {"-C"},
	"npm":   {"-C", "--prefix"},
	"pnpm":  {"-C", "--dir"},
	"tar":   {"-C", "--directory"},
	"uv":    {"--directory", "--project"},
	"yarn":  {"--cwd"},
}

func workingFolders(words []word) []word {
	var folders []word
	options := folderOptions[programName(words[0])]
	for i := 1; i < len(words) && options != nil; i++ {
		to := words[i]
		name, value, glued := strings.Cut(to.text, "=")
		switch {
		case slices.Contains(options, words[i-1].text):
		case glued && slices.Contains(options, name):
			to.text = value
		case len(to.text) > 2 && slices.Contains(options, to.text[:2]):
			to.text = to.text[2:]
		default:
			continue
		}
		folders = append(folders, to)
	}
	return folders
}
