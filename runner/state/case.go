package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// A Case is the latest attempt of a case, with those that it continues.
type Case struct {
	Index int
	journal.CaseAdded
	// CaseEnded has the current Status, and the rest once the attempt is over.
	journal.CaseEnded
	// Attempts counts every start, also those that continued a session.
	Attempts int
	// Earlier holds the attempts that a rerun replaced, oldest first. They never
	// change, and have no Earlier of their own.
	Earlier []*Case
	// Replaced is the number of an earlier attempt, from 1. It is 0 in the latest.
	Replaced int
	// Open is set from the start of an attempt to its end. An idle case may be either.
	Open bool
	// Unread is set from the end of a turn until the operator has seen it.
	Unread bool
	Clock  Clock
	// Waited runs while any prompt is open.
	Waited Clock
	// Launched is when the agent was last started, after the setup, and Exited
	// when its part was last over, before the checks.
	Launched, Exited time.Duration

	Ready        bool
	Capabilities drivers.Capabilities
	Menu         drivers.Menu
	// Mode is the ID of the permission mode in force.
	Mode, Effort string
	// Configured has the latest model and effort that the operator asked for.
	Configured drivers.Settings
	// Background counts what the agent keeps running between turns.
	Background int
	Version    string
	Session    string
	// ResumeCommand reopens the session in the agent's own interface.
	ResumeCommand []string
	Workspace     journal.Workspace

	// Agents starts with the main agent, and is in order of appearance.
	Agents []*Agent
	Rows   List[Row]
	// Log holds the journal offsets of the output that was not protocol.
	Log []int64
	// QueuedMessages are the operator's messages that the agent could not take yet.
	QueuedMessages []string
	// TurnsLeft are the turns of the case file that are still to come.
	TurnsLeft []string
	Decisions List[Decision]
	// CallsByName and CallsByKind count tool calls.
	CallsByName map[string]int
	CallsByKind map[drivers.ActionKind]int

	Checks    []journal.CheckResult
	Artifacts []journal.Artifact
	Metrics   drivers.JSON
	// ByModel splits what the agents reported. Persona and Judge are what an
	// answerer and the judges of checks spent.
	ByModel  map[string]Tally
	Persona  Tally
	Judge    Tally
	History  []Sample
	accounts accounts
	// behindRelay is set once ByModel holds the relay's figures, not the agents'.
	behindRelay bool

	// ownConversation is set in a conversation that fanloft started, and does not just watch.
	ownConversation bool
	// launching is set from the start of an attempt until its first message.
	launching bool
	filters   []RowFilter
	byID      map[string]int32
	// orphans lists, by the id of a parent that has not appeared, its children.
	orphans map[string][]int32
	// partial holds the text of the rows that have only come in pieces so far.
	partial map[int32][]byte
	// finalMessage is the row of the last thing that the main agent said, and
	// finalText its text once it is whole.
	finalMessage int32
	finalText    string
	prompts      int // open ones
	inInbox      int // of which wait for the operator
}

func newCase(index int, added journal.CaseAdded) *Case {
	c := &Case{
		Index: index, CaseAdded: added, TurnsLeft: added.Turns, CaseEnded: journal.CaseEnded{Status: journal.Queued},
		CallsByName: map[string]int{}, CallsByKind: map[drivers.ActionKind]int{}, ByModel: map[string]Tally{},
		byID: map[string]int32{}, orphans: map[string][]int32{}, partial: map[int32][]byte{}, finalMessage: -1,
	}
	c.Agents = []*Agent{{ID: "main", Name: "main", Model: added.Model, status: journal.Queued, spawnRow: -1}}
	return c
}

// AllAttempts returns the earlier attempts, and then c.
func (c *Case) AllAttempts() []*Case { return append(slices.Clip(c.Earlier), c) }

// Number counts the attempts up to this one, without those that continued a session.
func (c *Case) Number() int { return cmp.Or(c.Replaced, len(c.Earlier)+1) }

// Attempt returns one of [Case.AllAttempts] by its number from 1, or nil.
func (c *Case) Attempt(n int) *Case {
	switch {
	case n < 1 || n > len(c.Earlier)+1:
		return nil
	case n <= len(c.Earlier):
		return c.Earlier[n-1]
	}
	return c
}

// Main returns the root of the case's tree.
func (c *Case) Main() *Agent { return c.Agents[0] }

// AgentByID returns the agent that a driver calls id, or nil.
func (c *Case) AgentByID(id string) *Agent {
	if id == drivers.Main {
		return c.Main()
	} else if index, ok := c.byID[id]; ok {
		return c.Agents[index]
	}
	return nil
}

