// Package store finds, lists, reads and deletes stored runs. It never writes to a journal.
package store

import (
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/lux"
	"github.com/fanloft/fanloft/runner/state"
)

// A Stored run is read as far as it has been written.
type Stored struct {
	*journal.File
	Dir string
	Run *state.Run
}

// Load reads the run in dir. If its writer has died, the cases that it left
// unfinished are interrupted.
func Load(dir string) (*Stored, error) {
	file, err := Open(dir)
	if err != nil {
		return nil, err
	}
	return &Stored{File: file, Dir: dir, Run: reduce(file, file.Live())}, nil
}

// reduce is told whether the run was live before it is read, so that one which
// was found dead is read to its true end.
func reduce(file *journal.File, live bool) *state.Run {
	run := state.New()
	for record := range file.Skim(0) {
		run.Apply(record)
	}
	if !live {
		run.AbandonUnfinished()
	}
	return run
}

// Open opens the journal of the run in dir, which may be a folder that lux wrote.
func Open(dir string) (*journal.File, error) {
	if lux.IsFolder(dir) {
		return lux.Open(dir)
	}
	return journal.Open(dir)
}
