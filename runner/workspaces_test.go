package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

func (w *world) target() api.Target {
	return api.Target{Case: "a", Workspace: w.caseNamed("a").Workspace}
}

func (w *world) changes(scope workspace.Scope, want string) []workspace.FileDiff {
	w.t.Helper()
	diff, err := workspace.Info(w.target().Workspace).Diff(w.t.Context(), scope)
	must(w.t, err)
	equal(w.t, joined(diff.Files, " ", func(f workspace.FileDiff) any { return f.Path }), want)
	return diff.Files
}

func (a actor) writes(name string) actor {
	must(a.w.t, os.WriteFile(filepath.Join(a.spec.Dir, name), []byte(name), 0o644))
	return a
}

func TestReviewBetweenTheTurnsOfAConversation(t *testing.T) {
	drivertest.Require(t, "git")
	story(t, "cases: [{id: a, workspace: empty}]", func(w *world) {
		agent := w.ready("a", drivers.Capabilities{FollowUp: true, Resume: true}).writes("first")
		w.refuses(w.try(api.Apply{Target: w.target()}), "has not ended")
		agent.emit(done)
		stale := w.target()
		w.do(w.Send(1, "more"))
		agent.heard("send more").writes("second").writes("unwanted").emit(done)
		w.changes(workspace.WholeCase, "first second unwanted")
		unwanted := w.changes(workspace.LastTurn, "second unwanted")[1].Hunks[0].Ref

		w.refuses(w.try(api.RevertHunk{Target: stale, Hunk: unwanted}), "has gone on since")
		w.refuses(w.try(api.Remove{Target: w.target()}), "has not ended")
		w.do(w.try(api.RevertHunk{Target: w.target(), Hunk: unwanted}))
		result, err := w.result(api.Apply{Target: w.target()})
		must(t, err)
		holds(t, result.Text, "Applied.")
		equal(t, w.file("first")+" "+w.file("second"), "first second")
		w.changes(workspace.WholeCase, "first second")
	}, func(w *world) { w.options.Conversation = true })
}

func TestAContinuedCaseHasANewLastTurn(t *testing.T) {
	drivertest.Require(t, "git")
	story(t, "cases: [{id: a, workspace: empty}]", func(w *world) {
		w.ready("a", drivers.Capabilities{Resume: true}).writes("first").emit(done)
		w.do(w.Send(1, "more"))
		w.ready("a").writes("second")
		w.changes(workspace.LastTurn, "second")
		w.changes(workspace.WholeCase, "first second")
	})
}

func TestTheSetupOfAConversationThatStartsAfreshIsNotInItsDiff(t *testing.T) {
	drivertest.Require(t, "git")
	w := start(t, shellAgent+`concurrency: 1
cases: [{id: first, setup: sleep 600}, {id: a, workspace: empty, setup: touch installed}]`, conversation)
	w.do(w.Stop(2))
	w.do(w.Stop(1))
	w.do(w.Send(2, "touch written; finish"))
	w.until("its turn is over", func(run *state.Run) bool { return run.Case(2).Ready && run.Case(2).Status != journal.Running })
	w.changes(workspace.WholeCase, "written")
}
