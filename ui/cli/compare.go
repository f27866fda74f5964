package cli

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/report"
)

func (a *app) compareCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "compare RUN RUN", Short: "Say what improved and what regressed from one run to another", Args: runOperands(2, 2),
		Long: "The baseline comes first. The status is 1 if a case regressed or was removed, or if the cases fell\ntogether. With repeats, a change that chance explains does not count.",
		ValidArgsFunction: suggester(func(operands []string) []cobra.Completion {
			if len(operands) > 1 {
				return nil
			}
			return a.runNames(nil)
		}).complete,
	}
	flags := c.Flags()
	var tolerance shareFlag
	flags.Var(&tolerance, "tolerance", "let a pass rate fall by this `SHARE`, such as 0.1 or 10%")
	json := flags.Bool("json", false, "print every case and check as JSON")
	markdown := flags.Bool("markdown", false, "print Markdown, as for a pull request")
	a.runs.declare(flags)
	c.RunE = action(func(operands []string) error {
		if *json && *markdown {
			return usageErrorf("only one of --json and --markdown can be printed")
		}
		var runs [2]*state.Run
		for i, name := range operands {
			run, _, _, done, err := a.load(name)
			if err != nil {
				return err
			}
			defer done()
			if err := checkEnded(run); err != nil {
				return err
			}
			runs[i] = run.Counted()
		}
		changes := report.Changes{A: runs[0], B: runs[1], Result: compare.Runs(runs[0], runs[1], float64(tolerance))}
		write := func(w io.Writer) error { return changes.Text(w, widthOf(w)) }
		if *json {
			write = changes.JSON
		} else if *markdown {
			write = changes.Markdown
		}
		if err := write(os.Stdout); err != nil || !changes.Worse() {
			return err
		}
		return exitStatus(1)
	})
	return c
}

// A shareFlag is a number from 0 to 1, or a percentage.
type shareFlag float64

func (f *shareFlag) String() string { return strconv.FormatFloat(float64(*f), 'g', -1, 64) }
func (*shareFlag) Type() string     { return "share" }

func (f *shareFlag) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		share /= 100
	}
	if inRange := share >= 0 && share <= 1; err != nil || !inRange {
		return errors.New("give a share from 0 to 1, such as 0.1, or a percentage, such as 10%")
	}
	*f = shareFlag(share)
	return nil
}
