package stdio

import (
	"bufio"
	"io"
	"runtime"
	"sync/atomic"
	"time"
)

// floodSemaphore lets only so many floods be worked on at once. Go shares the cores
// out evenly, so a key or a prompt would otherwise wait behind every flood.
// This way one core is left for them.
var floodSemaphore = make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))

const (
	// An agent floods once it has written floodBytes with no read that came up
	// short of trickleBytes.
	floodBytes   = 32 << 10
	trickleBytes = 4 << 10
	// Past longFlood it is read a whole pipe at a time, which wakes it less
	// often. A thousand agents could not each be given such a buffer.
	longFlood = 1 << 20
	pipeBytes = 64 << 10
	// longestHold is the longest that a driver which is stuck holds up the others.
	longestHold = 10 * time.Millisecond
)

// A throttledReader holds the semaphore while its caller works on a piece of a flood.
type throttledReader struct {
	source    *bufio.Reader
	semaphore chan struct{}
	flooded   int
	acquired  atomic.Bool
	timeout   *time.Timer
}

func newThrottledReader(source io.Reader, semaphore chan struct{}) *throttledReader {
	r := &throttledReader{source: bufio.NewReaderSize(source, 0), semaphore: semaphore}
	r.timeout = time.AfterFunc(time.Hour, r.release)
	r.timeout.Stop()
	return r
}

func (r *throttledReader) Read(buffer []byte) (int, error) {
	r.timeout.Stop()
	r.release()
	fresh := r.source.Buffered() == 0
	n, err := r.source.Read(buffer)
	if r.flooded += n; fresh && n < min(len(buffer), trickleBytes) {
		r.flooded = 0
	} else if r.flooded > longFlood {
		r.source = bufio.NewReaderSize(r.source, pipeBytes) // itself, from the second time
	}
	if r.flooded > floodBytes {
		r.semaphore <- struct{}{}
		r.acquired.Store(true)
		r.timeout.Reset(longestHold)
	}
	return n, err
}

func (r *throttledReader) release() {
	if r.acquired.Swap(false) {
		<-r.semaphore
	}
}
