package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/drivers/redact"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
)

// ErrOnlyWatched refuses what only a run of fanloft's own can do.
var ErrOnlyWatched = errors.New("this session was started elsewhere, so fanloft only watches it and passes on your answers")

var errEnded = errors.New("the session has ended")

// Do implements [api.Run].
func (s *Session) Do(ctx context.Context, command api.Command) (result api.Result, err error) {
	v := s.view.Load()
	switch c := command.(type) {
	case api.Answer:
		err = s.answer(ctx, v, c)
	case api.HandBack:
		err = s.handBack(ctx, v.request(c.Prompt))
	case api.Send:
		return s.send(ctx, v, c)
	case api.Interrupt:
		err = s.interrupt(ctx, v, c)
	case api.GoTo:
		return goTo(ctx, v)
	case api.MarkRead:
		s.markRead()
	default:
		err = ErrOnlyWatched
	}
	return result, err
}

func (s *Session) vet() error { return s.source.watcher.config.Vet(os.Getpid()) }

func checkCase(id string) error {
	if id != "" && id != caseID {
		return fmt.Errorf("there is no case %q; a session that was started elsewhere has only %q", id, caseID)
	}
	return nil
}

func (s *Session) answer(ctx context.Context, v *view, c api.Answer) error {
	r := v.request(c.Prompt)
	switch {
	case r == nil:
		return api.ErrSettled
	case r.ReadOnly != "":
		return errors.New(r.ReadOnly)
	}
	if err := cmp.Or(api.CheckAnswer(r.Prompt, c.Answer), s.vet()); err != nil {
		return err
	}
	// The agent may record its outcome before it has acknowledged the answer.
	given := &journal.Settled{By: journal.ByOperator, Answer: redact.Answer(r.Prompt, c.Answer), From: c.From}
	s.swapAnswer(r.n, nil, given)
	var err error
	if r.offer != nil {
		err = r.offer.Answer(ctx, &c.Answer)
	} else {
		err = s.source.agent.Answer(ctx, r.Prompt.ID, c.Answer)
	}
	if err != nil {
		s.swapAnswer(r.n, given, nil)
	}
	return err
}

func (s *Session) swapAnswer(n int, old, given *journal.Settled) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.journals {
		t.swapAnswer(n, old, given)
	}
}

func (s *Session) handBack(ctx context.Context, r *request) error {
	switch {
	case r == nil:
		return api.ErrSettled
	case r.offer == nil:
		return errors.New("the session's own terminal already shows that prompt")
	}
	return r.offer.Answer(ctx, nil)
}

func (s *Session) send(ctx context.Context, v *view, c api.Send) (api.Result, error) {
	if err := cmp.Or(checkCase(c.Case), s.vet()); err != nil {
		return api.Result{}, err
	}
	switch {
	case strings.TrimSpace(c.Text) == "":
		return api.Result{}, errors.New("there is nothing to send")
	case v.open.NoSend != "":
		return api.Result{}, v.refusal(v.open.NoSend)
	case !v.summary.Live:
		return s.takeOver(ctx, v, c)
	}
	if err := s.source.agent.Send(ctx, s.id, c.Text); err != nil {
		return api.Result{}, err
	}
	// Whoever waits for the session next must find this turn, and not the last.
	const startTime, gap = 3 * time.Second, 10 * time.Millisecond
	for until := time.Now().Add(startTime); time.Now().Before(until) && ctx.Err() == nil; time.Sleep(gap) {
		if now := s.view.Load(); now.status != journal.Idle || now.summary.AlertCount != v.summary.AlertCount {
			break
		}
	}
	return api.Result{}, nil
}

func (s *Session) interrupt(ctx context.Context, v *view, c api.Interrupt) error {
	switch err := checkCase(c.Case); {
	case err != nil:
		return err
	case !v.summary.Live:
		return errEnded
	case v.open.NoInterrupt != "":
		return v.refusal(v.open.NoInterrupt)
	}
	return s.source.agent.Interrupt(ctx, s.id)
}

// refusal adds where the operator can do it instead.
func (v *view) refusal(why string) error {
	if v.summary.Where == "" {
		return errors.New(why)
	}
	return fmt.Errorf("%s; it runs in %s", why, v.summary.Where)
}

func (s *Session) markRead() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.view.Load(); s.shown && v.unread() {
		s.publish(v.with(func(summary *api.Summary) {
			summary.Turns = slices.Clone(summary.Turns)
			summary.Turns[0].Unread = false
		}))
	}
}

func goTo(ctx context.Context, v *view) (api.Result, error) {
	switch {
	case !v.summary.Live:
		return api.Result{}, errEnded
	case v.open.Terminal == 0:
		return api.Result{Text: "the session does not say which terminal shows it; it works in " + v.summary.Folder}, nil
	}
	theirs := native.TerminalOf(v.open.Terminal)
	result := api.Result{Text: "the session runs in " + theirs.String()}
	if theirs.Pane == "" || theirs.Server != native.TerminalOf(os.Getpid()).Server {
		return result, nil
	}
	tmux := exec.CommandContext(ctx, "tmux", "-S", theirs.Server, "select-window", "-t", theirs.Pane, ";", "select-pane", "-t", theirs.Pane, ";", "switch-client", "-t", theirs.Pane)
	if output, err := tmux.CombinedOutput(); err != nil {
		return api.Result{}, fmt.Errorf("%s, but tmux cannot go there: %s", result.Text, cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return result, nil
}
