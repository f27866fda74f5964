// Package playback is the replay driver, which plays a recorded case as an agent.
package playback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/lux"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
)

// Driver plays a recorded case as an agent, prompts included. It runs nothing
// and changes no file, and whatever the answers, it goes on as recorded.
type Driver struct {
	// RunsDir is where runs are found by their ids.
	RunsDir string
}

var (
	runOption = drivers.Option{
		Name: "run",
		Help: "The run to play: an id, the start of one, or a folder, which may be relative to the workspace. Default: the latest that is over.",
	}
	caseOption = drivers.Option{
		Name: "case",
		Help: "The id of the recorded case. Default: the run's only case, or else the one with this case's id.",
	}
	speedOption = drivers.Option{
		Name: "speed", Type: drivers.IntOption, Default: "1",
		Help: "How many times faster than life to play. 0 leaves out every pause.",
	}

	capabilities = drivers.Capabilities{DenyReason: true, Approvals: true, Questions: true, Subagents: true, Usage: true, Cost: true}
)

// Describe implements [drivers.Driver]. The program is fanloft itself.
func (Driver) Describe() drivers.Description {
	return drivers.Description{
		Name: journal.ReplayDriver, Title: "a recorded case", Program: "fanloft",
		Options: []drivers.Option{runOption, caseOption, speedOption}, Capabilities: capabilities,
	}
}

// Start implements [drivers.Driver].
func (d Driver) Start(_ context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	dir, err := d.find(runOption.In(spec.Config), spec.Dir)
	if err != nil {
		return nil, err
	}
	stored, err := store.Load(dir)
	if err != nil {
		return nil, err
	}
	c, err := recordedCase(stored.Run, caseOption.In(spec.Config), spec.CaseID)
	if err != nil {
		stored.Close()
		return nil, fmt.Errorf("cannot replay %s: %w", dir, err)
	}
	speed, _ := strconv.Atoi(speedOption.In(spec.Config)) // it has passed Check
	return play(stored.File, c, speed, sink), nil
}

func (d Driver) find(name, workspace string) (string, error) {
	if name == "" {
		// The very latest is the one that we are part of.
		dir, err := store.Latest(d.RunsDir, func(e store.Entry) bool { return !e.Live })
		if err == nil && dir == "" {
			err = fmt.Errorf("there is no finished run to replay in %s", d.RunsDir)
		}
		return dir, err
	}
	if near := filepath.Join(workspace, name); journal.Exists(near) || lux.IsFolder(near) {
		return near, nil
	}
	return store.Find(d.RunsDir, name)
}

func recordedCase(run *state.Run, named, own string) (*state.Case, error) {
	wanted := cmp.Or(named, own)
	i := slices.IndexFunc(run.Cases, func(c *state.Case) bool { return c.ID == wanted })
	if named == "" && len(run.Cases) == 1 {
		i = 0
	}
	switch {
	case len(run.Cases) == 0:
		return nil, errors.New("it has no cases")
	case i < 0:
		var ids []string
		for _, c := range run.Cases[:min(len(run.Cases), 10)] {
			ids = append(ids, c.ID)
		}
		return nil, fmt.Errorf("it has no case %q; set case to one of its ids, such as %s", wanted, strings.Join(ids, ", "))
	case !run.Cases[i].Status.Ended():
		return nil, fmt.Errorf("its case %q has not ended yet", run.Cases[i].ID)
	case run.Cases[i].Rows.Len() == 0:
		return nil, fmt.Errorf("its case %q never started", run.Cases[i].ID)
	}
	return run.Cases[i], nil
}
