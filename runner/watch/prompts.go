package watch

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/journal"
)

// outcomeDelay is how long a prompt that has left the inbox stays open in the
// journal, for the agent to record what became of it.
const outcomeDelay = 2 * time.Second

// callDelay is how long a prompt that is in the inbox stays out of the journal, for
// the agent to record the call that it is about.
const callDelay = time.Second

const fromTerminal = "its own terminal"

// prompts joins the requests that were seen waiting with the outcomes that the
// agent records.
type prompts struct {
	// seen holds a request until its outcome is known.
	seen []*seenRequest
	// decidedCalls have had their outcome recorded, and lastPast is the number of
	// the latest prompt that was only seen in the files.
	decidedCalls map[string]bool
	lastPast     int
}

type seenRequest struct {
	request
	// number is the prompt's in the journal, which it keeps if it changes hands.
	number int
	// left is when it stopped waiting. opened and closed say what the journal has of it.
	left           time.Time
	opened, closed bool
	// given is the operator's answer from here, if there was one.
	given *journal.Settled
}

// syncPrompts opens the requests that are new, and closes those that have gone
// without an outcome.
func (t *translation) syncPrompts(v *view) {
	for _, r := range v.requests {
		if !t.decidedCalls[callID(r.Prompt)] {
			t.see(v, r)
		}
	}
	for _, seen := range t.seen {
		if seen.closed || v.request(seen.n) != nil {
			continue
		}
		if seen.left.IsZero() && t.later != nil {
			seen.left = time.Now()
			time.AfterFunc(outcomeDelay, t.later)
		}
		if time.Since(seen.left) >= outcomeDelay || !v.summary.Live || seen.askedAgain(v) {
			t.close(seen, cmp.Or(seen.given, &journal.Settled{Answer: drivers.Answer{Outcome: journal.Withdrawn}}))
		}
	}
}

// see takes in a request that waits.
func (t *translation) see(v *view, r request) {
	early := r.offer != nil && callID(r.Prompt) == "" && time.Since(r.Since) < callDelay && t.later != nil
	i := slices.IndexFunc(t.seen, func(seen *seenRequest) bool { return seen.n == r.n || seen.passesTo(v, r) })
	if i < 0 {
		if i, t.seen = len(t.seen), append(t.seen, &seenRequest{number: r.n}); early {
			time.AfterFunc(callDelay, t.later)
		}
	}
	if t.seen[i].request, t.seen[i].left = r, (time.Time{}); !early {
		t.open(t.seen[i])
	}
}

// passesTo reports whether r is surely the same unanswered request in other hands,
// as after the hook has handed it back to the terminal.
func (seen *seenRequest) passesTo(v *view, r request) bool {
	return !seen.closed && seen.given == nil && v.request(seen.n) == nil && callID(r.Prompt) != "" && callID(r.Prompt) == callID(seen.Prompt)
}

func (t *translation) open(seen *seenRequest) {
	if !seen.opened {
		seen.opened = true
		t.startTurn()
		t.advance(seen.Since)
		t.record(seen.Agent, &journal.Asked{N: seen.number, For: journal.ByOperator, Prompt: seen.Prompt, ReadOnly: seen.ReadOnly})
	}
}

// askedAgain reports whether a request has only changed hands.
func (seen *seenRequest) askedAgain(v *view) bool {
	return slices.ContainsFunc(v.requests, func(r request) bool { return r.Since.After(seen.Since) && seen.isFor(r.Agent, r.Prompt) })
}

func (t *translation) close(seen *seenRequest, settled *journal.Settled) {
	t.open(seen)
	settled.N, seen.closed = seen.number, true
	t.record(seen.Agent, settled)
}

// swapAnswer changes what was given to a request from here, if that is still old.
func (t *translation) swapAnswer(n int, old, given *journal.Settled) {
	for _, seen := range t.seen {
		if seen.n == n && seen.given == old {
			seen.given = given
		}
	}
}

func callID(prompt *drivers.Prompt) string {
	if prompt.Call == nil {
		return ""
	}
	return prompt.Call.ID
}

// isFor reports whether the request is for the same call as a prompt. A hook's
// request has no id for its call if it came before the call was on disk.
func (seen *seenRequest) isFor(agent string, prompt *drivers.Prompt) bool {
	ours, theirs := seen.Prompt.Call, prompt.Call
	switch {
	case seen.Prompt.ID == prompt.ID:
		return true
	case ours == nil || theirs == nil:
		return false
	case ours.ID != "" && theirs.ID != "":
		return ours.ID == theirs.ID
	}
	return seen.Agent == agent && ours.Name == theirs.Name && sameWork(ours.Action, theirs.Action)
}

// sameWork leaves out paths, which a request may spell otherwise than its call.
func sameWork(a, b drivers.Action) bool {
	return a.Command == b.Command && a.Text == b.Text &&
		slices.EqualFunc(a.Touched(), b.Touched(), func(p, q string) bool { return filepath.Base(p) == filepath.Base(q) })
}

// decided records the outcome that the agent gives, which beats what was sent from here.
func (t *translation) decided(agent string, decided *native.Decided) {
	id := callID(decided.Prompt)
	settled := &journal.Settled{By: journal.ByOperator, Answer: decided.Answer}
	if decided.InTerminal {
		settled.From = fromTerminal
	}
	known := t.decidedCalls[id]
	t.seen = slices.DeleteFunc(t.seen, func(seen *seenRequest) bool {
		if !seen.isFor(agent, decided.Prompt) || known && callID(seen.Prompt) == "" {
			return false
		}
		if !seen.opened {
			seen.Prompt = decided.Prompt
		}
		agreed := seen.given != nil && seen.given.Answer.Outcome == decided.Answer.Outcome && !decided.InTerminal
		switch {
		case seen.closed && !agreed && !known:
			t.record(agent, &drivers.Notice{Warning: seen.given != nil, Text: lateOutcome(settled, seen.given)})
		case seen.closed:
		case agreed:
			t.close(seen, seen.given)
		default:
			t.close(seen, settled)
		}
		known = true
		return true
	})
	if !known && !decided.IfAsked {
		t.lastPast++
		settled.N, known = t.lastPast, true
		t.record(agent, &journal.Asked{N: t.lastPast, For: journal.ByOperator, Prompt: decided.Prompt})
		t.record(agent, settled)
	}
	if known && id != "" {
		t.decidedCalls[id] = true
	}
}

func lateOutcome(recorded, given *journal.Settled) string {
	text := "the prompt was " + string(recorded.Answer.Outcome)
	if recorded.From != "" {
		text += " in " + recorded.From
	}
	if given != nil {
		text += ", and the answer from here came too late"
	}
	return text
}
