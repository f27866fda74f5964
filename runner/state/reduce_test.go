package state

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// A script reduces a running case, one record a second.
type script struct {
	*Run
	c      *Case
	writer *journal.Writer
}

// A by is the agent of the bodies that follow it.
type by string

func (by) Kind() string { return "" }

func play(t *testing.T, bodies ...drivers.Body) *script {
	s := &script{Run: New(), writer: journal.Create(t.TempDir())}
	t.Cleanup(s.writer.Close)
	return s.then(&journal.CaseAdded{ID: "a", Model: "m"}, &journal.CaseStarted{}).then(bodies...)
}

func (s *script) then(bodies ...drivers.Body) *script {
	agent := drivers.Main
	for _, body := range bodies {
		if id, ok := body.(by); ok {
			agent = string(id)
			continue
		}
		record := journal.Record{At: time.Duration(s.Events) * time.Second, Case: 1, Agent: agent, Body: body}
		s.writer.Append(&record)
		s.Apply(&record)
	}
	s.c = s.Case(1)
	return s
}

func tree(a *Agent) string {
	text := a.Name
	if a.Status() != journal.Running {
		text += ":" + string(a.Status())
	}
	var children []string
	for _, child := range a.Children {
		children = append(children, tree(child))
	}
	if children != nil {
		text += "(" + strings.Join(children, " ") + ")"
	}
	return text
}

