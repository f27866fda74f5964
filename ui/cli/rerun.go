package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/runner/suite"
)

// selectFailed narrows the run down to the cases that did not pass in an earlier one.
func (r *runRequest) selectFailed() (*suite.Suite, error) {
	plan, earlier, err := r.planAgain()
	if err != nil {
		return nil, err
	}
	defer earlier.Close()
	failed := map[string]bool{}
	for _, c := range earlier.Run.Counted().Cases {
		if c.Status.Ended() && !c.Passed() {
			failed[c.ID] = true
		}
	}
	plan.Cases = slices.DeleteFunc(plan.Cases, func(c suite.Case) bool { return !failed[c.ID] })
	switch missing := len(failed) - len(plan.Cases); {
	case len(failed) == 0:
		// The run goes ahead all the same, so that its reports are written.
		warn("no case failed in run %s, so there is none to rerun", earlier.Run.ID)
		r.headless = !r.detach
	case len(plan.Cases) == 0:
		return nil, usageErrorf("none of the cases that failed in run %s is among these; give the same file and flags as then", earlier.Run.ID)
	case missing > 0 && len(r.spec.Source.Overrides.Cases)+len(r.spec.Source.Overrides.Tags) == 0:
		warn("%d of the cases that failed in run %s are not among these, and are left out", missing, earlier.Run.ID)
	}
	r.spec.Only = failed
	return plan, nil
}

// planAgain pairs a plan with the run that it repeats. A run that is named
// supplies the case file; otherwise the case file picks its latest run, since
// all of a user's projects share one runs folder.
func (r *runRequest) planAgain() (*suite.Suite, *store.Stored, error) {
	if r.rerun != latestRun {
		earlier, err := r.runs.load(r.rerun)
		if err != nil {
			return nil, nil, err
		}
		if !r.fromFlags() {
			r.file = cmp.Or(r.file, earlier.Run.File)
		}
		plan, err := r.plan()
		if err != nil {
			earlier.Close()
		}
		return plan, earlier, err
	}
	plan, err := r.plan()
	if err != nil {
		if _, noRun := r.runs.find(r.file); r.file != "" && noRun == nil {
			err = usageErrorf("a run is named with an equals sign: --rerun-failed=%s", r.file)
		}
		return nil, nil, err
	}
	entries, err := r.runs.list()
	i := slices.IndexFunc(entries, func(e store.Entry) bool {
		return e.File == plan.File && !e.Live && !e.Empty && !e.Conversation && e.Err == nil
	})
	if i < 0 {
		return nil, nil, usageError{cmp.Or(err, errors.New("these cases have no earlier run; to name one, use --rerun-failed=RUN"))}
	}
	earlier, err := r.runs.load(entries[i].Dir)
	return plan, earlier, err
}
