package ui

import (
	"slices"
	"time"
	"unicode"
	"unicode/utf8"
)

// The timings that tell a key which was meant from one that was not.
const (
	// readingTime is how long a card is on screen before a key can answer it.
	readingTime = 400 * time.Millisecond
	// Keys closer together than burstGap were not typed.
	burstGap = 20 * time.Millisecond
	// A held key first repeats within firstRepeat, and then within repeatGap.
	firstRepeat = 800 * time.Millisecond
	repeatGap   = 120 * time.Millisecond
	// Two other letters within typingSpan mean that someone is writing.
	typingSpan = 500 * time.Millisecond
)

// A press is one key, with what can be told of it from those before.
type press struct {
	name string
	arrival
	// burst is set for a key of a paste, and held for an automatic repeat.
	burst, held bool
	// chained is set when it came right behind another, whose name is after.
	chained bool
	after   string
	// typing is set for a letter in the middle of a word.
	typing bool
	// mayRepeat is set for what is either a second tap or a first repeat.
	mayRepeat bool
}

func (p press) deliberate() bool { return !p.burst && !p.held && !p.typing }

// A guard keeps stray keys from deciding anything.
type guard struct {
	recent  []press
	pending *decision
}

// A decision waits a moment, to see whether more keys follow its own.
type decision struct {
	press
	commit, cancel func()
}

func isLetter(name string) bool {
	r, size := utf8.DecodeRuneInString(name)
	return size == len(name) && unicode.IsLetter(r)
}

// observe judges a key, and settles the decision that was waiting for it.
func (g *guard) observe(name string, arrived arrival) press {
	p := press{name: name, arrival: arrived, burst: arrived.together}
	var others []string
	for _, earlier := range g.recent {
		if p.at.Sub(earlier.at) < typingSpan && earlier.name != name && isLetter(earlier.name) && !slices.Contains(others, earlier.name) {
			others = append(others, earlier.name)
		}
	}
	p.typing = isLetter(name) && len(others) >= 2
	if n := len(g.recent); n > 0 {
		last := g.recent[n-1]
		gap := p.at.Sub(last.at)
		p.chained, p.after = gap < burstGap, last.name
		p.burst = p.burst || p.chained
		p.held = last.name == name && gap < repeatGap
		p.mayRepeat = last.name == name && gap < firstRepeat
	}
	g.recent = append(g.recent[max(len(g.recent)-7, 0):], p)

	if d := g.pending; d != nil {
		g.pending = nil
		if p.burst || p.held && d.mayRepeat {
			d.cancel()
		} else {
			d.commit()
		}
	}
	return p
}

// hold keeps a decision back, and returns for how long.
func (g *guard) hold(d *decision) time.Duration {
	g.pending = d
	if d.mayRepeat {
		return repeatGap
	}
	return burstGap
}

// release commits the decision, if no key has settled it.
func (g *guard) release(d *decision) {
	if g.pending == d {
		g.pending = nil
		d.commit()
	}
}
