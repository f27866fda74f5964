package rules

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers/drivertest"
)

// A sample is a generated command, and whether it was built with a hidden `bad`.
type sample struct {
	text string
	bad  bool
}

func drawSample(t *rapid.T, depth int) sample {
	if depth == 0 || rapid.IntRange(0, 3).Draw(t, "stop") == 0 {
		return rapid.SampledFrom([]sample{
			{"good a", false}, {`good "a && bad"`, false}, {`'go'od \; bad`, false}, {"good 2>&1", false},
			{"bad", true}, {`b"a"d x`, true}, {"./bad x", true}, {"env A=1 bad", true},
		}).Draw(t, "leaf")
	}
	inner := drawSample(t, depth-1)
	switch form := rapid.SampledFrom([]string{
		" && ", " || ", "; ", " | ", "\n", " & ",
		"( %s )", "{ %s; }", "good $( %s )", `good "$( %s )"`, "good <( %s )", "A=$( %s ) good", "good ${a:-$( %s )}", "if good; then %s; fi",
		"bash -lc", "eval",
	}).Draw(t, "form"); {
	case strings.Contains(form, "%s"):
		return sample{fmt.Sprintf(form, inner.text), inner.bad}
	case form == "bash -lc" || form == "eval":
		return sample{form + " '" + strings.ReplaceAll(inner.text, "'", `'\''`) + "'", inner.bad}
	default:
		next := drawSample(t, depth-1)
		return sample{inner.text + form + next.text, inner.bad || next.bad}
	}
}

func TestAnUncoveredPartIsNeverAllowedAndADeniedOneAlwaysFound(t *testing.T) {
	allow, deny := parseAll(t, `allow command="good *"`), parseAll(t, `deny command="bad *"`)
	rapid.Check(t, func(t *rapid.T) {
		command := drawSample(t, 4)
		request := running("/ws", command.text)
		if command.bad && Decide(allow, request).Effect == Allow {
			t.Fatalf("allowed %q", command.text)
		}
		if denied := Decide(deny, request).Effect == Deny; denied != command.bad {
			t.Fatalf("denied is %v for %q", denied, command.text)
		}
	})
}

// Bash itself is the judge here, so that a difference between it and the parser
// shows. It has an empty PATH and folder, and the pieces spell no real program.
func TestBashRunsOnlyWhatWasAllowed(t *testing.T) {
	bash, dir := drivertest.Require(t, "bash"), t.TempDir()
	rules := parseAll(t, `allow command="good *"`)
	pieces := rapid.SampledFrom([]string{
		" ", " ", " good ", " bad ", "x", ";", "&", "|", "\n", "\r", "\t", "#", `\`, "\\\n", `'`, `"`, "`", "$", "(", ")", "{", "}",
		",", "!", "=", "*", "[", "]", "<", ">", "2", "2>&1", "~", "\u00a0",
		" echo ", " true ", "$?", "\"$(cat <<'E'\n", "\"$(cat <<E\n", "\nE\n)\"", "E",
	})
	commands := rapid.Custom(func(t *rapid.T) string {
		for range 50 {
			command := "good " + strings.Join(rapid.SliceOfN(pieces, 3, 9).Draw(t, "pieces"), "")
			if Decide(rules, running(dir, command)).Effect == Allow {
				return command
			}
		}
		return "good"
	})
	rapid.Check(t, func(t *rapid.T) {
		command := commands.Draw(t, "command")
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		run := exec.CommandContext(ctx, bash, "-c", "exec 9>&1; cat() { :; }; good() { echo ok >&9; }; bad() { echo UNCOVERED >&9; }\n"+command)
		run.Dir, run.Env = dir, []string{"PATH=" + dir, "HOME=" + dir, "LC_ALL=C"}
		output, _ := run.CombinedOutput()
		files, _ := os.ReadDir(dir)
		if text := string(output); strings.Contains(text, "UNCOVERED") || strings.Contains(text, "not found") || len(files) > 0 {
			t.Fatalf("%q was allowed, and bash said %q and made %v", command, output, files)
		}
	})
}

// harmlessForm finds the commands that are left to the test in real Bash.
var harmlessForm = regexp.MustCompile(`true|false|:|exit|set|echo|cd|timeout|nice|cat`)

func FuzzAllowCoversEveryPart(f *testing.F) {
	for _, seed := range []string{
		`grep a f | head -3`, `grep "a && b" f`, `grep a f && touch x`, `grep $(touch x) f`, `grep a f > out`, `LD_PRELOAD=x grep a f`,
		`bash -lc 'grep a; head'`, "grep <<E\n`x`\nE", `sudo sh -c "eval 'rm -rf ~'"`, `cd ..; export a[1]=(b) *`, `find -exec env -S 'a b' \;`,
	} {
		f.Add(seed)
	}
	allow := parseAll(f, `allow command="grep *"`, `allow command="head *"`)
	guards := parseAll(f, `deny command="rm *"`, `ask path=.env`)
	f.Fuzz(func(t *testing.T, command string) {
		request := running("/ws", command)
		request.Remote = true
		Decide(guards, request)
		Concerns(request)
		if narrowest, err := Narrowest(request); err == nil && Decide(narrowest, request).Effect != Allow {
			t.Fatalf("%v does not cover the command that it was made for", narrowest)
		}
		if Decide(allow, request).Effect == Allow && !harmlessForm.MatchString(strings.NewReplacer(`\`, "", `"`, "", `'`, "", "\n", "").Replace(command)) {
			checkOnlyGrepAndHead(t, Unwrap(command))
		}
	})
}

// checkOnlyGrepAndHead lists what may be in the tree, where Decide lists what may not.
func checkOnlyGrepAndHead(t *testing.T, command string) {
	tree, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	must(t, err)
	plain := func(w *syntax.Word) string {
		return strings.NewReplacer(`\`, "", `"`, "", `'`, "", "\n", "").Replace(command[w.Pos().Offset():w.End().Offset()])
	}
	for node := range syntax.Preorder(tree) {
		switch node := node.(type) {
		case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.TimeClause,
			*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.CallExpr:
			if program := plain(node.Args[0]); program != "grep" && program != "head" {
				t.Fatalf("allowed the program %q", program)
			}
		case *syntax.Redirect:
			duplicates := node.Op == syntax.DplOut || node.Op == syntax.DplIn
			if target := plain(node.Word); target != "/dev/null" && (!duplicates || strings.Trim(target, "012") != "") {
				t.Fatalf("allowed a redirection to %q", target)
			}
		default:
			t.Fatalf("allowed a %T", node)
		}
	}
}
