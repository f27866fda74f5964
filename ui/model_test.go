package ui

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

// A brokenView panics in one of its methods.
type brokenView struct{ in string }

func (v brokenView) enter(method string) {
	if method == v.in {
		panic("broken " + method)
	}
}

func (v brokenView) prepare(*model)                 { v.enter("prepare") }
func (v brokenView) draw(*scene, int, int) []string { v.enter("draw"); return nil }
func (v brokenView) act(*model, keys.Action) bool   { v.enter("act"); return false }
func (v brokenView) hints(*model) []hint            { v.enter("hints"); return nil }

func TestAPanicInAViewCostsOnlyThatView(t *testing.T) {
	for _, method := range []string{"prepare", "draw", "act", "hints"} {
		t.Run(method, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, s := withCards(t, 0, nil)
				r.push(brokenView{method})
				r.press(2*time.Second, "down")
				if !r.shows("broken "+method+"; the run goes on") || !r.shows("Agents") {
					t.Errorf("the screen is\n%s", r.frame)
				}
				r.press(time.Second, "y")
				if len(s.approved()) != 1 {
					t.Errorf("the card no longer works:\n%s", r.frame)
				}
			})
		})
	}
}

func TestAQuietAgentIsFlaggedUnlessItWaitsForUs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, s := startRun(t, 1)
		r.send(tea.WindowSizeMsg{Width: 80, Height: 24})
		for _, step := range []struct {
			event   drivers.Body
			silence time.Duration
			flagged bool
		}{
			{runCall("1", "sleep 1000"), quietAfter - 2*time.Second, false},
			{&drivers.Message{Text: "Still here."}, quietAfter + 2*time.Second, true},
			{askToRun("2", "make"), 2 * quietAfter, false},
		} {
			s.playing()[0].Emit(drivers.Main, step.event)
			if r.wait(step.silence); r.shows("quiet for") != step.flagged {
				t.Errorf("%v after a %s:\n%s", step.silence, step.event.Kind(), r.frame)
			}
		}
	})
}

// BenchmarkFrame compares what a frame costs in a short run and in a long one.
// Each frame has a new event to lay out.
func BenchmarkFrame(b *testing.B) {
	for _, events := range []int{1_000, 1_000_000} {
		b.Run(fmt.Sprint(events, " events"), func(b *testing.B) {
			r, s := startRun(b, 1)
			agent := s.playing()[0]
			emit := func(i int) {
				who, id := fmt.Sprint("agent-", i/4%20), fmt.Sprint(i/4)
				agent.Emit(who, []drivers.Body{
					&drivers.Message{Text: "I will look at **this** one."}, runCall(id, "go test ./..."),
					&drivers.ToolResult{ID: id, Text: "ok"}, &drivers.Spend{Usage: drivers.Usage{Input: 9}},
				}[i%4])
			}
			for i := range events {
				emit(i)
			}
			agent.Emit(drivers.Main, askToRun("1", "make"))
			r.send(tea.WindowSizeMsg{Width: 200, Height: 50})
			for _, view := range []struct {
				name string
				open keys.Action
			}{{"panes", keys.Back}, {"timeline", keys.Timeline}, {"usage", keys.Usage}, {"errors", keys.FilterStream}} {
				r.views = nil
				r.send(task(func(m *model) { m.act(view.open) }))
				b.Run(view.name, func(b *testing.B) {
					for b.Loop() {
						emit(0)
						r.send(nil)
					}
				})
			}
		})
	}
}
