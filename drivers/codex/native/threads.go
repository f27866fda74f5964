package native

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A liveThread is one that the daemon has loaded.
type liveThread struct {
	threadInfo
	// described is set once the daemon has said what the thread is.
	described  bool
	subscribed bool
	turn       string
	// edits has the open patches, which the requests for them lack.
	edits    map[string]*drivers.ToolCall
	requests []*request
	// question is one that came in a message, until the user's next message.
	question *request
	// changedAt is when its status or its requests last changed.
	changedAt time.Time
}

type threadInfo struct {
	ID        string       `json:"id"`
	Root      string       `json:"sessionId"`
	Parent    string       `json:"parentThreadId"`
	Ephemeral bool         `json:"ephemeral"`
	Folder    string       `json:"cwd"`
	CreatedAt int64        `json:"createdAt"`
	Status    threadStatus `json:"status"`
}

type threadStatus struct {
	Type string `json:"type"`
	// Flags say what it waits for.
	Flags []string `json:"activeFlags"`
}

func (t *liveThread) active() bool { return t.Status.Type == "active" }

func (t *liveThread) root() string {
	if t.Parent == "" {
		return t.ID
	}
	return cmp.Or(t.Root, t.Parent)
}

// missesRequest reports whether the thread waits for a request that has not reached us.
func (t *liveThread) missesRequest() bool {
	return !t.Ephemeral && len(t.Status.Flags) > 0 && len(t.requests) == 0
}

// ask makes a call by which we learn something. If it fails, we go on without.
func ask[R any](d *daemon, method string, params any, learn func(R, error)) {
	d.pending++
	protocol.Call(&d.peer, method, params, func(result R, err error) {
		d.pending--
		learn(result, err)
	})
}

// catchUp learns of the loaded threads, and of the requests that already wait.
func (d *daemon) catchUp(ctx context.Context) {
	type loaded struct {
		IDs []string `json:"data"`
	}
	d.mu.Lock()
	ask(d, "thread/loaded/list", struct{}{}, func(threads loaded, _ error) {
		for _, id := range threads.IDs {
			d.thread(id)
		}
	})
	d.mu.Unlock()
	_ = d.until(ctx, func() bool { // what comes later is reported later
		return d.pending == 0 && !slices.ContainsFunc(slices.Collect(maps.Values(d.threads)), (*liveThread).missesRequest)
	})
}

// notice takes note of a thread whose lock the daemon holds, and tries again a
// subscription that has failed.
func (d *daemon) notice(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if t := d.thread(id); t.described && t.active() && !t.subscribed && !t.Ephemeral {
		d.subscribe(t)
	}
}

type threadReply struct {
	Thread threadInfo `json:"thread"`
	Page   turnsPage  `json:"initialTurnsPage"`
}

// thread finds a thread, or makes it and asks what it is.
func (d *daemon) thread(id string) *liveThread {
	if t := d.threads[id]; t != nil {
		return t
	}
	t := &liveThread{threadInfo: threadInfo{ID: id}, edits: map[string]*drivers.ToolCall{}}
	d.threads[id] = t
	ask(d, "thread/read", protocol.TurnParams{ThreadID: id}, func(reply threadReply, err error) {
		if err != nil || reply.Thread.ID != id {
			delete(d.threads, id) // its lock brings it up again
			return
		}
		// A notification that came meanwhile may be newer than the reply.
		status := reply.Thread.Status
		if t.Status.Type != "" {
			status = t.Status
		}
		t.threadInfo, t.described = reply.Thread, true
		d.setStatus(t, status)
	})
	return t
}

// setStatus keeps us subscribed to a thread just while it works. A subscriber keeps
// a thread loaded and locked, and subscribing would load one that is not.
func (d *daemon) setStatus(t *liveThread, status threadStatus) {
	t.Status, t.changedAt = status, time.Now()
	switch {
	case d.threads[t.ID] != t:
	case status.Type == "notLoaded":
		delete(d.threads, t.ID)
	case !t.described:
	case !t.active():
		// A new subagent subscribes us unasked, so this is sent in any case.
		t.subscribed, t.requests, t.turn = false, nil, ""
		clear(t.edits)
		d.peer.Call("thread/unsubscribe", protocol.TurnParams{ThreadID: t.ID}, nil)
		d.readLastTurn(t)
	case !t.subscribed && !t.Ephemeral:
		d.subscribe(t)
	}
}

type pageParams struct {
	ThreadID string `json:"threadId,omitzero"`
	Limit    int    `json:"limit"`
	View     string `json:"itemsView"`
}

