package stream

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/view"
)

func TestAFilterThatLeapsFindsWhatOneThatWalksDoes(t *testing.T) {
	random, run := rand.New(rand.NewPCG(1, 2)), state.New()
	apply := func(agent string, body drivers.Body) { run.Apply(&journal.Record{Case: 1, Agent: agent, Body: body}) }
	apply("", &journal.CaseStarted{})
	for i := range 6000 {
		agent := fmt.Sprint(random.IntN(3))
		switch random.IntN(1500) {
		case 0:
			apply(agent, &drivers.Message{Text: "rare"})
		case 1:
			apply(agent, &drivers.ToolResult{ID: fmt.Sprint(random.IntN(i + 1)), Failed: true})
		case 2:
			apply(agent, &drivers.Spawn{})
		default:
			apply(agent, &drivers.ToolCall{ID: fmt.Sprint(i)})
		}
	}
	c := run.Case(1)
	for _, a := range append([]*state.Agent{nil}, c.Agents...) {
		for _, kept := range []filter{onlyErrors, onlyTools, onlyMessages} {
			rows := rowList{Rows: view.Rows{Case: c, Agent: a}, filter: kept}
			for from := -1; from <= rows.Len(); from += 1 + random.IntN(40) {
				for _, step := range []int{-1, 1} {
					want := from + step
					for want >= 0 && want < rows.Len() && !kept.keeps(c.Rows.At(rows.Index(want))) {
						want += step
					}
					if want < 0 || want >= rows.Len() {
						want = -1
					}
					if got := rows.next(from, step); got != want {
						t.Fatalf("%s from %d by %d: %d, want %d", kept, from, step, got, want)
					}
				}
			}
		}
	}
}
