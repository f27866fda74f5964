package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/report"
)

// A checkRequest is what the operands and flags of check ask for.
type checkRequest struct {
	*app
	name, file, junit string
	globs             []string
	json              bool
}

func (a *app) checkCommand() *cobra.Command {
	r := checkRequest{app: a}
	c := &cobra.Command{
		Use: "check [RUN [FILE]]", Short: "Judge a stored run by today's checks, without its agents", Args: operands(0, 2),
		Long: runOperand + "\nFILE is the run's own case file by default. The stored verdicts stay as they are.",
		ValidArgsFunction: func(c *cobra.Command, operands []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(operands) == 1 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return firstOperand(a.runNames)(c, operands, typed)
		},
		RunE: action(func(operands []string) error {
			r.name, r.file = first(operands), first(operands[min(len(operands), 1):])
			if len(operands) == 1 && r.name == "" { // with a FILE, it is how the latest is named
				return errEmptyName
			}
			return r.check()
		}),
	}
	flags := c.Flags()
	flags.StringArrayVar(&r.globs, "case", nil, "judge only the cases whose id matches this `GLOB`; repeatable")
	flags.BoolVar(&r.json, "json", false, "print the same document as run --json, and the rest to stderr")
	flags.StringVar(&r.junit, "junit", "", "write a JUnit report to this `FILE`")
	a.runs.declare(flags)
	return c
}

func (r *checkRequest) check() error {
	if r.junit == standardOutput {
		return usageErrorf("--junit needs a file here")
	} else if err := checkReportPath(r.junit); err != nil {
		return err
	}
	stored, err := r.runs.load(r.name)
	if err != nil {
		return r.refuseSession(r.name, err)
	}
	defer stored.Close()
	if err := checkEnded(stored.Run); err != nil {
		return err
	}
	before, err := selectCases(stored.Run, r.globs)
	if err != nil {
		return err
	}
	before = before.Counted()
	plan, err := r.planFor(before)
	if err != nil {
		return err
	}
	after, err := judgeAgain(stored, before, plan)
	if err != nil {
		return err
	}

	out := os.Stdout
	if r.json {
		if out = os.Stderr; report.JSON(os.Stdout, after, stored.Dir) != nil {
			return errors.New("cannot print the JSON")
		}
	}
	_ = report.Rechecked(out, before, after, plan.File) // the status tells a caller who has stopped reading
	if r.junit != "" {
		if err := writeReport(r.junit, func(w io.Writer) error { return report.JUnit(w, after) }); err != nil {
			return err
		}
	}
	if !after.Succeeded() {
		return exitStatus(1)
	}
	return nil
}

// planFor reads the case file, and makes sure that it is about this run.
func (r *checkRequest) planFor(run *state.Run) (*suite.Suite, error) {
	file := cmp.Or(r.file, run.File)
	switch {
	case len(run.Cases) == 0:
		return nil, usageErrorf("run %s has no cases to judge", run.ID)
	case file == "":
		return nil, usageErrorf("run %s had no case file; name one that has a case with the id %s", run.ID, entryID(run.Cases[0]))
	}
	plan, err := suite.Load(file, r.drivers(), suite.Overrides{})
	if err != nil {
		return nil, usageError{err}
	}
	var warnings []string // those of the plan are about running it
	matched := false
	for _, c := range run.Cases {
		today, found := plan.Counterpart(c.ID, c.Group)
		if matched = matched || found; found && c.Prompt != "" && today.Prompt != c.Prompt {
			warnings = append(warnings, fmt.Sprintf("%s now has another prompt than the one that its agent was given", entryID(c)))
		}
	}
	if !matched {
		return nil, usageErrorf("%s has none of the cases of run %s, such as %s", file, run.ID, entryID(run.Cases[0]))
	}
	for _, warning := range slices.Compact(warnings) {
		warn("%s", warning)
	}
	return plan, nil
}

// entryID is the id that a case has in its case file.
func entryID(c *state.Case) string { return cmp.Or(c.Group, c.ID) }

// judgeAgain returns once no command of a check and no judge is left running.
func judgeAgain(stored *store.Stored, run *state.Run, plan *suite.Suite) (*state.Run, error) {
	user := settingsOrDefaults("the checks go")
	signals := catchSignals()
	defer signals.release()
	watchdog, err := startWatchdog()
	if err != nil {
		return nil, err
	}
	defer watchdog.Close()
	recheck := runner.Recheck{Dir: stored.Dir, Journal: stored.Reader, Plan: plan, Local: watchdog.Local, Prices: user.Prices}
	run = recheck.Judge(signals.first, run)
	if caught := signals.caught(); caught != 0 {
		return nil, statusAfter(caught)
	}
	return run, nil
}
