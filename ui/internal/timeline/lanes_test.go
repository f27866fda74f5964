package timeline

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

func TestLanesThatAreKeptAreThoseOfAFirstFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run, kept := state.New(), lanes{}
		run.Apply(&journal.Record{Case: 1, Body: &journal.CaseStarted{}})
		for range 40 {
			body := rapid.SampledFrom([]drivers.Body{&drivers.ToolCall{ID: "c"}, &drivers.ToolResult{ID: "c"}}).Draw(t, "body")
			run.Apply(&journal.Record{At: run.Now + time.Duration(rapid.IntRange(0, 3).Draw(t, "pause"))*time.Millisecond, Case: 1, Body: body})
			cell := time.Duration(rapid.IntRange(2, 3).Draw(t, "cell")) * time.Millisecond
			var spans []span
			for from := time.Duration(0); from <= run.Now+2*cell; from += cell {
				spans = append(spans, span{from, from + cell})
			}
			var first lanes
			first.nextFrame(spans, run.Now)
			if kept.nextFrame(spans, run.Now); rapid.Bool().Draw(t, "in sight") {
				if got, want := kept.of(run.Cases[0].Main()), first.of(run.Cases[0].Main()); !slices.Equal(got, want) {
					t.Fatalf("got %v, want %v", got, want)
				}
			}
		}
	})
}
