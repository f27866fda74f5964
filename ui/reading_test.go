package ui

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
)

// A reading is a screen on one agent, for what takes events that the stories'
// agent cannot send, or more time than they have.
type reading struct {
	*rig
	stage *stage
}

func read(t *testing.T, test func(reading)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r, s := startRun(t, 1)
		r.send(tea.WindowSizeMsg{Width: 160, Height: 36})
		test(reading{r, s})
	})
}

func (r reading) emit(bodies ...drivers.Body) {
	for _, body := range bodies {
		r.stage.playing()[0].Emit(drivers.Main, body)
	}
	r.wait(time.Second)
}

func (r reading) answer(answer drivers.Answer) {
	must(r.stage.run.Do(r.ctx, api.Answer{Prompt: r.vc.Inbox[0].N, Answer: answer, From: "pts/3"}))
	r.wait(time.Second)
}

// sees takes patterns that the screen must match or, after a "!", must not.
func (r reading) sees(patterns ...string) {
	r.tb.Helper()
	for _, pattern := range patterns {
		expression, unwanted := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile(expression).MatchString(ansi.Strip(r.frame)) == unwanted {
			r.tb.Fatalf("want %s on the screen:\n%s", pattern, ansi.Strip(r.frame))
		}
	}
}

func TestAnApprovalIsAMarkOnItsCall(t *testing.T) {
	read(t, func(r reading) {
		call := runCall("1", "make")
		r.emit(call, &drivers.Prompt{ID: "p", Type: drivers.Approve, Call: call})
		r.wait(26 * time.Second)
		r.sees(`◆ Bash make +waits for you · 0:2\d`)
		r.answer(drivers.Answer{Outcome: drivers.Approved})
		r.emit(&drivers.ToolResult{ID: "1"})
		r.sees(`✓ Bash make +approved by you \(pts/3\) · waited 27s · 1\.0s`, `!(?s)by you.*by you.*╰`)
		r.press(time.Second, "tab", "o")
		r.sees(`after 27s waiting`, `approved by you \(pts/3\)`)
	})
}

func TestADenialStandsBeneathItsCall(t *testing.T) {
	read(t, func(r reading) {
		call := runCall("1", "git push")
		r.emit(call, &drivers.Prompt{ID: "p", Type: drivers.Approve, Call: call})
		r.answer(drivers.Answer{Outcome: drivers.Denied, Reason: "too early"})
		r.emit(&drivers.ToolResult{ID: "1", Failed: true, Text: "too early"})
		r.sees(`✗ Bash git push.*\n.*denied by you \(pts/3\) · reason: too early`, `!(?s)too early.*too early`)
	})
}

func TestAnApprovalIsNeverPutOnAnotherCall(t *testing.T) {
	read(t, func(r reading) {
		r.emit(runCall("1", "sleep 9"), askToRun("p", "git push"))
		r.answer(drivers.Answer{Outcome: drivers.Approved})
		r.sees(`approved by you +git push +pts/3`, `!sleep 9.*by you`)
		r.emit(runCall("2", "git push"), &drivers.ToolResult{ID: "2"})
		r.sees(`✓ Bash git push +approved by you`, `!you +git push`)
	})
}

func TestAQuestionShowsOnce(t *testing.T) {
	read(t, func(r reading) {
		r.emit(&drivers.ToolCall{ID: "1", Name: "AskUser", Asks: true}, &drivers.Prompt{ID: "p", Type: drivers.Ask, Questions: []drivers.Question{{Text: "Which one?"}}})
		r.answer(drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{"The second."}}})
		r.emit(&drivers.ToolResult{ID: "1", Text: "The user chose."})
		r.sees(`Which one\?.*answered by you.*\n.*The second\.`, `!AskUser`, `!user chose`)
	})
}

func TestTheToDoListIsPinnedOnce(t *testing.T) {
	read(t, func(r reading) {
		update := func(steps ...drivers.Step) {
			r.emit(&drivers.ToolCall{ID: "1", Name: "TodoWrite", Todo: true}, &drivers.ToolResult{ID: "1"}, &drivers.Plan{Steps: steps})
		}
		update(drivers.Step{Text: "find it", Active: true}, drivers.Step{Text: "fix it"})
		update(drivers.Step{Text: "find it", Done: true}, drivers.Step{Text: "fix it", Active: true})
		r.emit(&drivers.Message{Text: strings.Repeat("More.\n", 50)})
		r.sees(`To do 1/2  ✓ find it  ● fix it`)
		r.press(time.Second, "tab", "g")
		r.sees(`Act\.`, `To do 1/2`, `!(?s)fix it.*fix it`, `!TodoWrite`)

		steps := make([]drivers.Step, 40)
		for i := range steps {
			steps[i] = drivers.Step{Text: fmt.Sprint("step ", i), Done: i < 20, Active: i == 20}
		}
		update(steps...)
		r.sees(`To do 20/40`, `✓ step 19`, `● step 20`, `○ step 21`, `!step 39`)
	})
}

func TestWhatHasNoRowShowsWhileItLasts(t *testing.T) {
	read(t, func(r reading) {
		r.emit(&drivers.Activity{Text: "compacting the context"}, &drivers.Background{Tasks: 2})
		r.sees(`● compacting the context…`, `2 tasks running in the background`)
		r.emit(&drivers.Notice{Text: "the context was compacted"}, &drivers.Activity{}, &drivers.Background{})
		r.sees(`· the context was compacted`, `!compacting`, `!background`)
	})
}

