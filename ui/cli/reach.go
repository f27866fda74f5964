package cli

import (
	"net"
	"path/filepath"
	"strings"

	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
)

// folder returns the runs folder, which the caller closes.
func (a *app) folder() (*client.Folder, error) {
	runsDir, err := a.runs.dir()
	if err != nil {
		return nil, err
	}
	folder := client.NewFolder(runsDir)
	folder.Wake = func(dir string) (*net.UnixConn, error) {
		return spawnEngine(engineSpec{RunsDir: runsDir, Reopen: dir, Detached: true})
	}
	return folder, nil
}

// link returns one of fanloft's own runs.
func (a *app) link(folder *client.Folder, name string) (*client.Link, error) {
	dir, err := a.runs.find(name)
	if err != nil {
		// A run that the runs folder would not take is known only to its engine.
		for _, link := range folder.Live() {
			if name != "" && strings.HasPrefix(link.Summary().ID, name) && !journal.Exists(filepath.Join(folder.Dir(), link.Summary().ID)) {
				return link, nil
			}
		}
		return nil, err
	}
	link, err := folder.Open(dir)
	if err != nil {
		return nil, usageError{err}
	}
	return link, nil
}

// withProcesses returns the runs that are live, with or without a socket, and those
// whose engine or watchdog has yet to exit.
func (a *app) withProcesses(folder *client.Folder) []*client.Link {
	folder.Live()
	entries, _ := a.runs.list() // those with a socket are found all the same
	for _, entry := range entries {
		if entry.Live || host.Guarded(entry.Dir) {
			_, _ = folder.Open(entry.Dir) // one that cannot be read is left out
		}
	}
	return folder.Links()
}

// open returns the run that name stands for.
func (a *app) open(name string) (run api.Run, done func(), err error) {
	run, _, done, err = a.reach(name)
	return run, done, err
}

// reach is like open, and also returns the source that keeps the run's summary up to date.
func (a *app) reach(name string) (run api.Run, source api.Source, done func(), err error) {
	folder, err := a.folder()
	if err != nil {
		return nil, nil, nil, err
	}
	link, err := a.link(folder, name)
	if err == nil {
		return link, folder.Source(client.Opened), folder.Close, nil
	}
	run, source, stopWatching, err := a.reachSession(folder, name, err)
	if err != nil {
		folder.Close()
		return nil, nil, nil, err
	}
	return run, source, func() {
		stopWatching()
		folder.Close()
	}, nil
}

// follow is like open, and also returns a client, for a command that waits.
func (a *app) follow(name string) (*client.Client, *client.Run, func(), error) {
	run, source, done, err := a.reach(name)
	if err != nil {
		return nil, nil, nil, err
	}
	runs := client.New(source)
	return runs, runs.Add(run), func() {
		runs.Close()
		done()
	}, nil
}
