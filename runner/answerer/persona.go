package answerer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

const (
	defaultTimeout = 2 * time.Minute
	maxReplyBytes  = 1 << 20
)

// consult puts the prompt to a fresh session of the persona's agent.
func (c Config) consult(ctx context.Context, q Query) drivers.Answer {
	if slices.ContainsFunc(q.Prompt.Questions, func(question drivers.Question) bool { return question.Secret }) {
		return denial("A persona has no secrets to give.")
	}
	brief, err := briefing(c.Persona, q)
	if err != nil {
		return denial("The persona was not asked: %v.", err)
	}
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("its %v were up", timeout))
	defer cancel()
	reply, err := c.converse(ctx, q, brief)
	if err != nil {
		return denial("The persona gave no verdict: %v.", err)
	}
	answer, err := readVerdict(reply, q.Prompt)
	if err != nil {
		return denial("The persona gave no valid verdict: %v.", err)
	}
	return answer
}

func (c Config) converse(ctx context.Context, q Query, brief string) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	l := &listener{wake: make(chan struct{}, 1)}
	session, err := c.Driver.Start(ctx, drivers.Spec{
		Config: c.Agent, CaseID: q.Case, Prompt: brief, NoTools: true,
		Host: q.Host, Dir: q.Scratch, RunDir: q.Scratch, ArtifactsDir: q.Scratch,
	}, l)
	if err != nil {
		return "", fmt.Errorf("its agent did not start: %w", err)
	}
	err = l.await(ctx, session)
	// Usage can come late, and nothing is emitted once the session is closed.
	session.Close()
	if q.OnSpend != nil {
		for _, spend := range l.bill.spends() {
			q.OnSpend(spend)
		}
	}
	return string(l.reply), err
}

// A listener is the sink of a persona's session.
type listener struct {
	wake chan struct{}

	mu sync.Mutex
	// reply is the main agent's last message, and open is set while it grows.
	reply   []byte
	replyID string
	open    bool
	prompts []string
	ended   bool
	err     error
	bill    bill
}

func (l *listener) Wire(drivers.Direction, []byte) {}

func (l *listener) Emit(agentID string, body drivers.Body) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bill.note(body)
	if l.ended {
		return
	}
	switch body := body.(type) {
	case *drivers.Message:
		if agentID == drivers.Main && !body.Thinking {
			l.hear(body)
		}
	case *drivers.Prompt:
		l.prompts = append(l.prompts, body.ID)
	case *drivers.Done:
		l.ended = true
		if body.Interrupted {
			l.err = errors.New("it was interrupted")
		}
	case *drivers.Failure:
		l.ended, l.err = true, errors.New(body.Reason)
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *listener) hear(message *drivers.Message) {
	if !message.Delta || !l.open || message.ID != l.replyID {
		l.reply = l.reply[:0]
	}
	if len(l.reply)+len(message.Text) > maxReplyBytes {
		l.ended, l.err = true, fmt.Errorf("its reply passed %d MiB", maxReplyBytes>>20)
		return
	}
	l.reply, l.replyID, l.open = append(l.reply, message.Text...), message.ID, message.Delta
}

// await denies whatever the agent asks for until its turn is over.
func (l *listener) await(ctx context.Context, session drivers.Session) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-l.wake:
		}
		l.mu.Lock()
		prompts, ended, err := l.prompts, l.ended, l.err
		l.prompts = nil
		l.mu.Unlock()
		if ended {
			return err
		}
		for _, id := range prompts {
			if err := session.Answer(id, denial("You have no tools here. Reply with the JSON verdict alone.")); err != nil {
				return err
			}
		}
	}
}

// A bill gathers the usage of a session, however its agent reports it.
type bill struct {
	own, relayed []*drivers.Spend
	usage        drivers.Usage
	cost         *drivers.Cost
}

func (b *bill) note(body drivers.Body) {
	switch body := body.(type) {
	case *drivers.Spend:
		spend := *body
		if spend.Relayed = false; body.Relayed {
			b.relayed = append(b.relayed, &spend)
		} else {
			b.own = append(b.own, &spend)
		}
	case *drivers.Totals:
		if body.Usage != nil {
			b.usage = *body.Usage
		}
		b.cost = cmp.Or(body.Cost, b.cost)
	}
}

// spends returns the model calls, and then what the totals have beyond them.
func (b *bill) spends() []*drivers.Spend {
	spends := b.own
	if b.relayed != nil {
		spends = b.relayed
	}
	rest := &drivers.Spend{Usage: b.usage, Amends: spends != nil}
	unexplained := 0.0
	if b.cost != nil {
		unexplained = b.cost.USD
	}
	for _, spend := range spends {
		rest.Usage, rest.Model = rest.Usage.Since(spend.Usage), spend.Model
		if spend.Cost != nil {
			unexplained -= spend.Cost.USD
		}
	}
	if unexplained > 0 {
		rest.Cost = &drivers.Cost{USD: unexplained, Estimate: b.cost.Estimate}
	}
	if rest.Cost != nil || rest.Usage.Total() > 0 {
		spends = append(spends, rest)
	}
	return spends
}
