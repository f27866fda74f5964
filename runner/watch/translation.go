package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

const diedReason = "the agent's process ended before its work did"

// A translation writes a session as the journal of a run of one case.
type translation struct {
	ctx    context.Context
	reader native.Reader
	out    *journal.Writer
	pricer *pricer
	// run and added are its first records.
	run   journal.RunStarted
	added journal.CaseAdded
	// later asks for another update, if there can be one.
	later func()

	// now and wire are those of the next record.
	now  time.Duration
	wire int64
	// status is Running, Idle, or how the case has ended. It is empty at first.
	status journal.Status
	billed map[uint64]bill
	// partial marks the calls that have only placeholders so far. The marks are
	// written at the end of a reading, since a later row may complete the call.
	partial map[uint64]*drivers.Spend
	// What was last written.
	title  string
	tally  state.Tally
	unread bool
	prompts
}

type bill struct {
	agent string
	usage drivers.Usage
}

func (s *Session) translate(ctx context.Context, out *journal.Writer, v *view) *translation {
	name := s.source.agent.Name()
	return &translation{
		ctx: ctx, reader: s.source.agent.Read(s.id), out: out, pricer: newPricer(s.source.watcher.config.Settings.Prices),
		run: v.summary.RunStarted, added: journal.CaseAdded{ID: caseID, Group: caseID, Agent: name, Driver: name, Prompt: v.prompt},
		billed: map[uint64]bill{}, partial: map[uint64]*drivers.Spend{}, prompts: prompts{decidedCalls: map[string]bool{}},
	}
}

func (t *translation) record(agent string, body drivers.Body) {
	t.out.Append(&journal.Record{At: t.now, Case: 1, Agent: agent, Wire: t.wire, Body: body})
}

func (t *translation) recordForRun(body drivers.Body) {
	t.out.Append(&journal.Record{At: t.now, Body: body})
}

// advance moves the clock on. It never goes back, though an agent's files may.
func (t *translation) advance(to time.Time) {
	const longest = 20 * 365 * 24 * time.Hour // the format has twelve digits for it
	if since := to.Sub(t.run.Started); !to.IsZero() && since < longest {
		t.now = max(t.now, since.Truncate(time.Millisecond))
	}
}

// update brings the journal up to a view, or further if the files have grown since.
func (t *translation) update(v *view) {
	if t.status == "" {
		t.begin(v)
	}
	t.added.Model = v.summary.Model // or adding the case again, on a resumption, would clear it
	for event := range t.reader.Read(v.paths) {
		if t.ctx.Err() != nil {
			return
		}
		if t.advance(event.At); event.Raw != nil {
			t.wire = t.out.AppendWire(t.now, 1, drivers.FromAgent, event.Raw)
		}
		t.take(event, v)
		t.out.Throttle()
	}
	t.wire = 0
	for _, key := range slices.Sorted(maps.Keys(t.partial)) {
		t.record(t.billed[key].agent, t.partial[key])
	}
	clear(t.partial)
	if t.title != v.summary.Title {
		t.title = v.summary.Title
		t.recordForRun(&journal.Renamed{Title: t.title})
	}
	// The index also has the calls that no agent made, and the agent's own figure.
	if tally := v.summary.Tally; tally != t.tally {
		totals := &drivers.Totals{Usage: &tally.Usage, Calls: tally.Calls, Unpriced: tally.Unpriced, Preferred: true}
		if t.tally = tally; tally.Priced {
			totals.Cost = &drivers.Cost{USD: tally.USD, Estimate: true}
		}
		t.record(drivers.Main, totals)
	}
	t.syncPrompts(v)
	t.syncStatus(v)
}

func (t *translation) begin(v *view) {
	folder := t.run.Folder
	t.recordForRun(&t.run)
	t.record(drivers.Main, &t.added)
	t.record(drivers.Main, &journal.CaseStarted{})
	t.record(drivers.Main, &journal.WorkspaceReady{Workspace: journal.Workspace{
		Kind: workspace.Here, Dir: folder, Root: folder, Source: folder, NoDiff: "the session was started elsewhere, so the folder's state before it is unknown",
	}})
	t.record(drivers.Main, &drivers.Identity{Session: t.run.ID, Model: v.summary.Model})
	t.record(drivers.Main, &drivers.Ready{Capabilities: drivers.Capabilities{
		Resume: true, FollowUp: true, Steer: true, Interrupt: v.open.NoInterrupt == "",
		Approvals: true, Questions: true, Subagents: true, Usage: true,
	}})
	t.status = journal.Running
}

func (t *translation) take(event native.Event, v *view) {
	switch body := event.Body.(type) {
	case *native.UserMessage:
		t.startTurn()
		t.record(event.Agent, &journal.UserMessage{Text: body.Text})
	case *native.TurnStarted:
		t.startTurn()
	case *native.TurnEnded:
		t.endTurn(body.Interrupted)
	case *native.Call:
		if !v.copied[body.Key] {
			t.bill(event.Agent, *body)
		}
	case *native.Decided:
		t.decided(event.Agent, body)
	default:
		t.record(event.Agent, body)
	}
}

func (t *translation) startTurn() {
	switch t.status {
	case journal.Running:
		return
	case journal.Done, journal.Interrupted:
		// It was resumed. Queueing it as continued would set its totals aside, and
		// those of the index cover the whole session.
		t.record(drivers.Main, &t.added)
	}
	t.status, t.unread = journal.Running, false
	t.record(drivers.Main, &journal.TurnStarted{})
}

func (t *translation) endTurn(interrupted bool) {
	if t.status == journal.Running {
		t.status, t.unread = journal.Idle, !interrupted
		t.record(drivers.Main, &journal.TurnEnded{Interrupted: interrupted})
	}
}

// bill records how much a call has grown. It stays with the agent that first had it.
func (t *translation) bill(agent string, call native.Call) {
	earlier, known := t.billed[call.Key]
	if known {
		agent = earlier.agent
	}
	if call.Partial && (!known || t.partial[call.Key] != nil) {
		t.partial[call.Key] = &drivers.Spend{Model: call.Model, Amends: true, Partial: true}
	} else {
		delete(t.partial, call.Key)
	}
	if call.Usage = call.Usage.Since(earlier.usage); call.Usage == (drivers.Usage{}) {
		return
	}
	t.billed[call.Key] = bill{agent, earlier.usage.Plus(call.Usage)}
	spend := &drivers.Spend{Usage: call.Usage, Model: call.Model, Amends: known}
	if tally := t.pricer.estimate(call); tally.Priced {
		spend.Cost = &drivers.Cost{USD: tally.USD, Estimate: true}
	}
	t.record(agent, spend)
}

// syncStatus has the last word, since files do not tell all that a process does.
func (t *translation) syncStatus(v *view) {
	switch ended := t.status == journal.Done || t.status == journal.Interrupted; {
	case v.status.Active():
		t.startTurn()
	case v.status == journal.Idle:
		if ended {
			t.startTurn()
		}
		t.endTurn(false)
	case t.status != v.status:
		ending := &journal.CaseEnded{Status: v.status}
		if t.status = v.status; v.status == journal.Interrupted {
			ending.Reason = diedReason
		}
		t.record(drivers.Main, ending)
		t.recordForRun(&journal.RunEnded{})
	}
	if t.status == journal.Idle && t.unread && !v.unread() {
		t.unread = false
		t.record(drivers.Main, &journal.MarkedRead{})
	}
}
