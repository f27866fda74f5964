package cli

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

func defineList(flags *pflag.FlagSet) action {
	var runs runsFlag
	limit := flags.UintP("limit", "n", 0, "list only the newest `N`")
	runs.declare(flags)
	return func([]string) error {
		entries, err := runs.list()
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			warn("there are no runs yet; fanloft demo makes one")
			return nil
		}
		if *limit > 0 {
			entries = entries[:min(*limit, uint(len(entries)))]
		}
		return printLines(runTable(entries)...)
	}
}

func runTable(entries []store.Entry) []string {
	rows := [][]string{{"RUN", "AGE", "PASSED", "OUTCOME", "TOKENS", "COST", "TIME", "FILE"}}
	for _, entry := range entries {
		rows = append(rows, append([]string{text.Line(entry.Name), text.Age(time.Since(entry.Started))}, runCells(entry)...))
	}
	return report.Table(rows)
}

func runCells(entry store.Entry) []string {
	const unknown = report.Unknown
	d, err := store.Summary(entry.Dir)
	if err != nil {
		return []string{unknown, "unreadable", unknown, unknown, unknown, text.Line(err.Error())}
	}
	return []string{
		fmt.Sprintf("%d/%d", d.Passed, d.Cases), d.Outcome(),
		report.Tokens(d.Tally, unknown), report.Cost(d.Tally, unknown), text.Span(d.Took()), text.Line(entry.File),
	}
}
