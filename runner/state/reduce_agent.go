package state

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// A reducer applies one record to its case.
type reducer struct {
	run    *Run
	c      *Case
	offset int64
	now    time.Duration
}

// agentEvent applies a body that came from a driver, and reports whether it was one.
func (r *reducer) agentEvent(a *Agent, body drivers.Body) bool {
	switch b := body.(type) {
	case *drivers.Message:
		r.message(a, b)
		a.Activity = ""
	case *drivers.ToolCall:
		r.call(a, b)
		a.Activity = ""
	case *drivers.ToolOutput:
		if open, ok := a.calls[b.ID]; ok {
			r.stream(open.row, b.Text)
		}
	case *drivers.ToolResult:
		r.result(a, b)
	case *drivers.Spend:
		r.spend(a, b)
	case *drivers.Totals:
		r.totals(b)
		return true
	case *drivers.Context:
		a.Context = drivers.Context{Used: cmp.Or(max(b.Used, 0), a.Context.Used), Size: cmp.Or(max(b.Size, 0), a.Context.Size)}
	case *drivers.Spawn:
		r.spawn(a, b)
	case *drivers.Completed:
		r.complete(a, b)
	case *drivers.Ready:
		r.c.Ready, r.c.Capabilities = true, b.Capabilities
	case *drivers.Identity:
		r.identify(a, b)
	case *drivers.Plan:
		a.Plan = r.offset
		r.add(a, Row{Kind: NoteRow, Topic: Upkeep})
	case *drivers.Unknown, *drivers.Notice:
		r.addRow(a, NoteRow, Closed)
	case *drivers.Activity:
		a.Activity = b.Text
	case *drivers.Background:
		r.c.Background = max(b.Tasks, 0)
	case *drivers.Menu:
		menu := &r.c.Menu
		menu.Modes, menu.Commands = newer(menu.Modes, b.Modes), newer(menu.Commands, b.Commands)
		menu.Models, menu.Efforts = newer(menu.Models, b.Models), newer(menu.Efforts, b.Efforts)
	case *drivers.Log:
		r.c.Log = append(r.c.Log, r.offset)
		return true
	default:
		return false
	}
	a.LastActive = r.now
	a.notePhase(r.now)
	return true
}

// keepsText reports whether the state depends on the text of a message or a
// result. For most, it holds only where the journal has it.
func (r *reducer) keepsText(a *Agent, body drivers.Body) bool {
	if message, ok := body.(*drivers.Message); ok {
		return message.Delta || a.Parent == nil
	}
	return len(r.c.partial) > 0
}

// newer returns the next list, unless it is empty.
func newer[T any](last, next []T) []T {
	if len(next) > 0 {
		return next
	}
	return last
}

// agent finds an agent. One that speaks before it is announced goes under the
// main agent until its parent is known.
func (r *reducer) agent(id string) *Agent {
	if a := r.c.AgentByID(id); a != nil {
		return a
	}
	a := &Agent{Index: int32(len(r.c.Agents)), ID: id, Name: id, spawnRow: -1}
	r.c.Agents, r.c.byID[id] = append(r.c.Agents, a), a.Index
	r.adopt(r.c.Main(), a)
	// Usage can name a new agent after the agents have ended.
	if status := r.c.Main().status; status == journal.Running || status == journal.Idle && r.c.Open {
		r.setStatus(a, journal.Running)
	} else {
		r.setStatus(a, journal.Stopped)
	}
	for _, child := range r.c.orphans[id] {
		r.adopt(a, r.c.Agents[child])
	}
	delete(r.c.orphans, id)
	return a
}

// adopt moves child under parent, unless that would make a cycle.
func (r *reducer) adopt(parent, child *Agent) {
	if child == parent || child.Parent == parent {
		return
	}
	if len(child.Children) > 0 {
		for ancestor := parent; ancestor != nil; ancestor = ancestor.Parent {
			if ancestor == child {
				return
			}
		}
	}
	if old := child.Parent; old != nil {
		// The child is nearly always the newest, so look from the end.
		for i, sibling := range slices.Backward(old.Children) {
			if sibling == child {
				old.Children = slices.Delete(old.Children, i, i+1)
				break
			}
		}
	}
	child.Parent, parent.Children = parent, append(parent.Children, child)
}

func (r *reducer) setStatus(a *Agent, status journal.Status) {
	a.status, a.LastActive = status, r.now
	a.Clock.run(status == journal.Running, r.now)
	if status.Ended() {
		r.cutOff(a)
		a.Activity, a.hasSaid = "", false
	}
	a.notePhase(r.now)
	r.run.Shape++
}

