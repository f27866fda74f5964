package rules

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
)

func TestADeniedCommandIsReadAsMeant(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	push, force := []string{"git push", "git push origin main", "ls && git -C src push -u"}, []string{
		"git push --force", "git push origin main --force", "git push -f", "git push -uf origin", "git push origin +main", "git -C x push o --forc",
	}
	for _, test := range []struct {
		patterns        []string
		denied, allowed []string
	}{
		{[]string{
			"git push:*", "git push :*", "git push * ", " git  push\t*", "git push *\n", "Git Push *", "Bash(git push:*)", "Shell(git push)", "$ git push *",
			"git push.*", "git push ...", "^git push", `git\s+push`, "/^git push/", "git {push,pull} *", "git (pull|push) *", "/usr/bin/git push *",
			"shell(git push:*)", "`git push *`",
		}, push, []string{"git status", "git stash push", "git commit -m push"}},
		{[]string{"git push --force *", "git push -f *", "git push * --force", "git push --force:*"}, force,
			[]string{"git push origin main", "git push --force-with-lease", "git fetch --force"}},
		{[]string{"rm -rf *", "rm -r -f *", "rm --recursive --force *"}, []string{"rm -fr x", "rm x -Rf", "rm -v -f --recursive x"}, []string{"rm -f x", "rm -r x"}},
		{[]string{"rm -rf build"}, []string{"rm -fr ./build/"}, []string{"rm -rf builds", "rm -rf x"}},
		{[]string{"git push origin main *"}, []string{"git push -u origin main", "git push origin HEAD:main", "git push origin +x:refs/heads/main"},
			[]string{"git push origin topic", "git push origin main:topic"}},
		{[]string{"docker compose down *", "docker-compose down *"}, []string{"docker compose -f a.yml -p b down -v", "docker-compose down"},
			[]string{"docker compose logs down"}},
		{[]string{"docker rm *", "docker container rm *"}, []string{"docker rm x", "docker container rm x"}, []string{"docker volume rm x"}},
		{[]string{"make deploy *"}, []string{"make ENV=prod deploy", "make build deploy"}, []string{"make build"}},
		{[]string{"npm install *", "npm i *"}, []string{"npm i x", "npm add x", "npm install", "npm -w a i x"}, []string{"npm info x"}},
		{[]string{"python *", "python3 *"}, []string{"python x", "python3 x", "/usr/bin/python3.12 x"}, []string{"pythonic x"}},
		{[]string{"prisma migrate *"}, []string{"pnpm prisma migrate", "yarn prisma migrate", "bunx prisma migrate"}, []string{"yarn add prisma migrate"}},
		{[]string{"rm *"}, []string{"fd -e o -x rm"}, []string{"fd rm", "pnpm rm x"}},
		{[]string{"curl -X POST *"}, []string{"curl -XPOST u"}, []string{"curl -XGET u"}},
		{[]string{"sed -i *"}, []string{"sed -i.bak s/a/b/ f"}, []string{"sed -n 1p f"}},
		{[]string{"*DROP TABLE*", "DROP TABLE *"}, []string{"psql -c 'drop table x'", "psql -c 'DROP TABLE x'"}, []string{"psql -c 'select 1'"}},
		{[]string{"git commit --no-verify *"}, []string{"git commit -m x -n", "git commit -anm x"}, []string{"git commit -m x"}},
		{[]string{"git branch -D *"}, []string{"git branch --delete --force x"}, []string{"git branch -d x"}},
		{[]string{"kubectl delete -n prod *"}, []string{"kubectl -n prod delete x", "kubectl delete x --namespace=prod"}, []string{"kubectl delete -n dev x"}},
		{[]string{"find * -delete"}, []string{"find . -delete -print"}, []string{"find . -depth -ls"}},
		{[]string{"cat * | nc *"}, []string{"ls; cat x|nc h 1"}, []string{"cat x", "nc h 1"}},
		{[]string{"./deploy.sh *"}, []string{"bash deploy.sh", "scripts/deploy.sh now"}, []string{"cat deploy.sh"}},
		{[]string{"pip install *"}, []string{"python3 -m pip install x", "uv run pip install x", "pip3 install x", "uv pip install x", "python3.12 -m pip install x"}, []string{"pip list"}},
		{[]string{"npm run deploy:*"}, []string{"npm run deploy:prod", "npm run deploy"}, []string{"npm run test"}},
		{[]string{"rm -rf ~*", "rm -rf $HOME*", `rm -rf "${HOME}"*`, "rm -rf /home/me*", "rm -rf ~/*"},
			[]string{"rm -rf /home/me", "rm -fr /home/me/x", "rm -rf ~", `rm -rf "$HOME/x"`, "rm -rf a /home//me/", "rm -rf ../home/me/x", "cd ~ && rm -rf x"},
			[]string{"rm -rf build", "rm -rf /home/other", "rm -rf /tmp/home/me"}},
		{[]string{"rm -rf ~", "rm -rf ~/", "rm -rf $HOME"}, []string{"rm -rf ~", "rm -rf ~/", "rm -rf /home/me/"}, []string{"rm -rf ~/x"}},
		{[]string{"rm -rf /*"}, []string{"rm -rf /", "rm -rf ~/x", "rm -rf .."}, []string{"rm -rf build", "cd src && rm -rf ."}},
		{[]string{"rm -rf src/gen", "rm -rf /ws/src/gen", "rm -rf /ws/src/*"}, []string{"rm -rf /ws/src/gen", "rm -rf src/gen", "cd src && rm -rf gen"},
			[]string{"rm -rf gen", "rm -rf /src/gen"}},
		{[]string{"git add .", "git add ./"}, []string{"git add .", "git add ./", "git add /ws"}, []string{"git add a"}},
		{[]string{"cat ~/.ssh/*"}, []string{"cat a /home/me/.ssh/id"}, []string{"cat .ssh/id"}},
		{[]string{"dd of=~/*"}, []string{"dd if=a of=/home/me/b"}, []string{"dd if=/home/me/b of=a"}},
		{[]string{"npm test *", "npm run test *"}, []string{"npm t", "npm test", "npm run test -- a"}, []string{"npm run lint"}},
		{[]string{"pnpm run deploy *", "pnpm deploy *"}, []string{"pnpm deploy", "pnpm run deploy"}, []string{"pnpm add deploy"}},
		{[]string{"yarn run *"}, []string{"yarn run a"}, []string{"yarn install"}},
		{[]string{"apt install *", "apt-get install *"}, []string{"sudo apt-get -y install x", "apt install x"}, []string{"apt list"}},
		{[]string{"gradle publish *", "./gradlew publish *"}, []string{"./gradlew publish", "gradle publish", "./gradlew clean publish"}, []string{"./gradlew test"}},
		{[]string{"cargo publish *"}, []string{"cargo +nightly publish"}, []string{"cargo +nightly test"}},
		{[]string{"vercel deploy *"}, []string{"npx vercel@latest deploy", "bun x vercel deploy", "mise exec -- vercel deploy"}, []string{"npx vercel@latest ls"}},
		{[]string{"kill -9 *", "kill -KILL *"}, []string{"kill -9 1", "kill -s KILL 1", "kill -SIGKILL 1"}, []string{"kill 1"}},
		{[]string{"helm uninstall *", "helm delete *"}, []string{"helm -n a delete x", "helm uninstall x"}, []string{"helm list"}},
		{[]string{"^git stash$"}, []string{"git stash"}, []string{"git stash list"}},
	} {
		for _, pattern := range test.patterns {
			t.Run(pattern, func(t *testing.T) {
				rules := []Rule{{Effect: Allow, Command: "*"}, {Effect: Deny, Command: pattern}}
				expectCommands(t, rules, "/ws", Deny, test.denied...)
				expectCommands(t, rules, "/ws", Allow, test.allowed...)
			})
		}
	}
}

