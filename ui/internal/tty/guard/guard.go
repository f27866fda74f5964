// Package guard tells keys that were meant for fanloft from those that were
// pasted, held down, or typed for another window. It goes by the clock alone.
//
// A key can only be judged once the next has failed to come. So a decision is
// pending for a [Pause], and anything typed in that time cancels it.
package guard

import (
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// Pause is the longest gap between two keys of someone who is typing.
	Pause = 400 * time.Millisecond
	// ReadingTime is how long a card is on screen before a key can answer it.
	ReadingTime = 400 * time.Millisecond
	// Keys closer together than burstGap were not typed.
	burstGap = 20 * time.Millisecond
	// A held key first repeats within firstRepeat, and then mostly within repeatGap.
	firstRepeat = 800 * time.Millisecond
	repeatGap   = 120 * time.Millisecond
	// wordTime is how far back a run of keys is searched for one that is typing.
	wordTime = time.Second
)

// An Arrival is how a key reached us.
type Arrival struct {
	At time.Time
	// Together is set if it came in one read with other keys, and AmidLines if
	// those go on past a line break.
	Together, AmidLines bool
}

// A Press is one key, with what can be told of it from those before.
type Press struct {
	Name string
	Arrival
	// Previous names the key before, and Chained is set if this came right behind it.
	Previous string
	Chained  bool
	// Burst is set for a key of a paste, and Held for a fast automatic repeat.
	Burst, Held bool
	// Again is set if the same key came within a [Pause].
	Again bool
	// Typing is set if the keys before it look like the start of a phrase.
	Typing bool
	// Second is set if one lone key came before it, as in a double tap.
	Second bool
	// Cancelled is set if it has cancelled a decision.
	Cancelled bool

	movement bool
	// mayRepeat is set for what is either another tap or a first repeat.
	mayRepeat bool
}

// IsText reports whether the key is one that writes, or unwrites, a character.
func (p Press) IsText() bool {
	return utf8.RuneCountInString(p.Name) == 1 || p.Name == "space" || p.Name == "backspace" || p.Name == "paste"
}

// IsDigit reports whether the key is one of those that pick a choice.
func (p Press) IsDigit() bool { return len(p.Name) == 1 && unicode.IsDigit(rune(p.Name[0])) }

// Refusal says why the key cannot decide anything, or is empty if it can.
func (p Press) Refusal() string {
	switch {
	case p.Burst:
		return "That came with other keys, as in a paste, so it did nothing."
	case p.Again:
		return "That key was held or tapped twice, so it did nothing. Press it once."
	case p.Typing:
		return "That looked like typing, so it did nothing. Pause, and press it again."
	}
	return ""
}

// A Guard remembers the latest keys, and the decision that is pending.
type Guard struct {
	// recent has the keys since the last [Pause], and last the latest of any age.
	recent  []Press
	last    Press
	pending *Decision
}

// A Decision waits to see whether more keys follow its own.
type Decision struct {
	// Verb says what is about to happen. Without one, the wait is too short to show.
	Verb           string
	Commit, Cancel func()

	due time.Time
}

// Continues reports whether a key has come with no pause since the last.
func (g *Guard) Continues(arrived Arrival) bool { return arrived.At.Sub(g.last.At) < Pause }

// Observe judges a key, and settles the decision that was waiting for it. Only
// a movement that is not also text, such as an arrow, leaves that pending.
func (g *Guard) Observe(name string, movement bool, arrived Arrival) Press {
	gap := arrived.At.Sub(g.last.At)
	if gap >= Pause {
		g.recent = g.recent[:0]
	}
	same := g.last.Name == name
	p := Press{
		Name: name, Arrival: arrived, Previous: g.last.Name, Chained: gap < burstGap, Burst: arrived.Together || gap < burstGap,
		Held: same && gap < repeatGap, Again: same && gap < Pause, Second: len(g.recent) == 1,
		movement: movement, mayRepeat: same && gap < firstRepeat,
	}
	for _, earlier := range g.recent {
		if earlier.IsText() && p.At.Sub(earlier.At) < wordTime {
			p.Typing = p.Typing || p.followsOn(earlier)
		}
	}
	const remembered = 64
	g.recent, g.last = append(g.recent[max(len(g.recent)-remembered, 0):], p), p

	switch d := g.pending; {
	case d == nil:
	case !p.At.Before(d.due):
		g.Release(d)
	case p.Burst || p.IsText() || !movement || name == "enter" || name == "esc":
		g.pending, p.Cancelled = nil, true
		d.Cancel()
	}
	return p
}

// followsOn reports whether an earlier text key makes this one part of a phrase.
// Moving and then answering does not, nor does picking choices, nor one digit
// and Enter. But Enter does end a line of letters that all move, such as "ll".
func (p Press) followsOn(earlier Press) bool {
	switch {
	case p.Name == "enter":
		return !earlier.IsDigit() || !p.Second
	case p.IsDigit() && earlier.IsDigit():
		return false
	}
	return !earlier.movement
}

// Defer makes a decision pending, and returns when to [Guard.Release] it.
func (g *Guard) Defer(p Press, d *Decision) time.Duration {
	if g.pending != nil {
		g.pending.Cancel()
	}
	wait := Pause
	// An Enter that ends a dialogue need only be told from a paste and from a held key.
	if d.Verb == "" && !p.mayRepeat {
		wait = burstGap
	}
	g.pending, d.due = d, p.At.Add(wait)
	return time.Until(d.due)
}

// Release commits the decision, if no key has settled it.
func (g *Guard) Release(d *Decision) {
	if g.pending == d {
		g.pending = nil
		d.Commit()
	}
}

// Pending returns the verb of the decision that waits, if there is one.
func (g *Guard) Pending() string {
	if g.pending == nil {
		return ""
	}
	return g.pending.Verb
}
