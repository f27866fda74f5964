package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/settings"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// watchConfig fails for bad settings, which may be all that keeps a folder private.
func watchConfig() (watch.Config, error) {
	user, err := settings.Load(configDir())
	if err != nil {
		return watch.Config{}, usageError{err}
	}
	return watch.Config{Agents: watch.Agents(os.Getenv), Settings: user, CacheDir: cacheDir()}, nil
}

// watcher starts a watcher of sessions, which the caller closes before the folder.
func (a *app) watcher(folder *client.Folder) (*watch.Watcher, error) {
	config, err := watchConfig()
	if err != nil {
		return nil, err
	}
	config.RunsDir, config.Drivers = folder.Dir(), a.drivers()
	config.Continue = func(ctx context.Context, dir string, message api.Send) (api.Result, error) {
		link, err := folder.Open(dir)
		if err != nil {
			return api.Result{}, err
		}
		return link.Do(ctx, message)
	}
	return watch.Start(config), nil
}

// session returns the session that name stands for, or nil. Runs come first: the
// start of a run's name never stands for a session.
func (a *app) session(folder *client.Folder, watcher *watch.Watcher, name string) (*watch.Session, error) {
	names, _ := store.Names(folder.Dir())
	if name == "" || strings.Contains(name, "/") || slices.ContainsFunc(names, func(run string) bool { return strings.HasPrefix(run, name) }) {
		return nil, nil
	}
	session, err := watcher.Find(context.Background(), name)
	if err != nil {
		return nil, usageError{err}
	}
	return session, nil
}

// reachSession finds a session by a name that no run has. If no session has it
// either, the error is notOurs.
func (a *app) reachSession(folder *client.Folder, name string, notOurs error) (api.Run, api.Source, func(), error) {
	watcher, err := a.watcher(folder)
	if err != nil {
		return nil, nil, nil, errors.Join(notOurs, err)
	}
	session, err := a.session(folder, watcher, name)
	if session == nil {
		watcher.Close()
		return nil, nil, nil, cmp.Or(err, notOurs)
	}
	return session, watcher.Only(session), watcher.Close, nil
}

// refuseSession turns the error for an unknown run into a refusal, if it is a session's name.
func (a *app) refuseSession(name string, notOurs error) error {
	folder, err := a.folder()
	if err != nil {
		return notOurs
	}
	defer folder.Close()
	run, _, done, err := a.reachSession(folder, name, notOurs)
	if err != nil {
		return err
	}
	defer done()
	return fmt.Errorf("%s: %w", run.Summary().ID, watch.ErrOnlyWatched)
}

// load reads a run or a session as far as it has been written.
func (a *app) load(name string) (run *state.Run, reader journal.Reader, dir string, done func(), err error) {
	stored, notOurs := a.runs.load(name)
	if notOurs == nil {
		return stored.Run, stored.Reader, stored.Dir, stored.Close, nil
	}
	folder, err := a.folder()
	if err != nil {
		return nil, reader, "", nil, err
	}
	defer folder.Close()
	session, _, stopWatching, err := a.reachSession(folder, name, notOurs)
	if err != nil {
		return nil, reader, "", nil, err
	}
	defer stopWatching()
	ctx, cancel := context.WithCancel(context.Background())
	if reader, err = session.Journal(ctx); err != nil {
		cancel()
		return nil, reader, "", nil, err
	}
	run = state.New()
	for record := range reader.From(0) {
		run.Apply(&record)
	}
	return run, reader, "", cancel, nil
}

// describeWatching returns doctor's lines on what can be watched and answered.
func describeWatching(ctx context.Context, config watch.Config) []string {
	lines := []string{"Sessions that you start yourself:"}
	for _, agent := range config.Agents {
		if !config.Watches(agent) {
			lines = append(lines, agent.Name()+": not watched, by the settings")
			continue
		}
		lines = append(lines, agent.Name()+":")
		for _, finding := range agent.Check(ctx) {
			label := "works:   "
			if finding.Limited {
				label = "limited: "
			}
			lines = append(lines, "    "+label+text.Line(finding.Text))
		}
	}
	for _, folder := range config.Settings.Watch.Ignore {
		lines = append(lines, "not watched, by the settings: "+text.Line(folder))
	}
	return lines
}
