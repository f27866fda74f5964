package drivertest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A Model follows a script on loopback. It serves Anthropic Messages, OpenAI
// Responses, Chat Completions and Gemini, streamed or not, under any prefix.
type Model struct {
	URL string

	script Script
	serial atomic.Int64

	mu       sync.Mutex
	requests []Request
	billed   map[string]drivers.Usage
}

// NewModel serves script until the test ends.
func NewModel(t testing.TB, script Script) *Model {
	m := &Model{script: script, billed: map[string]drivers.Usage{}}
	ctx, dropHeldTurns := context.WithCancel(context.Background())
	server := httptest.NewUnstartedServer(http.HandlerFunc(m.serve))
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Start()
	t.Cleanup(func() {
		dropHeldTurns()
		server.Close()
	})
	m.URL = server.URL
	return m
}

// Billed returns what the turns of these markers have cost so far, or with no
// markers what all have.
func (m *Model) Billed(markers ...string) drivers.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	var sum drivers.Usage
	for marker, usage := range m.billed {
		if len(markers) == 0 || slices.Contains(markers, marker) {
			sum = sum.Plus(usage)
		}
	}
	return sum
}

// Requests returns the calls so far, held and refused ones included.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Heard reports whether a scripted conversation held text. It searches the
// JSON as it was sent, so text should need no escapes.
func (m *Model) Heard(text string) bool {
	return slices.ContainsFunc(m.Requests(), func(r Request) bool {
		return r.Marker != "" && strings.Contains(r.Body, text)
	})
}

// A reply is a turn on its way out, with its tools' ids and input filled in.
type reply struct {
	Turn
	id, model string
}

// An api spells replies in one vendor's format.
type api struct {
	suffix string
	whole  func(reply) Object
	events func(reply) []Object
	// trailer follows the last event.
	trailer     string
	cacheWrites bool
}

var apis = []api{
	{suffix: "/messages", whole: anthropicMessage, events: anthropicEvents, cacheWrites: true},
	{suffix: "/responses", whole: response, events: responseEvents},
	{suffix: "/chat/completions", whole: chatCompletion, events: chatChunks, trailer: "data: [DONE]\n\n"},
	{suffix: ":generateContent", whole: geminiContent},
	{suffix: geminiStream, events: geminiChunks},
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	at := slices.IndexFunc(apis, func(a api) bool { return strings.HasSuffix(r.URL.Path, a.suffix) })
	if at < 0 || r.Method != http.MethodPost {
		// This satisfies every agent that lists models or counts tokens.
		writeJSON(w, http.StatusOK, Object{"data": []any{}, "models": []any{}, "input_tokens": 1, "totalTokens": 1})
		return
	}
	api := apis[at]
	var c conversation
	body, err := io.ReadAll(r.Body)
	if err = cmp.Or(err, jsonx.Decode(body, &c)); err != nil {
		refuse(w, Turn{Status: http.StatusBadRequest, Text: err.Error()})
		return
	}
	request, turn := m.admit(Request{Path: r.URL.Path, Header: r.Header, Body: string(body)}, c)
	if !turn.await(r.Context()) {
		return
	}
	if turn.Status != 0 {
		refuse(w, turn)
		return
	}
	if !api.cacheWrites {
		turn.Usage.CacheCreation = 0
	}
	m.mu.Lock()
	m.billed[request.Marker] = m.billed[request.Marker].Plus(turn.Usage)
	m.mu.Unlock()

	reply := m.fill(turn, request, cmp.Or(c.Model, "scripted"))
	if api.whole != nil && (!c.Stream || api.events == nil) {
		writeJSON(w, http.StatusOK, api.whole(reply))
		return
	}
	stream(r.Context(), w, api, reply)
}

// admit records a request and picks its turn.
func (m *Model) admit(request Request, c conversation) (Request, Turn) {
	turn := Turn{Text: "ok"}
	marker, index := m.script.locate(c)
	if index < len(m.script[marker]) {
		turn = m.script[marker][index]
	}
	if c.isSideRequest() && !turn.Toolless {
		marker, turn = "", Turn{Text: "ok"}
	}
	request.Marker, request.Turn = marker, index

	m.mu.Lock()
	defer m.mu.Unlock()
	attempts := 0
	for _, earlier := range m.requests {
		if earlier.Marker == marker && earlier.Turn == index {
			attempts++
		}
	}
	if turn.Refusals > 0 && attempts >= turn.Refusals {
		turn.Status = 0
	}
	m.requests = append(m.requests, request)
	return request, turn
}

func (m *Model) fill(turn Turn, request Request, model string) reply {
	turn.Tools = slices.Clone(turn.Tools)
	for i := range turn.Tools {
		tool := &turn.Tools[i]
		tool.ID = cmp.Or(tool.ID, fmt.Sprintf("call_%04d", m.serial.Add(1)))
		if tool.Compute != nil {
			tool.Input = tool.Compute(request)
		} else if tool.Input == nil {
			tool.Input = Object{}
		}
	}
	return reply{Turn: turn, id: fmt.Sprintf("%04d", m.serial.Add(1)), model: model}
}

// await reports whether the agent is still there when the turn is due.
func (t Turn) await(ctx context.Context) bool {
	if t.Hold != nil {
		select {
		case <-t.Hold:
		case <-ctx.Done():
		}
	}
	return pause(ctx, t.Delay)
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func stream(ctx context.Context, w http.ResponseWriter, api api, reply reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range api.events(reply) {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", jsonx.Encode(event))
		if http.NewResponseController(w).Flush() != nil || !pause(ctx, reply.Pace) {
			return
		}
	}
	fmt.Fprint(w, api.trailer)
}

var errorTypes = map[int]string{
	http.StatusBadRequest:      "invalid_request_error",
	http.StatusUnauthorized:    "authentication_error",
	http.StatusPaymentRequired: "billing_error",
	http.StatusForbidden:       "permission_error",
	http.StatusNotFound:        "not_found_error",
	http.StatusTooManyRequests: "rate_limit_error",
	529:                        "overloaded_error",
}

func refuse(w http.ResponseWriter, turn Turn) {
	maps.Copy(w.Header(), turn.Header)
	writeJSON(w, turn.Status, Object{"type": "error", "error": Object{
		"type":    cmp.Or(errorTypes[turn.Status], "api_error"),
		"message": cmp.Or(turn.Text, "the script refuses this request"),
	}})
}

func writeJSON(w http.ResponseWriter, status int, body Object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(jsonx.Encode(body)) // An agent may hang up at any time.
}

// words cuts text into the pieces in which it is streamed.
func words(text string) []string {
	return slices.DeleteFunc(strings.SplitAfter(text, " "), func(word string) bool { return word == "" })
}

// with returns a copy of base in which fields are replaced.
func with(base, fields Object) Object {
	merged := maps.Clone(base)
	maps.Copy(merged, fields)
	return merged
}

func (t Tool) arguments() string { return string(jsonx.Encode(t.Input)) }

// ending picks the reason that an API gives for the end of the reply.
func (r reply) ending(plain, calling string) string {
	if len(r.Tools) > 0 {
		return calling
	}
	return plain
}
