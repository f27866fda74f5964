package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Past these limits a command is not understood.
const (
	maxCommandBytes = 256 << 10
	maxBrackets     = 4000
	maxWords        = 2000
	maxShellDepth   = 8
)

// A script is what a shell command is made of.
type script struct {
	text string
	// tree is nil if text could not be parsed.
	tree *syntax.File
	// parts are its simple commands. An allow rule must cover each.
	parts []part
	// runs holds the words of all that may run, also behind a wrapper or in a nested shell.
	runs [][]word
	// inputs holds, by the index of a run, the file that a redirection gives it to read.
	inputs map[int]word
	// extended holds those of runs to which xargs, find or the like add arguments.
	extended [][]word
	// operands are the words that may name files.
	operands []word
	// redirects is set when it reads or writes a file with < or >.
	redirects bool
	// pipedUntil is where the last command ends that writes into a pipe.
	pipedUntil uint

	// obstacle says why no command pattern can cover it, and unseen why a
	// guard may have missed something. Both complete "the command ...".
	obstacle, unseen string
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parseShell returns the tree of text, or else why there is none.
func parseShell(text string) (tree *syntax.File, unseen string) {
	switch {
	case len(text) > maxCommandBytes:
		return nil, fmt.Sprintf("is longer than %d KiB", maxCommandBytes>>10)
	case strings.Count(text, "(")+strings.Count(text, "{") > maxBrackets:
		return nil, fmt.Sprintf("has more than %d brackets", maxBrackets)
	case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }):
		// Shells and the parser disagree on these; a carriage return can hide a command.
		return nil, "has a control character"
	case strings.Contains(text, "\\\n") && strings.Contains(text, "#"):
		// They also disagree on where a comment ends.
		return nil, "has both a # and a continued line"
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	tree, err := parser.Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, "does not parse as shell"
	}
	return tree, ""
}

// Unwrap returns the script of a command that is nothing but `bash -lc SCRIPT`
// or the like, and any other command as it is.
func Unwrap(command string) string {
	text, _, _ := unwrap(command)
	return text
}

func unwrap(command string) (text string, tree *syntax.File, unseen string) {
	for depth := 0; ; depth++ {
		tree, unseen = parseShell(command)
		inner, wrapped := wrappedScript(tree)
		if !wrapped || depth == maxShellDepth {
			return command, tree, unseen
		}
		command = inner
	}
}

// A shell anywhere else could be any program that an agent has written.
var systemFolders = []string{"", "/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/"}

func wrappedScript(tree *syntax.File) (string, bool) {
	if tree == nil || len(tree.Stmts) != 1 {
		return "", false
	}
	stmt := tree.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 || len(call.Assigns) > 0 || len(call.Args) < 3 {
		return "", false
	}
	folder, name := path.Split(call.Args[0].Lit())
	if name != "bash" && name != "sh" && name != "zsh" || !slices.Contains(systemFolders, folder) {
		return "", false
	}
	words := readWords(call.Args[1:])
	if slices.ContainsFunc(words, func(w word) bool { return w.computed || w.glob || w.status }) {
		return "", false
	}
	flags, inner := joinWords(words[:len(words)-1]), words[len(words)-1].text
	isOption := strings.HasPrefix(inner, "-") || strings.HasPrefix(inner, "+")
	return inner, (flags == "-c" || flags == "-lc" || flags == "-l -c") && !isOption
}

func readWords(nodes []*syntax.Word) []word {
	words := make([]word, len(nodes))
	for i, node := range nodes {
		words[i] = readWord(node)
	}
	return words
}

func readScript(command string) *script {
	text, tree, unseen := unwrap(command)
	s := &script{text: text, tree: tree, inputs: map[int]word{}}
	s.read(text, tree, unseen, 0)
	if len(s.parts) == 0 {
		s.addObstacle("runs no program")
	}
	return s
}

func (s *script) addObstacle(why string) { s.obstacle = cmp.Or(s.obstacle, why) }

func (s *script) notUnderstood(why string) {
	s.addObstacle(why)
	s.unseen = cmp.Or(s.unseen, why)
}

func (s *script) read(text string, tree *syntax.File, unseen string, depth int) {
	if tree == nil {
		s.notUnderstood(unseen)
		s.guess(text[:min(len(text), maxCommandBytes)])
		return
	}
	s.walk(tree, depth)
}

func (s *script) walk(root syntax.Node, depth int) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if len(s.operands) > maxWords || len(s.runs) > maxWords {
			s.notUnderstood(fmt.Sprintf("has more than %d words", maxWords))
			return false
		}
		return s.visit(node, depth)
	})
}

// guess gives guards a rough cut of text that has no tree. A shell would still
// run the lines before a syntax error.
func (s *script) guess(text string) {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";&|()<>`\n", r) }) {
		var words []word
		for field := range strings.FieldsSeq(piece) {
			words = append(words, word{text: strings.Trim(field, `"'`)})
		}
		if len(words) > 0 && len(s.operands) < maxWords {
			s.operands = append(s.operands, words...)
			s.addRuns(words, maxShellDepth)
		}
	}
}

