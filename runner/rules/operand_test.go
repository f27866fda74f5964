package rules

import "testing"

func TestAnOperandIsReadFromTheFolderThatItsCommandIsIn(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	const workspace = "/home/me/shop"
	rules := parseAll(t, `allow tool=run`, `deny command="rm -rf ~*"`, `deny command="cd ~/*"`)
	expectCommands(t, rules, workspace, Allow,
		"cd web && npm test && cd .. && rm -rf build", "cd src && rm -rf ../build", "(cd /tmp && ls); rm -rf build",
		"cd web && timeout 9 npm test && cd .. && sudo rm -rf build", "git -C ../other log && rm -rf build")
	rules = rules[:2]
	expectCommands(t, rules, workspace, Allow, "rm -rf build && cd ..", "(cd ../other && ls); rm -rf build")
	expectCommands(t, rules, workspace, Deny,
		"cd .. && rm -rf other", "cd src; rm -rf ../other", "cd src || rm -rf ../other", "(cd src); rm -rf ../other", "cd && rm -rf other",
		"eval cd ..; rm -rf other", "builtin cd .. && rm -rf other", "nice cd src && rm -rf ../other", "ls && sh -c 'cd ..; rm -rf other'",
		"ls && env -C .. rm -rf other", "cd src && cd - && rm -rf ../other", "pushd src && popd && rm -rf ../other",
		"for i in 1 2; do rm -rf other; cd ..; done")
}

func TestADeniedOperandIsFoundHoweverThePatternNamesIt(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for pattern, commands := range map[string]struct{ denied, allowed []string }{
		"*~/.ssh*":      {[]string{"cat /home/me/.ssh/id", "cat ../.ssh/id"}, []string{"cat .ssh/id"}},
		"*/home/me/.s*": {[]string{"cat ~/.ssh/id"}, []string{"cat .ssh/id"}},
		"rm -rf ../*":   {[]string{"rm -rf ~/other", "cd .. && rm -rf other"}, []string{"rm -rf build", "rm -rf ~/shop/build", "rm -rf /tmp/x"}},
		"rm -rf build*": {[]string{"cd src && rm -rf ../build"}, []string{"cd src && rm -rf ../dist"}},
	} {
		rules := []Rule{{Effect: Allow, Tool: "run"}, {Effect: Deny, Command: pattern}}
		expectCommands(t, rules, "/home/me/shop", Deny, commands.denied...)
		expectCommands(t, rules, "/home/me/shop", Allow, commands.allowed...)
	}
}

func TestAFileOnACommandsInputCountsAsItsArgument(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	rules := parseAll(t, `allow tool=run`, `deny command="cat ~/.ssh/*"`, `deny command="python deploy.py"`, `deny command='^psql prod drop'`)
	expectCommands(t, rules, "/home/me/shop", Deny,
		"cat < ~/.ssh/id", "<../.ssh/id cat -n", "cat 0<>/home/me/.ssh/id", "sudo cat <~/.ssh/id | wc", "(ls; cat) < ~/.ssh/id",
		"ls && sh -c cat < ~/.ssh/id", "cd ~/.ssh && cat < id", "python < deploy.py", "psql prod < drop.sql")
	expectCommands(t, rules, "/home/me/shop", Allow,
		"cat notes && wc < ~/.ssh/id", "(cat < notes) < ~/.ssh/id", "cat notes > ~/.ssh/id", "cat <<< ~/.ssh/id", "python check.py < deploy.py")
}

func TestArgumentsThatAProgramAddsMayBeTheDeniedOnes(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	rules := parseAll(t, `allow tool=run`, `deny command="cat ~/.ssh/*"`, `deny command="rm -rf ~*"`, `deny command="git push *"`,
		`deny command="python deploy.py"`)
	expectCommands(t, rules, "/home/me/shop", "",
		"ls ~/.ssh/* | xargs cat", "find ~/.ssh -type f -exec cat {} +", "find ~ -name old | sudo xargs -0 -I% rm -fr %",
		"fd . ~/.ssh -x cat", "echo push | xargs git", "ls *.py | parallel python {}", `ls ~/.ssh/* | xargs -I{} sh -c 'cat {}'`)
	expectCommands(t, rules, "/home/me/shop", Allow,
		"git ls-files | xargs wc -l", "find . -name '*.tmp' -exec rm {} +", "ls | xargs git add", "ls | xargs python check.py",
		"cat list | xargs echo", "sudo cat notes", "find . -name cat")
}
