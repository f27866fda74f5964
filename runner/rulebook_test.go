package runner_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
)

func (w *world) rules() string {
	return joined(w.Rules(), "; ", func(r state.Rule) any {
		rule, err := rules.Parse(r.Rule)
		must(w.t, err)
		return fmt.Sprint(rule.Effect, " ", rule.Command, ", ", r.Scope, r.Cases, ", hits ", r.Hits)
	})
}

func (w *world) allow(command string, scope journal.RuleScope, index int) (settled int) {
	w.t.Helper()
	settled, err := w.AddRules([]rules.Rule{{Effect: rules.Allow, Command: command}}, scope, index)
	w.do(err)
	return settled
}

func TestRulesOfTheFile(t *testing.T) {
	const file = `
rules: [{allow: {command: "git *"}}, {ask: {command: git commit}}, {deny: {command: git push, reason: I push}}]
cases: [{id: a, rules: [{allow: {command: ls}}]}, {id: b}]`
	story(t, file, func(w *world) {
		w.ready("a").emit(wantsToRun("1", "git status && ls"), wantsToRun("2", "git push")).heard("1 approved", "2 denied I push")
		equal(w.t, w.alerts(), "")
		equal(w.t, fmt.Sprint(recorded[*journal.Settled](w)[0].Rules), `[allow command="git *" allow command="ls"]`)

		w.ready("b").emit(wantsToRun("3", "ls"), wantsToRun("4", "git commit")).heard()
		equal(w.t, w.allow("git commit", journal.ThisRun, 2), 0)
		equal(w.t, w.inbox(), "3 4")
		equal(w.t, w.rules(), "allow git *, case file[], hits 1; ask git commit, case file[], hits 1; "+
			"deny git push, case file[], hits 1; allow ls, case file[1], hits 1; allow git commit, this run[], hits 0")
	})
}

func wantsToEdit(id, path string) *drivers.Prompt {
	action := drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: path}}}
	return &drivers.Prompt{ID: id, Type: drivers.Approve, Call: &drivers.ToolCall{ID: id, Name: "Edit", Action: action}}
}

func TestABroadRuleDoesNotCoverWhatGitIsSetToRun(t *testing.T) {
	drivertest.Require(t, "git")
	for _, test := range []struct{ name, setUp, file string }{
		{"a folder of hooks", "git config core.hooksPath tools/hooks", "tools/hooks/pre-commit"},
		{"an absolute one", `git config core.hooksPath "$PWD/tools"`, "tools/pre-commit"},
		{"one in the home folder", `git config --global core.hooksPath '~/hooks'`, "~/hooks/pre-push"},
		{"a repository of hooks", "git config core.hooksPath .", "pre-commit"},
		{"husky's, under another name", "git config core.hooksPath tools/_", "tools/pre-commit"},
		{"a linked hook", "mkdir -p .git/hooks; ln -s ../../tools/lint .git/hooks/pre-commit", "tools/lint"},
		{"a link to a hook that is yet to come", "mkdir -p .git/hooks; ln -s ../../tools/new .git/hooks/pre-push", "tools/new"},
		{"a linked folder of hooks", "rm -rf .git/hooks; ln -s ../tools .git/hooks", "tools/pre-push"},
		{"included settings", "git config -f tools/shared alias.s status; git config include.path ../tools/shared", "tools/shared"},
	} {
		for _, kind := range []string{"here", "worktree", "copy"} {
			t.Run(test.name+"/"+kind, func(t *testing.T) {
				t.Setenv("HOME", t.TempDir())
				t.Setenv("GIT_CONFIG_GLOBAL", os.Getenv("HOME")+"/.gitconfig")
				shell := func(dir, script string) {
					if out, err := exec.Command("sh", "-ec", `cd "$0"; `+script, dir).CombinedOutput(); err != nil {
						t.Fatalf("%s: %v\n%s", script, err, out)
					}
				}
				project := func(w *world) {
					shell(w.dir, "mkdir tools src; touch tools/lint src/a; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm first")
				}
				story(t, "rules: [allow: {tool: edit}]\ncases: [{id: a, workspace: "+kind+"}]", func(w *world) {
					a := w.ready("a")
					shell(w.dir, test.setUp) // as a project's installer does, while the agent works
					a.emit(wantsToEdit("1", "src/a"), wantsToEdit("2", test.file))
					equal(w.t, w.inbox(), "2")
				}, project)
			})
		}
	}
}

func TestABroadRuleDoesNotCoverTheRunsOwnRules(t *testing.T) {
	story(t, "rules: [allow: {tool: edit}]\ncases: [{id: a}]", func(w *world) {
		w.ready("a").emit(wantsToEdit("1", "notes.txt"), wantsToEdit("2", w.options.ConfigDir+"/rules/x")).heard("1 approved")
		equal(w.t, w.inbox(), "2")
	})
}

func TestAddedRulesSettleWhatWaitsUntilRevoked(t *testing.T) {
	story(t, twoCases, func(w *world) {
		a := w.ready("a").emit(wantsToRun("1", "make"), wantsToRun("2", "make; rm x"), wantsToRun("3", "make"))
		b := w.ready("b").emit(wantsToRun("4", "make"))
		request := w.Summary().Prompts[3].Request()
		equal(w.t, request.Case+" "+request.Workspace, "b "+w.dir)

		equal(w.t, w.allow("make", journal.ThisCase, 1), 2)
		a.heard("1 approved", "3 approved")
		b.heard()
		equal(w.t, w.allow("make", journal.ThisRun, 1), 1)
		equal(w.t, w.allow("make", journal.ThisRun, 2), 0)
		b.heard("4 approved")
		equal(w.t, w.rules(), "allow make, this case[1], hits 2; allow make, this run[], hits 1")

		w.do(w.Revoke(w.Rules()[1].ID))
		a.emit(wantsToRun("5", "make")).heard("5 approved")
		b.emit(wantsToRun("6", "make")).heard()
		equal(w.t, w.inbox(), "2 6")
		holds(w.t, w.notices(), `revoked a rule: allow command="make"`)
	})
}

func TestSavedRulesOutliveTheRun(t *testing.T) {
	project, config := t.TempDir(), t.TempDir()
	here := func(w *world) { w.dir, w.options.ConfigDir = project, config }
	story(t, oneCase, func(w *world) {
		w.allow("make", journal.Always, 1)
		w.allow("ls", journal.ThisRun, 1)
	}, here)
	story(t, oneCase, func(w *world) { equal(w.t, w.rules(), "") }, func(w *world) { w.options.ConfigDir = config })
	story(t, oneCase, func(w *world) {
		w.ready("a").emit(wantsToRun("1", "make"), wantsToRun("2", "ls")).heard("1 approved")
		w.do(w.Revoke(w.Rules()[0].ID))
	}, here)
	story(t, oneCase, func(w *world) { equal(w.t, w.rules(), "") }, here)
}

func TestRulesThatCannotBeAdded(t *testing.T) {
	t.Chdir(t.TempDir())
	story(t, oneCase, func(w *world) {
		good := []rules.Rule{{Effect: rules.Allow, Command: "ls"}}
		_, err := w.AddRules(append(good, rules.Rule{Effect: rules.Deny}), journal.ThisRun, 1)
		w.refuses(err, "a rule needs")
		_, err = w.AddRules(good, journal.ThisCase, 2)
		w.refuses(err, "select a case")
		_, err = w.AddRules(good, journal.Always, 1)
		w.refuses(err, "no config folder")
		equal(w.t, w.rules(), "")
	}, func(w *world) { w.options.ConfigDir = "" })
}
