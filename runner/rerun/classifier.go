package rerun

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
)

// A classifier tells the user's edits from what the run wrote itself. No system
// says who changed a file, so for a change during a round it goes by signs.
type classifier struct {
	// sources are known to be edited by the user. lastRound changed during the last round.
	sources, lastRound map[string]bool

	mu sync.Mutex
	// reported are the files that agents have said they edit, in this round.
	reported map[string]bool
}

func newClassifier() *classifier {
	return &classifier{sources: map[string]bool{}, reported: map[string]bool{}}
}

// addSources takes the case file, and the files in the agents' command lines.
func (c *classifier) addSources(plan *suite.Suite) {
	c.sources[plan.File] = true
	for _, each := range plan.Cases {
		for _, word := range append([]string{each.Agent.Config.Command}, each.Agent.Config.Args...) {
			c.sources[absolute(each.Cwd, word)] = true
		}
	}
}

func (c *classifier) isSource(path string) bool { return c.sources[path] }

// observe is for [runner.Options].
func (c *classifier) observe(run *state.Run, record *journal.Record) {
	if call, ok := record.Body.(*drivers.ToolCall); ok && call.Action.Kind == drivers.Edit {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, path := range call.Action.Touched() {
			c.reported[absolute(run.Case(record.Case).Workspace.Dir, path)] = true
		}
	}
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// duringRound sorts the files that changed in a round that began with these.
// One is the run's output if an agent reported the edit or, unless it is a known
// source, if it is new or changed in the round before too.
func (c *classifier) duringRound(changed []string, before listing) (edits, output []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	round := map[string]bool{}
	for _, path := range changed {
		if round[path] = true; c.reported[path] || !c.sources[path] && (before[path] == nil || c.lastRound[path]) {
			output = append(output, path)
		} else {
			edits = append(edits, path)
		}
	}
	c.lastRound, c.reported = round, map[string]bool{}
	return edits, output
}

// betweenRounds returns the edits among files that changed while nothing was at
// work. Just after fanloft has printed, they may include a copy of that, as tee makes.
func (c *classifier) betweenRounds(changed []string, justPrinted bool) []string {
	for _, path := range changed {
		c.sources[path] = c.sources[path] || !c.lastRound[path]
	}
	return slices.DeleteFunc(changed, func(path string) bool { return justPrinted && !c.sources[path] })
}
