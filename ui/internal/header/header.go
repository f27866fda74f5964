// Package header draws the counts and totals, a replay's position, and what is
// wrong with the run as a whole.
package header

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// Draw returns the header's lines.
func Draw(vc *view.Context, w int) []string {
	lines := []string{summaryLine(vc, w)}
	if vc.Replay {
		lines = append(lines, transportLine(vc, w))
	}
	if alarm := alarm(vc.Run); alarm != "" {
		lines = append(lines, vc.Theme.Failed.Paint(text.Cut(" "+vc.Theme.Glyphs.Warning+" "+text.Line(alarm), w, vc.Theme.Glyphs.Ellipsis)))
	}
	return lines
}

func alarm(run *view.Run) string {
	switch {
	case run.Summary.RecordingErr != "":
		return "NOT RECORDING: " + run.Summary.RecordingErr + ". Prompts can still be answered."
	case run.Err != nil:
		return "The journal cannot be read: " + run.Err.Error()
	case run.State.Damaged > 0:
		return "Skipped " + text.Count(run.State.Damaged, "damaged line") + " of the journal."
	}
	return run.Summary.Problem
}

// summaryLine gives up the file's name, and then words, as the window narrows.
func summaryLine(vc *view.Context, w int) string {
	summary, elapsed := vc.Run.Summary, vc.Run.Now
	if summary.Ended {
		elapsed = summary.Took()
	}
	name, file := " "+vc.Theme.Strong.Paint("fanloft"), ""
	if summary.File != "" {
		file = text.Line(filepath.Base(summary.File))
	}
	tally, unknown := summary.Tally, vc.Theme.Glyphs.Unknown
	totals := vc.Dots(report.Tokens(tally, unknown)+vc.Theme.Dim.Paint(" tok"), report.Cost(tally, unknown), text.Clock(elapsed)) + " "

	counts := countCases(vc.Runs)
	var left string
	for _, left = range []string{
		vc.Dots(name, file) + "   " + countsLine(vc, counts, true),
		name + "  " + countsLine(vc, counts, true),
		name + "  " + countsLine(vc, counts, false),
	} {
		if text.Width(left)+text.Width(totals) < w {
			break
		}
	}
	return vc.Spread(left, totals, w)
}

// countCases counts failed checks as failures, and prompts under Waiting.
func countCases(runs []*view.Run) map[journal.Status]int {
	counts := map[journal.Status]int{}
	for _, run := range runs {
		summary := run.Summary
		for status, n := range summary.Counts {
			counts[status] += n
		}
		waiting := summary.Counts[journal.Waiting]
		counts[journal.Running] += waiting
		counts[journal.Waiting] += len(summary.Prompts) - waiting
		failed := min(summary.Counts[journal.Done]+summary.Counts[journal.Idle]-summary.Passed, summary.Counts[journal.Done])
		counts[journal.Done] -= failed
		counts[journal.Failed] += failed
	}
	return counts
}

func countsLine(vc *view.Context, counts map[journal.Status]int, words bool) string {
	var parts []string
	for _, status := range view.Statuses {
		n := counts[status]
		if n == 0 {
			continue
		}
		glyph, style := vc.StatusLook(status)
		label := fmt.Sprintf("%s %d", glyph, n)
		switch {
		case status == journal.Waiting && n == 1:
			label += " needs you"
		case status == journal.Waiting:
			label += " need you"
		case status == journal.Idle:
			label += " your turn"
		case words:
			label += " " + string(status)
		}
		parts = append(parts, style.Paint(label))
	}
	return strings.Join(parts, "  ")
}

func transportLine(vc *view.Context, w int) string {
	at, g := vc.Run.Position, &vc.Theme.Glyphs
	mode := g.Pause + " paused "
	switch {
	case vc.Run.Loading:
		mode = g.Running + " reading"
	case at.Following:
		mode = g.Running + " live, read-only"
	case at.Playing:
		mode = g.Play + " playing"
	}
	left := " " + vc.Theme.Accent.Paint(mode) + fmt.Sprintf(" %gx ", at.Speed)
	right := fmt.Sprintf(" %s / %s  %s ", text.Clock(at.At), text.Clock(at.Length), vc.Theme.Dim.Paint(fmt.Sprintf("event %d of %d", at.Event, at.Events)))
	room := max(w-text.Width(left)-text.Width(right)-1, 0)
	played := room
	if at.Length > 0 {
		played = view.Clamp(int(float64(room)*float64(at.At)/float64(at.Length)), 0, room)
	}
	bar := vc.Theme.Accent.Paint(strings.Repeat(g.GaugeFull, played)) + vc.Theme.Dim.Paint(strings.Repeat(g.GaugeEmpty, room-played))
	return vc.Spread(left+bar, right, w)
}
