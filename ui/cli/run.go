package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/report"
)

const defaultFile = "fanloft.yaml"

// latestRun is what --rerun-failed stands for when it has no value.
const latestRun = "latest"

// A runRequest is what the flags of run ask for.
type runRequest struct {
	launch
	file, rerun string
	list        bool
}

func (a *app) runCommand() *cobra.Command {
	r := runRequest{launch: launch{app: a}}
	source := &r.spec.Source
	c := &cobra.Command{
		Use: "run [FILE] [-- PROGRAM [ARG...]]", Short: "Run the cases of a file, or those given by flags",
		Long: `FILE is fanloft.yaml by default. With -p there is no file, and each agent gets each prompt:

  fanloft run -a claude-code -a codex -p "fix the test"
  fanloft run -p hello -- ./my-agent --flag  (any program that speaks lux-jsonl)`,
		RunE: func(c *cobra.Command, operands []string) error {
			if dash := c.ArgsLenAtDash(); dash >= 0 {
				operands, source.Program = operands[:dash], operands[dash:]
			}
			if len(operands) > 1 && len(r.spec.RerunOn) > 0 {
				return usageErrorf("unexpected argument %q; the glob of --rerun-on needs quotes, or the shell expands it", operands[1])
			} else if len(operands) > 1 {
				return usageErrorf("unexpected argument %q; a prompt goes in quotes after -p, and a program after --", operands[1])
			}
			r.file = first(operands)
			if err := r.check(c.Flags()); err != nil {
				return err
			}
			if c.Flags().Changed("tag") && len(source.Overrides.Tags) == 0 {
				return usageErrorf("--tag cannot be empty")
			}
			return r.run()
		},
	}
	flags := c.Flags()
	flags.StringArrayVarP(&source.Agents, "agent", "a", nil, "run this `AGENT`, with no case file; repeatable")
	flags.StringArrayVarP(&source.Prompts, "prompt", "p", nil, "give the agents this `TEXT`; repeatable")
	declareOverrides(flags, &source.Overrides)
	flags.StringVar(&r.rerun, "rerun-failed", "", "run only the cases that did not pass last time, or in that `RUN`")
	flags.Lookup("rerun-failed").NoOptDefVal = latestRun
	flags.StringArrayVar(&r.spec.RerunOn, "rerun-on", nil, "run again when the case file or a file that matches this `GLOB` changes; repeatable")
	flags.StringSliceVar(&source.Overrides.Tags, "tag", nil, "run only the cases that have this `TAG`, or any of several")
	flags.BoolVar(&r.list, "list", false, "print the cases that would run, and run nothing")
	r.declare(flags)
	return c
}

func declareOverrides(flags *pflag.FlagSet, overrides *suite.Overrides) {
	flags.StringVar(&overrides.Model, "model", "", "use this `MODEL`")
	flags.StringVar(&overrides.Effort, "effort", "", "use this `LEVEL` of effort")
	flags.StringVar(&overrides.Workspace, "workspace", "", "work in this `KIND` of workspace: here, worktree, copy or empty")
}

// runBare is fanloft with no arguments.
func (a *app) runBare(root *cobra.Command) error {
	_, noFile := os.Lstat(defaultFile)
	switch {
	case noFile != nil && onTerminal():
		return a.watchOrStart()
	case noFile != nil:
		fmt.Fprintln(os.Stderr, helpFor(root))
		return exitStatus(2)
	}
	r := runRequest{launch: launch{app: a}}
	if _, err := r.plan(); err != nil {
		return err
	}
	if onTerminal() {
		if err := a.askIfUnknown(r.spec.Source); err != nil {
			return err
		}
	}
	return r.start()
}

func (r *runRequest) run() error {
	choose := r.plan
	if r.rerun != "" {
		choose = r.selectFailed
	}
	plan, err := choose()
	if err != nil {
		return err
	}
	if r.list {
		return r.printPlan(plan)
	}
	r.remember(r.spec.Source)
	return r.start()
}

func (r *runRequest) printPlan(plan *suite.Suite) error {
	for _, warning := range plan.Warnings {
		warn("%s", warning)
	}
	if r.json {
		return report.PlanJSON(os.Stdout, plan.Cases)
	}
	return report.Plan(os.Stdout, plan.Cases)
}

func (r *runRequest) fromFlags() bool {
	source := r.spec.Source
	return len(source.Agents)+len(source.Prompts)+len(source.Program) > 0
}

// plan reads the case file into the spec, and finds its mistakes.
func (r *runRequest) plan() (*suite.Suite, error) {
	if _, err := r.runs.dir(); err != nil {
		return nil, err
	}
	if r.fromFlags() && r.file != "" {
		return nil, usageErrorf("give either the case file %q or -a, -p and a program, not both; a prompt goes after -p, and one of several words needs quotes", r.file)
	}
	if !r.fromFlags() {
		source, err := suite.Read(cmp.Or(r.file, defaultFile))
		if r.file == "" && errors.Is(err, fs.ErrNotExist) {
			return nil, usageErrorf("there is no %s here; write one with fanloft init, or give -a AGENT and -p TEXT", defaultFile)
		} else if err != nil {
			return nil, usageError{err}
		}
		source.Overrides = r.spec.Source.Overrides
		r.spec.Source = source
	}
	plan, err := r.spec.Source.Plan(r.drivers())
	if err != nil {
		return nil, usageError{err}
	}
	return plan, nil
}