// rows gives each row's state, with the text of a message or of streamed output.
func (s *script) rows() string {
	var rows []string
	for i := range s.c.Rows.Len() {
		entry := s.c.Entry(i, s.writer.Reader)
		text := entry.Partial
		if message, ok := entry.Start.Body.(*drivers.Message); ok && !message.Delta {
			text = message.Text
		}
		state := [...]string{Closed: "", Open: "open", Bad: "bad", Cut: "cut"}[entry.State]
		rows = append(rows, strings.Join(strings.Fields(fmt.Sprint(state, " ", entry.Start.Body.Kind(), " ", text)), " "))
	}
	return strings.Join(rows, ", ")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

type bodies = []drivers.Body

var (
	completed = &drivers.Completed{Status: drivers.AgentCompleted}
	exited    = &journal.AgentExited{Status: journal.Failed}
	continued = &journal.CaseQueued{Continued: true}
)

func under(parent string) *drivers.Spawn { return &drivers.Spawn{Parent: parent} }
func piece(text string) *drivers.Message { return &drivers.Message{Delta: true, Text: text} }
func tokens(n int64) *drivers.Spend      { return &drivers.Spend{Usage: drivers.Usage{Input: n}} }
func relayed(n int64) *drivers.Spend {
	return &drivers.Spend{Usage: drivers.Usage{Input: n}, Relayed: true}
}

func asked(n int, who string) *journal.Asked {
	return &journal.Asked{N: n, For: who, Prompt: &drivers.Prompt{}}
}

func TestTree(t *testing.T) {
	for want, events := range map[string]bodies{
		"main(a(b) c)":                     {by("a"), under(""), by("b"), under("a"), by("c"), under("")},
		"main(parent(early))":              {by("early"), piece("hi"), under("parent"), by("parent"), under("")},
		"main(y(x))":                       {by("x"), under("y"), by("y"), under("x")},
		"main(self)":                       {by("self"), under("self")},
		"main(first(named) b)":             {by("first"), under(""), by("b"), under(""), by("c"), under("first"), &drivers.Spawn{Parent: "b", Name: "named"}},
		"main(gone:done(lives))":           {by("gone"), under(""), by("lives"), under("gone"), by("gone"), completed},
		"main(revived)":                    {by("revived"), under(""), completed, under("")},
		"main":                             {under("a"), completed},
		"main(asks:waiting ruled)":         {by("asks"), asked(1, journal.ByOperator), by("ruled"), asked(2, journal.ByRule)},
		"main:failed(a:stopped b:done)":    {by("a"), asked(1, journal.ByOperator), by("b"), completed, by(""), exited},
		"main:failed(late:stopped)":        {exited, by("late"), tokens(1)},
		"main(bad:failed dropped:stopped)": {by("bad"), &drivers.Completed{Status: drivers.AgentFailed}, by("dropped"), &drivers.Completed{Status: drivers.AgentCancelled}},
	} {
		equal(t, tree(play(t, events...).c.Main()), want)
	}
}

func TestRows(t *testing.T) {
	call, output, result := &drivers.ToolCall{ID: "1"}, &drivers.ToolOutput{ID: "1", Text: "out"}, &drivers.ToolResult{ID: "1"}
	for _, test := range []struct {
		want   string
		calls  int
		events bodies
	}{
		{"open message ab", 0, bodies{piece("a"), piece("b")}},
		{"message whole, open message c", 0, bodies{piece("a"), &drivers.Message{Text: "whole"}, piece("c")}},
		{"open message a, open message hm", 0, bodies{piece("a"), &drivers.Message{Delta: true, Thinking: true, Text: "hm"}}},
		{"open tool-call outout", 1, bodies{call, output, call, output}},
		{"bad tool-call", 1, bodies{call, output, &drivers.ToolResult{ID: "1", Failed: true, Text: "all"}}},
		{"tool-call, open tool-call", 2, bodies{call, result, call}},
		{"tool-call", 1, bodies{result, call}},
		{"tool-result", 1, bodies{result}},
		{"cut tool-call, message a, cut asked", 1, bodies{call, piece("a"), asked(1, journal.ByOperator), exited}},
		{"tool-call, completed", 0, bodies{by("a"), call, completed, result}},
		{"chore out", 0, bodies{&journal.SetupCommand{ID: "1"}, output, result}},
		{"cut tool-call, open tool-call", 2, bodies{call, continued, &journal.CaseStarted{}, call}},
	} {
		s := play(t, test.events...)
		equal(t, s.rows(), test.want)
		equal(t, s.c.Main().Calls, test.calls)
	}
}

func TestTheCurrentCallIsTheNewestOpenOne(t *testing.T) {
	s := play(t, &drivers.ToolCall{ID: "1"}, &drivers.ToolCall{ID: "2"}, piece("hm"))
	for _, step := range []struct{ want, ends string }{{"1 true", "2"}, {"0 true", "1"}, {"0 false", ""}} {
		equal(t, fmt.Sprint(s.c.CurrentCall(s.c.Main())), step.want)
		s.then(&drivers.ToolResult{ID: step.ends})
	}
}

func TestCallsAreCountedUnderTheirLastName(t *testing.T) {
	s := play(t, &drivers.ToolResult{ID: "1"}, &drivers.ToolCall{ID: "1", Name: "Bash", Action: drivers.Action{Kind: drivers.Run}})
	equal(t, fmt.Sprint(s.c.CallsByName, s.c.CallsByKind), "map[Bash:1] map[run:1]")
}

func TestRepeatsAreOfTheSameFailingCall(t *testing.T) {
	for _, describe := range []func(string) *drivers.ToolCall{
		func(command string) *drivers.ToolCall {
			return &drivers.ToolCall{Input: drivers.JSON(`"` + command + `"`)}
		},
		func(command string) *drivers.ToolCall {
			return &drivers.ToolCall{Action: drivers.Action{Command: command}}
		},
		func(command string) *drivers.ToolCall { return &drivers.ToolCall{Name: command} },
	} {
		s := play(t)
		try := func(command string, failed bool) int {
			return s.then(describe(command), &drivers.ToolResult{Failed: failed}).c.Main().Repeats
		}
		equal(t, fmt.Sprint(try("ls", true), try("make", true), try("ls", false), try("make", true), try("make", false)), "1 1 1 2 0")
	}
}

func TestOnlyOurOwnConversationStartsAfresh(t *testing.T) {
	for _, test := range []struct {
		started journal.RunStarted
		want    bool
	}{
		{journal.RunStarted{Conversation: true}, true},
		{journal.RunStarted{Conversation: true, Source: "codex"}, false},
		{journal.RunStarted{}, false},
	} {
		run := New()
		run.Apply(&journal.Record{Body: &test.started})
		run.Apply(&journal.Record{Case: 1, Body: &journal.CaseAdded{ID: "a"}})
		equal(t, run.Case(1).StartsAfresh(), test.want)
	}
}

func TestStreamedTextIsBounded(t *testing.T) {
	s := play(t, &drivers.ToolCall{})
	for _, letter := range "abcde" {
		s.then(&drivers.ToolOutput{Text: strings.Repeat(string(letter), partialLimit)})
	}
	held := s.c.OutputOf(drivers.Main, "")
	equal(t, len(held) <= 2*partialLimit && strings.HasPrefix(held, "[earlier") && strings.HasSuffix(held, "e"), true)
}

func TestTally(t *testing.T) {
	usage := func(n int64) *drivers.Usage { return &drivers.Usage{Input: n} }
	priced := &drivers.Spend{Usage: *usage(10), Cost: &drivers.Cost{USD: 1, Estimate: true}}
	for want, events := range map[string]bodies{
		"unknown":          {&drivers.Totals{}},
		"0":                {tokens(-5)},
		"30":               {tokens(10), by("a"), tokens(20), by(""), &drivers.Totals{Usage: usage(25)}},
		"50":               {tokens(10), &drivers.Totals{Usage: usage(40)}, &drivers.Totals{Usage: usage(50)}},
		"5":                {tokens(10), &drivers.Totals{Usage: usage(5), Final: true}},
		"12":               {tokens(10), relayed(12), tokens(10)},
		"17":               {&drivers.Totals{Usage: usage(10)}, continued, &drivers.Totals{Usage: usage(7)}},
		"9007199254740991": {tokens(math.MaxInt64), tokens(math.MaxInt64)},
		"10 $3":            {priced, &drivers.Totals{Cost: &drivers.Cost{USD: 3}}},
		"10 $1~":           {priced, &drivers.Totals{Cost: &drivers.Cost{USD: 3, Estimate: true}}},
		"11 $1~+":          {priced, tokens(1)},
		"20 $1~+":          {priced, tokens(10), &drivers.Totals{Cost: &drivers.Cost{USD: -3}}},
	} {
		tally, got := play(t, events...).c.Tally(), "unknown"
		if tally.Known {
			got = fmt.Sprint(tally.Usage.Total())
		}
		if tally.Priced {
			got += fmt.Sprint(" $", tally.USD, map[bool]string{true: "~"}[tally.Estimate], map[bool]string{true: "+"}[tally.PartlyPriced()])
		}
		equal(t, got, want)
	}
}

func TestEachTokenCountsOnce(t *testing.T) {
	s := play(t, tokens(1), by("a"), &drivers.Spawn{Model: "small"}, tokens(10), by("b"), under("a"), tokens(100), by("silent"), under(""))
	subtrees := s.c.SubtreeTallies()
	equal(t, fmt.Sprint(subtrees[0].Usage.Input, subtrees[1].Usage.Input, s.c.AgentByID("a").Tally.Usage.Input), "111 110 10")
	equal(t, subtrees[0].Gaps && !subtrees[1].Gaps, true)
	equal(t, s.c.ByModel["small"].Usage.Input, 10)

	s = play(t, tokens(9), relayed(10), continued, tokens(4), relayed(5))
	equal(t, s.c.ByModel["m"].Usage.Input, 15)
	s.then(&journal.CaseQueued{}, tokens(1))
	equal(t, fmt.Sprint(s.c.Tally().Usage.Input, s.Tally().Usage.Input), "1 16")
}

func TestClocksAndPhases(t *testing.T) {
	const second = time.Second
	// The case starts at 1 s.
	s := play(t, &drivers.ToolCall{}, asked(1, journal.ByOperator), asked(2, journal.ByOperator),
		&journal.Settled{N: 2}, &journal.Settled{N: 1}, &journal.Settled{N: 1}, &drivers.ToolResult{}, exited, &journal.CaseEnded{Status: journal.Failed})
	main := s.c.Main()
	equal(t, fmt.Sprint(s.c.Clock.At(time.Hour), main.Clock.At(time.Hour), s.c.Waited.At(time.Hour), main.FirstAction, s.c.Rows.At(0).Took()), "9s 8s 3s 1s 6s")
	var lane []Phase
	for at := 0 * second; at < 10*second; at += second {
		lane = append(lane, main.PhaseDuring(at, at+second))
	}
	if want := []Phase{Absent, Modelling, Tooling, Blocked, Blocked, Blocked, Tooling, Tooling, Modelling, Absent}; !slices.Equal(lane, want) {
		t.Errorf("got %v, want %v", lane, want)
	}
}

func TestAbandon(t *testing.T) {
	s := play(t, by("a"), &drivers.ToolCall{}, asked(1, journal.ByOperator))
	s.Apply(&journal.Record{Case: 2, Body: &journal.CaseEnded{Status: journal.Done}})
	s.Apply(&journal.Record{Case: 3, Body: &journal.CaseAdded{}})
	s.Abandon()
	equal(t, fmt.Sprint(s.Counts(), s.Inbox, s.c.Decisions.At(0).Outcome), "map[done:1 interrupted:2] []withdrawn")
	equal(t, tree(s.c.Main())+" "+s.rows(), "main:interrupted(a:interrupted) cut tool-call, cut asked")
}

func TestADamagedLineCostsNoOther(t *testing.T) {
	s := play(t)
	s.Apply(&journal.Record{Case: 1e9, Body: piece("lost")})
	s.Apply(&journal.Record{Body: &journal.Damaged{}}) // it was the one that added case 2
	s.Apply(&journal.Record{Case: 2, Body: tokens(5)})
	equal(t, fmt.Sprint(s.Damaged, s.Own.Rows.Len(), len(s.Cases), s.Tally().Usage.Input), "2 2 2 5")
}

func TestARerunKeepsTheAttemptBeforeIt(t *testing.T) {
	s := play(t, &drivers.Message{Text: "first"}, tokens(5), &journal.CaseEnded{Status: journal.Failed})
	before := s.Snapshot()
	s.then(&journal.CaseQueued{}, &journal.CaseEnded{Status: journal.Stopped}) // it never started
	s.then(&journal.CaseQueued{}, &journal.CaseStarted{}, &drivers.Message{Text: "second"}, &journal.CaseEnded{Status: journal.Done})
	var got []string
	for _, attempt := range s.c.AllAttempts() {
		got = append(got, fmt.Sprintln(attempt.Status, attempt.FinalMessage(), attempt.Tally().Usage.Total(), attempt.Rows.Len()))
	}
	if want := []string{"failed first 5 2\n", "done second 0 2\n"}; !slices.Equal(got, want) || before.Case(1).Earlier != nil {
		t.Errorf("got %q, want %q; the snapshot has %v", got, want, before.Case(1).Earlier)
	}
}