// visit reports whether what is inside node needs a visit too.
func (s *script) visit(node syntax.Node, depth int) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		s.statement(node, depth)
		return false
	case *syntax.CallExpr:
		s.call(node, depth)
	case *syntax.Assign:
		if node.Value != nil {
			s.operand(readWord(node.Value))
		}
	case *syntax.WordIter:
		for _, item := range readWords(node.Items) {
			s.operand(item)
		}
	case *syntax.BinaryCmd:
		if depth == 0 && (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) {
			s.pipedUntil = max(s.pipedUntil, node.X.End().Offset())
		}
	case *syntax.Subshell, *syntax.Block, *syntax.TimeClause:
		// These only arrange their parts.
	case *syntax.ParamExp:
		if isExitStatus(node) {
			return false
		}
		s.notUnderstood(computedValue)
	case *syntax.CmdSubst:
		if _, constant := quotedText(node); constant {
			return false
		}
		s.notUnderstood(computedValue)
	case *syntax.DeclClause:
		s.addObstacle("sets a variable")
		s.runs = append(s.runs, declaration(node))
	case *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob,
		*syntax.ArithmCmd, *syntax.LetClause, *syntax.TestClause, *syntax.CStyleLoop:
		s.notUnderstood(computedValue)
	case syntax.Command:
		s.addObstacle("has a loop, a condition or another shell keyword")
	}
	return true
}

func (s *script) statement(node *syntax.Stmt, depth int) {
	var input *syntax.Word
	for _, redirect := range node.Redirs {
		s.redirect(redirect, node.Cmd)
		if s.walk(redirect, depth); redirect.Op == syntax.RdrIn || redirect.Op == syntax.RdrInOut {
			input = redirect.Word
		}
	}
	firstRun := len(s.runs)
	if node.Cmd != nil {
		s.walk(node.Cmd, depth)
	}
	if input == nil {
		return
	}
	for file, run := readWord(input), firstRun; run < len(s.runs); run++ {
		if _, hasOwn := s.inputs[run]; !hasOwn {
			s.inputs[run] = file
		}
	}
}

// guardedRuns yields each run with its index, and again with its input as an
// argument: `cat < key` shows as much as `cat key`.
func (s *script) guardedRuns(yield func(int, []word) bool) {
	for run, words := range s.runs {
		input, hasInput := s.inputs[run]
		if !yield(run, words) || hasInput && !yield(run, append(slices.Clip(words), input)) {
			return
		}
	}
}

const computedValue = "has a value that is only known when it runs"

func declaration(node *syntax.DeclClause) []word {
	words := []word{{text: node.Variant.Value}}
	for _, assign := range node.Args {
		words = append(words, word{text: assignment(assign)})
	}
	return words
}

func assignment(node *syntax.Assign) string {
	text := ""
	if node.Name != nil {
		text = node.Name.Value
	}
	if !node.Naked {
		text += "="
	}
	if node.Value != nil {
		text += readWord(node.Value).text
	}
	return text
}

func (s *script) operand(w word) {
	if w.computed || w.status {
		s.notUnderstood(computedValue)
	}
	s.operands = append(s.operands, w)
}

func (s *script) call(node *syntax.CallExpr, depth int) {
	if len(node.Args) == 0 {
		s.addObstacle("sets a variable")
		return
	}
	env := ""
	for _, assign := range node.Assigns[:min(len(node.Assigns), maxWords)] {
		text := assignment(assign)
		// With a space in it, an assignment could pass for the program.
		if assign.Append || assign.Index != nil || assign.Array != nil || strings.ContainsFunc(text, unicode.IsSpace) {
			s.addObstacle("sets a variable to more than a word")
		}
		env += text + " "
	}
	words := readWords(node.Args)
	program := words[0]
	if program.computed || program.glob || program.status || evaluatesSubscript(words) {
		s.notUnderstood(computedValue)
	}
	if program.text == "" || strings.ContainsAny(program.text, "= \t\n") {
		s.addObstacle("names a program that could pass for another")
	}
	if strings.Contains(program.text, "/") {
		s.operand(program)
	}
	for i := 1; i < len(words); i++ {
		w := words[i]
		w.status = w.status && !slices.Contains(statusReaders, program.text)
		if i > maxWords || w.status || !namesNoFile(words, i) {
			s.operand(w)
		}
	}
	firstRun := len(s.runs)
	s.addRuns(words, depth)
	if depth == 0 {
		s.parts = append(s.parts, part{
			node: node, env: env, text: joinWords(words), core: withoutTrimmings(words), piped: node.Pos().Offset() < s.pipedUntil,
			firstRun: firstRun, endRun: len(s.runs),
		})
	}
}

func (s *script) redirect(node *syntax.Redirect, command syntax.Command) {
	target := readWord(node.Word)
	switch node.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		if _, constant := hereDocument(node); !constant || !takesMessage(command) {
			s.addObstacle("has a here-document")
		}
		return
	case syntax.RdrAll, syntax.AppAll:
		// To a POSIX shell, the words after &> are another command.
		if call, ok := command.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[len(call.Args)-1].Pos().After(node.Pos()) {
			s.notUnderstood("has words after &>")
		}
	}
	if node.N != nil && !isDescriptor(node.N.Value) {
		s.addObstacle("sets a variable")
	}
	duplicates := (node.Op == syntax.DplOut || node.Op == syntax.DplIn) && isDescriptor(target.text)
	if target.computed || !duplicates && target.text != "/dev/null" {
		s.redirects = true
		s.addObstacle("redirects to or from a file")
		s.operand(target)
	}
}

func isDescriptor(text string) bool {
	return text == "0" || text == "1" || text == "2"
}
