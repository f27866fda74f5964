package ui

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
)

// withSession shows a prompt of a session that was started elsewhere.
func withSession(t *testing.T, prompt *api.Prompt, width int) (*rig, *summaryOnly) {
	t.Helper()
	prompt.Run, prompt.N, prompt.Case, prompt.Since = "a", 1, "session", time.Now()
	run := &summaryOnly{summary: api.Summary{
		RunStarted: journal.RunStarted{ID: "a", Started: time.Now(), Conversation: true, Source: "claude-code"},
		Title:      "Port the header", Cases: 1, Live: true, Prompts: []*api.Prompt{prompt},
	}}
	r := newRig(t, run, false)
	r.send(tea.WindowSizeMsg{Width: width, Height: 24})
	r.wait(1100 * ms)
	return r, run
}

func TestACardThatHidesASessionsDialogShowsItsDeadline(t *testing.T) {
	for _, width := range []int{40, 100} {
		synctest.Test(t, func(t *testing.T) {
			r, run := withSession(t, &api.Prompt{Prompt: askToRun("1", "make"), Path: []string{"scout"}, Deadline: time.Now().Add(30 * time.Second)}, width)
			r.see("Port the header › scout", "$ make", "in 0:29.", "y approve", "b hand back")
			r.wait(10 * time.Second)
			r.see("in 0:19.")
			if r.shows("always") {
				t.Errorf("it offers a rule:\n%s", r.frame)
			}
			r.tap("a")
			r.see("Rules do not apply")
			r.tap("b")
			if r.see("Handed the prompt back"); run.commands.Load() != 1 {
				t.Errorf("%d commands", run.commands.Load())
			}
		})
	}
}

func TestACardThatCannotBeAnsweredLeadsToItsTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, run := withSession(t, &api.Prompt{Prompt: askToRun("1", "make"), ReadOnly: "the hook is not installed"}, 40)
		r.see("Read-only: the hook is not installed", "B go to its terminal")
		if r.tap("y", "b", "B"); run.commands.Load() != 1 {
			t.Errorf("%d commands", run.commands.Load())
		}
	})
}

func TestACardThatCannotBeAnsweredHoldsNoOtherUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, h := startStage(t, 1), pastSessions(1)
		session := &h.sessions[0].summary
		session.Live, session.Ended = true, false
		session.Prompts = []*api.Prompt{{Run: session.ID, N: 1, Case: "session", Since: time.Now(), Prompt: askToRun("1", "theirs"), ReadOnly: "no hook"}}
		r := rigOn(t, client.New(h, s.run), Options{})
		r.wait(time.Second)
		r.see("$ theirs")

		s.playing()[0].Emit(drivers.Main, askToRun("first", "make one"))
		s.playing()[0].Emit(drivers.Main, askToRun("second", "make two"))
		r.wait(100 * ms)
		r.see("$ make one")
		if r.tap("y"); len(s.approved()) > 0 {
			t.Fatal("a key answered a card that had only just taken the other's place")
		}
		r.tap("y")
		r.see("$ make two")
		r.tap("]")
		r.see("$ theirs")
		if got := s.approved(); !slices.Equal(got, []string{"first"}) {
			t.Errorf("approved %q", got)
		}
	})
}

func TestANarrowCardCountsWhatItHides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := withSession(t, &api.Prompt{Prompt: askToRun("1", strings.Repeat("echo step\n", 200)), Said: strings.Repeat("Words. ", 40) + "So I will."}, 40)
		r.tap("J")
		r.see(" above", " more", "So I will.", "y approve")
	})
}

func TestTheCardQuotesOnlyWhatItsOwnAgentSaidInThisTurn(t *testing.T) {
	says := func(words string) *drivers.Message { return &drivers.Message{Text: words} }
	type event struct {
		agent string
		body  drivers.Body
	}
	for name, test := range map[string]struct {
		events []event
		want   string
	}{
		"the latest":     {[]event{{"a", says("First.")}, {"a", says("Second.")}}, "Second."},
		"another agent":  {[]event{{"a", says("Mine.")}, {"b", says("Not mine.")}}, "Mine."},
		"a thought":      {[]event{{"a", says("Aloud.")}, {"a", &drivers.Message{Text: "Hm.", Thinking: true}}}, "Aloud."},
		"in pieces":      {[]event{{"a", &drivers.Message{Text: "In ", Delta: true}}, {"a", &drivers.Message{Text: "pieces.", Delta: true}}}, "In pieces."},
		"a long one":     {[]event{{"a", says(strings.Repeat("語", 1000) + "\nThe end.")}}, "The end."},
		"an earlier job": {[]event{{"a", says("Done.")}, {"a", &drivers.Completed{}}, {"a", &drivers.Spawn{}}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, s := startRun(t, 1)
				for _, e := range append(test.events, event{"a", askToRun("1", "make")}) {
					s.playing()[0].Emit(e.agent, e.body)
				}
				if r.wait(time.Second); r.vc.Card.Said != test.want || r.shows("▎ "+test.want) != (test.want != "") {
					t.Errorf("it quotes %q:\n%s", r.vc.Card.Said, r.frame)
				}
			})
		})
	}
}

func TestTheCardAndTheInboxLeadToWhereASessionAsks(t *testing.T) {
	for _, keys := range [][]string{{"V"}, {"i", "o"}} {
		synctest.Test(t, func(t *testing.T) {
			s := startConversation(t)
			for range 40 {
				s.playing()[0].Emit(drivers.Main, &drivers.Message{Text: "Earlier."})
			}
			s.playing()[0].Emit(drivers.Main, &drivers.Message{Text: "What led to it."})
			s.playing()[0].Emit(drivers.Main, askToRun("1", "make"))
			run := spyOn(s)
			run.disguise = asSessionElsewhere
			r := rigOn(t, client.New(run), Options{})
			r.wait(time.Second)
			r.tap(keys...)
			if row, _ := r.panes.stream.Current(&r.vc); row != r.vc.Selected.Case.Rows.Len()-1 {
				t.Errorf("%v went to row %d:\n%s", keys, row, r.frame)
			}
		})
	}
}
