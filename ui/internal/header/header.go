// Package header draws the counts and totals, a replay's position, and what is
// wrong with the run as a whole.
package header

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// A Header keeps what it cannot work out from one frame.
type Header struct {
	opened time.Time
	today  today
}

// New returns the header of a screen that opens now. spentSince may be nil.
func New(spentSince SpentSince) *Header {
	return &Header{opened: time.Now(), today: today{spentSince: spentSince}}
}

// Update is called before each frame.
func (h *Header) Update(vc *view.Context) view.Request {
	if !vc.Overview {
		return nil
	}
	return h.today.update(vc)
}

// Draw returns the header's lines.
func (h *Header) Draw(vc *view.Context, w int) []string {
	th, lines := vc.Theme, []string{h.summaryLine(vc, w)}
	if vc.Replay {
		lines = append(lines, replayLine(vc, w))
	}
	if problem := problemOf(vc.Run); problem != "" {
		wrapped := text.Wrap(th.Glyphs.Warning+" "+text.Line(problem), w-1)
		for _, line := range wrapped[:min(len(wrapped), 2)] {
			lines = append(lines, " "+th.Failed.Paint(line))
		}
	}
	if vc.Elsewhere > 0 {
		note := th.Waiting.Paint(" "+th.Glyphs.WaitingBelow+" "+text.Count(vc.Elsewhere, "prompt")+" waiting elsewhere") + th.Dim.Paint(": see fanloft watch")
		lines = append(lines, text.Cut(note, w, th.Glyphs.Ellipsis))
	}
	return lines
}

func problemOf(run *view.Run) string {
	switch {
	case run.Summary.RecordingErr != "" && run.Summary.Live:
		return "NOT RECORDING: " + run.Summary.RecordingErr + ". Prompts can still be answered."
	case run.Summary.RecordingErr != "":
		return "NOT FULLY RECORDED: " + run.Summary.RecordingErr
	case run.Err != nil:
		return "The journal cannot be read: " + run.Err.Error()
	case run.State.Damaged > 0:
		return "Skipped " + text.Count(run.State.Damaged, "damaged line") + " of the journal."
	}
	return run.Summary.Problem
}

// summaryLine gives up the file's name, then words, then its own name and the
// totals as the window narrows. What waits for the operator is the last to go.
func (h *Header) summaryLine(vc *view.Context, w int) string {
	name, file, totals := " "+vc.Theme.Strong.Paint("fanloft"), "", h.totals(vc)
	if summary := vc.MainRun().Summary; summary.File != "" && !vc.Overview && !summary.Conversation {
		file = text.Line(filepath.Base(summary.File))
	}
	counts := h.count(vc)
	long, short := countsLine(vc, counts, true), countsLine(vc, counts, false)
	for _, left := range []string{vc.Dots(name, file) + "   " + long, name + "  " + long, name + "  " + short, " " + short} {
		if text.Width(left)+text.Width(totals) < w {
			return vc.Spread(left, totals, w)
		}
	}
	return text.Cut(" "+short, w, vc.Theme.Glyphs.Ellipsis)
}

// totals are today's in an overview, and else the run's.
func (h *Header) totals(vc *view.Context) string {
	summary, unknown := vc.MainRun().Summary, vc.Theme.Glyphs.Unknown
	tally, label, elapsed := summary.Tally, "", ""
	switch {
	case vc.Overview:
		if tally, label = h.today.total(vc), vc.Theme.Dim.Paint("today "); !tally.Known && !tally.Priced {
			return ""
		}
	case summary.Conversation:
	case summary.Ended:
		elapsed = text.Clock(summary.Took())
	default:
		elapsed = text.Clock(vc.MainRun().Now)
	}
	return label + vc.Dots(report.Tokens(tally, unknown)+vc.Theme.Dim.Paint(" tok"), report.Cost(tally, unknown), elapsed) + " "
}

// count has prompts under Waiting, turns under Idle, and failed checks as
// failures. Of the earlier runs, it counts what failed while the screen was open.
func (h *Header) count(vc *view.Context) map[journal.Status]int {
	counts := map[journal.Status]int{journal.Idle: len(vc.Turns)}
	for _, run := range vc.Runs {
		summary, own := run.Summary, run.Summary.Counts
		failedChecks := min(own[journal.Done]+own[journal.Idle]-summary.Passed, own[journal.Done])
		if run.Earlier && summary.Updated.Before(h.opened) {
			break
		} else if !summary.Archived {
			counts[journal.Failed] += own[journal.Failed] + failedChecks
		}
		if run.Earlier {
			continue
		}
		counts[journal.Waiting] += len(summary.Prompts)
		counts[journal.Running] += own[journal.Running] + own[journal.Waiting]
		counts[journal.Done] += own[journal.Done] - failedChecks
		for _, status := range []journal.Status{journal.Stopped, journal.Interrupted, journal.Queued} {
			counts[status] += own[status]
		}
	}
	return counts
}

// overviewOrder leads with what waits, and leaves out the cases that need nobody.
var overviewOrder = []journal.Status{journal.Waiting, journal.Idle, journal.Running, journal.Failed, journal.Queued}

func countsLine(vc *view.Context, counts map[journal.Status]int, words bool) string {
	statuses := view.Statuses
	if vc.Overview {
		statuses = overviewOrder
	}
	var parts []string
	for _, status := range statuses {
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

func replayLine(vc *view.Context, w int) string {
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