// cutOff closes what an agent leaves open. Its calls stay known, since their
// results may yet come.
func (r *reducer) cutOff(a *Agent) {
	for _, open := range a.calls {
		if r.c.Rows.At(int(open.row)).State == Open {
			r.c.Rows.edit(int(open.row)).close(Cut, 0, r.now)
		}
	}
	for _, row := range a.streams {
		r.c.Rows.edit(int(row)).State = Closed
	}
	if a.openCalls = 0; len(a.calls) == 0 {
		a.calls = nil
	}
}

func (r *reducer) addRow(a *Agent, kind RowKind, state RowState) int32 {
	return r.add(a, Row{Kind: kind, State: state})
}

func (r *reducer) add(a *Agent, row Row) int32 {
	row.Offset, row.At, row.Agent = r.offset, r.now, a.Index
	index := int32(r.c.Rows.add(row))
	a.Rows = append(a.Rows, index)
	r.c.indexRow(index)
	return index
}

func (r *reducer) spawn(a *Agent, spawn *drivers.Spawn) {
	if a.Parent == nil {
		return
	}
	a.Name, a.Model = cmp.Or(spawn.Name, a.Name), cmp.Or(spawn.Model, a.Model)
	a.callID = cmp.Or(a.callID, spawn.CallID)
	if !a.announced {
		a.announced = true
		if parent := r.c.AgentByID(spawn.Parent); parent != nil {
			r.adopt(parent, a)
		} else {
			r.c.orphans[spawn.Parent] = append(r.c.orphans[spawn.Parent], a.Index)
		}
	}
	if starter, ok := a.Parent.calls[a.callID]; ok && starter.kind == drivers.Delegate {
		r.c.Rows.edit(int(starter.row)).Topic = Delegation
	}
	switch {
	case a.spawnRow < 0:
		a.spawnRow = r.addRow(a, NoteRow, Closed)
		// An agent's own view starts with its task, even if it spoke first.
		a.Rows = append([]int32{a.spawnRow}, a.Rows[:len(a.Rows)-1]...)
	case a.status.Ended():
		a.spawnRow = r.addRow(a, NoteRow, Closed)
	case spawn.Prompt != "":
		r.c.Rows.edit(int(a.spawnRow)).Offset = r.offset
	}
	r.setStatus(a, journal.Running)
}

func (r *reducer) complete(a *Agent, completed *drivers.Completed) {
	if a.Parent == nil {
		return
	}
	status, state := journal.Done, Closed
	switch completed.Status {
	case drivers.AgentFailed:
		status, state = journal.Failed, Bad
	case drivers.AgentCancelled:
		status = journal.Stopped
	}
	if status != a.status || completed.Result != "" {
		r.addRow(a, NoteRow, state)
	}
	r.setStatus(a, status)
}

func (r *reducer) identify(a *Agent, who *drivers.Identity) {
	a.Model = cmp.Or(who.Model, a.Model)
	r.run.Shape++
	if a.Parent != nil {
		a.Name = cmp.Or(who.Name, a.Name)
		return
	}
	if who.Session != "" && who.Session != r.c.Session {
		r.run.Sessions = append(slices.Clip(r.run.Sessions), who.Session)
	}
	a.ID = cmp.Or(who.ID, a.ID)
	r.c.Version, r.c.Session = cmp.Or(who.Version, r.c.Version), cmp.Or(who.Session, r.c.Session)
	r.c.Mode, r.c.Effort = cmp.Or(who.Mode, r.c.Mode), cmp.Or(who.Effort, r.c.Effort)
	r.c.ResumeCommand = newer(r.c.ResumeCommand, who.ResumeCommand)
}

func (r *reducer) message(a *Agent, message *drivers.Message) {
	key := stream{message.ID, message.Thinking}
	row, streaming := a.streams[key]
	switch {
	case message.Delta:
		if !streaming {
			row = r.addRow(a, MessageRow, Open)
			a.streams = put(a.streams, key, row)
		}
		r.stream(row, message.Text)
	case streaming:
		whole := r.c.Rows.edit(int(row))
		whole.Offset, whole.State = r.offset, Closed
		delete(a.streams, key)
		delete(r.c.partial, row)
	default:
		row = r.addRow(a, MessageRow, Closed)
	}
	if !message.Thinking {
		a.said, a.hasSaid = row, true
	}
	if a.Parent == nil && !message.Thinking {
		if r.c.finalMessage, r.c.finalText = row, message.Text; message.Delta {
			r.c.finalText = ""
		}
	}
}

// partialLimit is how much of a row's streamed text is kept in memory. The
// journal has the rest, and the whole usually follows.
const partialLimit = 1 << 20

func (r *reducer) stream(row int32, text string) {
	r.c.partial[row] = append(r.c.partial[row], text...)
	if kept := r.c.partial[row]; len(kept) > 2*partialLimit {
		r.c.partial[row] = append([]byte("[earlier output is only in the journal]\n"), kept[len(kept)-partialLimit:]...)
	}
}

