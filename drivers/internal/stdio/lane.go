package stdio

import (
	"bufio"
	"io"
	"runtime"
	"sync/atomic"
	"time"
)

// floodLanes lets only so many floods be worked on at once. Go shares the cores
// out evenly, so a key or a prompt would otherwise wait behind every flood.
// This way one core is left for them.
var floodLanes = make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))

const (
	// An agent floods once it has written floodBytes with no read that came up
	// short of trickleBytes.
	floodBytes   = 32 << 10
	trickleBytes = 4 << 10
	// Past longFlood it is read a whole pipe at a time, which wakes it less
	// often. A thousand agents could not each be given such a buffer.
	longFlood = 1 << 20
	pipeBytes = 64 << 10
	// laneTime is the longest that a driver which is stuck holds up the others.
	laneTime = 10 * time.Millisecond
)

// A laneReader has its caller work on each piece of a flood in one of the lanes.
type laneReader struct {
	source   *bufio.Reader
	lanes    chan struct{}
	unbroken int
	inLane   atomic.Bool
	overstay *time.Timer
}

func newLaneReader(source io.Reader, lanes chan struct{}) *laneReader {
	r := &laneReader{source: bufio.NewReaderSize(source, 0), lanes: lanes}
	r.overstay = time.AfterFunc(time.Hour, r.leave)
	r.overstay.Stop()
	return r
}

func (r *laneReader) Read(buffer []byte) (int, error) {
	r.overstay.Stop()
	r.leave()
	fresh := r.source.Buffered() == 0
	n, err := r.source.Read(buffer)
	if r.unbroken += n; fresh && n < min(len(buffer), trickleBytes) {
		r.unbroken = 0
	} else if r.unbroken > longFlood {
		r.source = bufio.NewReaderSize(r.source, pipeBytes) // itself, from the second time
	}
	if r.unbroken > floodBytes {
		r.lanes <- struct{}{}
		r.inLane.Store(true)
		r.overstay.Reset(laneTime)
	}
	return n, err
}

func (r *laneReader) leave() {
	if r.inLane.Swap(false) {
		<-r.lanes
	}
}
