package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

// A search is the hits of the scene's query, in the order of the journal.
type search struct {
	hits []hit
	at   int
	// cancel is set while the journal is still being read.
	cancel  context.CancelFunc
	history []string
}

// A hit is a row of a case or, if inLog, a record of its log.
type hit struct {
	offset           int64
	caseIndex, index int32
	inLog            bool
}

func (m *model) find(action keys.Action) bool {
	switch action {
	case keys.Search:
		m.open(&form{title: "Search all text of the run", label: "Find", verb: "search", oneLine: true, history: m.search.history, submit: m.startSearch}, "")
	case keys.NextHit:
		m.stepHit(1)
	case keys.PreviousHit:
		m.stepHit(-1)
	case keys.NextFailure:
		m.stepFailure(1)
	case keys.PreviousFailure:
		m.stepFailure(-1)
	default:
		return false
	}
	return true
}

func (m *model) endSearch() {
	if m.search.cancel != nil {
		m.search.cancel()
	}
	m.query, m.search = "", search{history: m.search.history}
}

func (m *model) startSearch(query string) error {
	if m.endSearch(); strings.TrimSpace(query) == "" {
		return nil
	}
	ctx, cancel := context.WithCancel(m.ctx)
	m.query, m.search.cancel, m.search.history = query, cancel, append(m.search.history, query)
	run, reader := m.run.Snapshot(), m.reader
	m.background(func(context.Context) task {
		hits := hitsIn(ctx, run, reader, query)
		return func(m *model) {
			if ctx.Err() != nil {
				return
			}
			cancel()
			m.search.hits, m.search.at, m.search.cancel = hits, -1, nil
			// A search from inside a document looks there first.
			if doc, ok := m.top().(*document); !ok || !doc.seek(query, -1, 1) {
				m.stepHit(1)
			}
		}
	})
	return nil
}

func hitsIn(ctx context.Context, run *state.Run, reader journal.Reader, query string) []hit {
	var offsets []int64
	for record := range reader.Search(ctx, query, run.Offset) {
		offsets = append(offsets, record.Offset)
	}
	found := func(offset int64) bool {
		_, ok := slices.BinarySearch(offsets, offset)
		return ok
	}
	var hits []hit
	for _, c := range append([]*state.Case{run.Own}, run.Cases...) {
		for i := range c.Rows.Len() {
			if row := c.Rows.At(i); found(row.Offset) || indexFold(string(c.Streamed(i)), query) >= 0 {
				hits = append(hits, hit{row.Offset, int32(c.Index), int32(i), false})
			} else if found(row.End) {
				hits = append(hits, hit{row.End, int32(c.Index), int32(i), false})
			}
		}
		for i, offset := range c.Log {
			if found(offset) {
				hits = append(hits, hit{offset, int32(c.Index), int32(i), true})
			}
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.offset, b.offset) })
	return hits
}

func (m *model) stepHit(step int) {
	n := len(m.search.hits)
	if n == 0 {
		if m.query == "" {
			m.tell(m.keys.Key(keys.Search) + " starts a search.")
		}
		return
	}
	m.search.at = (max(m.search.at, -max(step, 0)) + step + n) % n
	h := m.search.hits[m.search.at]
	switch c, index := m.run.Case(int(h.caseIndex)), int(h.index); {
	case c != nil && h.inLog && index < len(c.Log):
		m.panes.tree.reveal(m.run, place{c.Index, wholeCase})
		log := caseLog(&m.scene, c, index+1)
		log.sought, m.views = m.query, nil
		m.push(log)
	case c != nil && !h.inLog && index < c.Rows.Len():
		m.showRow(c, index)
	default:
		m.tell("That hit is not in the run as it shows now.")
	}
}

func (m *model) searchHints() []hint {
	status := hint{fmt.Sprintf("%d of %d", m.search.at+1, len(m.search.hits)), "hits"}
	switch {
	case m.search.cancel != nil:
		return []hint{{"searching" + m.th.Glyphs.Ellipsis, ""}, m.hint(keys.Back, "cancel")}
	case len(m.search.hits) == 0:
		return []hint{{"no hits", "for " + short(m.query)}, m.hint(keys.Back, "clear")}
	}
	return []hint{status, m.hint(keys.NextHit, "next"), m.hint(keys.PreviousHit, "previous"), m.hint(keys.Back, "clear")}
}

// showRow closes whatever hides a row, and puts the cursor on it.
func (m *model) showRow(c *state.Case, row int) {
	m.views, m.card.full = nil, false
	m.panes.showRow(m.run, c, row)
}

// stepFailure goes through the failed rows of one case after another, and round.
func (m *model) stepFailure(step int) {
	rows, cases := m.panes.rows(m.run), len(m.run.Cases)+1
	c, from := cmp.Or(rows.c, m.run.Own), -1
	if row, ok := m.panes.stream.current(rows); ok && m.panes.stream.held {
		from = row
	} else if step < 0 {
		from = c.Rows.Len()
	}
	for range cases + 1 {
		if row := (rowList{c: c, filter: onlyErrors}).next(from, step); row >= 0 {
			m.showRow(c, row)
			return
		}
		if c, from = m.run.Case((c.Index+step+cases)%cases), -1; step < 0 {
			from = c.Rows.Len()
		}
	}
	m.tell("Nothing has failed.")
}

func (m *model) filterTree() {
	t := &m.panes.tree
	m.open(&form{
		title: "Filter the tree", label: "Only", verb: "keep", oneLine: true,
		note: "Names, or states such as running, waiting, failed and done.",
		onChange: func(filter string) {
			t.filter = filter
			t.stale()
		},
		submit: func(string) error { return nil },
	}, t.filter)
}
