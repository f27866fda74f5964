package usage

import (
	"fmt"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

// A usageColumn reads a figure off a row, and writes one that is known.
type usageColumn struct {
	title string
	width int
	value func(usageRow) float64
	write func(usageRow, float64) string
}

func knownIf(known bool, value float64) float64 {
	if known {
		return value
	}
	return unknown
}

func tokenColumn(title string, count func(drivers.Usage) int64) usageColumn {
	return usageColumn{title, max(len(title)+1, 5),
		func(r usageRow) float64 { return knownIf(r.own.Known, float64(count(r.own.Usage))) },
		func(_ usageRow, n float64) string { return text.Tokens(int64(n)) }}
}

func percent(_ usageRow, share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
func whole(_ usageRow, n float64) string       { return fmt.Sprint(int64(n)) }

var usageColumns = []usageColumn{
	{}, // the name
	tokenColumn("in", func(u drivers.Usage) int64 { return u.Input }),
	tokenColumn("out", func(u drivers.Usage) int64 { return u.Output }),
	tokenColumn("read", func(u drivers.Usage) int64 { return u.CacheRead }),
	tokenColumn("write", func(u drivers.Usage) int64 { return u.CacheCreation }),
	{"hit", 5, func(r usageRow) float64 {
		sent := r.own.Usage.Total() - r.own.Usage.Output
		return knownIf(sent > 0, float64(r.own.Usage.CacheRead)/float64(sent))
	}, percent},
	{"tree", 6, func(r usageRow) float64 { return knownIf(r.subtree.Known, float64(r.subtree.Usage.Total())) },
		func(r usageRow, _ float64) string { return report.Tokens(r.subtree, "") }},
	{"cost", 8, func(r usageRow) float64 { return knownIf(r.own.Shown().Priced, r.own.Shown().USD) },
		func(r usageRow, _ float64) string { return report.Cost(r.own, "") }},
	{"calls", 6, func(r usageRow) float64 { return float64(r.calls) }, whole},
	{"fail", 5, func(r usageRow) float64 { return float64(r.failures) }, whole},
	{"first", 6, func(r usageRow) float64 { return float64(r.firstAction) },
		func(r usageRow, _ float64) string { return text.Span(r.firstAction) }},
	{"context", 8, func(r usageRow) float64 {
		return knownIf(r.context.Size > 0 && r.context.Used > 0, float64(r.context.Used)/float64(r.context.Size))
	}, percent},
}
