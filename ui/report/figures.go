// Package report writes a run as text: progress lines, summaries, JSON, JUnit
// and Markdown. All of it comes from the same state as the screen, so none can
// disagree with it. What is unknown is never written as zero, and nothing that
// an agent printed can act on a terminal or break out of the format.
package report

import (
	"strings"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Unknown stands for a figure that nobody reported.
const Unknown = "–"

// Tokens writes a tally's tokens, with a trailing + if some are missing.
func Tokens(t state.Tally, unknown string) string {
	switch {
	case !t.Known:
		return unknown
	case t.Gaps:
		return text.Tokens(t.Usage.Total()) + "+"
	}
	return text.Tokens(t.Usage.Total())
}

// Cost writes a tally's cost, with a ~ if it is an estimate and a trailing +
// if it leaves something out.
func Cost(t state.Tally, unknown string) string {
	if t = t.Shown(); !t.Priced {
		return unknown
	}
	cost := text.Dollars(t.USD)
	if t.Estimate && cost[0] != '<' {
		cost = "~" + cost
	}
	if t.PartlyPriced() {
		cost += "+"
	}
	return cost
}

// brief is the start of a text on one safe line, at a cost that has a bound.
func brief(s string, width int) string {
	if limit := 8 * width; len(s) > limit {
		s = strings.ToValidUTF8(s[:limit], "") + "…"
	}
	return text.Cut(text.Line(s), width, "…")
}