func (r *reducer) call(a *Agent, toolCall *drivers.ToolCall) {
	if a.Calls == 0 {
		a.FirstAction = a.Clock.At(r.now)
	}
	next := call{signature: signatureOf(toolCall), name: toolCall.Name, command: toolCall.Action.Command, kind: toolCall.Action.Kind, topic: topicOf(toolCall), asks: toolCall.Asks}
	r.countCall(a, next, 1)
	earlier, known := a.calls[toolCall.ID]
	if !known {
		r.open(a, toolCall.ID, next)
		r.pairCall(a, toolCall.ID)
		return
	}
	r.countCall(a, earlier, -1)
	row := r.c.Rows.edit(int(earlier.row))
	row.Offset, next.row = r.offset, earlier.row
	if row.Topic == earlier.topic { // and so has not been changed by a subagent or a prompt
		row.Topic = next.topic
		r.c.indexRow(earlier.row)
	}
	if a.calls[toolCall.ID] = next; row.End != 0 {
		delete(a.calls, toolCall.ID)
	}
}

// signatureOf tells calls apart by their input, or else by what they do.
func signatureOf(toolCall *drivers.ToolCall) uint64 {
	input := toolCall.Input
	if len(input) == 0 {
		input = fmt.Append(nil, toolCall.Action)
	}
	return maphash.Bytes(seed, input) + maphash.String(seed, toolCall.Name)
}

// Signatures are only ever compared, so they need not be the same in two processes.
var seed = maphash.MakeSeed()

func (r *reducer) open(a *Agent, id string, c call) {
	row := Row{Kind: CallRow, State: Cut, Topic: c.topic}
	if c.setup || a.status == journal.Running {
		row.State = Open
		a.openCalls++
	}
	c.row = r.add(a, row)
	a.calls = put(a.calls, id, c)
}

func (r *reducer) countCall(a *Agent, c call, n int) {
	a.Calls += n
	count(r.c.CallsByName, c.name, n)
	count(r.c.CallsByKind, c.kind, n)
}

func count[K comparable](counts map[K]int, key K, n int) {
	if counts[key] += n; n < 0 && counts[key] == 0 {
		delete(counts, key)
	}
}

func (r *reducer) result(a *Agent, result *drivers.ToolResult) {
	open, known := a.calls[result.ID]
	if known && r.c.Rows.At(int(open.row)).End == 0 {
		delete(a.calls, result.ID)
	} else {
		open = call{row: r.addRow(a, CallRow, Closed), name: result.Name}
		a.calls = put(a.calls, result.ID, open)
		r.countCall(a, open, 1)
	}
	row, state := r.c.Rows.edit(int(open.row)), Closed
	if row.State == Open {
		a.openCalls--
	}
	if result.Failed {
		state = Bad
	}
	row.close(state, r.offset, r.now)
	r.c.indexRow(open.row)
	if result.DurationMs > 0 {
		row.tookMs = int32(min(result.DurationMs, math.MaxInt32))
	}
	if result.Text != "" {
		delete(r.c.partial, open.row)
	}
	switch {
	case open.setup:
	case result.Failed:
		if open.signature != a.lastFail {
			a.lastFail, a.Repeats = open.signature, 0
		}
		a.Failures++
		a.Repeats++
	case open.signature == a.lastFail:
		a.Repeats = 0
	}
}

func (r *reducer) spend(a *Agent, spend *drivers.Spend) {
	model := cmp.Or(spend.Model, a.Model, r.c.Main().Model)
	tally := tallyOf(spend).withListPrice(model)
	shown := tally.Shown()
	if spend.Relayed {
		if !r.c.behindRelay {
			clear(r.c.ByModel)
		}
		r.c.accounts.relayed, r.c.behindRelay = r.c.accounts.relayed.Plus(tally), true
	} else {
		r.c.accounts.calls, a.Tally = r.c.accounts.calls.Plus(tally), a.Tally.Plus(shown)
		a.History = sampled(a.History, r.now, a.Tally.Usage.Total())
	}
	if spend.Relayed || !r.c.behindRelay {
		r.c.ByModel[model] = r.c.ByModel[model].Plus(shown)
	}
	r.c.History = sampled(r.c.History, r.now, r.c.Tally().Usage.Total())
}

func (r *reducer) totals(totals *drivers.Totals) {
	r.c.accounts.claim(totals)
	if len(totals.Metrics) > 0 {
		r.c.Metrics = totals.Metrics
	}
	r.c.History = sampled(r.c.History, r.now, r.c.Tally().Usage.Total())
}

// put makes the map on first use: most of ten thousand agents never need it.
func put[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}
