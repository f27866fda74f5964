// Package replay shows a run at any of its moments. Each position is the state
// after a prefix of the journal, so it shows what a screen showed then. A live
// run is one that is shown at its end while records are added.
package replay

import (
	"math"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

const (
	// While it plays, a player moves no more often than every shortestTick,
	// and at least every longestTick, since its clock is on show.
	shortestTick = 15 * time.Millisecond
	longestTick  = 250 * time.Millisecond

	slowest, fastest = 1.0 / 64, 4096
)

// A Position says where a player is in its run.
type Position struct {
	// Following is set at the end of a run that is still being written.
	Playing, Following bool
	Speed              float64
	At, Length         time.Duration
	Event, Events      int
}

// A Player does nothing by itself, and is not safe for concurrent use.
type Player struct {
	reader journal.Reader
	index  *index
	// shown is the index's own state while it follows, and else a copy.
	shown         *state.Run
	speed         float64
	playing, live bool
	// The clock read at when it was last set, and runs on while it plays.
	at  time.Duration
	set time.Time
}

// New returns a player that follows a journal, as far as it has been told to Read.
func New(reader journal.Reader) *Player { return newPlayer(reader, snapshotGap) }

// NewFollower is New for a run that is only shown at its end. It keeps no
// snapshots, which are most of a player's memory, so going back would be slow.
func NewFollower(reader journal.Reader) *Player { return newPlayer(reader, math.MaxInt) }

func newPlayer(reader journal.Reader, gap int) *Player {
	index := newIndex(gap)
	return &Player{reader: reader, index: index, shown: index.whole, speed: 1, live: true}
}

// Read takes in the journal's new records until it has reached their end, which it
// reports, or the deadline has passed.
func (p *Player) Read(deadline time.Time) (atEnd bool) {
	const checkEvery = 64 << 10 // bytes, since the clock is too slow to read for each record
	following, checked := p.AtEnd(), p.index.whole.Offset
	for record := range p.reader.Skim(p.index.whole.Offset) {
		if following {
			p.show(p.index.whole)
		}
		p.index.add(record)
		if record.Next-checked >= checkEvery {
			if time.Now().After(deadline) {
				return false
			}
			checked = record.Next
		}
	}
	return true
}

// SetLive says whether more records may come. If not, what is unfinished at the
// end shows as interrupted.
func (p *Player) SetLive(live bool) {
	if changed := live != p.live; changed {
		if p.live = live; p.AtEnd() {
			p.pauseAt(p.index.end())
		}
	}
}

// State returns the run as it is at the player's position. It is not the
// caller's to change, and is valid until the player moves or takes records.
func (p *Player) State() *state.Run { return p.shown }

// AtEnd reports whether it shows all that it has read.
func (p *Player) AtEnd() bool { return p.shown.Events == p.index.end() }

// Position says where the player is.
func (p *Player) Position() Position {
	position := Position{
		Playing: p.playing, Following: p.live && p.AtEnd(), Speed: p.speed,
		At: p.at, Length: p.index.whole.Now, Event: p.shown.Events, Events: p.index.end(),
	}
	switch {
	case position.Following && !p.shown.Started.IsZero():
		position.Length = max(position.Length, time.Since(p.shown.Started))
		position.At = position.Length
	case p.AtEnd():
		position.At = position.Length
	case p.playing:
		position.At = min(p.at+time.Duration(float64(time.Since(p.set))*p.speed), position.Length)
	}
	return position
}

// Tick moves a player that is playing up to its clock, and says when to call it again.
func (p *Player) Tick() (next time.Duration, playing bool) {
	if !p.playing {
		return 0, false
	}
	at := p.Position().At
	p.moveTo(max(p.index.positionAt(at), p.shown.Events))
	if p.setClock(at); !p.playing {
		return 0, false
	}
	next = time.Duration(float64(p.index.timeAfter(p.shown.Events)-at) / p.speed)
	return min(max(next, shortestTick), longestTick), true
}

// TogglePlay pauses or plays. From the end, it starts over.
func (p *Player) TogglePlay() {
	at := p.Position().At
	if p.AtEnd() {
		at = 0
	}
	if p.playing = !p.playing; p.AtEnd() || !p.playing {
		p.moveTo(p.index.positionAt(at))
	}
	p.setClock(at)
}

// SetSpeed sets how many times faster than life it plays.
func (p *Player) SetSpeed(speed float64) {
	if speed > 0 {
		p.setClock(p.Position().At)
		p.speed = min(max(speed, slowest), fastest)
	}
}

// Step pauses n events later or, if n is negative, earlier.
func (p *Player) Step(n int) {
	here := p.shown.Events
	p.pauseAt(here + min(max(n, -here), p.index.end()-here))
}

// Seek goes to a time in the run, and plays on if it was playing.
func (p *Player) Seek(at time.Duration) {
	if at < p.Position().At {
		// A live run's clock goes on past its last event, where it would only follow again.
		at = min(at, p.index.whole.Now-1)
	}
	at = max(at, 0)
	p.moveTo(p.index.positionAt(at))
	p.setClock(at)
}

// JumpToPrompt pauses where the next or the previous prompt has just opened.
func (p *Player) JumpToPrompt(forward bool) (caseIndex int, ok bool) {
	return p.jump(p.index.prompts, forward)
}

// JumpToError pauses just after the next or the previous failure of a call, a
// subagent, a check or a case.
func (p *Player) JumpToError(forward bool) (caseIndex int, ok bool) {
	return p.jump(p.index.errors, forward)
}

func (p *Player) jump(markers []marker, forward bool) (caseIndex int, ok bool) {
	target, ok := neighbour(markers, p.shown.Events, forward)
	if ok {
		p.pauseAt(target.position)
	}
	return target.caseIndex, ok
}

func (p *Player) pauseAt(position int) {
	p.playing = false
	p.moveTo(position)
	p.setClock(p.shown.Now)
}

func (p *Player) setClock(at time.Duration) {
	p.at, p.set, p.playing = min(at, p.index.whole.Now), time.Now(), p.playing && !p.AtEnd()
}

// moveTo applies records from where it is, or from a snapshot if that is nearer.
func (p *Player) moveTo(position int) {
	if position == p.index.end() {
		if p.show(p.index.whole); !p.live {
			p.show(p.index.whole.Snapshot())
			p.shown.AbandonUnfinished()
		}
		return
	}
	if from, here := p.index.nearest(position), p.shown.Events; position < here || from.Events > here {
		p.show(from.Snapshot())
	}
	if p.shown.Events < position {
		for record := range p.reader.Skim(p.shown.Offset) {
			if p.shown.Apply(record); p.shown.Events == position {
				break
			}
		}
	}
}

// show keeps Shape rising, since every node of another state is a new one.
func (p *Player) show(run *state.Run) {
	if run != p.shown {
		run.Shape, p.shown = p.shown.Shape+1, run
	}
}
