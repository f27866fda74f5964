package ui

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// The view of a log holds this much of it, and the pager all.
const (
	logRecords = 2000
	logBytes   = 1 << 20
)

// caseLog shows the output that was not protocol, up to the record before end.
// At the log's own end, it follows.
func caseLog(s *scene, c *state.Case, end int) *document {
	index, following := c.Index, end == len(c.Log)
	offsets := func(s *scene) []int64 {
		c := s.run.Case(index)
		if c == nil {
			return nil
		}
		return slices.Clip(c.Log)
	}
	title := "stderr and stray output of " + short(c.ID)
	doc := liveDocument(s, func(s *scene) any { return len(offsets(s)) }, func(s *scene) page {
		all, reader := offsets(s), s.reader
		shown := all
		if !following {
			shown = all[:min(end, len(all))]
		}
		return page{
			title:   title,
			lay:     func(s *scene, w int) []string { return logLines(s, shown, len(all), w) },
			content: func() string { return wholeLog(reader, all) },
		}
	})
	doc.tail = true
	return doc
}

func logLines(s *scene, offsets []int64, total, w int) []string {
	if total == 0 {
		return []string{s.th.Dim.Paint("The agent has printed nothing but its protocol.")}
	}
	const gutter = 10
	var blocks [][]string
	for size := 0; len(blocks) < min(len(offsets), logRecords) && size < logBytes; {
		record := s.reader.At(offsets[len(offsets)-1-len(blocks)])
		log, _ := record.Body.(*drivers.Log)
		if log == nil {
			log = &drivers.Log{}
		}
		size += len(log.Text)
		stamp := alignRight(text.Clock(record.At), 5) + map[bool]string{false: " out", true: " err"}[log.Stderr]
		lines := render.Renderer{Theme: s.th}.Plain(log.Text, max(w-gutter, 1))
		for i, line := range lines {
			lines[i], stamp = s.th.Dim.Paint(text.Fit(stamp, gutter))+line, ""
		}
		blocks = append(blocks, lines)
	}
	if len(blocks) < total {
		blocks = append(blocks, []string{s.th.Warning.Paint("This is a part of the log. " + s.keys.Key(keys.Pager) + " opens all of it.")})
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