func TestAPathIsRespeltOnlyForGuards(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	const workspace = "/home/me/shop"
	expectCommands(t, parseAll(t, `allow command="ls ~*"`, `allow command="ls src"`, `allow command="ls $HOME"`), workspace, undecided,
		"ls /home/me", "ls /home/me/shop/src", "ls ..")
	// That the workspace lies in the home folder does not put its files under such a rule.
	guarded := parseAll(t, `allow command="rm *"`, `deny command="rm -rf ~*"`, `deny command="rm ~/shop/data/*"`)
	expectCommands(t, guarded, workspace, Allow, "rm -rf build", "rm -rf ./a/../b")
	expectCommands(t, guarded, workspace, Deny, "rm -rf ../other", "rm data/a")
}

func TestADeniedOptionIsFoundInAnyOrder(t *testing.T) {
	rules := parseAll(t, `allow command="git *"`, `deny command="git push --force *"`)
	rapid.Check(t, func(t *rapid.T) {
		force := rapid.SampledFrom([]string{"--force", "-f", "-qf", "-q"}).Draw(t, "force")
		args := rapid.Permutation([]string{"origin", "main", "-u", "--tags", force}).Draw(t, "args")
		command := rapid.SampledFrom([]string{"git", "timeout 9 git", "git --no-pager", "git -C src"}).Draw(t, "git") + " push " + strings.Join(args, " ")
		if got := Decide(rules, running("/ws", command)).Effect; got == undecided || (got == Allow) != (force == "-q") {
			t.Fatalf("%s: got %q", command, got)
		}
	})
}

