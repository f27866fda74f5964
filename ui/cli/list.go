package cli

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/ui/report"
)

func (a *app) listCommand() *cobra.Command {
	c := &cobra.Command{Use: "ls", Short: "List the runs, newest first", Args: operands(0, 0)}
	limit := c.Flags().UintP("limit", "n", 0, "list only the newest `N`")
	all := c.Flags().BoolP("all", "a", false, "add the sessions that were started elsewhere")
	asJSON := c.Flags().Bool("json", false, "print them as JSON")
	a.runs.declare(c.Flags())
	c.RunE = action(func([]string) error {
		summaries, err := a.summaries(int(min(*limit, math.MaxInt32)), *all)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return report.ListJSON(os.Stdout, summaries)
		case len(summaries) == 0:
			warn("there are no runs yet; fanloft demo makes one")
			return nil
		}
		return printLines(report.List(summaries, widthOf(os.Stdout))...)
	})
	return c
}

// summaries describes the newest runs, or all if limit is 0.
func (a *app) summaries(limit int, withSessions bool) ([]*api.Summary, error) {
	folder, err := a.folder()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	var summaries []*api.Summary
	listed := map[string]bool{}
	for _, link := range folder.Live() {
		summaries, listed[filepath.Base(link.Summary().Dir)] = append(summaries, link.Summary()), true
	}
	entries, err := a.runs.list()
	if err != nil && len(summaries) == 0 {
		return nil, err
	}
	limit = cmp.Or(limit, math.MaxInt)
	for _, entry := range entries[:min(limit, len(entries))] {
		if !listed[entry.Name] {
			summaries = append(summaries, summaryOf(entry))
		}
	}
	if withSessions {
		watcher, err := a.watcher(folder)
		if err != nil {
			return nil, err
		}
		defer watcher.Close()
		for _, session := range watcher.All(context.Background()) {
			summaries = append(summaries, session.Summary())
		}
	}
	slices.SortStableFunc(summaries, func(a, b *api.Summary) int { return b.Started.Compare(a.Started) })
	return summaries[:min(limit, len(summaries))], nil
}

// summaryOf names a stored run by its folder, as the other commands do.
func summaryOf(entry store.Entry) *api.Summary {
	summary, err := store.Summary(entry.Dir)
	if err != nil {
		summary = &api.Summary{Problem: err.Error(), Unreadable: true}
	}
	summary.Updated = entry.Started.Add(summary.Took())
	summary.ID, summary.Started = entry.Name, entry.Started
	return summary
}
