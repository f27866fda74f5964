package cli

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/replay"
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

func runTable(entries []replay.Entry) []string {
	rows := [][]string{{"RUN", "AGE", "PASSED", "OUTCOME", "TOKENS", "COST", "TIME", "FILE"}}
	for _, entry := range entries {
		rows = append(rows, append([]string{text.Line(entry.Name), text.Age(time.Since(entry.Started))}, runCells(entry)...))
	}
	return report.Table(rows)
}

func runCells(entry replay.Entry) []string {
	const unknown = report.Unknown
	d, err := replay.DigestOf(entry.Dir)
	if err != nil {
		return []string{unknown, "unreadable", unknown, unknown, unknown, text.Line(err.Error())}
	}
	return []string{
		fmt.Sprintf("%d/%d", d.Passed, d.Cases), runOutcome(d, entry.Live),
		report.Tokens(d.Tally, unknown), report.Cost(d.Tally, unknown), text.Span(d.Took()), text.Line(entry.File),
	}
}

func runOutcome(d replay.Digest, live bool) string {
	switch {
	case live && d.Counts[journal.Waiting] > 0:
		return "waiting"
	case live:
		return "running"
	case d.Cases == 0:
		return "empty"
	case d.Passed == d.Cases:
		return "passed"
	case d.Counts[journal.Interrupted] > 0:
		return "interrupted"
	case d.Passed+d.Counts[journal.Stopped] == d.Cases:
		return "stopped"
	}
	return "failed"
}
