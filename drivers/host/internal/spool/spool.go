// Package spool is a buffered pipe. One connection can feed several, and
// a reader that is a little late on one of them delays none of the others.
package spool

import (
	"bytes"
	"sync"
)

// room is how many unread bytes make a writer wait.
const room = 256 << 10

// A Pipe carries bytes from one writer to one reader.
type Pipe struct {
	changed          *sync.Cond
	unread           bytes.Buffer
	released, closed bool
}

// New returns an empty pipe.
func New() *Pipe { return &Pipe{changed: sync.NewCond(new(sync.Mutex))} }

// Write waits for room. It never fails.
func (p *Pipe) Write(data []byte) (int, error) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	for p.unread.Len() >= room && !p.released {
		p.changed.Wait()
	}
	p.changed.Broadcast()
	return p.unread.Write(data)
}

// Read waits for data, or for the pipe to be closed.
func (p *Pipe) Read(buffer []byte) (int, error) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	for p.unread.Len() == 0 && !p.closed {
		p.changed.Wait()
	}
	p.changed.Broadcast()
	return p.unread.Read(buffer)
}

// Release stops making the writer wait. It is for when the source has been
// killed, and so has only a bounded remainder to give.
func (p *Pipe) Release() { p.set(&p.released) }

// Close ends the stream after what has been written.
func (p *Pipe) Close() { p.set(&p.closed) }

func (p *Pipe) set(flag *bool) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	*flag = true
	p.changed.Broadcast()
}
