package runner

import (
	"fmt"
	"path/filepath"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/workspace"
)

// wrapUp does all that follows the agent, whose process tree is gone by now.
func (a *attempt) wrapUp() error {
	e, r := &a.exec, a.r
	e.users.Wait()
	warn := func(what string, err error) {
		if err != nil {
			r.note(a.index, &drivers.Notice{Warning: true, Text: fmt.Sprintf("%s: %v", what, err)})
		}
	}
	if e.remote != nil {
		defer func() { warn("the host was not cleaned up", e.remote.Close()) }()
	}
	if !e.needsTeardown {
		return nil
	}
	defer r.tearDown(a.cleanup, a.index, a.commandTarget(), a.Teardown)

	if err := e.download(a.cleanup); err != nil {
		warn("the changes did not come back from the host", err)
		return fmt.Errorf("the changes did not come back from the host: %w", err)
	}
	// The diff and the artifacts come first, so that they hold nothing of the checks'.
	a.updateWorkspace(a.cleanup, r.workspaces.Finish)
	artifacts, err := workspace.Collect(a.cleanup, filepath.Join(e.folder, artifactsFolder), e.workspace.Dir, a.Artifacts)
	warn("some artifacts were not collected", err)
	if artifacts.Capped != "" {
		r.note(a.index, &drivers.Notice{Warning: true, Text: artifacts.Capped})
	}
	if len(artifacts.Files) > 0 {
		r.note(a.index, &journal.Collected{Artifacts: artifacts.Files})
	}
	if facts, ok := a.facts(); ok {
		results := check.Run(a.ctx, a.Checks, facts)
		if check.HasCommand(a.Checks) {
			e.workspace.NoteLeftovers(a.ctx)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if interrupted := a.lostToSuspension(); interrupted != nil {
			a.abort(interrupted)
		}
		if a.judged = a.aborted == nil; a.judged {
			r.record(a.index, &journal.Checked{Results: results})
		}
	}
	return nil
}

// facts returns what checks go by, if there are any to make.
func (a *attempt) facts() (check.Facts, bool) {
	a.r.mu.Lock()
	defer a.r.mu.Unlock()
	if len(a.Checks) == 0 || a.ending.Status != journal.Done {
		return check.Facts{}, false
	}
	at := a.commandTarget()
	return check.Facts{
		Case: a.c.Snapshot(), Journal: a.r.journal.Reader, Time: a.exited - a.launched,
		Host: at.host, Dir: at.dir, Env: at.env, Local: a.r.local, Folder: a.exec.folder,
		OnSpend: func(spend *drivers.Spend) {
			spend.Cost = a.r.priced(spend.Cost, spend.Model, spend.Usage)
			a.r.note(a.index, &journal.JudgeSpend{Spend: spend})
		},
	}, true
}
