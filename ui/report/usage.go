package report

import (
	"io"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Usage is a table of what was spent, with its total. It leaves out the kinds of token that the width does not hold.
func Usage(by watch.Grouping, rows []watch.UsageRow, width int) []string {
	table := [][]string{{strings.ToUpper(string(by)), "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "TOKENS", "COST", ""}}
	for _, row := range append(slices.Clip(rows), watch.UsageRow{Key: "total", Tally: sumOf(rows)}) {
		u, count := row.Usage, text.Tokens
		if !row.Known {
			count = func(int64) string { return Unknown }
		}
		table = append(table, []string{
			text.Line(row.Key), count(u.Input), count(u.Output), count(u.CacheRead), count(u.CacheCreation),
			Tokens(row.Tally, Unknown), Cost(row.Tally, Unknown), brief(row.Title, 60),
		})
	}
	return cutTable(table, width, []string{"CACHE READ", "CACHE WRITE"}, []string{"INPUT", "OUTPUT"})
}

func sumOf(rows []watch.UsageRow) state.Tally {
	total := state.Tally{Known: true}
	for _, row := range rows {
		total = total.Plus(row.Tally)
	}
	return total
}

// The fields of these types are a contract: add to them, and change none.
type (
	usageJSON struct {
		spendJSON
		Rows []usageRowJSON `json:"rows"`
	}
	usageRowJSON struct {
		Key   string `json:"key"`
		Title string `json:"title,omitempty"`
		spendJSON
	}
)

// UsageJSON writes what was spent, with its total.
func UsageJSON(w io.Writer, rows []watch.UsageRow) error {
	document := usageJSON{spendJSON: spendOf(sumOf(rows))}
	for _, row := range rows {
		document.Rows = append(document.Rows, usageRowJSON{row.Key, row.Title, spendOf(row.Tally)})
	}
	return writeJSON(w, document)
}
