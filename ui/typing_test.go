package ui

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/card"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// strayLines are typed for a shell, an editor or a chat. Every printable key is
// also tried alone, doubled, and behind a letter that moves.
func strayLines() []string {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/stray-lines.txt")))), "\n")
	for key := '!'; key <= '~'; key++ {
		if !unicode.IsDigit(key) { // one digit and Enter is how a choice is picked
			lines = append(lines, string(key), strings.Repeat(string(key), 2), "l"+string(key))
		}
	}
	return lines
}

// A watchedRun counts the commands that would change something, and drops them,
// so that every line meets the same run.
type watchedRun struct {
	*runner.Runner
	commands chan api.Command
}

func (w watchedRun) Watch(ctx context.Context, report func(api.Run)) {
	w.Runner.Watch(ctx, func(api.Run) { report(w) })
}

func (w watchedRun) Do(ctx context.Context, command api.Command) (api.Result, error) {
	if _, asks := command.(api.ListAgents); asks {
		return w.Runner.Do(ctx, command)
	}
	w.commands <- command
	return api.Result{}, errors.New("dropped")
}

func TestALineTypedForAnotherWindowSetsNothingOff(t *testing.T) {
	choices := []drivers.Choice{{Label: "one"}, {Label: "two"}}
	for name, event := range map[string]drivers.Body{
		"a request":      askToRun("1", "make"),
		"a question":     &drivers.Prompt{ID: "1", Type: drivers.Ask, Questions: []drivers.Question{{Text: "Which?", Choices: choices}}},
		"a running case": &drivers.Message{Text: "Working."},
		"a failed case":  &drivers.Failure{Reason: "no luck"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startStage(t, 1)
				s.playing()[0].Emit(drivers.Main, event)
				run := watchedRun{s.run, make(chan api.Command, 100)}
				r, random := newRig(t, run, false), rand.New(rand.NewPCG(1, 2))
				r.send(tea.WindowSizeMsg{Width: 40, Height: 14})
				for _, line := range strayLines() {
					uneven := typed(line, 0)
					for i := range uneven[1:] {
						uneven[i+1].after = time.Duration(30+random.IntN(271)) * ms
					}
					for _, strokes := range [][]stroke{typed(line, 30*ms), typed(line, 300*ms), uneven} {
						if r.play(0, strokes); len(run.commands) > 0 || r.quit.Load() {
							t.Fatalf("%v quit or sent a command:\n%s", strokes, r.frame)
						}
						r.form, r.confirmation, r.views, r.card = nil, nil, nil, card.New()
						r.send(nil)
					}
				}
				// The same run does take a key that is meant.
				if r.play(0, []stroke{{time.Second, "ctrl+r"}}); len(run.commands) != 1 {
					t.Errorf("a deliberate key did nothing:\n%s", r.frame)
				}
			})
		})
	}
}

// An eagerView sends a command for any key, and declares nothing.
type eagerView struct{ view.View }

func (eagerView) Act(vc *view.Context, _ keys.Action) view.Request {
	return view.Do{Run: vc.Run.Summary.ID, Command: api.StopAll{}}
}

func TestAnyViewsCommandsAreGuarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, s := startRun(t, 1)
		r.push(eagerView{r.panes}, "")
		if r.play(0, typed("out", 300*ms)); len(s.playing()) == 0 {
			t.Error("a typed word stopped the case")
		}
		if r.play(0, []stroke{{time.Second, "o"}}); len(s.playing()) > 0 {
			t.Error("a lone key did not")
		}
	})
}
