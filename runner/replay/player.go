package replay

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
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

// A Player shows a stored run at any moment. It is safe for concurrent use.
type Player struct {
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
func Open(dir string) (*Player, error) { return openPlayer(dir, snapshotGap) }

func openPlayer(dir string, gap int) (*Player, error) {
	file, err := open(dir)
	if err != nil {
		return nil, err
	}
	p := &Player{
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
func (p *Player) Close() {
	p.close.Do(func() { close(p.closing) })
	p.worker.Wait()
	p.file.Close()
}

// View lends out the state. Inside it, call nothing on the player but Now,
// Position, Dir and Reader.
func (p *Player) View(look func(*state.Run)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	look(p.shown)
}

// Changed holds a token whenever the player has moved since one was taken.
func (p *Player) Changed() <-chan struct{} { return p.changed }

// Dir is the run's folder.
func (p *Player) Dir() string { return p.dir }

// Reader reads the run's records, until Close.
func (p *Player) Reader() journal.Reader { return p.file.Reader }

// Now is the time in the run that is on show.
func (p *Player) Now() time.Duration { return p.Position().At }

// Position says where the player is.
func (p *Player) Position() Position {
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
func (p *Player) TogglePlay() {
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
func (p *Player) SetSpeed(speed float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if speed > 0 {
		p.speed = min(max(speed, slowest), fastest)
		p.publish(p.Now())
	}
}

// Step pauses n events later or, if n is negative, earlier.
func (p *Player) Step(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	here := p.shown.Events
	p.pauseAt(here + min(max(n, -here), p.index.end()-here))
}

// Seek goes to a time in the run, and plays on if it was playing.
func (p *Player) Seek(at time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at = max(at, 0)
	p.moveTo(p.index.positionAt(at))
	p.publish(at)
}

// JumpToPrompt pauses where the next or the previous prompt has just opened.
func (p *Player) JumpToPrompt(forward bool) (caseIndex int, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.jump(p.index.prompts, forward)
}

// JumpToError pauses just after the next or the previous failure of a call, a
// subagent, a check or a case.
func (p *Player) JumpToError(forward bool) (caseIndex int, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.jump(p.index.errors, forward)
}

func (p *Player) jump(landmarks []landmark, forward bool) (caseIndex int, ok bool) {
	target, ok := neighbour(landmarks, p.shown.Events, forward)
	if ok {
		p.pauseAt(target.position)
	}
	return target.caseIndex, ok
}

func (p *Player) atEnd() bool { return p.shown.Events == p.index.end() }

func (p *Player) pauseAt(position int) {
	p.playing = false
	p.moveTo(position)
	p.publish(p.shown.Now)
}

// moveTo folds on from where it is, or from a snapshot if that is nearer.
func (p *Player) moveTo(position int) {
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
		abandonUnfinished(p.shown)
	}
}

// publish sets the clock, and tells the screen and the worker.
func (p *Player) publish(at time.Duration) {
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
func (p *Player) keepMoving() {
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

func (p *Player) nextBeat() (rest time.Duration, moving bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.playing {
		return pollEvery, p.live
	}
	rest = time.Duration(float64(p.index.times[p.shown.Events]-p.Now()) / p.speed)
	return min(max(rest, shortestBeat), longestBeat), true
}

func (p *Player) beat() {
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
func (p *Player) poll() bool {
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
		abandonUnfinished(p.shown)
	}
	return !live || p.index.end() > known
}
