package stream

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A series is reads and searches that follow one another, from one position to
// another. One that failed, was cut off or had to be approved is in none.
type series struct {
	first, last int
	// open counts the calls that have no result yet.
	open int
}

// To bound the cost of a frame, a long series is split: at each position that is a
// multiple of seriesSplit, if at least seriesLeast of its rows come before that.
const seriesSplit, seriesLeast = 32, 24

func (l *rowList) collapsible(position int) bool {
	row := l.At(position)
	_, paired := l.Case.Partner(l.Index(position))
	return row.Topic == state.Lookup && !paired && (row.State == state.Open || row.State == state.Closed)
}

func (l *rowList) splitsBefore(position int) bool {
	if position%seriesSplit != 0 {
		return false
	}
	for at := max(position-seriesLeast, 0); at < position; at++ {
		if !l.collapsible(at) {
			return false
		}
	}
	return true
}

// series returns the series that a position is in, if any. A filter shows every row by itself.
func (l *rowList) series(position int) (s series, ok bool) {
	if l.filter != everything || !l.collapsible(position) {
		return s, false
	}
	for s.first = position; !l.splitsBefore(s.first) && l.collapsible(s.first-1); {
		s.first--
	}
	for at := s.first; at < l.Len() && l.collapsible(at) && (at == s.first || !l.splitsBefore(at)); at++ {
		if s.last = at; l.At(at).State == state.Open {
			s.open++
		}
	}
	return s, s.last > s.first
}

// collapsed returns the series of a position, unless that has been expanded.
func (l *rowList) collapsed(position int) (series, bool) {
	s, ok := l.series(position)
	return s, ok && !l.opened[l.Index(s.first)]
}

// series sums up reads and searches, and names what they looked at.
func (p *rowPainter) series(s series) (string, []string) {
	var (
		files, subjects []string
		searches        int
		agents          []*state.Agent
	)
	add := func(list []string, item string) []string {
		if slices.Contains(list, item) {
			return list
		}
		return append(list, item)
	}
	for at := s.first; at <= s.last; at++ {
		row := p.rows.At(at)
		call, ok := p.Run.Reader.At(row.Offset).Body.(*drivers.ToolCall)
		if !ok {
			continue
		}
		if agent := p.c.Agents[row.Agent]; !slices.Contains(agents, agent) {
			agents = append(agents, agent)
		}
		action := cmp.Or(call.Lookup, &call.Action)
		if subjects = add(subjects, cmp.Or(p.r.Subject(*action), text.Short(call.Name))); action.Kind == drivers.Search {
			searches++
			continue
		}
		for _, path := range action.Paths {
			files = add(files, path)
		}
	}
	who := p.who()
	if len(agents) > 1 {
		who = p.Theme.Accent.Paint(text.Count(len(agents), "agent")) + " "
	}
	glyph := p.Theme.Dim.Paint(p.Theme.Glyphs.Closed)
	if s.open > 0 {
		glyph = p.Glyph(journal.Running)
	}
	return glyph, []string{p.Spread(who+p.Theme.Dim.Paint(seriesWords(len(files), searches)+": "+strings.Join(subjects, ", ")), "", p.w)}
}

func seriesWords(files, searches int) string {
	times := cmp.Or(map[int]string{1: "once", 2: "twice"}[searches], fmt.Sprint(searches, " times"))
	switch {
	case searches == 0:
		return "Read " + text.Count(files, "file")
	case files == 0:
		return "Searched " + times
	}
	return "Read " + text.Count(files, "file") + ", searched " + times
}
