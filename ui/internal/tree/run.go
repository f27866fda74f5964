package tree

import (
	"cmp"
	"time"

	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// DrawRun shows the selected run as a whole, in the place of a stream: where it
// is, what it has spent, and how each case stands.
func DrawRun(vc *view.Context, w, h int, focused bool) []string {
	run, th, inner := vc.Run, vc.Theme, w-view.BoxMargin
	summary := run.Summary
	body := []string{
		text.CutStart(vc.Dots(text.Line(cmp.Or(summary.File, summary.Folder)), text.Short(summary.Branch)), inner, th.Glyphs.Ellipsis),
		vc.Dots(th.Dim.Paint(text.Short(summary.ID)), th.Dim.Paint("started "+text.When(summary.Started, time.Now())),
			report.Tokens(summary.Tally, th.Glyphs.Unknown)+th.Dim.Paint(" tok"), report.Cost(summary.Tally, th.Glyphs.Unknown)),
		"",
	}
	if run.Loading {
		body = append(body, th.Dim.Paint("Reading the run"+th.Glyphs.Ellipsis))
	}
	cases, p := run.State.Cases, painter{Context: vc}
	for i, c := range cases {
		if len(body) >= h-3 && i < len(cases)-1 {
			body = append(body, th.Dim.Paint(th.Glyphs.Ellipsis+" "+text.Count(len(cases)-i, "more case")))
			break
		}
		activity, _ := p.activity(view.Node{Run: run, Case: c})
		line := vc.Glyph(view.Verdict(c)) + " " + text.Short(c.ID) + "  " + cmp.Or(activity, th.Dim.Paint(text.Short(c.FinalMessage())))
		body = append(body, vc.Spread(line, report.Tokens(c.Tally(), th.Glyphs.Unknown), inner))
	}
	return vc.PaneBox(text.Short(summary.Title), focused).Draw(vc, body, w, h)
}
