package inspect

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/document"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// The view of a log holds this much of it, and the pager all.
const (
	logRecords = 2000
	logBytes   = 1 << 20
)

// Log shows the selected case's output that was not protocol, and follows it.
func Log(vc *view.Context) view.View {
	if vc.Selected.Case == nil {
		return nil
	}
	return LogUpTo(vc, len(vc.Selected.Case.Log))
}

// LogUpTo is [Log] up to the record before end.
func LogUpTo(vc *view.Context, end int) *document.Document {
	id, following := vc.Selected.ID, end == len(vc.Selected.Case.Log)
	title, reader := "stderr and stray output of "+text.Short(vc.Run.CaseName(vc.Selected.Case.ID)), vc.Run.Reader
	offsets := func(vc *view.Context) []int64 {
		if _, c, _ := vc.Find(id); c != nil {
			return slices.Clip(c.Log)
		}
		return nil
	}
	doc := document.Live(vc, func(vc *view.Context) any { return len(offsets(vc)) }, func(vc *view.Context) (document.Page, bool) {
		all := offsets(vc)
		shown := all
		if !following {
			shown = all[:min(end, len(all))]
		}
		return document.Page{
			Title:   title,
			Layout:  func(vc *view.Context, w int) []string { return logLines(vc, reader, shown, len(all), w) },
			Content: func() string { return wholeLog(reader, all) },
		}, true
	})
	doc.Tail = true
	return doc
}

func logLines(vc *view.Context, reader journal.Reader, offsets []int64, total, w int) []string {
	if total == 0 {
		return []string{vc.Theme.Dim.Paint("The agent has printed nothing but its protocol.")}
	}
	const gutter = 10
	var blocks [][]string
	for size := 0; len(blocks) < min(len(offsets), logRecords) && size < logBytes; {
		record := reader.At(offsets[len(offsets)-1-len(blocks)])
		log, _ := record.Body.(*drivers.Log)
		if log == nil {
			log = &drivers.Log{}
		}
		size += len(log.Text)
		stamp := text.AlignRight(text.Clock(record.At), 5) + map[bool]string{false: " out", true: " err"}[log.Stderr]
		lines := render.Renderer{Theme: vc.Theme}.Plain(log.Text, max(w-gutter, 1))
		for i, line := range lines {
			lines[i], stamp = vc.Theme.Dim.Paint(text.Fit(stamp, gutter))+line, ""
		}
		blocks = append(blocks, lines)
	}
	if len(blocks) < total {
		blocks = append(blocks, []string{vc.Theme.Warning.Paint("This is a part of the log. " + vc.Keys.Key(keys.Pager) + " opens all of it.")})
	}
	slices.Reverse(blocks)
	return slices.Concat(blocks...)
}

func wholeLog(reader journal.Reader, offsets []int64) string {
	var whole strings.Builder
	for _, offset := range offsets {
		if log, ok := reader.At(offset).Body.(*drivers.Log); ok {
			whole.WriteString(log.Text + "\n")
		}
	}
	return whole.String()
}
