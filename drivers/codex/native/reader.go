package native

import (
	"cmp"
	"iter"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A reader translates the files of one session.
type reader struct {
	session  string
	follower native.Follower[record]
	// files goes by name, and linesRead by path: Codex moves a file when it archives
	// or compresses it, and what was read of it must not come again.
	files     map[string]*file
	linesRead map[string]int
	threads   map[string]*thread

	// now is the time of the record being read, and events are those that came of it.
	now    time.Time
	events []native.Event
	// turnPending is set from the start of a turn until it is known whether the user began it.
	turnPending bool
}

type file struct {
	rollout
	thread *thread
	lines  int
}

// A thread is one agent.
type thread struct {
	header
	agent    string
	identity drivers.Identity
	calls    map[string]*openCall
	end      *drivers.Completed // how a subagent's last turn ended, until the next starts
	hasTask  bool
}

// Read returns a reader for a session.
func (*Home) Read(session string) native.Reader {
	rd := &reader{session: session, files: map[string]*file{}, linesRead: map[string]int{}, threads: map[string]*thread{}}
	rd.follower.Parse = rd.parse
	return rd
}

func (rd *reader) file(path string) *file {
	name := strings.TrimSuffix(filepath.Base(path), ".zst")
	if rd.files[name] == nil {
		rd.files[name] = &file{}
	}
	return rd.files[name]
}

func (rd *reader) thread(id string) *thread {
	if rd.threads[id] == nil {
		rd.threads[id] = &thread{agent: rd.agent(id), calls: map[string]*openCall{}}
	}
	return rd.threads[id]
}

func (rd *reader) agent(thread string) string {
	if thread == rd.session {
		return drivers.Main
	}
	return thread
}

func (rd *reader) parse(path string, line []byte) (record, time.Time, bool) {
	f := rd.file(path)
	if rd.linesRead[path]++; rd.linesRead[path] <= f.lines {
		return record{}, time.Time{}, false
	}
	f.lines++
	r, ok := readRecord(line)
	return r, r.time(), ok
}

func (rd *reader) Read(paths []string) iter.Seq[native.Event] {
	return func(yield func(native.Event) bool) {
		for line := range rd.follower.Read(paths) {
			rd.now, rd.events = line.At, rd.events[:0]
			rd.translate(rd.file(line.Path), &line.Row)
			for i, event := range rd.events {
				if i == 0 {
					event.Raw = line.Raw
				}
				if !yield(event) {
					return
				}
			}
		}
	}
}

func (rd *reader) emit(t *thread, body drivers.Body) {
	switch body.(type) {
	case *drivers.Identity, *drivers.Context:
	case *native.UserMessage:
		rd.turnPending = false
	default:
		if rd.turnPending && t.agent == drivers.Main {
			rd.turnPending = false
			rd.emit(t, &native.TurnStarted{})
		}
	}
	rd.events = append(rd.events, native.Event{At: rd.now, Agent: t.agent, Body: body})
}

func (rd *reader) translate(f *file, r *record) {
	if h, first := f.begin(r); first {
		f.thread = rd.thread(h.ID)
		rd.begin(f.thread, h)
		return
	}
	if !f.owns(r) {
		return
	}
	switch t := f.thread; string(r.name()) {
	case "token_usage_record", "token_count":
		rd.bill(f, r)
	case "turn_context":
		rd.turnContext(f, r)
	default:
		if !t.Helper { // its parent's file repeats what it did
			rd.show(t, r)
		}
	}
}

func (rd *reader) begin(t *thread, h header) {
	again := t.ID != ""
	t.header = h
	switch {
	case again:
		rd.emit(t, &drivers.Notice{Text: rewound})
	case t.agent == drivers.Main:
		rd.emit(t, &drivers.Identity{ID: h.ID, Version: h.Version, Session: h.ID, ResumeCommand: []string{"codex", "resume", h.ID}})
		if h.ForkedFrom != "" {
			rd.emit(t, &drivers.Notice{Text: "forked from the session " + h.ForkedFrom + ", which has the earlier turns"})
		}
	case !h.Helper:
		spawn := drivers.Spawn{Parent: rd.agent(h.Parent)}
		if !t.hasTask {
			spawn.Name = cmp.Or(h.Name, h.Nickname)
		}
		rd.spawn(t, spawn)
	}
}

func (rd *reader) spawn(t *thread, spawn drivers.Spawn) {
	if t.agent == drivers.Main {
		return
	}
	rd.emit(t, &spawn)
	if t.end != nil {
		rd.emit(t, new(*t.end)) // or a late word of it would revive it
	}
}

func (rd *reader) bill(f *file, r *record) {
	payer := f.thread
	if payer.Helper {
		payer = rd.thread(cmp.Or(payer.Parent, rd.session))
	}
	if call, ok := f.call(r); ok {
		rd.emit(payer, &call)
	}
	if payer == f.thread && !r.is("token_usage_record") {
		if context := protocol.ReadCounters(r.member("info")).Context; context.Used > 0 {
			rd.emit(payer, &context)
		}
	}
}

func (rd *reader) turnContext(f *file, r *record) {
	var now drivers.Identity
	r.members(func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "model":
			now.Model = jsonx.String(value)
		case "effort":
			now.Effort = jsonx.String(value)
		case "approval_policy":
			now.Mode = jsonx.String(value)
		}
	})
	f.Model = cmp.Or(now.Model, f.Model)
	if t := f.thread; !t.Helper && !reflect.DeepEqual(now, t.identity) {
		t.identity = now
		rd.emit(t, &now)
	}
}

