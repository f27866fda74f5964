package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Changes is what became of the cases of run A in run B.
type Changes struct {
	A, B *state.Run
	compare.Result
}

// Text writes a table of the cases, each with those of its checks that changed.
func (c Changes) Text(w io.Writer, width int) error {
	header, rows := c.table("  ")
	rows = append([][]string{header}, rows...)
	table := Table(rows)
	if !fits(table, width) {
		table = stacked(rows, width)
	}
	lines := slices.Concat([]string{c.title(), ""}, table, []string{"", c.totals()}, c.notes())
	_, err := fmt.Fprintln(w, Wrap(strings.Join(lines, "\n"), width))
	return err
}

// stacked puts the means of a case beneath its name, which wraps if it has to.
func stacked(rows [][]string, width int) (lines []string) {
	const name, means = 1, 3
	verdicts := make([][]string, len(rows))
	for i, row := range rows {
		verdicts[i] = row[:means]
	}
	indent := text.Spaces(columnWidths(rows)[0] + len(columnGap))
	for i, verdict := range WrapTable(verdicts, name, width) {
		lines = append(lines, verdict...)
		if each := rows[i][means:]; i > 0 && each[0] != "" {
			lines = append(lines, fmt.Sprintf("%s  per attempt: %s tok, %s, %s", indent, each[0], each[1], each[2]))
		}
	}
	return lines
}

// Markdown writes the same for a pull request.
func (c Changes) Markdown(w io.Writer) error {
	p := newPage(w)
	p.block("### %s", inline(c.title()))
	p.block("**%s.**", inline(c.totals()))
	p.table(c.table("↳ "))
	for _, note := range c.notes() {
		p.block("%s", inline(note))
	}
	return p.Flush()
}

func (c Changes) title() string {
	return fmt.Sprintf("From run %s to run %s", text.Line(c.A.ID), text.Line(c.B.ID))
}

func (c Changes) table(indent string) (header []string, rows [][]string) {
	for _, one := range c.Cases {
		a, b := perAttempt(one.CostA, one.A), perAttempt(one.CostB, one.B)
		rows = append(rows, []string{
			string(one.Change), text.Line(one.ID), passes(one.Trend) + faults(one),
			a[0] + " → " + b[0], a[1] + " → " + b[1], a[2] + " → " + b[2],
		})
		for _, check := range one.Checks {
			name := indent + brief(check.Name, 56)
			if check.ModelJudged {
				name += " (model-judged)"
			}
			if check.Change != compare.Unchanged {
				rows = append(rows, []string{string(check.Change), name, passes(check.Trend), "", "", ""})
			}
		}
	}
	return []string{"change", "case", "passed", "tokens/attempt", "cost/attempt", "time/attempt"}, rows
}

func passes(t compare.Trend) string {
	words := fraction(t.A, Unknown) + " → " + fraction(t.B, Unknown)
	if t.Interval != nil {
		words += fmt.Sprintf(" (%+.0f to %+.0f points)", 100*t.Interval[0], 100*t.Interval[1])
	}
	return words
}

func faults(c compare.Case) string {
	if c.CostA.Faults+c.CostB.Faults == 0 {
		return ""
	}
	return fmt.Sprintf(", faults %d → %d", c.CostA.Faults, c.CostB.Faults)
}

// perAttempt returns the mean tokens, cost and time.
func perAttempt(cost compare.Cost, rate compare.Rate) [3]string {
	if rate.Attempts == 0 {
		return [3]string{Unknown, Unknown, Unknown}
	}
	each := meanTally(cost.Tally, rate.Attempts)
	return [3]string{Tokens(each, Unknown), Cost(each, Unknown), text.Span(cost.Time / time.Duration(rate.Attempts))}
}

func meanTally(t state.Tally, n int) state.Tally {
	t = t.Shown()
	t.Usage, t.USD = drivers.Usage{Input: t.Usage.Total() / int64(n)}, t.USD/float64(n)
	return t
}

