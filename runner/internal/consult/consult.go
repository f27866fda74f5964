// Package consult puts one question to an agent that has no tools, as the
// persona answerer and the judge check both do.
package consult

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/chans"
)

const maxReplyBytes = 1 << 20

// An Agent is a driver with its settings. Only its name is stored with a run,
// since its settings may hold keys.
type Agent struct {
	Name   string         `json:"name"`
	Driver drivers.Driver `json:"-"`
	Config drivers.Config `json:"-"`
}

// A Request is a question, and the place to ask it in.
type Request struct {
	CaseID, Prompt string
	// Host runs the agent in Scratch: an absolute folder that exists and is no workspace.
	Host    drivers.Host
	Scratch string
	Timeout time.Duration
	// OnSpend, if set, is told what the agent used before Ask returns.
	OnSpend func(*drivers.Spend)
}

// Ask returns the last message of a fresh session, whose processes are gone by then.
func (a Agent) Ask(ctx context.Context, r Request) (reply string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("its %v were up", r.Timeout))
	defer cancel()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case a.Driver == nil:
		return "", fmt.Errorf("there is no agent %q", a.Name)
	}
	l := &listener{wake: make(chan struct{}, 1)}
	session, err := a.Driver.Start(ctx, drivers.Spec{
		Config: a.Config, CaseID: r.CaseID, Prompt: r.Prompt, NoTools: true,
		Host: r.Host, Dir: r.Scratch, RunDir: r.Scratch, ArtifactsDir: r.Scratch,
	}, l)
	if err != nil {
		return "", fmt.Errorf("its agent did not start: %w", err)
	}
	err = l.await(ctx, session)
	// Usage can come late, and nothing is emitted once the session is closed.
	session.Close()
	if r.OnSpend != nil {
		for _, spend := range l.bill.spends() {
			spend.Model = cmp.Or(spend.Model, a.Config.Model)
			r.OnSpend(spend)
		}
	}
	return string(l.reply), err
}

// Decode reads a reply that is one JSON value, bare or in one Markdown fence.
// It refuses any other text, and repeated keys.
func Decode(reply string, out any, options ...json.Options) error {
	opening, rest, _ := strings.Cut(strings.TrimSpace(reply), "\n")
	inside, closed := strings.CutSuffix(rest, "```")
	if opening = strings.ToLower(strings.TrimSpace(opening)); closed && (opening == "```" || opening == "```json") {
		reply = inside
	}
	return json.Unmarshal([]byte(reply), out, options...)
}

// A listener is the sink of the session.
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
			l.onMessage(body)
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
	chans.Signal(l.wake)
}

func (l *listener) onMessage(message *drivers.Message) {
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
			if err := session.Answer(id, drivers.Answer{Outcome: drivers.Denied, Reason: "You have no tools here. Reply with the JSON verdict alone."}); err != nil {
				return err
			}
		}
	}
}
