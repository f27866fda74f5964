package state

import (
	"cmp"
	"fmt"
	"hash/crc32"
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
func (f *reducer) agentEvent(id string, body drivers.Body) bool {
	a := f.agent(id)
	switch b := body.(type) {
	case *drivers.Message:
		f.message(a, b)
		a.Activity = ""
	case *drivers.ToolCall:
		f.call(a, b)
		a.Activity = ""
	case *drivers.ToolOutput:
		if open, ok := a.calls[b.ID]; ok {
			f.stream(open.row, b.Text)
		}
	case *drivers.ToolResult:
		f.result(a, b)
	case *drivers.Spend:
		f.spend(a, b)
	case *drivers.Totals:
		f.totals(b)
		return true
	case *drivers.Context:
		a.Context = drivers.Context{Used: cmp.Or(max(b.Used, 0), a.Context.Used), Size: cmp.Or(max(b.Size, 0), a.Context.Size)}
	case *drivers.Spawn:
		f.spawn(a, b)
	case *drivers.Completed:
		f.complete(a, b)
	case *drivers.Ready:
		f.c.Ready, f.c.Capabilities = true, b.Capabilities
	case *drivers.Identity:
		f.identify(a, b)
	case *drivers.Plan:
		a.Plan = f.offset
		f.add(a, Row{Kind: NoteRow, Topic: Upkeep})
	case *drivers.Unknown, *drivers.Notice:
		f.addRow(a, NoteRow, Closed)
	case *drivers.Activity:
		a.Activity = b.Text
	case *drivers.Background:
		f.c.Background = max(b.Tasks, 0)
	case *drivers.Menu:
		menu := &f.c.Menu
		menu.Modes, menu.Commands = newer(menu.Modes, b.Modes), newer(menu.Commands, b.Commands)
		menu.Models, menu.Efforts = newer(menu.Models, b.Models), newer(menu.Efforts, b.Efforts)
	case *drivers.Log:
		f.c.Log = append(f.c.Log, f.offset)
		return true
	default:
		return false
	}
	a.LastActive = f.now
	a.notePhase(f.now)
	return true
}

// keepsText reports whether the state depends on the text of a message or a
// result. For most, it holds only where the journal has it.
func (f *reducer) keepsText(record *journal.Record) bool {
	if message, ok := record.Body.(*drivers.Message); ok {
		return message.Delta || f.c.AgentByID(record.Agent) == f.c.Main()
	}
	return len(f.c.partial) > 0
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
func (f *reducer) agent(id string) *Agent {
	if a := f.c.AgentByID(id); a != nil {
		return a
	}
	a := &Agent{Index: int32(len(f.c.Agents)), ID: id, Name: id, spawnRow: -1}
	f.c.Agents, f.c.byID[id] = append(f.c.Agents, a), a.Index
	f.adopt(f.c.Main(), a)
	// Usage can name a new agent after the case has halted.
	if status := f.c.Main().status; status == journal.Running || status == journal.Idle && f.c.Open {
		f.setStatus(a, journal.Running)
	} else {
		f.setStatus(a, journal.Stopped)
	}
	for _, child := range f.c.orphans[id] {
		f.adopt(a, f.c.Agents[child])
	}
	delete(f.c.orphans, id)
	return a
}

// adopt moves child under parent, unless that would make a cycle.
func (f *reducer) adopt(parent, child *Agent) {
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

func (f *reducer) setStatus(a *Agent, status journal.Status) {
	a.status, a.LastActive = status, f.now
	a.Clock.run(status == journal.Running, f.now)
	if status.Ended() {
		f.cutOff(a)
		a.Activity, a.hasSaid = "", false
	}
	a.notePhase(f.now)
	f.run.Shape++
}

// cutOff closes what an agent leaves open. Its calls stay known, since their
// results may yet come.
func (f *reducer) cutOff(a *Agent) {
	for _, open := range a.calls {
		if f.c.Rows.At(int(open.row)).State == Open {
			f.c.Rows.edit(int(open.row)).close(Cut, 0, f.now)
		}
	}
	for _, row := range a.streams {
		f.c.Rows.edit(int(row)).State = Closed
	}
	if a.openCalls = 0; len(a.calls) == 0 {
		a.calls = nil
	}
}

func (f *reducer) addRow(a *Agent, kind RowKind, state RowState) int32 {
	return f.add(a, Row{Kind: kind, State: state})
}

func (f *reducer) add(a *Agent, row Row) int32 {
	row.Offset, row.At, row.Agent = f.offset, f.now, a.Index
	index := int32(f.c.Rows.add(row))
	a.Rows = append(a.Rows, index)
	f.c.indexRow(index)
	return index
}

func (f *reducer) spawn(a *Agent, spawn *drivers.Spawn) {
	if a.Parent == nil {
		return
	}
	a.Name, a.Model = cmp.Or(spawn.Name, a.Name), cmp.Or(spawn.Model, a.Model)
	a.callID = cmp.Or(a.callID, spawn.CallID)
	if !a.announced {
		a.announced = true
		if parent := f.c.AgentByID(spawn.Parent); parent != nil {
			f.adopt(parent, a)
		} else {
			f.c.orphans[spawn.Parent] = append(f.c.orphans[spawn.Parent], a.Index)
		}
	}
	if starter, ok := a.Parent.calls[a.callID]; ok && starter.kind == drivers.Delegate {
		f.c.Rows.edit(int(starter.row)).Topic = Delegation
	}
	switch {
	case a.spawnRow < 0:
		a.spawnRow = f.addRow(a, NoteRow, Closed)
		// An agent's own view starts with its task, even if it spoke first.
		a.Rows = append([]int32{a.spawnRow}, a.Rows[:len(a.Rows)-1]...)
	case a.status.Ended():
		a.spawnRow = f.addRow(a, NoteRow, Closed)
	case spawn.Prompt != "":
		f.c.Rows.edit(int(a.spawnRow)).Offset = f.offset
	}
	f.setStatus(a, journal.Running)
}

func (f *reducer) complete(a *Agent, completed *drivers.Completed) {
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
		f.addRow(a, NoteRow, state)
	}
	f.setStatus(a, status)
}

func (f *reducer) identify(a *Agent, who *drivers.Identity) {
	a.Model = cmp.Or(who.Model, a.Model)
	f.run.Shape++
	if a.Parent != nil {
		a.Name = cmp.Or(who.Name, a.Name)
		return
	}
	if who.Session != "" && who.Session != f.c.Session {
		f.run.Sessions = append(slices.Clip(f.run.Sessions), who.Session)
	}
	a.ID = cmp.Or(who.ID, a.ID)
	f.c.Version, f.c.Session = cmp.Or(who.Version, f.c.Version), cmp.Or(who.Session, f.c.Session)
	f.c.Mode, f.c.Effort = cmp.Or(who.Mode, f.c.Mode), cmp.Or(who.Effort, f.c.Effort)
	f.c.ResumeCommand = newer(f.c.ResumeCommand, who.ResumeCommand)
}

func (f *reducer) message(a *Agent, message *drivers.Message) {
	key := stream{message.ID, message.Thinking}
	row, streaming := a.streams[key]
	switch {
	case message.Delta:
		if !streaming {
			row = f.addRow(a, MessageRow, Open)
			a.streams = put(a.streams, key, row)
		}
		f.stream(row, message.Text)
	case streaming:
		whole := f.c.Rows.edit(int(row))
		whole.Offset, whole.State = f.offset, Closed
		delete(a.streams, key)
		delete(f.c.partial, row)
	default:
		row = f.addRow(a, MessageRow, Closed)
	}
	if !message.Thinking {
		a.said, a.hasSaid = row, true
	}
	if a.Parent == nil && !message.Thinking {
		if f.c.finalMessage, f.c.finalText = row, message.Text; message.Delta {
			f.c.finalText = ""
		}
	}
}

// partialLimit is how much of a row's streamed text is kept in memory. The
// journal has the rest, and the whole usually follows.
const partialLimit = 1 << 20

func (f *reducer) stream(row int32, text string) {
	f.c.partial[row] = append(f.c.partial[row], text...)
	if kept := f.c.partial[row]; len(kept) > 2*partialLimit {
		f.c.partial[row] = append([]byte("[earlier output is only in the journal]\n"), kept[len(kept)-partialLimit:]...)
	}
}

func (f *reducer) call(a *Agent, toolCall *drivers.ToolCall) {
	if a.Calls == 0 {
		a.FirstAction = a.Clock.At(f.now)
	}
	next := call{signature: signatureOf(toolCall), name: toolCall.Name, command: toolCall.Action.Command, kind: toolCall.Action.Kind, topic: topicOf(toolCall), asks: toolCall.Asks}
	f.countCall(a, next, 1)
	earlier, known := a.calls[toolCall.ID]
	if !known {
		f.open(a, toolCall.ID, next)
		f.pairCall(a, toolCall.ID)
		return
	}
	f.countCall(a, earlier, -1)
	row := f.c.Rows.edit(int(earlier.row))
	row.Offset, next.row = f.offset, earlier.row
	if row.Topic == earlier.topic { // and so has not been changed by a subagent or a prompt
		row.Topic = next.topic
		f.c.indexRow(earlier.row)
	}
	if a.calls[toolCall.ID] = next; row.End != 0 {
		delete(a.calls, toolCall.ID)
	}
}

// signatureOf tells calls apart by their input, or else by what they do.
func signatureOf(toolCall *drivers.ToolCall) uint32 {
	input := toolCall.Input
	if len(input) == 0 {
		input = fmt.Append(nil, toolCall.Action)
	}
	return crc32.Update(crc32.ChecksumIEEE(input), crc32.IEEETable, []byte(toolCall.Name))
}

func (f *reducer) open(a *Agent, id string, c call) {
	row := Row{Kind: CallRow, State: Cut, Topic: c.topic}
	if c.setup || a.status == journal.Running {
		row.State = Open
		a.openCalls++
	}
	c.row = f.add(a, row)
	a.calls = put(a.calls, id, c)
}

func (f *reducer) countCall(a *Agent, c call, n int) {
	a.Calls += n
	count(f.c.CallsByName, c.name, n)
	count(f.c.CallsByKind, c.kind, n)
}

func count[K comparable](counts map[K]int, key K, n int) {
	if counts[key] += n; n < 0 && counts[key] == 0 {
		delete(counts, key)
	}
}

func (f *reducer) result(a *Agent, result *drivers.ToolResult) {
	open, known := a.calls[result.ID]
	if known && f.c.Rows.At(int(open.row)).End == 0 {
		delete(a.calls, result.ID)
	} else {
		open = call{row: f.addRow(a, CallRow, Closed), name: result.Name}
		a.calls = put(a.calls, result.ID, open)
		f.countCall(a, open, 1)
	}
	row, state := f.c.Rows.edit(int(open.row)), Closed
	if row.State == Open {
		a.openCalls--
	}
	if result.Failed {
		state = Bad
	}
	row.close(state, f.offset, f.now)
	f.c.indexRow(open.row)
	if result.DurationMs > 0 {
		row.tookMs = int32(min(result.DurationMs, math.MaxInt32))
	}
	if result.Text != "" {
		delete(f.c.partial, open.row)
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

func (f *reducer) spend(a *Agent, spend *drivers.Spend) {
	// A list price shows on the agent and its model. It stays out of the case's
	// accounts, by which budgets and checks go.
	model, tally := cmp.Or(spend.Model, a.Model, f.c.Main().Model), tallyOf(spend)
	shown := tally.listPriced(model)
	if spend.Relayed {
		if !f.c.behindRelay {
			clear(f.c.ByModel)
		}
		f.c.accounts.relayed, f.c.behindRelay = f.c.accounts.relayed.Plus(tally), true
	} else {
		f.c.accounts.calls, a.Tally = f.c.accounts.calls.Plus(tally), a.Tally.Plus(shown)
		a.History = sampled(a.History, f.now, a.Tally.Usage.Total())
	}
	if spend.Relayed || !f.c.behindRelay {
		f.c.ByModel[model] = f.c.ByModel[model].Plus(shown)
	}
	f.c.History = sampled(f.c.History, f.now, f.c.Tally().Usage.Total())
}

func (f *reducer) totals(totals *drivers.Totals) {
	f.c.accounts.claim(totals)
	if len(totals.Metrics) > 0 {
		f.c.Metrics = totals.Metrics
	}
	f.c.History = sampled(f.c.History, f.now, f.c.Tally().Usage.Total())
}

// put makes the map on first use: most of ten thousand agents never need it.
func put[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}