func TestADeniedPathIsReadAsMeant(t *testing.T) {
	workspace, _ := linkedWorkspace(t)
	for file, patterns := range map[string][]string{
		".env":          {"/.env", " .env ", "./.env", "*/.env", "$PWD/.env", "${workspaceFolder}/.env", `\.env$`, `"*.pem", ".env"`, "/.env*", "@.env"},
		"a/id.key":      {"*.(pem|key)", "*.@(pem|key)", "*.{pem, key}", ".key"},
		"-r secrets":    {"secrets/*"},
		"-v .env:/x":    {".env"},
		"secrets/a/key": {"/secrets", "/secrets/", "/secrets/**", `secrets\a`, "^secrets/", "secrets/**key", "secrets/...", `secrets\*`},
		"~/.ssh/id":     {"$HOME/.ssh", "${HOME}/.ssh/**"},
		"/etc/passwd":   {"//etc/passwd", "/etc/**", "file:///etc/passwd"},
	} {
		for _, pattern := range patterns {
			t.Run(pattern, func(t *testing.T) {
				rules := []Rule{{Effect: Allow, Command: "cat *"}, {Effect: Deny, Path: pattern}}
				expectCommands(t, rules, workspace, Deny, "cat "+file)
				expectCommands(t, rules, workspace, Allow, "cat src/x etc/passwd")
			})
		}
	}
}