type turnsPage struct {
	Turns []struct {
		ID     string           `json:"id"`
		Status string           `json:"status"`
		Items  []jsontext.Value `json:"items"`
	} `json:"data"`
}

// subscribe also has the daemon send the requests that already wait.
func (d *daemon) subscribe(t *liveThread) {
	params := struct {
		ThreadID     string     `json:"threadId"`
		ExcludeTurns bool       `json:"excludeTurns"`
		Page         pageParams `json:"initialTurnsPage"`
	}{t.ID, true, pageParams{Limit: 1, View: "full"}}
	t.subscribed = true
	ask(d, "thread/resume", params, func(reply threadReply, err error) {
		switch {
		case err != nil: // as it is before a thread's first line is on disk
			t.subscribed = false
		case !t.active():
			d.peer.Call("thread/unsubscribe", protocol.TurnParams{ThreadID: t.ID}, nil)
		default:
			t.readPage(reply.Page)
		}
	})
}

// readLastTurn looks for a question that the turn has left open.
func (d *daemon) readLastTurn(t *liveThread) {
	if t.Ephemeral || t.Parent != "" {
		return
	}
	ask(d, "thread/turns/list", pageParams{ThreadID: t.ID, Limit: 1, View: "full"}, func(page turnsPage, err error) {
		if err == nil && !t.active() {
			t.readPage(page)
		}
	})
}

func (t *liveThread) readPage(page turnsPage) {
	for _, turn := range page.Turns {
		if turn.Status == "inProgress" {
			t.turn = turn.ID
		}
		for _, item := range turn.Items {
			t.noteItem(item)
		}
	}
}

func (t *liveThread) noteItem(raw jsontext.Value) {
	switch it, ok := protocol.ReadItem(raw); {
	case !ok:
	case it.Type == "fileChange" && it.Status == "inProgress":
		t.edits[it.ID] = it.Call()
	case it.Type == "fileChange":
		delete(t.edits, it.ID)
	case it.Type == "userMessage":
		t.question = nil
	case len(it.Questions) > 0:
		t.question = &request{id: t.ID + "/" + it.ID, questions: it.Questions, since: startOf(raw)}
	}
}

func (d *daemon) notified(method string, params jsontext.Value) {
	id := cmp.Or(jsonx.String(jsonx.Member(params, "threadId")), jsonx.String(jsonx.Member(params, "thread", "id")))
	t := d.threads[id]
	var status threadStatus
	switch {
	case id == "":
	case method == "thread/started":
		d.thread(id)
	case method == "thread/status/changed" && jsonx.Decode(jsonx.Member(params, "status"), &status) == nil:
		d.setStatus(d.thread(id), status)
	case t == nil:
	case method == "thread/closed":
		delete(d.threads, id)
	case method == "turn/started":
		t.turn = jsonx.String(jsonx.Member(params, "turn", "id"))
	case method == "item/started" || method == "item/completed":
		t.noteItem(jsonx.Member(params, "item"))
	case method == "item/fileChange/patchUpdated":
		patch := protocol.Item{Type: "fileChange", ID: jsonx.String(jsonx.Member(params, "itemId"))}
		if jsonx.Decode(jsonx.Member(params, "changes"), &patch.Changes) == nil {
			t.edits[patch.ID] = patch.Call()
		}
	case method == "serverRequest/resolved":
		t.forget(jsonx.Member(params, "requestId"))
	}
}

// sessions reports each tree of threads as one session.
func (d *daemon) sessions() []native.Open {
	d.mu.Lock()
	defer d.mu.Unlock()
	var open []native.Open
	for _, id := range slices.Sorted(maps.Keys(d.threads)) {
		t := d.threads[id]
		if !t.described || t.Ephemeral {
			continue
		}
		i := slices.IndexFunc(open, func(session native.Open) bool { return session.ID == t.root() })
		if i < 0 {
			i, open = len(open), append(open, native.Open{ID: t.root(), PID: d.pid, Folder: t.Folder, Status: native.Idle, NoSend: mainClosed})
		}
		session := &open[i]
		if t.Parent == "" {
			session.Folder, session.Started, session.NoSend = t.Folder, time.Unix(t.CreatedAt, 0), ""
		}
		if t.active() {
			session.Status = native.Working
		}
		session.Requests = append(session.Requests, t.waiting()...)
		slices.SortStableFunc(session.Requests, func(a, b native.Request) int { return a.Since.Compare(b.Since) })
	}
	return open
}

const mainClosed = "Codex has closed the main agent, and still has its subagents open"
