// Package search finds text in all of a run, earlier attempts included, and steps through the hits.
package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Search is the hits of [view.Context.Query] in one run, in the order of its journal.
type Search struct {
	run  string
	hits []hit
	at   int
	// cancel is set while the journal is still being read.
	cancel context.CancelFunc
}

// Act takes the keys of a search, in any view.
func (s *Search) Act(vc *view.Context, action keys.Action) view.Request {
	switch action {
	case keys.Search:
		return &view.Form{Title: "Search all text of the run", Label: "Find", Verb: "search", OneLine: true, Harmless: true, History: "searches", Submit: s.start}
	case keys.FirstHit, keys.NextHit:
		return s.step(vc, 1)
	case keys.PreviousHit:
		return s.step(vc, -1)
	}
	return nil
}

// End forgets the search.
func (s *Search) End() view.Request {
	if s.cancel != nil {
		s.cancel()
	}
	*s = Search{}
	return view.Highlight("")
}

func (s *Search) start(vc *view.Context, query string) (view.Request, error) {
	if ended := s.End(); strings.TrimSpace(query) == "" || vc.Run.State.Events == 0 {
		return ended, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.run, s.cancel = vc.Run.Summary.ID, cancel
	run, reader := vc.Run.State.Snapshot(), vc.Run.Reader
	return view.All{view.Highlight(query), view.Background(func(screen context.Context) view.Step {
		defer context.AfterFunc(screen, cancel)()
		hits := hitsIn(ctx, run, reader, query)
		return func(*view.Context) view.Request {
			if ctx.Err() != nil {
				return nil
			}
			cancel()
			s.hits, s.at, s.cancel = hits, -1, nil
			return view.Perform(keys.FirstHit)
		}
	})}, nil
}

// A hit is a row of an attempt or, if inLog, a record of its log.
type hit struct {
	offset                    int64
	caseIndex, attempt, index int32
	inLog                     bool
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
	for _, c := range append(run.Attempts(), run.Own) {
		for i := range c.Rows.Len() {
			if row := c.Rows.At(i); found(row.Offset) || text.IndexFold(string(c.Streamed(i)), query) >= 0 {
				hits = append(hits, hit{row.Offset, int32(c.Index), int32(c.Number()), int32(i), false})
			} else if found(row.End) {
				hits = append(hits, hit{row.End, int32(c.Index), int32(c.Number()), int32(i), false})
			}
		}
		for i, offset := range c.Log {
			if found(offset) {
				hits = append(hits, hit{offset, int32(c.Index), int32(c.Number()), int32(i), true})
			}
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.offset, b.offset) })
	return hits
}

func (s *Search) step(vc *view.Context, step int) view.Request {
	n, run := len(s.hits), vc.RunByID(s.run)
	switch {
	case vc.Query == "":
		return view.Tell(vc.Keys.Key(keys.Search) + " starts a search.")
	case n == 0 || run == nil:
		return view.Handled
	}
	s.at = (max(s.at, -max(step, 0)) + step + n) % n
	h := s.hits[s.at]
	c, index := run.State.Case(int(h.caseIndex)), int(h.index)
	if c != nil {
		c = c.Attempt(int(h.attempt))
	}
	if c == nil || h.inLog && index >= len(c.Log) || !h.inLog && index >= c.Rows.Len() {
		return view.Tell("That hit is not in the run as it shows now.")
	}
	return view.ShowRow{Case: run.ID(c, nil), Row: index, InLog: h.inLog}
}

// Hints says how the search stands.
func (s *Search) Hints(vc *view.Context) []view.Hint {
	switch {
	case vc.Query == "":
		return nil
	case s.cancel != nil:
		return []view.Hint{{Key: "searching" + vc.Theme.Glyphs.Ellipsis, Does: ""}, vc.Hint(keys.Back, "cancel")}
	case len(s.hits) == 0:
		return []view.Hint{{Key: "no hits", Does: "for " + text.Short(vc.Query)}, vc.Hint(keys.Back, "clear")}
	}
	status := view.Hint{Key: fmt.Sprintf("%d of %d", s.at+1, len(s.hits)), Does: "hits"}
	return []view.Hint{status, vc.Hint(keys.NextHit, "next"), vc.Hint(keys.PreviousHit, "previous"), vc.Hint(keys.Back, "clear")}
}