func TestADeniedToolOrScopeIsReadAsMeant(t *testing.T) {
	edit := drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: "x"}}}
	shell := calling("/ws", "shell", drivers.Action{Kind: drivers.Run, Command: "git push"})
	fetch := calling("/ws", "fetch", drivers.Action{Kind: drivers.Fetch, Text: "https://example.com/a"})
	delegated := shell
	delegated.Subagent = "explore"
	for _, test := range []struct {
		guard   string
		request Request
		want    Effect
	}{
		{`tool=Run`, shell, Deny},
		{`tool="Bash "`, shell, Deny},
		{`tool="run_shell_command(git)"`, shell, Deny},
		{`tool="run_shell_command(rm)"`, shell, Allow},
		{`tool=run`, calling("/ws", "Bash", drivers.Action{Command: "ls"}), Deny},
		{`tool=Edit`, calling("/ws", "Write", edit), Deny},
		{`tool=Write`, calling("/ws", "apply_patch", edit), Deny},
		{`tool=Write`, calling("/ws", "Edit", edit), Allow},
		{`tool=Write path=x`, calling("/ws", "Edit", edit), Deny},
		{`tool=edit`, calling("/ws", "NotebookEdit", drivers.Action{Paths: []string{"x"}}), Deny},
		{`tool=Read|Write`, calling("/ws", "Write", edit), Deny},
		{`tool="Read, Write"`, shell, Allow},
		{`path="Edit(./x)"`, calling("/ws", "Write", edit), Deny},
		{`tool=mcp__github`, calling("/ws", "mcp__github__merge", drivers.Action{}), Deny},
		{`tool=mcp__.*`, calling("/ws", "mcp__github__merge", drivers.Action{}), Deny},
		{`tool=mcp__git`, calling("/ws", "mcp__github__merge", drivers.Action{}), Allow},
		{`tool=github`, calling("/ws", "mcp__github__merge", drivers.Action{}), Deny},
		{`tool=merge`, calling("/ws", "mcp__github__merge", drivers.Action{}), Deny},
		{`tool=github.merge`, calling("/ws", "mcp__github__merge", drivers.Action{}), Deny},
		{`tool=mcp:github`, calling("/ws", "mcp__github__merge", drivers.Action{}), Deny},
		{`tool=mcp_github_*`, calling("/ws", "mcp__github__merge", drivers.Action{}), Deny},
		{`tool=search`, calling("/ws", "mcp__docs__search", drivers.Action{}), Allow},
		{`agent=main`, shell, Deny},
		{`agent=main`, delegated, Allow},
		{`agent=subagents`, shell, Allow},
		{`agent=subagents`, delegated, Deny},
		{`command="WebFetch(domain:example.com)"`, fetch, Deny},
		{`command="WebFetch(domain:example.org)"`, fetch, Allow},
		{`tool=read path=.env`, calling("/ws", "Grep", drivers.Action{Kind: drivers.Search, Paths: []string{".env"}}), Deny},
		{`tool=read path=.env`, running("/ws", "cat .env"), undecided},
		{`tool=edit path=x`, running("/ws", "sed -i s/a/b/ x"), undecided},
		{`tool=edit path=x`, running("/ws", "cat x"), Allow},
		{`agent=Sonnet`, shell, Deny},
		{`case=fix`, shell, Deny},
		{`case=fi`, shell, Allow},
	} {
		if got := Decide(parseAll(t, `allow tool=*`, "deny "+test.guard), test.request).Effect; got != test.want {
			t.Errorf("deny %s of %+v: got %q, want %q", test.guard, test.request.Prompt.Call, got, test.want)
		}
	}
}

func TestAnAllowIsTakenAsWrittenWithAWarning(t *testing.T) {
	for _, rule := range parseAll(t, `allow command="git push:*"`, `allow command="git push * "`, `allow tool=Run`, `allow tool=Bash|Write`,
		`allow command="^git"`, `allow command="Bash(git *)"`, `allow command="ls && git *"`, `allow path=/src/**`, `allow path=$PWD/**`) {
		for _, request := range []Request{running("/ws", "git push origin"), running("/ws", "ls && git push"), editing("/ws", "src/x")} {
			if Decide([]Rule{rule}, request).Effect == Allow {
				t.Errorf("%s allowed %+v", rule, request.Prompt.Call.Action)
			}
		}
		if len(rule.Warnings()) != 1 {
			t.Errorf("%s: got the warnings %q", rule, rule.Warnings())
		}
	}
}

