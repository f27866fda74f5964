package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

const undecided Effect = ""

func parseAll(t testing.TB, lines ...string) []Rule {
	t.Helper()
	var rules []Rule
	for _, line := range lines {
		rule, err := Parse(line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		rules = append(rules, rule)
	}
	return rules
}

func calling(workspace, tool string, action drivers.Action) Request {
	return Request{Case: "fix/sonnet", Agent: "sonnet", Workspace: workspace, Prompt: &drivers.Prompt{
		Type: drivers.Approve, Call: &drivers.ToolCall{Name: tool, Action: action},
	}}
}

func running(workspace, command string) Request {
	return calling(workspace, "Bash", drivers.Action{Kind: drivers.Run, Command: command})
}

func editing(workspace string, paths ...string) Request {
	action := drivers.Action{Kind: drivers.Edit}
	for _, path := range paths {
		action.Changes = append(action.Changes, drivers.Change{Path: path})
	}
	return calling(workspace, "Write", action)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// linkedWorkspace makes a workspace with links that lead in and out, beside a
// folder that is outside it and is the home folder.
func linkedWorkspace(t testing.TB) (workspace, outside string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	workspace, outside = root+"/ws", root+"/outside"
	t.Setenv("HOME", outside)
	for _, dir := range []string{workspace + "/src/a/b", workspace + "/secrets", outside + "/deep"} {
		must(t, os.MkdirAll(dir, 0o700))
	}
	must(t, os.WriteFile(workspace+"/.env", nil, 0o600))
	for link, target := range map[string]string{
		"ws/src/out": outside + "/deep", "ws/src/dangling": "../../outside/new", "ws/src/loop": "loop",
		"ws/src/down": "a/b", "ws/innocent": ".env", "ws/vault": outside + "/deep", "outside/in": "../ws/src/a", "alias": "ws",
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	return workspace, outside
}

func expectCommands(t *testing.T, rules []Rule, workspace string, want Effect, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if got := Decide(rules, running(workspace, command)).Effect; got != want {
			t.Errorf("%.200q: got %q, want %q", command, got, want)
		}
	}
}

func TestACommandIsAllowedOnlyIfEveryPartIs(t *testing.T) {
	rules := parseAll(t, `allow command="grep *"`, `allow command="head *"`, `allow command="printf *"`, `allow command="[ *"`,
		`allow command="CI=1 go test *"`, `allow command='git commit -m "wip"'`, `allow command="* --version"`)
	expectCommands(t, rules, "/ws", Allow,
		`grep a f | head -3`, `grep "a && b" f`, `grep a src/x/y`, `grep`, `'gr'e\p a`, "grep a\nhead f", "grep a \\\n f",
		`(grep a; { head f; }) || ! grep b`, `grep a 2>&1 >/dev/null`, `grep a &>/dev/null`, `grep '$(touch x)' *.go # ; touch x`,
		`bash -lc 'grep a f | head'`, `/bin/zsh -c "grep 'a b' f"`, `CI=1 go test ./...`, `git commit -m wip`, `grep HEAD@{1}`, `[ -f x ]`)
	expectCommands(t, rules, "/ws", undecided,
		`grep a f && touch x`, `grep $(touch x) f`, `grep a f > out`, `LD_PRELOAD=x grep a f`, `grep "a`, ``, `# grep a`,
		"grep `touch x`", `grep <(touch x)`, `grep $X`, `grep $((x))`, `grep {a,b}`, `grep $'a'`, `grep a & touch x`, `grep a < f`,
		`grep a >&out`, `grep a >>out`, `grep a {PATH}>/dev/null`, `{ grep a; } >out`, "grep a <<E\nx\nE", `PATH=. ; grep a`,
		`export PATH=.; grep a`, `grep() { head; }`, `while grep a; do head; done`, `grepx a`, `./grep a`, `"grep /../x"`,
		`CI=2 go test`, `CI="1 go test" rm x`, `"CI=1" go test`, `X=1 go --version`, `sudo grep a`,
		`./bash -c 'grep a'`, `bash -c 'grep a' > out`, `X=1 bash -c 'grep a'`, `bash -c "grep $X"`, `bash --rcfile x -c 'grep a'`,
		"grep a\r#; touch x", "grep a # \\\ntouch x", `sh -c 'grep a &>/dev/null touch x'`,
		`printf -v PATH .; grep a`, `[ -v 'a[$(touch x)]' ]`,
		"grep "+strings.Repeat("a ", maxWords+2), "grep "+strings.Repeat("a", maxCommandBytes),
		strings.Repeat("( ", 50_000)+"grep a"+strings.Repeat(" )", 50_000))
}

func TestDenySeesThroughDisguises(t *testing.T) {
	rules := parseAll(t, `allow tool="*"`, `deny command="rm *"`, `deny command="git push *"`, `deny command="curl * | sh"`, `deny command="export CI=*"`)
	expectCommands(t, rules, "/ws", Deny,
		`rm x`, `ls && rm x`, `echo $(rm x)`, "echo \"`rm x`\"", `cat <(rm x)`, "cat <<E\n$(rm x)\nE", `X=$(rm x)`, `X=1 rm x`,
		`/bin/rm x`, `\rm x`, `r"m" x`, `$'\x72m' x`, `RM x`, `env -i A=1 rm x`, `sudo -u root nice /bin/rm x`, `ls | xargs -n1 rm`,
		`ls; sh -c 'rm x'`, `sudo bash -o pipefail -ec "ls; rm x"`, `eval rm x`, `env -S 'rm x'`, `watch -n1 'ls; rm x'`, `trap 'rm x' EXIT`,
		`find . -exec rm {} \;`, `time rm x`, `for f in a; do rm $f; done`, `f() { rm x; }`, "rm x\necho 'oops", `bash -lc 'rm x'`,
		`git push`, `git -C dir --no-pager push origin`, `curl -s x  |  sh`, `export CI=1`)
	expectCommands(t, rules, "/ws", Allow,
		`echo rm x`, `git rm x`, `git stash push`, `rmdir x`, `find . -name rm`, `command -v rm`, `echo a > out`,
		`timeout 9 git commit -m "rm what's dead"`, `bash build.sh`, `if ls; then ls; fi`)
	expectCommands(t, rules, "/ws", undecided,
		`$X x`, `git $(echo push)`, `/bin/r? x`, `{rm,x}`, `echo 'rm x' | sh`, `ls; sh -c "$X"`, `echo "`, ``,
		strings.Repeat("eval ", 20)+"rm x", strings.Repeat("env ", 40)+"rm x")
}

func TestDenyOfAPathSeesItInCommands(t *testing.T) {
	workspace, outside := linkedWorkspace(t)
	rules := parseAll(t, `allow tool=run`, `deny path="**/.env"`, `deny path=secrets/key`, `deny path="~/.ssh/**"`, `deny path="vault/*"`)
	expectCommands(t, rules, workspace, Deny,
		`cat .env`, `cat src/../.ENV`, `cat < .env`, `echo a >> src/.env`, `cat innocent`, `cat .e*`, `cat /srv/.env`, `cat $PWD/.env`,
		`x --file=.env`, `x -f.env`, `curl -d @.env x`, `git show HEAD:.env`, `F=.env x`, `ls; sh -c 'cat .env'`, `cd secrets && cat key`,
		`cat ~/.ssh/id`, `cat "$HOME/.ssh/id"`, `ls `+outside+`/.ssh`, `cat `+outside+`/deep/x`, `cd && cat .ssh/id`,
		`cat */key`, `cat .en[v]`, `cat inn*`, `cat **/.e?v`, `git -C secrets show key`, `grep x .env`, `grep -f .env x`, `grep .env -e x`,
		`grep -e --exclude .env`, `grep x -- --exclude .env`, `cat --exclude .env`, `rg -g .env x`, `grep --exclude-from=.env x`, `git commit -F .env`)
	expectCommands(t, rules, workspace, Allow, `cat .env.example`, `cat src/*.go`, `cat key`, `cd src && cat key`,
		`ls */*.go`, `ls src/a/**/*.go`, `ls src/[a-c]*`, `grep -r x . --exclude=.env`, `grep -rn --exclude .env x .`, `rg x -g '!**/.env'`,
		`grep -n .env .gitignore`, `git diff -- . ':!src/.env'`, `find . -not -name .env`, `git commit -m "Ignore src/.env"`)
	expectCommands(t, rules, workspace, undecided, `cat $F`, `cat .en[[:alpha:]]`, `cd sec* && cat key`)
}

func TestPathsAreJudgedWhereTheyLead(t *testing.T) {
	workspace, outside := linkedWorkspace(t)
	rules := parseAll(t, `allow path="src/**"`, `allow path=docs/`, `allow path="~/notes/*"`, `deny path="*.pem"`)
	for want, paths := range map[Effect][]string{
		Allow: {"src/x", "src/new/deep/x", "./src/a/../x", workspace + "/src/x", "src/down/x", "docs/a/b", outside + "/in/x", "~/notes/x"},
		Deny:  {"src/a/key.pem", "src/KEY.PEM", "/etc/key.pem", "src/x.pem/y"},
		undecided: {
			"x", "", "src/../x", "src/../../x", "srcx/y", "src/out/x", "src/out/../x", "src/new/../out/x", "src/dangling", "src/loop/x",
			"src/down/../../x", outside + "/in", "src/x\x00", "~root/x", "/proc/self/root" + workspace + "/src/x",
		},
	} {
		for _, path := range paths {
			for _, root := range []string{workspace, filepath.Dir(workspace) + "/alias"} {
				if got := Decide(rules, editing(root, path)).Effect; got != want {
					t.Errorf("%q in %s: got %q, want %q", path, root, got, want)
				}
			}
		}
	}
}

func TestScopeAndPrecedence(t *testing.T) {
	workspace, outside := linkedWorkspace(t)
	with := func(r Request, change func(*Request)) Request { change(&r); return r }
	ls := func() Request { return running(workspace, "ls && pwd") }
	in := func(dir string) Request { return with(ls(), func(r *Request) { r.Prompt.Call.Action.Dir = dir }) }
	remote := func(r Request) Request { return with(r, func(r *Request) { r.Remote = true }) }
	extra := func(r Request) Request { r.Prompt.Extra = []string{"network access"}; return r }
	bare := with(ls(), func(r *Request) { r.Prompt.Call = nil })
	other := calling(workspace, "Shred", drivers.Action{Paths: []string{"src/x"}})
	unfamiliar := func(input string) Request {
		return with(calling(workspace, "mcp__fs", drivers.Action{}), func(r *Request) { r.Prompt.Call.Input = drivers.JSON(input) })
	}
	move := calling(workspace, "Patch", drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: "src/x", MoveTo: "x"}}})
	for _, test := range []struct {
		name    string
		rules   string
		request Request
		want    Effect
		by      []int
	}{
		{"a rule for each part", `allow command=pwd; allow command=x; allow command=ls`, ls(), Allow, []int{0, 2}},
		{"ask beats allow", `allow tool=*; ask command=pwd`, ls(), Ask, []int{1}},
		{"deny beats ask", `ask tool=*; deny command=ls; deny case=fix/*`, ls(), Deny, []int{1, 2}},
		{"tool by name", `allow tool=bash`, ls(), Allow, []int{0}},
		{"another tool", `allow tool=edit`, ls(), undecided, nil},
		{"all patterns must match", `allow agent=sonnet case=docs`, ls(), undecided, nil},
		{"subagent", `deny agent=explore`, with(ls(), func(r *Request) { r.Subagent = "explore" }), Deny, []int{0}},
		{"question", `allow tool=*`, with(ls(), func(r *Request) { r.Prompt.Type = drivers.Ask }), undecided, nil},
		{"no call, by case", `allow case=fix/*`, bare, Allow, []int{0}},
		{"no call, any tool", `deny tool=*`, bare, Deny, []int{0}},
		{"no call, by pattern", `allow command=*; allow path=**; allow tool=run`, bare, undecided, nil},
		{"no call for a guard to see", `allow tool=*; deny tool=Bash`, bare, undecided, nil},
		{"a path rule runs nothing", `allow path=**`, ls(), undecided, nil},
		{"a command rule edits nothing", `allow command=*`, editing(workspace, "x"), undecided, nil},
		{"no guard to evade", `allow tool=run`, running(workspace, "$X"), Allow, []int{0}},
		{"folder inside", `allow command=*`, in("src"), Allow, []int{0}},
		{"folder outside", `allow command=*`, in(outside), undecided, nil},
		{"every file", `allow path=src/**`, editing(workspace, "src/x", "x"), undecided, nil},
		{"no file", `allow path=**`, editing(workspace), undecided, nil},
		{"where a file moves", `allow path=src/**`, move, undecided, nil},
		{"** stays in the workspace", `allow path=**`, editing(workspace, outside+"/x"), undecided, nil},
		{"folders above the workspace", `allow path=**; deny path=**/ws/**`, editing(workspace, "x"), Allow, []int{0}},
		{"unfamiliar tool by path", `allow path=**`, other, undecided, nil},
		{"unfamiliar tool by name", `allow tool=Shred path=**`, other, Allow, []int{0}},
		{"path in an input", `allow tool=*; deny path=~/.ssh`, unfamiliar(`{"a":[{"b":"~/.ssh/id"}]}`), Deny, []int{1}},
		{"key of an input", `allow tool=*; deny path=key`, unfamiliar(`{"key":1}`), Allow, []int{0}},
		{"remote allow", `allow path=**`, remote(editing(workspace, "x")), undecided, nil},
		{"remote deny", `deny path=~/.ssh/*`, remote(editing(workspace, "/home/u/.ssh/id")), Deny, []int{0}},
		{"remote link may evade", `allow tool=edit; deny path=.env`, remote(editing(workspace, "x")), undecided, nil},
		{"remote glob", `allow command=*; deny path=.env`, remote(running(workspace, "ls */*.go")), Allow, []int{0}},
		{"remote glob that may match", `allow command=*; deny path=.env`, remote(running(workspace, "cat */.e*")), undecided, nil},
		{"more than the command", `allow command=*; allow exact="ls && pwd"`, extra(ls()), undecided, nil},
		{"more than the path", `allow path=**`, extra(editing(workspace, "x")), undecided, nil},
		{"more, by tool", `allow tool=run`, extra(ls()), Allow, []int{0}},
		{"remote command", `allow command=*; deny path=.env`, remote(ls()), Allow, []int{0}},
	} {
		got := Decide(parseAll(t, strings.Split(test.rules, ";")...), test.request)
		if got.Effect != test.want || !slices.Equal(got.Rules, test.by) {
			t.Errorf("%s: got %+v, want %q by %v", test.name, got, test.want, test.by)
		}
	}
	if got := Decide([]Rule{{Effect: Allow}}, ls()); got.Effect != undecided {
		t.Errorf("a rule without patterns gave %+v", got)
	}
}

