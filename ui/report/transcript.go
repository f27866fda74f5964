package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Markdown writes the transcript of a run: every attempt, whole, with each
// subagent's part under the call that started it. It holds one row in memory at a time.
func Markdown(w io.Writer, run *state.Run, reader journal.Reader) error {
	p := newPage(w)
	p.block("# Run %s", inline(run.ID))
	p.block("%s.", inline(strings.Join(append([]string{totals(run)}, gates(run)...), ". ")))
	if compares(run) {
		if header, rows := matrix(run, Unknown); len(rows) > 1 {
			p.table(header, rows)
		}
		p.table(Comparison(run, Unknown))
	}
	if run.Own.Rows.Len() > 0 {
		p.block("## The run's own setup and notices")
		p.rows(run.Own, reader)
	}
	for _, latest := range run.Cases {
		for _, c := range numbered(latest) {
			p.block("## %s", inline(c.ID))
			about := []string{Verdict(c), c.Agent, c.Main().Model, spending(c.Tally()), text.Span(c.Clock.At(run.Now))}
			p.block("%s.", inline(strings.Join(slices.DeleteFunc(about, func(s string) bool { return s == "" }), ", ")))
			p.rows(c, reader)
			if command := ResumeCommand(c); command != "" {
				p.block("To resume the session:")
				p.code("sh", command)
			}
		}
	}
	return p.Flush()
}

func (p *page) rows(c *state.Case, reader journal.Reader) {
	starts := c.StartingCalls(reader)
	// follows is the row that a subagent's part comes after: its call, or else its own first.
	follows := func(a *state.Agent) int32 {
		if row, known := starts[a]; known || len(a.Rows) == 0 {
			return row
		}
		return slices.Min(a.Rows)
	}
	var part func(a *state.Agent)
	part = func(a *state.Agent) {
		children, after := slices.Clone(a.Children), map[*state.Agent]int32{}
		for _, child := range children {
			after[child] = follows(child)
		}
		slices.SortStableFunc(children, func(x, y *state.Agent) int { return cmp.Compare(after[x], after[y]) })
		subagentsBefore := func(row int32) {
			for ; len(children) > 0 && after[children[0]] < row; children = children[1:] {
				p.nested(func() { part(children[0]) })
			}
		}
		for i, row := range a.Rows {
			if i > 0 { // the first is a subagent's task, even if that came late
				subagentsBefore(row)
			}
			p.row(c.Entry(int(row), reader), a.Name)
		}
		subagentsBefore(math.MaxInt32)
	}
	part(c.Main())
}

func (p *page) row(entry state.Entry, name string) {
	if _, byUser := entry.Start.Body.(*journal.UserMessage); byUser {
		name = "user"
	}
	p.entry(entry, func(format string, args ...any) {
		p.block("`%s` **%s** %s", text.Clock(entry.At), inline(name), fmt.Sprintf(format, args...))
	})
}

// A heading starts an entry with its time, its agent and what that did.
type heading func(format string, args ...any)

func (p *page) entry(e state.Entry, head heading) {
	switch b := e.Start.Body.(type) {
	case *journal.UserMessage:
		head("said:")
		p.quote(b.Text)
	case *drivers.Message:
		if b.Thinking {
			head("thought:")
		} else {
			head("said:")
		}
		p.quote(cmp.Or(e.Partial, b.Text))
	case *drivers.ToolCall:
		head("called %s (%s):", inline(b.Name), callEnding(e))
		p.call(b)
		p.output(e)
	case *drivers.ToolResult:
		head("called %s (%s):", inline(cmp.Or(b.Name, "a tool")), callEnding(e))
		p.output(e)
	case *journal.SetupCommand:
		head("ran %s (%s):", inline(b.Phase), callEnding(e))
		p.code("sh", b.Command)
		p.output(e)
	case *journal.Asked:
		head("asked:")
		p.prompt(b.Prompt)
		p.answer(e.Closing.Body)
	default:
		p.note(e.Start.Body, head)
	}
}