func (rd *reader) show(t *thread, r *record) {
	switch string(r.name()) {
	case "task_started":
		t.end = nil
		rd.turnPending = rd.turnPending || t.agent == drivers.Main
		rd.spawn(t, drivers.Spawn{Parent: rd.agent(t.Parent)})
	case "task_complete":
		end := drivers.Completed{Status: drivers.AgentCompleted, Result: r.text("last_agent_message")}
		if failure := r.failure(); failure != "" {
			end = drivers.Completed{Status: drivers.AgentFailed, Result: failure}
		}
		rd.endTurn(t, end)
	case "turn_aborted":
		rd.endTurn(t, drivers.Completed{Status: drivers.AgentCancelled})
	case "response_item":
		rd.responseItem(t, r)
	case "item_completed":
		if t.HasItems {
			rd.item(t, r.member("item"))
		}
	case "error", "warning":
		rd.emit(t, protocol.Warning("%s", r.text("message")))
	default:
		if !t.HasItems {
			rd.olderEvent(t, r)
		}
	}
}

// olderEvent shows what files without items have in their place.
func (rd *reader) olderEvent(t *thread, r *record) {
	switch string(r.name()) {
	case "user_message":
		rd.userSaid(t, r.userText())
	case "agent_message":
		rd.emit(t, &drivers.Message{Text: r.text("message")})
	case "agent_reasoning":
		rd.emit(t, &drivers.Message{Thinking: true, Text: r.text("text")})
	case "compacted":
		rd.emit(t, (&protocol.Item{Type: "contextCompaction"}).Completed())
	case "thread_rolled_back":
		rd.emit(t, &drivers.Notice{Text: rewound})
	case "sub_agent_activity":
		if r.text("kind") == "started" {
			rd.spawned(t, r.text("agent_thread_id"), drivers.Spawn{CallID: r.text("event_id"), Name: path.Base(r.text("agent_path"))})
		}
	}
}

const rewound = "the conversation was rewound; it goes on from an earlier message"

// spawned announces a child from its parent's file.
func (rd *reader) spawned(parent *thread, id string, spawn drivers.Spawn) {
	if child := rd.thread(id); id != "" && child != parent {
		spawn.Parent, child.hasTask = parent.agent, true
		rd.spawn(child, spawn)
	}
}

// userSaid takes a message to an agent. A subagent's first is its task.
func (rd *reader) userSaid(t *thread, text string) {
	switch {
	case text == "":
	case t.agent == drivers.Main:
		rd.emit(t, &native.UserMessage{Text: text})
	case !t.hasTask && t.Name == "":
		t.hasTask = true
		rd.spawn(t, drivers.Spawn{Parent: rd.agent(t.Parent), Name: protocol.NameFromTask(text), Prompt: text})
	}
}

func (rd *reader) endTurn(t *thread, end drivers.Completed) {
	rd.abandonCalls(t)
	if t.agent != drivers.Main {
		t.end = &end
		rd.emit(t, new(end))
		return
	}
	if end.Status == drivers.AgentFailed {
		rd.emit(t, protocol.Warning("%s", end.Result))
	}
	rd.emit(t, &native.TurnEnded{Interrupted: end.Status == drivers.AgentCancelled})
}
