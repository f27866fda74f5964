// Package replay reads stored runs: whole, for a report; at any moment, for
// the screen; or as an agent, for another run. It never writes to a journal.
//
// Every position is the fold of a prefix of the journal, so it shows what the
// live screen showed then.
package replay

import (
	"slices"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// A Stored run is folded as far as it has been written.
type Stored struct {
	*journal.File
	Dir string
	Run *state.Run
}

// Load reads the run in dir. If its writer has died, the cases that it left
// unfinished are interrupted.
func Load(dir string) (*Stored, error) {
	file, err := open(dir)
	if err != nil {
		return nil, err
	}
	return &Stored{File: file, Dir: dir, Run: fold(file, file.Live())}, nil
}

// fold is told whether the run was live before it is read, so that one which
// was found dead is read to its true end.
func fold(file *journal.File, live bool) *state.Run {
	run := state.New()
	for record := range file.From(0) {
		run.Apply(&record)
	}
	if !live {
		abandonUnfinished(run)
	}
	return run
}

func open(dir string) (*journal.File, error) {
	if isLux(dir) {
		return openLux(dir)
	}
	return journal.Open(dir)
}

func abandonUnfinished(run *state.Run) {
	if !run.Ended || slices.ContainsFunc(run.Cases, func(c *state.Case) bool { return !c.Status.Ended() }) {
		run.Abandon()
	}
}
