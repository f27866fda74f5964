package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

const (
	// backlogLimit is how many bytes of lines may wait for a slow reader. Past
	// it, only the ends of cases are still queued.
	backlogLimit = 1 << 20
	// gather is how long lines are collected after a write, so that a flood
	// of them does not cost a system call each.
	gather       = 10 * time.Millisecond
	subjectWidth = 120
)

// Progress writes a line for each event that is worth one. Observing never
// waits for the writer, so a slow reader cannot slow an agent.
type Progress struct {
	wake, closing chan struct{}
	writer        sync.WaitGroup
	// asked holds the subjects of the open prompts. Only Observe uses it.
	asked map[int]string

	mu      sync.Mutex
	backlog []byte
	dropped int
}

// NewProgress starts writing to w. If a write fails, broken is told, once.
func NewProgress(w io.Writer, broken func(error)) *Progress {
	p := &Progress{wake: make(chan struct{}, 1), closing: make(chan struct{}), asked: map[int]string{}}
	p.writer.Go(func() {
		for open := true; open; {
			select {
			case <-p.wake:
			case <-p.closing:
				open = false
			}
			if lines := p.take(); len(lines) > 0 {
				if _, err := w.Write(lines); err != nil {
					broken(err)
					w = io.Discard
				}
			}
			select {
			case <-time.After(gather):
			case <-p.closing:
			}
		}
	})
	return p
}

// Close waits until every line is written.
func (p *Progress) Close() {
	close(p.closing)
	p.writer.Wait()
}

// Say adds a line of the caller's own.
func (p *Progress) Say(line string) { p.queue(text.Line(line), true) }

// Observe takes the records of a run in order, each once it has been applied to run.
func (p *Progress) Observe(run *state.Run, record *journal.Record) {
	c := run.Case(record.Case)
	event := p.describe(c, record)
	if event == "" {
		return
	}
	who := text.Line(c.ID)
	if a := c.AgentByID(record.Agent); a != nil && a.Parent != nil {
		who += " › " + brief(a.Name, 40)
	}
	_, ends := record.Body.(*journal.CaseEnded)
	p.queue(fmt.Sprintf("%5s %s: %s", text.Clock(record.At), who, event), ends)
}

func (p *Progress) describe(c *state.Case, record *journal.Record) string {
	switch b := record.Body.(type) {
	case *journal.CaseStarted:
		return "started on " + text.Line(c.Agent)
	case *journal.TurnEnded:
		return "waits for a message"
	case *journal.SetupCommand:
		return b.Phase + ": " + brief(b.Command, subjectWidth)
	case *drivers.Spawn:
		if a := c.AgentByID(record.Agent); a.Parent != nil && a.Clock.Last == record.At {
			return "started"
		}
	case *drivers.Completed:
		return brief(string(b.Status), subjectWidth)
	case *drivers.Notice:
		if b.Warning {
			return "warning: " + brief(b.Text, causeWidth)
		}
		return brief(b.Text, causeWidth)
	case *journal.Asked:
		p.asked[b.N] = subject(b.Prompt)
	case *journal.Settled:
		defer delete(p.asked, b.N)
		return outcome(b) + ": " + cmp.Or(brief(b.Answer.Command, subjectWidth), p.asked[b.N])
	case *journal.CaseEnded:
		ending := Verdict(c) + " after " + text.Span(c.Clock.At(record.At))
		if why := causes(c); len(why) > 0 {
			ending += ": " + brief(why[0], causeWidth)
		}
		return ending
	}
	return ""
}

// subject says on one line what a prompt is about.
func subject(prompt *drivers.Prompt) string {
	about := prompt.Text
	if call := prompt.Call; call != nil {
		about = call.Name + " " + cmp.Or(call.Action.Command, strings.Join(call.Action.Touched(), " "), call.Action.Text)
	} else if len(prompt.Questions) > 0 {
		about = prompt.Questions[0].Text
	}
	return brief(cmp.Or(about, jsonx.Text(prompt.Payload), prompt.ID), subjectWidth)
}

func outcome(settled *journal.Settled) string {
	what := string(settled.Answer.Outcome)
	if settled.Answer.Command != "" {
		what = "edited and " + what
	}
	if settled.By != "" {
		what += " by " + Answerer(settled.By)
	}
	return text.Line(what)
}

// Answerer names who settles a prompt, in words that follow "by".
func Answerer(by string) string {
	switch by {
	case journal.ByOperator, journal.ByRule, journal.ByTimeout, journal.ByFanloft, "persona":
		return by
	case "approve", "deny":
		return "the answerer" // its name would only repeat the outcome
	}
	return "the " + text.Short(by) + " answerer"
}

func (p *Progress) queue(line string, vital bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.backlog) >= backlogLimit && !vital {
		p.dropped++
		return
	}
	p.backlog = append(append(p.backlog, line...), '\n')
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *Progress) take() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := p.backlog
	if p.dropped > 0 {
		lines = fmt.Appendf(lines, "(%s left out, as the output was read too slowly; the journal has them)\n", text.Count(p.dropped, "line"))
	}
	p.backlog, p.dropped = nil, 0
	return lines
}
