package native

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A request waits in the daemon, or is a question that came in a message.
type request struct {
	// id is the same for every client, and never comes again.
	id    string
	since time.Time
	rpc.Request
	questions []protocol.AsyncQuestion
	// answered is set once we have sent an answer.
	answered bool
}

// startOf returns when a request or an item began.
func startOf(object jsontext.Value) time.Time {
	if ms := number(jsonx.Member(object, "startedAtMs")); ms > 0 {
		return time.UnixMilli(ms)
	}
	return time.Now()
}

func (d *daemon) requested(incoming rpc.Request) {
	thread := jsonx.String(jsonx.Member(incoming.Params, "threadId"))
	if thread == "" || protocol.Unsupported[incoming.Method] != "" {
		return // it is for the client that started the thread
	}
	// The daemon numbers its requests from 0 each time it starts.
	id := fmt.Sprintf("%s/%s/%d-%s", thread, jsonx.String(jsonx.Member(incoming.Params, "turnId")), d.pid, incoming.ID)
	if t := d.thread(thread); !slices.ContainsFunc(t.requests, func(r *request) bool { return r.id == id }) {
		t.requests = append(t.requests, &request{id: id, since: startOf(incoming.Params), Request: incoming})
	}
}

func (t *liveThread) forget(requestID jsontext.Value) {
	t.requests = slices.DeleteFunc(t.requests, func(r *request) bool { return bytes.Equal(r.ID, requestID) })
	t.changedAt = time.Now()
}

func (t *liveThread) all() []*request {
	if t.question == nil {
		return t.requests
	}
	return append(slices.Clip(t.requests), t.question)
}

// read translates a request anew each time, since its patch may come after it.
func (t *liveThread) read(r *request) (protocol.Request, error) {
	if r.questions != nil {
		return protocol.Request{Prompt: protocol.AsyncPrompt(r.questions)}, nil
	}
	kind, known := protocol.Requests[r.Method]
	if !known {
		return protocol.Request{}, errors.New("it is of a kind that fanloft does not know")
	}
	return kind.Read(r.Params, func(origin protocol.Origin) *drivers.ToolCall { return t.edits[origin.ItemID] })
}

// waiting lists the thread's requests. One that cannot be shown is listed as such.
func (t *liveThread) waiting() (requests []native.Request) {
	add := func(id string, since time.Time, prompt drivers.Prompt, problem error) {
		request := native.Request{Prompt: &prompt, Since: since}
		if problem != nil {
			prompt = drivers.Prompt{Type: drivers.Approve, Text: "Codex waits for an answer."}
			request.ReadOnly = fmt.Sprintf("answer it in Codex's own terminal, since %v", problem)
		}
		if prompt.ID = id; t.Parent != "" {
			request.Agent = t.ID
		}
		requests = append(requests, request)
	}
	for _, r := range t.all() {
		read, err := t.read(r)
		add(r.id, r.since, read.Prompt, err)
	}
	if t.missesRequest() && time.Since(t.changedAt) > promptDelay {
		add(t.ID+"/"+t.turn+"/unseen", t.changedAt, drivers.Prompt{}, errors.New("the daemon has not passed the request on"))
	}
	return requests
}

func (h *Home) connected() (*daemon, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.daemon == nil {
		return nil, errors.New("no session is open in Codex's daemon")
	}
	return h.daemon, nil
}

// Answer returns once the daemon has settled the request.
func (h *Home) Answer(ctx context.Context, id string, answer drivers.Answer) error {
	d, err := h.connected()
	if err != nil {
		return err
	}
	return d.answer(ctx, id, answer)
}

// A claim is a request that we are about to answer.
type claim struct {
	thread  *liveThread
	request *request
	read    protocol.Request
	// result is nil for a question that came in a message.
	result any
	turn   string
}

