package replay

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
)

const (
	// While it plays, a player moves no more often than every shortestBeat,
	// and at least every longestBeat, since its clock is on show.
	shortestBeat = 15 * time.Millisecond
	longestBeat  = 250 * time.Millisecond
	// pollEvery is how often a live run is looked at.
	pollEvery = 50 * time.Millisecond
	// pollLimit bounds the events of one look, so that keys get their turn.
	pollLimit = 20_000
)

// A Legacy shows a stored run at any moment. It is safe for concurrent use.
type Legacy struct {
	file    *journal.File
	dir     string
	changed chan struct{}
	wake    chan struct{}
	closing chan struct{}
	close   sync.Once
	worker  sync.WaitGroup
	// reading is kept apart from the lock, so that it can be read inside View.
	reading atomic.Pointer[reading]

	mu            sync.Mutex
	index         *index
	shown         *state.Run
	speed         float64
	playing, live bool
}

// A reading is a position, and the moment from which its clock runs on.
type reading struct {
	Position
	taken time.Time
}

// Open opens the run in dir, paused at its end. If it is still going, the
// player follows it for as long as it is left there.
func OpenLegacy(dir string) (*Legacy, error) { return openPlayer(dir, snapshotGap) }

func openPlayer(dir string, gap int) (*Legacy, error) {
	file, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	p := &Legacy{
		file: file, dir: dir, index: newIndex(gap), shown: state.New(), speed: 1, live: file.Live(),
		changed: make(chan struct{}, 1), wake: make(chan struct{}, 1), closing: make(chan struct{}),
	}
	for record := range file.From(0) {
		p.index.add(&record)
	}
	p.pauseAt(p.index.end())
	p.worker.Go(p.keepMoving)
	return p, nil
}

// Close stops the player and releases the run's files.
func (p *Legacy) Close() {
	p.close.Do(func() { close(p.closing) })
	p.worker.Wait()
	p.file.Close()
}

// View lends out the state. Inside it, call nothing on the player but Now,
// Position, Dir and Reader.
func (p *Legacy) View(look func(*state.Run)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	look(p.shown)
}

// Changed holds a token whenever the player has moved since one was taken.
func (p *Legacy) Changed() <-chan struct{} { return p.changed }

// Dir is the run's folder.
func (p *Legacy) Dir() string { return p.dir }

// Reader reads the run's records, until Close.
func (p *Legacy) Reader() journal.Reader { return p.file.Reader }

// Now is the time in the run that is on show.
func (p *Legacy) Now() time.Duration { return p.Position().At }

// Position says where the player is.
func (p *Legacy) Position() Position {
	r := *p.reading.Load()
	switch passed := time.Since(r.taken); {
	case r.Following:
		r.At += passed
		r.Length = r.At
	case r.Playing:
		r.At = min(r.At+time.Duration(float64(passed)*r.Speed), r.Length)
	}
	return r.Position
}

// TogglePlay pauses or plays. From the end, it starts over.
func (p *Legacy) TogglePlay() {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := p.Now()
	if p.atEnd() {
		at = 0
	}
	if p.playing = !p.playing; p.atEnd() || !p.playing {
		p.moveTo(p.index.positionAt(at))
	}
	p.publish(at)
}

// SetSpeed sets how many times faster than life it plays.
func (p *Legacy) SetSpeed(speed float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if speed > 0 {
		p.speed = min(max(speed, slowest), fastest)
		p.publish(p.Now())
	}
}

// Step pauses n events later or, if n is negative, earlier.
func (p *Legacy) Step(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	here := p.shown.Events
	p.pauseAt(here + min(max(n, -here), p.index.end()-here))
}

// Seek goes to a time in the run, and plays on if it was playing.
func (p *Legacy) Seek(at time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at = max(at, 0)
	p.moveTo(p.index.positionAt(at))
	p.publish(at)
}

// JumpToPrompt pauses where the next or the previous prompt has just opened.
func (p *Legacy) JumpToPrompt(forward bool) (caseIndex int, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.jump(p.index.prompts, forward)
}

// JumpToError pauses just after the next or the previous failure of a call, a
// subagent, a check or a case.
func (p *Legacy) JumpToError(forward bool) (caseIndex int, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.jump(p.index.errors, forward)
}

func (p *Legacy) jump(markers []marker, forward bool) (caseIndex int, ok bool) {
	target, ok := neighbour(markers, p.shown.Events, forward)
	if ok {
		p.pauseAt(target.position)
	}
	return target.caseIndex, ok
}

func (p *Legacy) atEnd() bool { return p.shown.Events == p.index.end() }

func (p *Legacy) pauseAt(position int) {
	p.playing = false
	p.moveTo(position)
	p.publish(p.shown.Now)
}

// moveTo folds on from where it is, or from a snapshot if that is nearer.
func (p *Legacy) moveTo(position int) {
	if from, here := p.index.nearest(position), p.shown.Events; position < here || from.Events > here {
		// Every node is a new one, so no shape that was seen before may recur.
		shape := p.shown.Shape + 1
		p.shown = from.Snapshot()
		p.shown.Shape = shape
	}
	if p.shown.Events < position {
		for record := range p.file.From(p.shown.Offset) {
			if p.shown.Apply(&record); p.shown.Events == position {
				break
			}
		}
	}
	if p.atEnd() && !p.live {
		p.shown.AbandonUnfinished()
	}
}

// publish sets the clock, and tells the screen and the worker.
func (p *Legacy) publish(at time.Duration) {
	length, following := p.index.whole.Now, p.live && p.atEnd()
	p.playing = p.playing && !p.atEnd()
	if at = min(at, length); following && !p.shown.Started.IsZero() {
		at = max(length, time.Since(p.shown.Started))
	}
	p.reading.Store(&reading{taken: time.Now(), Position: Position{
		Playing: p.playing, Following: following, Speed: p.speed,
		At: at, Length: length, Event: p.shown.Events, Events: p.index.end(),
	}})
	for _, signal := range []chan struct{}{p.changed, p.wake} {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

// keepMoving plays and follows. Paused on a finished run, it only sleeps.
func (p *Legacy) keepMoving() {
	for {
		var due <-chan time.Time
		if rest, moving := p.nextBeat(); moving {
			due = time.After(rest)
		}
		select {
		case <-p.closing:
			return
		case <-p.wake:
		case <-due:
			p.beat()
		}
	}
}

func (p *Legacy) nextBeat() (rest time.Duration, moving bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.playing {
		return pollEvery, p.live
	}
	rest = time.Duration(float64(p.index.times[p.shown.Events]-p.Now()) / p.speed)
	return min(max(rest, shortestBeat), longestBeat), true
}

func (p *Legacy) beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	grown := p.live && p.poll()
	at := p.Now()
	if p.playing {
		p.moveTo(max(p.index.positionAt(at), p.shown.Events))
	}
	if grown || p.playing {
		p.publish(at)
	}
}

// poll takes in what a live run has written since, and reports any news.
func (p *Legacy) poll() bool {
	following, known, live := p.atEnd(), p.index.end(), p.file.Live()
	for record := range p.file.From(p.index.whole.Offset) {
		if p.index.add(&record); following {
			p.shown.Apply(&record)
		}
		if p.index.end() == known+pollLimit {
			return true
		}
	}
	if p.live = live; following && !live {
		p.shown.AbandonUnfinished()
	}
	return !live || p.index.end() > known
}
