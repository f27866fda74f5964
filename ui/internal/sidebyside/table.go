package sidebyside

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// A Table is all that is shown of two attempts. It does not change.
type Table struct {
	sides   [2]compare.Attempt
	aligned *compare.Alignment
	rows    []row
}

// A row has a cell for each side, or else words across both.
type row struct {
	kind       rowKind
	words      string
	cells      [2]cell
	difference compare.Difference
	// index is into the alignment's lines or its files, as kind says.
	index, depth int
	// divergence counts from 1, on the row where one begins.
	divergence int
}

type rowKind int

const (
	headingRow rowKind = iota
	noteRow
	// A collapsedRow stands for lines that are the same.
	collapsedRow
	resultRow
	fileRow
	callRow
	agentRow
)

// A cell is raw text, which for a result is not shortened.
type cell struct {
	status     journal.Status
	name, text string
}

// NewTable reads two attempts, which must not change meanwhile.
func NewTable(ctx context.Context, a, b compare.Attempt) *Table {
	t := &Table{sides: [2]compare.Attempt{a, b}, aligned: compare.Read(ctx, a, b)}
	t.addResults()
	t.addFiles()
	t.addCalls()
	return t
}

// Differs reports whether the attempts differ in more than their figures.
func (t *Table) Differs() bool {
	return slices.ContainsFunc(t.rows, func(r row) bool { return r.difference != compare.Same })
}

func (t *Table) addResults() {
	a, b := t.sides[0].Case, t.sides[1].Case
	add := func(left, right cell, same bool) {
		r := row{kind: resultRow, cells: [2]cell{left, right}}
		switch {
		case same:
		case right == cell{}:
			r.difference = compare.OnlyA
		case left == cell{}:
			r.difference = compare.OnlyB
		default:
			r.difference = compare.OtherResult
		}
		t.rows = append(t.rows, r)
	}
	t.rows = append(t.rows, row{words: "Results"})
	add(outcome(a), outcome(b), outcome(a).name == outcome(b).name)
	unmatched := slices.Clone(b.Checks)
	for _, check := range a.Checks {
		var partner cell
		if i := slices.IndexFunc(unmatched, func(other journal.CheckResult) bool { return other.Name == check.Name }); i >= 0 {
			partner, unmatched = checkCell(unmatched[i]), slices.Delete(unmatched, i, i+1)
		}
		own := checkCell(check)
		add(own, partner, own.status == partner.status && own.name == partner.name)
	}
	for _, check := range unmatched {
		add(cell{}, checkCell(check), false)
	}
	if left, right := t.aligned.A.FinalMessage, t.aligned.B.FinalMessage; left+right != "" {
		add(cell{name: "said", text: cmp.Or(left, "nothing")}, cell{name: "said", text: cmp.Or(right, "nothing")}, left == right)
	}
}

func outcome(c *state.Case) cell {
	return cell{status: view.Verdict(c), name: report.Verdict(c), text: describe.ToYou(c.Reason)}
}

func checkCell(result journal.CheckResult) cell {
	c := cell{status: journal.Failed, name: result.Name, text: result.Actual}
	if result.Passed {
		c.status = journal.Done
	}
	if judge := result.Judge; judge != nil && judge.Score != nil {
		c.name, c.text = fmt.Sprintf("model-judged %g", *judge.Score), strings.TrimPrefix(result.Name, "judge: ")+":\n"+judge.Comment
	}
	return c
}

func (t *Table) addFiles() {
	t.rows = append(t.rows, row{words: "Files changed"})
	if err := t.aligned.NoFiles; err != nil {
		t.rows = append(t.rows, row{kind: noteRow, words: "Not known: " + err.Error()})
	} else if len(t.aligned.Files) == 0 {
		t.rows = append(t.rows, row{kind: noteRow, words: "None in either."})
	}
	for i, file := range t.aligned.Files {
		t.rows = append(t.rows, row{kind: fileRow, index: i, difference: file.Difference, cells: [2]cell{fileCell(file.A), fileCell(file.B)}})
	}
}

func fileCell(change *drivers.Change) cell {
	switch {
	case change == nil:
		return cell{}
	case change.Delete:
		return cell{name: change.Path, text: "deleted"}
	case change.MoveTo != "":
		return cell{name: change.Path, text: "moved to " + change.MoveTo}
	}
	_, hunks, _ := strings.Cut(change.Diff, "@@")
	return cell{name: change.Path, text: fmt.Sprintf("+%d -%d", strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-"))}
}

func (t *Table) addCalls() {
	t.rows = append(t.rows, row{words: "Agents and calls"})
	for i, line := range t.aligned.Lines {
		r := row{kind: callRow, index: i, depth: line.Depth, difference: line.Difference}
		if line.IsAgent {
			r.kind = agentRow
		}
		if n, found := slices.BinarySearch(t.aligned.Divergences, i); found {
			r.divergence = n + 1
		}
		for side, half := range []compare.Side{line.A, line.B} {
			r.cells[side] = cell{name: half.Name, text: half.Text}
			if half.Failed {
				r.cells[side].status = journal.Failed
			} else if line.IsAgent && half.Agent != nil {
				r.cells[side].status = half.Agent.Status()
			}
		}
		t.rows = append(t.rows, r)
	}
}

// collapsed returns the rows with one in the place of the middle of each long
// stretch of an agent's calls, or of files, that are the same.
func (t *Table) collapsed() (rows []row) {
	const kept, least = 2, 3
	for rest := t.rows; len(rest) > 0; {
		first, n := rest[0], 1
		alike := func(r row) bool {
			return r.kind == first.kind && r.depth == first.depth && r.difference == compare.Same
		}
		for alike(first) && n < len(rest) && alike(rest[n]) {
			n++
		}
		if noun := map[rowKind]string{callRow: "call", fileRow: "file"}[first.kind]; noun != "" && n >= 2*kept+least {
			middle := row{kind: collapsedRow, depth: first.depth, words: text.Count(n-2*kept, "same "+noun)}
			rows = append(append(append(rows, rest[:kept]...), middle), rest[n-kept:n]...)
		} else {
			rows = append(rows, rest[:n]...)
		}
		rest = rest[n:]
	}
	return rows
}