// claim marks a request as answered, if it waits and the answer suits it.
func (d *daemon) claim(id string, answer drivers.Answer) (c claim, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, t := range d.threads {
		for _, r := range t.all() {
			if r.id == id && !r.answered {
				c = claim{thread: t, request: r, turn: t.turn}
			}
		}
	}
	if c.request == nil {
		return c, native.ErrSettled
	}
	if c.read, err = c.thread.read(c.request); err != nil {
		return c, fmt.Errorf("that prompt cannot be answered from here, since %w", err)
	}
	if answer.Outcome != drivers.Denied && !protocol.Grants(&c.read.Prompt, answer) {
		return c, errors.New("that answer does not fit the prompt")
	}
	if c.request.questions == nil {
		c.result, err = c.read.Result(answer)
	}
	c.request.answered = err == nil
	return c, err
}

func (d *daemon) answer(ctx context.Context, id string, answer drivers.Answer) error {
	c, err := d.claim(id, answer)
	if err != nil {
		return err
	}
	if c.result == nil {
		return d.answerInMessage(ctx, c, answer)
	}
	// No result has a field for a reason, so that goes first, for the model to read with the denial.
	var reasonLost error
	if answer.Outcome == drivers.Denied && answer.Reason != "" {
		steer := protocol.TurnParams{ThreadID: c.thread.ID, ExpectedTurn: cmp.Or(c.read.TurnID, c.turn), Input: protocol.TextInput(c.read.Denial(answer.Reason))}
		reasonLost = d.call(ctx, "turn/steer", steer)
	}
	settled := func() bool {
		return d.threads[c.thread.ID] != c.thread || !slices.Contains(c.thread.requests, c.request)
	}
	d.mu.Lock()
	late := settled()
	if !late {
		d.peer.Reply(c.request.ID, c.result)
	}
	d.mu.Unlock()
	if late {
		return native.ErrSettled
	}
	if err := d.until(ctx, settled); err != nil || reasonLost == nil {
		return err
	}
	message := c.read.Denial(answer.Reason)
	if c.thread.Parent != "" { // which takes no messages
		message = fmt.Sprintf("I declined %s for one of your subagents. Pass on my reason: %s", c.read.Subject(), answer.Reason)
	}
	if err := d.send(ctx, c.thread.root(), message); err != nil {
		return fmt.Errorf("it was denied, but the reason was not delivered: %w", err)
	}
	return nil
}

func (d *daemon) answerInMessage(ctx context.Context, c claim, answer drivers.Answer) error {
	err := d.send(ctx, c.thread.ID, protocol.AsyncReply(&c.read.Prompt, answer))
	d.mu.Lock()
	defer d.mu.Unlock()
	if c.request.answered = err == nil; err == nil && c.thread.question == c.request {
		c.thread.question = nil
		d.changed()
	}
	return err
}

// Send starts a turn of the main agent, or steers the one that runs.
func (h *Home) Send(ctx context.Context, session, text string) error {
	d, err := h.connected()
	if err != nil {
		return err
	}
	return d.send(ctx, session, text)
}

func (d *daemon) send(ctx context.Context, thread, text string) error {
	return d.call(ctx, "turn/start", protocol.TurnParams{ThreadID: thread, Input: protocol.TextInput(text)})
}

// Interrupt ends the turn of every agent in the session.
func (h *Home) Interrupt(ctx context.Context, session string) error {
	d, err := h.connected()
	if err != nil {
		return err
	}
	var running []*liveThread
	var turns []protocol.TurnParams
	err = d.until(ctx, func() bool { // a turn that has just begun may not be known yet
		running, turns = nil, nil
		for _, t := range d.threads {
			if t.described && t.root() == session && t.active() {
				running, turns = append(running, t), append(turns, protocol.TurnParams{ThreadID: t.ID, TurnID: t.turn})
			}
		}
		return !slices.ContainsFunc(running, func(t *liveThread) bool { return t.turn == "" })
	})
	if err == nil && len(turns) == 0 {
		return errors.New("no agent of that session is at work in Codex's daemon")
	}
	for i, turn := range turns {
		refusal := d.call(ctx, "turn/interrupt", turn)
		d.mu.Lock()
		if running[i].turn == turn.TurnID { // or else it has ended by itself
			err = cmp.Or(err, refusal)
		}
		d.mu.Unlock()
	}
	return err
}
