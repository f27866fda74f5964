package rules

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file lists the forms that add nothing to what a command can do, so that
// a rule for the program that does the work covers them.

var (
	// noEffect matches the builtins that only steer the shell or print.
	noEffect = regexp.MustCompile(`^(?:true|false|:|exit(?: \d+| \$\?)?|set(?: -[eux]+| -[eux]*o pipefail)+|echo(?: (?s:.*))?)$`)
	// displaySetting matches the assignments that only change how output looks.
	displaySetting = regexp.MustCompile(`^(?:(?:NO_COLOR|FORCE_COLOR|CLICOLOR|COLUMNS|PYTHONUNBUFFERED)=\d+ |(?:GIT_|GH_)?PAGER=(?:cat)? |(?:LC_ALL|LANG)=C(?:\.UTF-8)? |TERM=dumb )*$`)
	// launcher matches what only limits the time or priority of the program after it.
	launcher = regexp.MustCompile(`^(?:g?timeout(?: --foreground| --preserve-status| (?:-k |--kill-after=)[\d.]+[smhd]?| (?:-s |--signal=)\w+)* [\d.]+[smhd]?|nice(?: -n \d+)?) `)
	// gitDisplay matches git's own options that only change how output looks.
	gitDisplay = regexp.MustCompile(`^git(?: --no-pager| -P| --no-optional-locks| -c color\.\w+=\w+| -c core\.pager=cat| -c core\.quote[pP]ath=\w+)+ `)
	exitStatus = regexp.MustCompile(`^\$(?:\?|\{\?\}|\{PIPESTATUS\[[\d@]\]\})$`)
	plainWord  = regexp.MustCompile(`^[\pL\pN_./=:@%+,-]+$`)
)

// statusReaders may be given $?, which is a number whatever happens.
var statusReaders = []string{"echo", "exit", "printf", "test", "["}

func isPlain(w word) bool { return plainWord.MatchString(w.text) }

// withoutTrimmings returns words without launchers and git's display options.
func withoutTrimmings(words []word) []word {
	for range maxShellDepth {
		// Only plain words are looked at, so that each space parts two of them.
		plain := 0
		for plain < min(len(words), maxWrapperWords) && isPlain(words[plain]) {
			plain++
		}
		text := joinWords(words[:plain])
		if found := gitDisplay.FindString(text); found != "" {
			return append([]word{words[0]}, words[strings.Count(found, " "):]...)
		}
		found := launcher.FindString(text)
		next := strings.Count(found, " ")
		if found == "" || strings.HasPrefix(words[next].text, "-") || strings.Contains(words[next].text, "=") ||
			words[next].text == "cd" { // Behind a launcher, cd is a program and moves no shell.
			break
		}
		words = words[next:]
	}
	return words
}

func isExitStatus(node *syntax.ParamExp) bool {
	if node.End().Offset()-node.Pos().Offset() > uint(len("${PIPESTATUS[0]}")) {
		return false
	}
	var text strings.Builder
	err := syntax.NewPrinter().Print(&text, node)
	return err == nil && exitStatus.MatchString(text.String())
}

// quotedText returns the text of $(cat <<'EOF' ... EOF), which is a constant.
func quotedText(node *syntax.CmdSubst) (string, bool) {
	if len(node.Stmts) != 1 || node.Backquotes || node.TempFile || node.ReplyVar {
		return "", false
	}
	stmt := node.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || stmt.Background || len(call.Assigns) > 0 || len(call.Args) != 1 || call.Args[0].Lit() != "cat" || len(stmt.Redirs) != 1 {
		return "", false
	}
	text, ok := hereDocument(stmt.Redirs[0])
	// The Bash of macOS ends the substitution at a stray ), and reads on as shell.
	breaksOut := strings.ContainsAny(text, "\"$`") && strings.Contains(simpleBrackets.ReplaceAllString(text, ""), ")")
	return strings.TrimRight(text, "\n"), ok && !breaksOut
}

var simpleBrackets = regexp.MustCompile(`(?:^|[^\\()])\([^()'"\\\n` + "`" + `]*\)`)

// hereDocument returns the text of one that has nothing to expand.
func hereDocument(node *syntax.Redirect) (string, bool) {
	if node.Op != syntax.Hdoc || node.N != nil || node.Hdoc == nil {
		return "", false
	}
	text, end := node.Hdoc.Lit(), readWord(node.Word)
	isQuoted := node.Word.Lit() != end.text
	// Shells differ on a continued line, and on one that only starts like the last.
	return text, text != "" && isPlain(end) && !strings.Contains("\n"+text, "\n"+end.text) &&
		!strings.Contains(text, "\\\n") && (isQuoted || !strings.Contains(text, `\`))
}

// takesMessage reports whether a command's input is prose, not instructions.
func takesMessage(command syntax.Command) bool {
	call, ok := command.(*syntax.CallExpr)
	return ok && len(call.Args) > 1 &&
		slices.Contains([]string{"git commit", "git tag", "gh pr", "gh issue"}, call.Args[0].Lit()+" "+call.Args[1].Lit())
}

var (
	searchers = []string{"egrep", "fgrep", "grep", "rg"}
	excluders = append([]string{"diff", "du", "fd", "ls", "rsync", "tar", "tree"}, searchers...)
	// searchSwitches take no value, so the word after them is the pattern.
	searchSwitches = regexp.MustCompile(`^-[cEFhHiIlnoqrRsvwx]+$`)
	exclusion      = regexp.MustCompile(`^--(?:exclude|exclude-dir|ignore)(=|$)`)
)

// namesNoFile reports whether words[i] is plainly not a file that the command
// opens: an exclusion, the pattern of a search or the message of a commit.
func namesNoFile(words []word, i int) bool {
	program, text, before := words[0].text, words[i].text, words[i-1].text
	// isOption rules out the value of another option, and what follows --.
	isOption := func(i int) bool {
		before := words[i-1].text
		return (!strings.HasPrefix(before, "-") || strings.Contains(before, "=") || searchSwitches.MatchString(before)) &&
			!slices.ContainsFunc(words[:i], func(w word) bool { return w.text == "--" })
	}
	switch {
	case words[i].computed || words[i].glob && !strings.HasPrefix(text, "--"):
		return false
	case program == "git":
		isMessage := (words[1].text == "commit" || words[1].text == "tag") && (before == "-m" || before == "-am") && isOption(i-1)
		return isMessage || strings.HasPrefix(text, ":!") || strings.HasPrefix(text, ":^") || strings.HasPrefix(text, ":(exclude)")
	case program == "find":
		return i > 2 && (before == "-name" || before == "-path") && (words[i-2].text == "-not" || words[i-2].text == "!")
	case !slices.Contains(excluders, program):
		return false
	case exclusion.MatchString(text), program == "rg" && strings.HasPrefix(text, "--glob=!"):
		return isOption(i)
	case exclusion.MatchString(before) && !strings.Contains(before, "="), program == "rg" && (before == "-g" || before == "--glob") && strings.HasPrefix(text, "!"):
		return isOption(i - 1)
	}
	return slices.Contains(searchers, program) && !strings.HasPrefix(text, "-") &&
		!slices.ContainsFunc(words[1:i], func(w word) bool { return !searchSwitches.MatchString(w.text) }) &&
		!slices.ContainsFunc(words[i:], func(w word) bool {
			return hasShortFlag(w.text, "ef") || strings.HasPrefix(w.text, "--reg") || strings.HasPrefix(w.text, "--file")
		})
}