func (c Changes) totals() string {
	counts := map[compare.Change]int{}
	for _, one := range c.Cases {
		counts[one.Change]++
	}
	var parts []string
	for _, change := range []compare.Change{compare.Regressed, compare.Removed, compare.Improved, compare.Added, compare.Unchanged} {
		if counts[change] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[change], change))
		}
	}
	words := strings.TrimSuffix(text.Count(len(c.Cases), "case")+": "+strings.Join(parts, ", "), ": ")
	if t := c.Together; t != nil && t.Change != compare.Unchanged {
		words += "; together they " + string(t.Change)
	}
	return words
}

func (c Changes) notes() (lines []string) {
	if c.Together != nil {
		lines = append(lines, "All cases that both runs have: "+passes(*c.Together)+".")
	}
	if slices.ContainsFunc(c.Cases, func(one compare.Case) bool { return one.Interval != nil }) {
		lines = append(lines, "In brackets is the true change in pass rate, with 95% confidence.")
	}
	if c.Tolerance > 0 {
		lines = append(lines, fmt.Sprintf("A fall of up to %.4g points counts as the same.", 100*c.Tolerance))
	}
	return lines
}

// The fields of these types are a contract: add to them, and change none.

type changesJSON struct {
	A         string           `json:"a"`
	B         string           `json:"b"`
	Regressed bool             `json:"regressed"`
	Together  *trendJSON       `json:"together"`
	Cases     []caseChangeJSON `json:"cases"`
}

type caseChangeJSON struct {
	ID       string            `json:"id"`
	Change   compare.Change    `json:"change"`
	A        *sideJSON         `json:"a"`
	B        *sideJSON         `json:"b"`
	Interval *[2]float64       `json:"interval"`
	Checks   []checkChangeJSON `json:"checks"`
}

type sideJSON struct {
	rateJSON
	Faults     int   `json:"faults"`
	DurationMs int64 `json:"durationMs"`
	spendJSON
}

type rateJSON struct {
	Passed   int `json:"passed"`
	Attempts int `json:"attempts"`
}

type checkChangeJSON struct {
	Name        string `json:"name"`
	ModelJudged bool   `json:"modelJudged"`
	trendJSON
}

type trendJSON struct {
	Change   compare.Change `json:"change"`
	A        rateJSON       `json:"a"`
	B        rateJSON       `json:"b"`
	Interval *[2]float64    `json:"interval"`
}

// JSON writes every case and every check.
func (c Changes) JSON(w io.Writer) error {
	document := changesJSON{A: c.A.ID, B: c.B.ID, Regressed: c.Worse()}
	if c.Together != nil {
		document.Together = new(trendOf(*c.Together))
	}
	for _, one := range c.Cases {
		out := caseChangeJSON{ID: one.ID, Change: one.Change, A: sideOf(one.A, one.CostA), B: sideOf(one.B, one.CostB), Interval: rounded(one.Interval)}
		for _, check := range one.Checks {
			out.Checks = append(out.Checks, checkChangeJSON{check.Name, check.ModelJudged, trendOf(check.Trend)})
		}
		document.Cases = append(document.Cases, out)
	}
	return writeJSON(w, document)
}

func trendOf(t compare.Trend) trendJSON {
	return trendJSON{t.Change, rateJSON(t.A), rateJSON(t.B), rounded(t.Interval)}
}

func sideOf(rate compare.Rate, cost compare.Cost) *sideJSON {
	if rate.Attempts == 0 {
		return nil
	}
	return &sideJSON{rateJSON(rate), cost.Faults, cost.Time.Milliseconds(), spendOf(cost.Tally)}
}

func rounded(interval *[2]float64) *[2]float64 {
	if interval == nil {
		return nil
	}
	return &[2]float64{math.Round(interval[0]*1e4) / 1e4, math.Round(interval[1]*1e4) / 1e4}
}
