package playback

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// heartbeat is the longest that a session goes without a sign of life. The
// recorded agent may have given signs that the journal does not keep.
const heartbeat = time.Second

// A session plays one recorded case.
type session struct {
	sink     drivers.Sink
	speed    int
	ctx      context.Context
	stop     context.CancelFunc
	worker   sync.WaitGroup
	answered chan struct{}

	// The recorded time since was reached at the real time from.
	since time.Duration
	from  time.Time
	// prompts are the open ones, by their recorded numbers.
	prompts map[int]string
	// setup are the calls that were the runner's own.
	setup map[string]bool
	// earlier is the account of the attempts that this one continues, and latest includes its own.
	earlier, latest account

	mu      sync.Mutex
	answers map[string][]drivers.Outcome
}

// An account is what an agent's totals have come to.
type account struct {
	usage           drivers.Usage
	usd             float64
	calls, unpriced int
}

// play plays the latest attempt of c, with those that it continues, and
// closes file when it is done.
func play(file *journal.File, c *state.Case, speed int, sink drivers.Sink) *session {
	s := &session{
		sink: sink, speed: speed, answered: make(chan struct{}, 1), since: c.Clock.First, from: time.Now(),
		prompts: map[int]string{}, setup: map[string]bool{}, answers: map[string][]drivers.Outcome{},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	index, first, ended := c.Index, c.Rows.At(0).Offset, c.CaseEnded
	s.worker.Go(func() {
		defer file.Close()
		sink.Emit(drivers.Main, &drivers.Ready{Capabilities: capabilities})
		for record := range file.From(first) {
			if queued, ok := record.Body.(*journal.CaseQueued); ok && record.Case == index && !queued.Continued {
				break // a live run has rerun the case since it was read
			}
			if record.Case == index {
				s.emit(record)
			}
			if s.ctx.Err() != nil {
				return
			}
		}
		sink.Emit(drivers.Main, ending(ended))
	})
	return s
}

func ending(ended journal.CaseEnded) drivers.Body {
	switch ended.Status {
	case journal.Done:
		return &drivers.Done{}
	case journal.Failed:
		return &drivers.Failure{Reason: ended.Reason, Stderr: ended.Stderr}
	}
	return &drivers.Failure{Reason: fmt.Sprintf("the recording ends here, where the case was %s", ended.Status)}
}

func (s *session) emit(record journal.Record) {
	emit := func(body drivers.Body) {
		if s.pace(record.At) {
			s.sink.Emit(record.Agent, body)
		}
	}
	switch b := record.Body.(type) {
	case *journal.UserMessage:
		s.since, s.from = record.At, time.Now() // setup and the operator's thinking are not the agent's time
	case *journal.CaseQueued:
		s.earlier = s.latest
	case *drivers.Totals:
		s.carryOver(b)
		emit(b)
	case *journal.SetupCommand:
		s.setup[b.ID] = true
	case *journal.Asked:
		if b.Prompt != nil {
			s.prompts[b.N], b.Prompt.Editable = b.Prompt.ID, false
			emit(b.Prompt)
		}
	case *journal.Settled:
		s.settle(record, b)
	case *drivers.Identity:
		b.Session, b.ResumeCommand = "", nil // the session belongs to the recorded run
		emit(b)
	case *drivers.ToolOutput:
		if !s.setup[b.ID] {
			emit(b)
		}
	case *drivers.ToolResult:
		if !s.setup[b.ID] {
			emit(b)
		}
	case *drivers.Message, *drivers.ToolCall, *drivers.Plan, *drivers.Spawn, *drivers.Completed, *drivers.Spend,
		*drivers.Context, *drivers.Notice, *drivers.Log, *drivers.Unknown, *drivers.Activity:
		emit(b)
	}
}

// carryOver adds the earlier attempts to totals, which start from nothing in each.
func (s *session) carryOver(totals *drivers.Totals) {
	if totals.Usage != nil {
		*totals.Usage = totals.Usage.Plus(s.earlier.usage)
		s.latest.usage = *totals.Usage
	}
	if totals.Cost != nil {
		totals.Cost.USD += s.earlier.usd
		totals.Unpriced += s.earlier.unpriced
		s.latest.usd, s.latest.unpriced = totals.Cost.USD, totals.Unpriced
	}
	totals.Calls += s.earlier.calls
	s.latest.calls = max(s.latest.calls, totals.Calls)
}

// pace waits for the moment that stands for a recorded time, and reports
// whether the session is still open.
func (s *session) pace(at time.Duration) bool {
	for s.speed > 0 && s.ctx.Err() == nil {
		rest := (at-s.since)/time.Duration(s.speed) - time.Since(s.from)
		if rest <= 0 {
			break
		}
		select {
		case <-s.ctx.Done():
		case <-time.After(min(rest, heartbeat)):
			s.sink.Emit(drivers.Main, &drivers.Alive{})
		}
	}
	return s.ctx.Err() == nil
}

// settle goes no further than the recorded agent could without its answer.
func (s *session) settle(record journal.Record, settled *journal.Settled) {
	id, open := s.prompts[settled.N]
	if delete(s.prompts, settled.N); !open {
		return
	}
	recorded := settled.Answer.Outcome
	if recorded == journal.Withdrawn {
		if !s.pace(record.At) {
			return
		}
		if _, answered := s.takeAnswer(id); !answered {
			s.sink.Emit(record.Agent, &drivers.Withdrawn{ID: id})
		}
		return
	}
	outcome, answered := s.takeAnswer(id)
	for ; !answered; outcome, answered = s.takeAnswer(id) {
		select {
		case <-s.answered:
		case <-s.ctx.Done():
			return
		}
	}
	s.since, s.from = record.At, time.Now()
	if outcome != recorded {
		s.sink.Emit(record.Agent, &drivers.Notice{Warning: true, Text: fmt.Sprintf("this was %s in the recording, which goes on as it was", recorded)})
	}
}

func (s *session) takeAnswer(id string) (drivers.Outcome, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiting := s.answers[id]
	if len(waiting) == 0 {
		return "", false
	}
	if s.answers[id] = waiting[1:]; len(waiting) == 1 {
		delete(s.answers, id)
	}
	return waiting[0], true
}

func (s *session) Answer(id string, answer drivers.Answer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[id] = append(s.answers[id], answer.Outcome)
	chans.Signal(s.answered)
	return nil
}

func (s *session) Send(string) error      { return drivers.ErrUnsupported }
func (s *session) Interrupt() error       { return drivers.ErrUnsupported }
func (s *session) StopAgent(string) error { return drivers.ErrUnsupported }

func (s *session) Close() {
	s.stop()
	s.worker.Wait()
}
