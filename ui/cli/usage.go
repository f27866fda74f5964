package cli

import (
	"context"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui/report"
)

func (a *app) usageCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "usage", Short: "Add up tokens and cost, also of sessions that you started yourself", Args: operands(0, 0),
		Long: "Each token counts once. A cost with ~ is an estimate, and a figure with + leaves something out.",
	}
	var since age
	by := c.Flags().String("by", string(watch.ByDay), "the `ROWS`: day, project, model or session")
	c.Flags().Var(&since, "since", "count only what is younger than this `AGE`, such as 7d or 12h")
	asJSON := c.Flags().Bool("json", false, "print it as JSON")
	a.runs.declare(c.Flags())
	_ = c.RegisterFlagCompletionFunc("by", cobra.FixedCompletions([]string{"day", "project", "model", "session"}, cobra.ShellCompDirectiveNoFileComp))
	c.RunE = action(func([]string) error {
		grouping, from := watch.Grouping(strings.ToLower(*by)), time.Time{}
		if !slices.Contains(watch.Groupings, grouping) {
			return usageErrorf("--by takes day, project, model or session, not %q", *by)
		}
		if c.Flags().Changed("since") {
			from = time.Now().Add(-time.Duration(since))
		}
		rows, err := a.usage(grouping, from)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return report.UsageJSON(os.Stdout, rows)
		case len(rows) == 0:
			warn("no tokens were used")
			return nil
		}
		return printLines(report.Usage(grouping, rows, widthOf(os.Stdout))...)
	})
	return c
}

func (a *app) usage(by watch.Grouping, since time.Time) ([]watch.UsageRow, error) {
	debug.SetGCPercent(65) // the heap is nearly all index, which would otherwise be doubled
	folder, err := a.folder()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	watcher, err := a.watcher(folder)
	if err != nil {
		return nil, err
	}
	defer watcher.Close()
	return watcher.Usage(context.Background(), by, since)
}