// CanContinue reports whether a message could go on with the case.
func (c *Case) CanContinue() bool {
	return c.Status == journal.Idle && c.Open || c.Resumable() || c.StartsAfresh()
}

// Resumable reports whether the session can be taken up again once its agent has gone.
func (c *Case) Resumable() bool { return c.Capabilities.Resume && c.Session != "" }

// StartsAfresh reports whether a message would begin a session: the case is a
// conversation that fanloft started, and whose agent has not had one yet.
func (c *Case) StartsAfresh() bool { return c.ownConversation && c.awaitsSession() }

func (c *Case) awaitsSession() bool { return !c.Ready || c.Capabilities.Resume && c.Session == "" }

// WhyFinal says why a case has ended for good, if it cannot continue.
func (c *Case) WhyFinal() string {
	if c.awaitsSession() {
		return "the case ended before its agent had a session, so there is none to continue"
	}
	return "this agent cannot continue a finished session"
}

// YourTurn reports whether the agent waits for a message: a conversation
// between turns, or a case that ended with a question.
func (c *Case) YourTurn() bool {
	return c.Status == journal.Idle || c.WantsReply && c.Passed() && c.CanContinue()
}

// Passed reports whether the case is done or idle, and all of its checks passed.
func (c *Case) Passed() bool {
	return (c.Status == journal.Done || c.Status == journal.Idle) && journal.AllPassed(c.Checks)
}

// AtFault reports whether it was the harness that kept the case from passing.
func (c *Case) AtFault() bool {
	faulty := slices.ContainsFunc(c.Checks, func(r journal.CheckResult) bool { return r.Fault })
	return c.Fault || faulty && !slices.ContainsFunc(c.Checks, func(r journal.CheckResult) bool { return !r.Passed && !r.Fault })
}

// Worked is how long the case has taken by now, without waiting for answers.
func (c *Case) Worked(now time.Duration) time.Duration {
	return max(c.Clock.At(now)-c.Waited.At(now), 0)
}

// AddJudgeSpend counts what a judge used.
func (c *Case) AddJudgeSpend(spend *drivers.Spend) { c.Judge = c.Judge.Plus(tallyOf(spend)) }

// Tally is what the case has spent, also where no agent can be named for it.
func (c *Case) Tally() Tally { return c.accounts.total() }

// Unreported reports whether its agent started, and has said nothing of its spending.
func (c *Case) Unreported() bool {
	tally := c.Tally()
	return c.Ready && !tally.Known && !tally.Priced
}

// A Clock adds up the spans for which it has run.
type Clock struct {
	// First is when it was first started, and Last when it last started or stopped.
	First, Last time.Duration
	Started     bool
	running     bool
	before      time.Duration
}

// At returns its reading at a time in the run.
func (c Clock) At(now time.Duration) time.Duration {
	if c.running {
		return c.before + max(now-c.Last, 0)
	}
	return c.before
}

func (c *Clock) run(running bool, now time.Duration) {
	if running == c.running {
		return
	}
	if !c.Started {
		c.First, c.Started = now, true
	}
	c.before, c.Last, c.running = c.At(now), now, running
}

// A Prompt is open, and so is kept whole in memory.
type Prompt struct {
	*drivers.Prompt
	N     int
	Case  int
	Agent int32
	Since time.Duration
	Row   int32
	// Why, ReadOnly and Said are those of [journal.Asked].
	Why, ReadOnly, Said string

	forOperator bool
	decision    int
}

// A Decision is a prompt and, once it has one, its outcome.
type Decision struct {
	N        int
	ID       string
	Type     drivers.PromptType
	Agent    int32
	Outcome  drivers.Outcome
	By, From string
	Reason   string
}

// String says how the prompt was settled: "approved by the operator (pts/3)".
func (d Decision) String() string {
	switch {
	case d.From != "":
		return fmt.Sprintf("%s by the %s (%s)", d.Outcome, d.By, d.From)
	case d.By != "":
		return fmt.Sprintf("%s by %s", d.Outcome, d.By)
	}
	return string(d.Outcome)
}

// OpenCall describes the oldest call that is still open, if there is one. A call
// that only waits for a subagent does not count.
func (c *Case) OpenCall() (description string, open bool) {
	var oldest call
	for _, a := range c.Agents {
		for _, next := range a.calls {
			if next.kind != drivers.Delegate && c.Rows.At(int(next.row)).State == Open && (!open || next.row < oldest.row) {
				oldest, open = next, true
			}
		}
	}
	if oldest.command == "" {
		return oldest.name, open
	}
	return fmt.Sprintf("%s (%.200s)", oldest.name, oldest.command), open
}
