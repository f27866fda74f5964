package ui

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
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

// smallScreenOn shows a run that refuses every command, so that every line meets the same run.
func smallScreenOn(t *testing.T, s *stage) (*rig, *spy) {
	t.Helper()
	run := spyOn(s)
	run.refusal = errors.New("dropped")
	r := newRig(t, run, false)
	r.send(tea.WindowSizeMsg{Width: 40, Height: 14})
	return r, run
}

// typeStrayLines types each line at three speeds, into whatever open puts on the screen.
func (r *rig) typeStrayLines(run *spy, open func()) {
	r.tb.Helper()
	random, comments := rand.New(rand.NewPCG(1, 2)), r.reviews.Unsent()
	reset := func() {
		r.form, r.confirmation, r.views, r.card = nil, nil, nil, card.New()
		r.panes.reset() // a filter would leave the next line no case to act on
		open()
		r.send(nil)
	}
	defer reset()
	for _, line := range strayLines() {
		uneven := typed(line, 0)
		for i := range uneven[1:] {
			uneven[i+1].after = time.Duration(30+random.IntN(271)) * ms
		}
		for _, strokes := range [][]stroke{typed(line, 30*ms), typed(line, 300*ms), uneven} {
			reset()
			if r.play(0, strokes); len(run.commands) > 0 || r.quit.Load() || r.ranProgram.Load() || r.reviews.Unsent() != comments {
				r.tb.Fatalf("%v quit, sent a command, ran a program or made a comment:\n%s", strokes, r.frame)
			}
		}
	}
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
				r, run := smallScreenOn(t, s)
				r.typeStrayLines(run, func() {})
				// The same run does take a key that is meant.
				if r.play(0, []stroke{{time.Second, "ctrl+r"}}); len(run.commands) != 1 {
					t.Errorf("a deliberate key did nothing:\n%s", r.frame)
				}
			})
		})
	}
}

func TestALineTypedOverAConversationSetsNothingOff(t *testing.T) {
	edit := &drivers.ToolCall{Action: drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: "a", New: "b"}}}}
	for name, test := range map[string]struct {
		disguise func(*api.Summary)
		event    drivers.Body
		meant    []string
	}{
		"your turn":         {event: &drivers.Done{}, meant: []string{"#", "enter"}},
		"at work":           {event: &drivers.Message{Text: "Working."}, meant: []string{"p", "up", "enter"}},
		"an edit":           {event: &drivers.Prompt{ID: "1", Type: drivers.Approve, Call: edit, AcceptEdits: true}, meant: []string{"E", "enter"}},
		"started elsewhere": {disguise: asSessionElsewhere, event: askToRun("1", "make"), meant: []string{"b"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startConversation(t)
				s.playing()[0].Emit(drivers.Main, test.event)
				run := spyOn(s)
				run.refusal, run.disguise = errors.New("dropped"), test.disguise
				r := rigOn(t, client.New(run), Options{})
				r.send(tea.WindowSizeMsg{Width: 40, Height: 14})
				r.typeStrayLines(run, func() {})
				if r.tap(test.meant...); len(run.commands) != 1 {
					t.Errorf("deliberate keys sent %d commands:\n%s", len(run.commands), r.frame)
				}
			})
		})
	}
}

func TestALineTypedIntoTheHelpRunsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startStage(t, 1)
		s.playing()[0].Emit(drivers.Main, askToRun("1", "make"))
		r, run := smallScreenOn(t, s)
		r.send(tea.WindowSizeMsg{Width: 40, Height: 24})
		r.typeStrayLines(run, func() { r.act(keys.Help) })
		r.typeStrayLines(run, func() {
			r.act(keys.Help)
			r.act(keys.Search).(*view.Form).OnChange("rerun-failed")
			r.send(nil)
			r.act(keys.Down)
		})
		if r.tap("enter"); len(run.commands) != 1 {
			t.Errorf("Enter did not run what was chosen:\n%s", r.frame)
		}
	})
}

func TestALineTypedIntoAReviewChangesNothing(t *testing.T) {
	drivertest.Require(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		shell := func(dir, script string) {
			cmd := exec.Command("sh", "-ec", script)
			cmd.Dir = dir
			must(cmd.Output())
		}
		const commit = "git add file; git -c user.name=t -c user.email=t@example.com commit -qm work"
		shell(dir, "git init -q; echo old >file; "+commit)
		s := startStageIn(t, dir, "worktree", 1)
		r, run := smallScreenOn(t, s)
		r.wait(time.Second)
		shell(r.vc.Selected.Case.Workspace.Dir, "echo new >file; "+commit)
		s.playing()[0].Emit(drivers.Main, &drivers.Failure{Reason: "no luck"})
		r.tap("d", "o", "x", "enter")
		if !r.shows("+ new") || r.reviews.Unsent() != 1 {
			t.Fatalf("there is no diff with a comment:\n%s", r.frame)
		}

		review := r.top()
		r.typeStrayLines(run, func() { r.push(review, keys.Changes) })
		r.tap("S", "enter", "W", "enter", "g", "U", "enter", "&", "enter")
		if len(run.commands) != 3 || !r.ranProgram.Load() {
			t.Errorf("deliberate keys sent %d commands:\n%s", len(run.commands), r.frame)
		}
	})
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
