package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/runner/workspace"
)

// takeOver continues a session that has ended as a conversation of fanloft's own,
// under the same id. Its history becomes the start of that run's journal.
func (s *Session) takeOver(ctx context.Context, v *view, message api.Send) (api.Result, error) {
	config := s.source.watcher.config
	if config.Continue == nil || filepath.Base(s.id) != s.id || !filepath.IsLocal(s.id) {
		return api.Result{}, errEnded
	}
	dir := filepath.Join(config.RunsDir, s.id)
	if !journal.Exists(dir) { // or else another fanloft has just done this
		if err := s.store(ctx, v, dir); err != nil {
			return api.Result{}, fmt.Errorf("the session cannot be continued: %w", err)
		}
	}
	s.mu.Lock()
	s.continued = true
	s.mu.Unlock()
	s.hide(s.id)
	return config.Continue(ctx, dir, message)
}

// store writes the session as a stored conversation. The folder appears whole or not at all.
func (s *Session) store(ctx context.Context, v *view, dir string) error {
	plan, c, err := s.plan(v)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	// One level down, no listing takes it for a run.
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "run")
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	t := s.translate(ctx, journal.Create(draft), v)
	t.run.Source, t.run.Spec, t.added.Spec = "", plan.Store(), c.Store()
	// To the engine, a conversation whose agent has gone is idle.
	stored := v.with(func(*api.Summary) {})
	stored.status = journal.Idle
	t.update(stored)
	t.record(drivers.Main, &drivers.Notice{Text: "the session was started elsewhere, and goes on here"})
	t.record(drivers.Main, &journal.CaseEnded{Status: journal.Idle})
	t.recordForRun(&journal.RunEnded{})
	t.out.Close()
	switch err := cmp.Or(ctx.Err(), t.out.Err()); {
	case err != nil:
		return err
	case s.Summary().Live:
		return errors.New("it has just been opened again")
	}
	if err := os.Rename(draft, dir); err != nil && !journal.Exists(dir) {
		return err
	}
	return nil
}

// plan makes the case that goes on with the session, in its own folder.
func (s *Session) plan(v *view) (*suite.Suite, suite.Case, error) {
	config, folder := s.source.watcher.config, v.summary.Folder
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, suite.Case{}, fmt.Errorf("its folder, %s, is gone", folder)
	}
	plan, err := suite.Source{Dir: folder, Conversation: true}.Plan(config.Drivers)
	if err != nil {
		return nil, suite.Case{}, err
	}
	c, err := plan.NewCase(caseID, s.source.agent.Name(), v.summary.Title)
	if err == nil {
		c.Workspace = workspace.Here
		_, err = host.LookPath(c.Agent.Driver.Describe().Program, os.Environ())
	}
	return plan, c, err
}
