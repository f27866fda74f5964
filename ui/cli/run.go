package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/runner/playback"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/runner/suite"
)

const defaultFile = "fanloft.yaml"

const runDetails = `FILE is fanloft.yaml by default. With -p there is no file, and each agent gets each prompt:

  fanloft run -a claude-code -a codex -p "fix the test"
  fanloft run -p hello -- ./my-agent --flag     (any program that speaks lux-jsonl)`

// latestRun is what --rerun-failed stands for when it has no value.
const latestRun = "latest"

func allDrivers(runsDir string) []drivers.Driver {
	return append(builtin.All(), playback.Driver{RunsDir: runsDir})
}

// A request is what the flags of run ask for.
type request struct {
	launch
	file                     string
	agents, prompts, program []string
	rerun                    string
}

func defineRun(flags *pflag.FlagSet) action {
	var r request
	flags.StringArrayVarP(&r.agents, "agent", "a", nil, "run this `AGENT`, with no case file; repeatable")
	flags.StringArrayVarP(&r.prompts, "prompt", "p", nil, "give the agents this `TEXT`; repeatable")
	flags.StringVar(&r.overrides.Model, "model", "", "use this `MODEL` for every case")
	flags.StringVar(&r.overrides.Effort, "effort", "", "use this `LEVEL` of effort for every case")
	flags.StringVar(&r.overrides.Workspace, "workspace", "", "work in this `KIND` of workspace: here, worktree, copy or empty")
	flags.StringVar(&r.rerun, "rerun-failed", "", "run only the cases that did not pass last time, or in that `RUN`")
	flags.Lookup("rerun-failed").NoOptDefVal = latestRun
	r.declare(flags)
	return func(operands []string) error {
		if dash := flags.ArgsLenAtDash(); dash >= 0 {
			operands, r.program = operands[:dash], operands[dash:]
		}
		if len(operands) > 1 {
			return mistakef("unexpected argument %q; a prompt goes in quotes after -p, and a program after --", operands[1])
		}
		r.file = first(operands)
		return r.run(flags)
	}
}

// runBare is fanloft with no arguments.
func runBare() error {
	var r request
	if _, err := os.Lstat(defaultFile); err == nil {
		return r.run(new(pflag.FlagSet))
	}
	if !onTerminal() {
		_ = writeOverview(os.Stderr)
		return exitStatus(2)
	}
	runsDir, err := r.runs.dir()
	if err != nil {
		return err
	}
	plan, err := suite.Blank(allDrivers(runsDir))
	if err != nil {
		return mistake{err}
	}
	return r.start(plan)
}

func (r *request) run(flags *pflag.FlagSet) error {
	if err := r.check(flags); err != nil {
		return err
	}
	if r.rerun != "" {
		return r.rerunFailed()
	}
	plan, err := r.plan()
	if err != nil {
		return err
	}
	return r.start(plan)
}

func (r *request) fromFlags() bool { return len(r.agents)+len(r.prompts)+len(r.program) > 0 }

func (r *request) plan() (*suite.Suite, error) {
	runsDir, err := r.runs.dir()
	if err != nil {
		return nil, err
	}
	var plan *suite.Suite
	switch {
	case r.fromFlags() && r.file != "":
		return nil, mistakef("give either the case file %q or -a, -p and a program, not both; a prompt goes after -p, and one of several words needs quotes", r.file)
	case r.fromFlags():
		plan, err = suite.FromFlags(allDrivers(runsDir), r.agents, r.prompts, r.program, r.overrides)
	default:
		plan, err = suite.Load(cmp.Or(r.file, defaultFile), allDrivers(runsDir), r.overrides)
		if r.file == "" && errors.Is(err, fs.ErrNotExist) {
			return nil, mistakef("there is no %s here; write one with fanloft init, or give -a AGENT and -p TEXT", defaultFile)
		}
	}
	if err != nil {
		return nil, mistake{err}
	}
	return plan, nil
}

func (r *request) rerunFailed() error {
	plan, earlier, err := r.planAgain()
	if err != nil {
		return err
	}
	defer earlier.Close()
	failed := map[string]bool{}
	for _, c := range earlier.Run.Cases {
		if c.Status.Ended() && !c.Passed() {
			failed[c.ID] = true
		}
	}
	plan.Cases = slices.DeleteFunc(plan.Cases, func(c suite.Case) bool { return !failed[c.ID] })
	switch missing := len(failed) - len(plan.Cases); {
	case len(failed) == 0:
		// The run goes ahead all the same, so that its reports are written.
		warn("no case failed in run %s, so there is none to rerun", earlier.Run.ID)
		r.headless = true
	case len(plan.Cases) == 0:
		return mistakef("none of the cases that failed in run %s is among these; give the same file and flags as then", earlier.Run.ID)
	case missing > 0 && len(r.overrides.Cases) == 0:
		warn("%d of the cases that failed in run %s are not among these, and are left out", missing, earlier.Run.ID)
	}
	return r.start(plan)
}

// planAgain pairs a plan with the run that it repeats. A run that is named
// supplies the case file; otherwise the case file picks its latest run, since
// all of a user's projects share one runs folder.
func (r *request) planAgain() (*suite.Suite, *store.Stored, error) {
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
			err = mistakef("a run is named with an equals sign: --rerun-failed=%s", r.file)
		}
		return nil, nil, err
	}
	entries, err := r.runs.list()
	i := slices.IndexFunc(entries, func(e store.Entry) bool { return e.File == plan.File && !e.Live && e.Err == nil })
	if i < 0 {
		return nil, nil, mistake{cmp.Or(err, errors.New("these cases have no earlier run; to name one, use --rerun-failed=RUN"))}
	}
	earlier, err := r.runs.load(entries[i].Dir)
	return plan, earlier, err
}