func (p *page) note(body drivers.Body, head heading) {
	switch b := body.(type) {
	case *drivers.Spawn:
		head("started.")
		p.quote(b.Prompt)
	case *drivers.Completed:
		head("ended: %s.", inline(string(b.Status)))
		p.quote(b.Result)
	case *drivers.Plan:
		head("planned:")
		for _, step := range b.Steps {
			fmt.Fprintf(p, "- %s %s\n", checkbox(step.Done), inline(step.Text))
		}
		fmt.Fprintln(p)
	case *drivers.Notice:
		head("notice: %s", inline(b.Text))
	case *drivers.Unknown:
		head("reported %s:", inline(b.Name))
		p.code("json", string(b.Payload))
	case *journal.Checked:
		head("was checked:")
		for _, result := range b.Results {
			fmt.Fprintf(p, "- %s %s: expected %s, got %s\n", checkbox(result.Passed), inline(result.Name), inline(result.Expected), inline(result.Actual))
		}
		fmt.Fprintln(p)
	case *journal.CaseEnded:
		head("ended: %s.", inline(string(b.Status)))
		p.code("", strings.TrimSpace(b.Reason+"\n"+b.Stderr))
	case *journal.TurnEnded:
		head("was interrupted.")
	case *journal.Damaged:
		head("has a damaged journal line here.")
	}
}

func checkbox(ticked bool) string {
	if ticked {
		return "[x]"
	}
	return "[ ]"
}

func callEnding(e state.Entry) string {
	if e.Waited() >= time.Second {
		return callOutcome(e) + ", and " + text.Span(e.Waited()) + " waiting for approval"
	}
	return callOutcome(e)
}

func callOutcome(e state.Entry) string {
	switch e.State {
	case state.Open:
		return "running"
	case state.Cut:
		return "cut off"
	case state.Bad:
		return "failed after " + text.Span(e.Took())
	}
	return text.Span(e.Took())
}

func (p *page) call(call *drivers.ToolCall) {
	switch action := call.Action; {
	case action.Command != "":
		p.code("sh", text.Exact(action.Command))
	case len(action.Changes) > 0:
		for _, change := range action.Changes {
			p.code("diff", diffOf(change))
		}
	case len(call.Input) > 0:
		p.code("json", string(call.Input))
	default:
		p.code("", strings.TrimSpace(action.Text+"\n"+strings.Join(action.Paths, "\n")))
	}
}

func diffOf(change drivers.Change) string {
	to := cmp.Or(change.MoveTo, change.Path)
	if change.Delete {
		to = "/dev/null"
	}
	if change.Diff == "" && change.Old != change.New {
		return udiff.Unified(change.Path, to, change.Old, change.New)
	}
	return fmt.Sprintf("--- %s\n+++ %s\n%s", change.Path, to, change.Diff)
}

func (p *page) output(e state.Entry) {
	output := e.Partial
	if result, ok := e.Closing.Body.(*drivers.ToolResult); ok {
		output = cmp.Or(result.Text, output)
	}
	p.code("", output)
}

func (p *page) prompt(prompt *drivers.Prompt) {
	p.quote(prompt.Text)
	if prompt.Call != nil {
		p.call(prompt.Call)
	}
	for _, question := range prompt.Questions {
		asked := question.Text
		for _, choice := range question.Choices {
			asked += "\n- " + inline(choice.Label)
		}
		p.quote(asked)
	}
	if prompt.Type == drivers.Custom {
		p.code("json", string(prompt.Payload))
	}
}

func (p *page) answer(closing drivers.Body) {
	settled, ok := closing.(*journal.Settled)
	if !ok {
		p.block("*No answer.*")
		return
	}
	p.block("*Outcome: %s.*", inline(outcome(settled)))
	p.quote(settled.Answer.Reason)
	p.code("sh", text.Exact(settled.Answer.Command))
	for _, reply := range settled.Answer.Replies {
		p.quote(strings.Join(reply, ", "))
	}
	p.code("json", string(settled.Answer.Payload))
}