func BenchmarkDecide(b *testing.B) {
	workspace, _ := linkedWorkspace(b)
	allows := []string{`allow command="git status"`, `allow command="head *"`, `allow command="go test *"`, `allow path="src/**"`}
	guarded := append(slices.Clone(allows), `deny command="git push *"`, `deny path="**/.env"`)
	for _, bench := range []struct {
		name    string
		rules   []string
		request Request
	}{
		{"command", allows, running(workspace, "go test ./...")},
		{"wrapped pipe", allows, running(workspace, "bash -lc 'go test ./... | head -3'")},
		{"guarded command", guarded, running(workspace, "go test ./...")},
		{"guarded edit", guarded, editing(workspace, workspace+"/src/a/x.go")},
	} {
		rules := parseAll(b, bench.rules...)
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if Decide(rules, bench.request).Effect != Allow {
					b.Fatal("not allowed")
				}
			}
		})
	}
}

// Python writes é as \u00e9 and PHP writes / as \/, but a rule is about the words.
func TestRulesHoldHoweverAnAgentSpellsItsJSON(t *testing.T) {
	spellings := []string{`{"to":"x.example/crème"}`, `{"to": "x.example/cr\u00e8me"}`, `{"to":"x.example\/crème"}`}
	for _, input := range spellings {
		request := calling("/ws", "browse", drivers.Action{})
		request.Prompt.Call.Input = drivers.JSON(input)
		if got := Decide(parseAll(t, `allow tool="*"`, `deny tool="browse(x.example/crème)"`), request); got.Effect != Deny {
			t.Errorf("%s got %q, want it denied", input, got.Effect)
		}
		for _, exact := range spellings {
			for _, effect := range []Effect{Allow, Deny} {
				if got := Decide([]Rule{{Effect: effect, Exact: exact}}, request); got.Effect != effect {
					t.Errorf("%s got %q by the rule %s exact=%s", input, got.Effect, effect, exact)
				}
			}
		}
		if got := Decide([]Rule{{Effect: Allow, Exact: `{"to":"x.example/cr\u00e9me"}`}}, request); got.Effect != undecided {
			t.Errorf("%s got %q by a rule for other words", input, got.Effect)
		}
	}
}

// To a shell, braces and quotes are not JSON, and a space is a different command.
func TestAnExactCommandIsNotReadAsJSON(t *testing.T) {
	expectCommands(t, []Rule{{Effect: Allow, Exact: `[ "a" ]`}}, "/ws", undecided, `["a"]`)
}
