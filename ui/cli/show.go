package cli

import (
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

func (a *app) showCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "show [RUN]", Short: "Print a run's summary, JSON, transcript or JUnit report", Long: runOperand,
		Args: operands(0, 1), ValidArgsFunction: firstOperand(a.runNames),
	}
	flags := c.Flags()
	json := flags.Bool("json", false, "print the same document as run --json")
	markdown := flags.Bool("markdown", false, "print the whole transcript as Markdown")
	junit := flags.String("junit", "", "write a JUnit report to this `FILE`, or print it if that is -")
	globs := flags.StringArray("case", nil, "show only the cases whose id matches this `GLOB`; repeatable")
	a.runs.declare(flags)
	c.RunE = action(func(operands []string) error {
		if *json && *markdown || (*json || *markdown) && *junit == standardOutput {
			return usageErrorf("only one of --json, --markdown and --junit - can be printed")
		}
		if err := checkReportPath(*junit); err != nil {
			return err
		}
		whole, reader, dir, done, err := a.load(first(operands))
		if err != nil {
			return err
		}
		defer done()
		run, err := selectCases(whole, *globs)
		if err != nil {
			return err
		}
		if run.Damaged > 0 {
			warn("%s of the journal could not be read; all else is shown", text.Count(run.Damaged, "damaged line"))
		}
		if *junit != "" {
			if err := writeReport(*junit, func(w io.Writer) error { return report.JUnit(w, run) }); err != nil || *junit == standardOutput {
				return err
			}
		}
		switch {
		case *json:
			return report.JSON(os.Stdout, run, dir)
		case *markdown:
			return report.Markdown(os.Stdout, run, reader)
		}
		return report.Details(os.Stdout, run, dir)
	})
	return c
}

// selectCases narrows a run down for a report. It can take no more records.
func selectCases(run *state.Run, globs []string) (*state.Run, error) {
	if len(globs) == 0 {
		return run, nil
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(run.Cases, func(c *state.Case) bool { return suite.Selects(glob, c.ID, c.Group) }) {
			return nil, usageErrorf("--case %q matches no case of run %s", glob, run.ID)
		}
	}
	return run.Only(func(c *state.Case) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return suite.Selects(glob, c.ID, c.Group) })
	}), nil
}