func TestWhatIsOutOfTheOrdinaryIsVisible(t *testing.T) {
	read(t, func(r reading) {
		must(r.stage.run.Do(r.ctx, api.AddRules{Rules: []rules.Rule{must(rules.Parse(`deny command="rm *"`))}, Scope: journal.ThisRun}))
		typed := runCall("1", "rm keep.txt")
		typed.Name, typed.Unasked = "write_stdin", true
		r.emit(typed, &drivers.ToolResult{ID: "1"}, &drivers.Unknown{Name: "system/novelty", Payload: drivers.JSON(`{"a":1}`)})
		r.sees(`write_stdin rm keep\.txt +not asked.*\n.*▲ the agent did this without asking`, `system/novelty +\{"a":1\}`)
	})
}

func TestEveryLineOfALongMessageCanBeReached(t *testing.T) {
	read(t, func(r reading) {
		const lines = 700
		var message strings.Builder
		for i := range lines {
			fmt.Fprintf(&message, "line-%d is one of the many in this reply\n%s", i, strings.Repeat("\n", i%7/6))
		}
		r.emit(&drivers.Message{Text: message.String()}, runCall("1", "make"))
		r.press(time.Second, "tab")
		for _, way := range [][2]string{{"G", "up"}, {"g", "down"}, {"G", "pgup"}, {"g", "pgdown"}} {
			r.press(time.Second, way[0])
			seen := map[string]bool{}
			for presses := 0; len(seen) < lines; presses++ {
				if presses > lines {
					t.Fatalf("%s showed %d lines of %d", way[1], len(seen), lines)
				}
				for _, line := range regexp.MustCompile(`line-\d+ `).FindAllString(r.frame, -1) {
					seen[line] = true
				}
				r.press(time.Millisecond, way[1])
			}
		}
	})
}

func TestALongRunShowsTimesOfDayAndItsWorkOnTheTimeline(t *testing.T) {
	read(t, func(r reading) {
		r.emit(runCall("1", "make"))
		r.wait(10 * time.Second)
		r.emit(&drivers.ToolResult{ID: "1"}, askToRun("p", "git push"))
		r.sees(` 0:00 » Act\.`)
		r.wait(time.Hour)
		r.answer(drivers.Answer{Outcome: drivers.Approved})
		r.wait(10 * time.Second)
		r.emit(&drivers.Message{Text: "Pushed."})
		started := r.vc.Run.Summary.Started.Local()
		r.sees(started.Format("Monday 2 January"), started.Format("15:04")+` » Act\.`, started.Add(time.Hour).Format("15:04")+` +Pushed\.`)

		r.press(time.Second, "t")
		r.sees(`━{30,}╌+⋮╌+■{30,}`, `⋮1h00m`, `wait shortened`)
	})
}

func TestAnEditShowsAsItFellInTheFile(t *testing.T) {
	read(t, func(r reading) {
		edit := func(id string) *drivers.ToolCall {
			change := drivers.Change{Path: "retry.txt", Old: "range(n)", New: "range(n + 1)", Fragment: true}
			return &drivers.ToolCall{ID: id, Name: "Edit", Action: drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{change}}}
		}
		r.emit(edit("1"))
		r.sees(`│ - range\(n\)`, `│ \+ range\(n \+ 1\)`)
		r.emit(&drivers.ToolResult{ID: "1", Diff: "@@ -14 +14 @@\n-for i in range(n):\n+for i in range(n + 1):\n"})
		r.sees(`14 +- for i in range\(n\):`, `14 \+ for i in range\(n \+ 1\):`)
	})
}

// BenchmarkCollapsedFrame is BenchmarkFrame for the runs in which nearly all rows are collapsed.
func BenchmarkCollapsedFrame(b *testing.B) {
	for name, call := range map[string]drivers.ToolCall{
		"reads":  {ID: "1", Name: "Read", Action: drivers.Action{Kind: drivers.Read, Paths: []string{"main.go"}}},
		"to-dos": {ID: "1", Name: "TodoWrite", Todo: true},
	} {
		b.Run(name, func(b *testing.B) {
			r, s := startRun(b, 1)
			agent := s.playing()[0]
			emit := func() {
				agent.Emit(drivers.Main, &call)
				agent.Emit(drivers.Main, &drivers.ToolResult{ID: "1"})
			}
			for range 500_000 {
				emit()
			}
			for r.vc.Run.State.Events < 1_000_000 {
				r.send(task(func() { r.client.Advance() }))
			}
			r.send(tea.WindowSizeMsg{Width: 200, Height: 50})
			for b.Loop() {
				emit()
				r.send(task(func() { r.client.Advance() }))
			}
		})
	}
}

func TestTheScreenCallsTheOperatorYou(t *testing.T) {
	read(t, func(r reading) {
		r.emit(&drivers.Notice{Text: "the operator revoked a rule: allow"}, &drivers.Notice{Text: "the operator == is not defined"})
		must(r.stage.run.Do(r.ctx, api.Shutdown{Reason: "the operator quit"}))
		r.wait(time.Second)
		r.sees(`you revoked a rule`, `the operator == is not defined`, `stopped: you quit`, `!operator (quit|revoked)`)
	})
}