func TestWarnings(t *testing.T) {
	for line, want := range map[string]string{
		`deny command="git push"`:           `write "git push *"`,
		`ask command="git push <remote>"`:   "placeholder",
		`deny command="rm -rf $DATA *"`:     "variable",
		`deny command="git .* --force"`:     "not read as a regular expression",
		`deny command="^git (push"`:         "not a valid regular expression",
		`deny command="rm *, mv *"`:         "a rule for each",
		`deny command="* > /etc/*"`:         "redirection",
		`deny command=--force`:              `"* --force *"`,
		`deny tool=git`:                     "goes under command",
		`deny tool="git push"`:              "goes under command",
		`deny tool=edit command="rm *"`:     "never matches",
		`deny tool=fetch path=example.com`:  "never matches",
		`deny tool=Bahs`:                    `did you mean "bash"`,
		`deny tool=edits`:                   `did you mean "edit"`,
		`deny tool=network`:                 "no kind of tool",
		`deny command="git push * || rm *"`: "a rule for each",
		`deny path=!src`:                    "not an exception",
		`deny path=$SECRETS/**`:             "variable",
		`deny path=https://example.com`:     "address",
		`deny path=".env *.pem"`:            "a rule for each",
	} {
		if got := parseAll(t, line)[0].Warnings(); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	for _, rule := range parseAll(t, `deny command="git push:*"`, `deny command="git push*"`, `deny command="rm -rf $HOME*"`, `deny command="curl * | sh"`, `deny command="^git stash$"`,
		`deny tool=Run`, `deny tool=Skill`, `deny tool=TodoWrite`, `deny tool=deploy`, `deny tool="Edit, Write"`, `deny tool=mcp__github__*`, `deny path=/.env`, `deny path=$HOME/.ssh`, `deny case=docs`,
		`allow command="git status"`, `allow tool=Edit path=/tmp/**`, `allow command="npm run test:*"`) {
		if got := rule.Warnings(); got != nil {
			t.Errorf("%s: got %q", rule, got)
		}
	}
}

func TestASavedRuleIsWarnedOfWithItsLine(t *testing.T) {
	config := t.TempDir()
	must(t, Save(config, "/p", Rule{Effect: Deny, Command: "git push"}))
	if got := SavedWarnings(config, "/p"); len(got) != 1 || !strings.HasPrefix(got[0], savedFile(config, "/p")+":2: ") {
		t.Errorf("got %q", got)
	}
}

func TestTheOfferedRuleCoversNoMore(t *testing.T) {
	workspace, _ := linkedWorkspace(t)
	in := func(dir, command string) Request {
		r := running(workspace, command)
		r.Prompt.Call.Action.Dir = dir
		return r
	}
	query := func(input string) Request {
		r := calling(workspace, "mcp__db", drivers.Action{})
		r.Prompt.Call.Input = drivers.JSON(input)
		return r
	}
	fetch := func(url string) Request {
		return calling(workspace, "WebFetch", drivers.Action{Kind: drivers.Fetch, Text: url})
	}
	others := parseAll(t, `allow command="ls *"`, `allow command="cd *"`, `allow command="cat *"`)
	for _, pair := range [][2]Request{
		{in("", "cd build && rm -rf *"), in("", "rm -rf *")},
		{in("", "cd build && rm -rf *"), in("src", "cd build && rm -rf *")},
		{in("", "cd build && make clean"), in("", "make clean")},
		{in("", "ls build | xargs rm -rf"), in("", "ls ~ | xargs rm -rf")},
		{in("", "cat a | sh"), in("", "cat b | sh")},
		{in("", "python3 -"), in("", "cat b | python3 -")},
		{in("", "test -f done && make clean"), in("", "make clean")},
		{in("", "make || git stash"), in("", "git stash")},
		{in("src", "make clean"), in("", "make clean")},
		{in("", "rm -rf a"), in("", "cd src && rm -rf a")},
		{in("", "git add '*'"), in("", "git add *")},
		{in("", "git add 'a b'"), in("", "git add a b")},
		{query(`{"sql": "select 1"}`), query(`{"sql": "drop table t"}`)},
		{fetch("https://example.com/a"), fetch("https://example.org/")},
	} {
		offered, err := Narrowest(pair[0])
		must(t, err)
		offered = parseAll(t, offered[0].String())
		if Decide(offered, pair[0]).Effect != Allow || Decide(append(offered, others...), pair[1]).Effect == Allow {
			t.Errorf("%v should cover %+v and not %+v", offered, pair[0].Prompt.Call, pair[1].Prompt.Call)
		}
	}
}

func TestAWildcardDoesNotLeadOutOfTheWorkspace(t *testing.T) {
	workspace, _ := linkedWorkspace(t)
	rules := parseAll(t, `allow command="cd *"`, `allow command="pushd *"`, `allow command="popd *"`, `allow command="git *"`, `allow command="make *"`,
		`allow command="cd /srv/docs"`, `allow command="git -C /srv/docs *"`)
	expectCommands(t, rules, workspace, Allow,
		`cd src && git status`, `cd src/a && git status && cd ../.. && make`, `cd `+workspace+`/src; make`, `(cd src && make); git -C src log`,
		`cd /srv/docs && git log`, `git -C /srv/docs log`, `git commit -C HEAD`, `make -C src`)
	expectCommands(t, rules, workspace, undecided,
		`cd ~/other && git commit -am x`, `cd && make`, `cd ..`, `cd - && make`, `cd vault && make`, `cd s* && make`, `cd -P -- / && make`,
		`cd missing; cd .. && make`, `(cd src) && cd .. && make`, `cd src || cd .. && make`, `! cd src && cd ..`, `cd src | cd ..`, `cd src & cd ..`,
		`pushd /tmp && make`, `popd && make`, `git -C ~/other commit`, `git --git-dir=../x/.git log`, `make -C/tmp`, `git -C src -C ../.. log`,
		`timeout 9 git -C .. log`, `nice cd src && cd ..`, `cd /srv/docs && cd .. && make`)
}

func TestOnlyARuleThatNamesItAllowsAnEditOfWhatRunsLater(t *testing.T) {
	workspace, _ := linkedWorkspace(t)
	must(t, os.Symlink(".git/hooks", workspace+"/hooks"))
	for file, naming := range map[string]string{
		".git/hooks/pre-commit": ".git/hooks/*", "hooks/pre-commit": ".git/**", "fanloft.yaml": "fanloft.yaml", "src/FANLOFT.yaml": "**/FANLOFT.yaml",
		".claude/settings.local.json": "{src,.claude}/**", ".mcp.json": ".mcp.json", ".codex/config.toml": ".codex/", ".github/workflows/ci.yml": ".github/**",
		".grok/config.toml": ".grok/*", "lefthook.yaml": "lefthook.yaml", "mise.toml": "mise.toml", ".cargo/config.toml": ".cargo/*",
		"evals/Nightly.yaml": "**/Nightly.yaml", "evals/config/rules/a": "evals/config/**",
	} {
		request := editing(workspace, "src/x", file)
		request.Protected = []string{workspace + "/evals/Nightly.yaml", workspace + "/evals/config"}
		for _, broad := range []string{`allow tool=edit`, `allow tool=*`, `allow case=fix/*`, `allow path=**`, `allow path=**/*`} {
			if got := Decide(parseAll(t, broad), request); got.Effect != undecided || !strings.Contains(got.Why, "names it") {
				t.Errorf("%s of %s: got %+v", broad, file, got)
			}
			if got := Decide(parseAll(t, broad, "allow path="+naming), request); got.Effect != Allow {
				t.Errorf("%s and %s of %s: got %+v", broad, naming, file, got)
			}
			if got := Decide(parseAll(t, broad), calling(workspace, "edit", drivers.Action{Kind: drivers.Read, Paths: []string{file}})); got.Effect != Allow {
				t.Errorf("%s, reading %s: got %+v", broad, file, got)
			}
		}
	}
	for file, naming := range map[string]string{"tools/git/pre-push": "tools/git/*", ".git/hooks/pre-push": ".git/**"} {
		request := editing(workspace, file)
		request.RunByGit = func() []string { return []string{"tools/git", ".git/hooks"} }
		for rule, want := range map[string]Effect{"tools/**": undecided, naming: Allow} {
			if got := Decide(parseAll(t, "allow path="+rule), request); got.Effect != want {
				t.Errorf("%s of %s: got %+v", rule, file, got)
			}
		}
	}
	if got := Decide(parseAll(t, `allow path=**`), editing(workspace+"/.claude/worktrees/a", ".gitignore")); got.Effect != Allow {
		t.Errorf("in a workspace below .claude: got %+v", got)
	}
}

func TestHarmlessFormsNeedNoRuleOfTheirOwn(t *testing.T) {
	rules := parseAll(t, `allow command="go test *"`, `allow command="git diff *"`, `allow command="git commit *"`, `allow command="psql *"`,
		`deny command="git push *"`, `deny path=.env`)
	message := func(delimiter, text string) string {
		return fmt.Sprintf("git commit -m \"$(cat <<%s\n%s\nEOF\n)\"", delimiter, text)
	}
	expectCommands(t, rules, "/ws", Allow,
		message("'EOF'", "fix(api): don't run `rm` or $(rm) (#12)\n\ngit push later"), message("EOF", "1) Plain"), "git commit -F - <<'EOF'\nFix\nEOF",
		`go test ./...; echo "exit: $?"`, `go test; echo ${PIPESTATUS[0]}`, `go test || true`, `go test || exit 1`, `set -euo pipefail; go test`,
		`timeout 60 go test`, `timeout -k 5 2m nice go test`, `time go test`, `git --no-pager diff`, `git -C src -c color.ui=never diff`,
		`GIT_PAGER=cat git diff`, `NO_COLOR=1 go test`, `cd /ws && go test`, `git diff && echo --- && go test`)
	expectCommands(t, rules, "/ws", undecided,
		message("EOF", "$(rm x)"), message("EOF", "`rm x`"), message("'EOF'", `a)"; rm x; "`), message("'EOF'", "EOF)"), message("'EOF' x", "a"),
		"git commit -m $(cat <<'EOF'\na\nEOF\n)", "git commit -m \"$(cat <<'EOF'; rm x\na\nEOF\n)\"", "psql <<'EOF'\ndrop table t\nEOF",
		`true`, `echo a`, `echo drop | psql`, `{ echo drop; } | psql`, `go test; echo $X`, `go test; echo a > f`, `go test; echo ${?:+$(rm x)}`, `go test $?`,
		`go test; echo ${PIPESTATUS[x]}`, `timeout 60 rm x`, `timeout 60`, `./timeout 60 go test`, `timeout "60 go" test`, `git -c core.pager=sh diff`,
		`git -c alias.diff=x diff`, `GIT_PAGER=sh git diff`, `NO_COLOR=1 PATH=. go test`, `cd src && go test`, `set -a; go test`, `go test; "echo /../x"`)
	expectCommands(t, rules, "/ws", Deny, `timeout 60 git --no-pager push || true`, "bash -c \"$(cat <<'EOF'\ngit push\nEOF\n)\"")
}

func TestAVerdictSaysWhyNoRuleCovered(t *testing.T) {
	rules := parseAll(t, `allow command="cd *"`, `allow command="ls *"`, `allow path=src/**`, `ask command="ls -R *" reason=slow`, `deny path=.env`)
	for want, request := range map[string]Request{
		`no rule allows "touch a\nb"`:                                                     running("/ws", "ls && touch 'a\nb' || true"),
		`no rule covers a command that redirects to or from a file`:                       running("/ws", "ls > x"),
		`"cd .." may leave the workspace, and no rule names that folder`:                  running("/ws", "cd .. && ls"),
		`a rule asks: ask command="ls -R *"`:                                              running("/ws", "ls -R"),
		`deny path=".env" may apply: what it does to which files is not certain`:          running("/ws", "ls [[:alpha:]]"),
		`no rule allows "docs/x"`:                                                         editing("/ws", "docs/x"),
		`no rule allows "/srv/x", which is not known to be in the workspace`:              editing("/ws", "/srv/x"),
		`.git can grant or run things later, so only a rule that names it allows an edit`: editing("/ws", "src/.git/config"),
		``: calling("/ws", "WebFetch", drivers.Action{Kind: drivers.Fetch}),
	} {
		if got := Decide(rules, request).Why; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyRuleIsReadBackFromItsLineAndDecides(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab *\\\"'\n=^$({,|})[/:.-é\u202e")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		rule := Rule{Effect: rapid.SampledFrom([]Effect{Allow, Ask, Deny}).Draw(t, "effect")}
		for _, f := range rule.fields() {
			if rapid.IntRange(0, 2).Draw(t, "set") == 0 {
				*f.value = text.Draw(t, f.key)
			}
		}
		if rule.Check() != nil {
			return
		}
		if back, err := Parse(rule.String()); err != nil || back != rule {
			t.Fatalf("%#v came back as %#v, %v", rule, back, err)
		}
		why := Decide([]Rule{rule}, running("/ws", "a -b "+text.Draw(t, "arguments"))).Why
		if line := why + strings.Join(rule.Warnings(), ""); strings.Contains(line, "\n") {
			t.Fatalf("%q is not one line", line)
		}
	})
}
