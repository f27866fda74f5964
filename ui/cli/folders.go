package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/ui/internal/text"
)

const runOperand = "RUN is an id, the start of one, or a folder, also one that lux wrote. The default is the latest."

// A runsFlag is the value of --runs-dir.
type runsFlag string

func (f *runsFlag) declare(flags *pflag.FlagSet) {
	flags.StringVar((*string)(f), "runs-dir", "", "the `FOLDER` of stored runs, in place of $FANLOFT_RUNS_DIR")
}

// dir is the absolute path of the runs folder.
func (f runsFlag) dir() (string, error) {
	if given := cmp.Or(string(f), os.Getenv("FANLOFT_RUNS_DIR")); given != "" {
		return filepath.Abs(given)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "fanloft", "runs"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", usageErrorf("%w, so there is no place for runs; set FANLOFT_RUNS_DIR", err)
	}
	return filepath.Abs(filepath.Join(home, ".local", "state", "fanloft", "runs"))
}

// find returns the folder of the run that name stands for.
func (f runsFlag) find(name string) (string, error) {
	runsDir, err := f.dir()
	if err != nil {
		return "", err
	}
	dir, err := store.Find(runsDir, name)
	if err != nil {
		return "", usageError{err}
	}
	return dir, nil
}

func (f runsFlag) load(name string) (*store.Stored, error) {
	dir, err := f.find(name)
	if err != nil {
		return nil, err
	}
	stored, err := store.Load(dir)
	if err != nil {
		return nil, usageError{err}
	}
	return stored, nil
}

// checkEnded fails for a run that is still going, which can have no verdict.
func checkEnded(run *state.Run) error {
	if slices.ContainsFunc(run.Cases, func(c *state.Case) bool { return !c.Status.Ended() }) || !run.Ended && len(run.Cases) == 0 {
		return usageErrorf("run %s is still going; fanloft wait returns when it has ended", run.ID)
	}
	if run.Damaged > 0 {
		warn("%s of run %s could not be read, which may change the result", text.Count(run.Damaged, "damaged line"), run.ID)
	}
	return nil
}

func (f runsFlag) list() ([]store.Entry, error) {
	runsDir, err := f.dir()
	if err != nil {
		return nil, err
	}
	return store.List(runsDir)
}
