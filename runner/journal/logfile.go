package journal

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// flushSize is how much may gather before whoever adds more has to write it.
	flushSize = 256 << 10
	// flushDelay is the most that a kill -9 can lose, prompts and answers aside.
	flushDelay = 20 * time.Millisecond
	// unsavedLimit is how much stays readable in memory once writing has failed.
	unsavedLimit = 16 << 20
)

// A logFile is an append-only file whose newest bytes are still in memory, and
// can be read from there. Appending never waits for the disk. After a failed write
// nothing more goes there, so that the file stays a true prefix, but a screen
// can go on from memory.
type logFile struct {
	file *os.File // nil if it could not be created
	// writing is held for the whole of a flush.
	writing sync.Mutex
	full    atomic.Bool

	mu       sync.Mutex
	saved    int64 // the length of the file
	tail     []byte
	tailAt   int64 // the offset of tail; past saved only after a failure
	err      error
	flusher  *time.Timer
	flushDue bool
}

func newLogFile(file *os.File, size int64, err error) *logFile {
	f := &logFile{file: file, saved: size, tailAt: size, err: err}
	f.flusher = time.AfterFunc(time.Hour, f.flush)
	f.flusher.Stop()
	return f
}

// append has fill extend the file, and returns where that starts and ends.
func (f *logFile) append(fill func(tail []byte) []byte) (start, end int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	start = f.tailAt + int64(len(f.tail))
	if f.tail = fill(f.tail); len(f.tail) >= flushSize && f.err == nil || len(f.tail) > unsavedLimit {
		f.full.Store(true)
	}
	if !f.flushDue {
		f.flushDue = true
		f.flusher.Reset(flushDelay)
	}
	return start, f.tailAt + int64(len(f.tail))
}

func (f *logFile) flushIfFull() {
	if f.full.Load() {
		f.flush()
	}
}

func (f *logFile) flush() {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.mu.Lock()
	pending, err := f.tail, f.err // appending leaves these bytes as they are
	f.flushDue = false
	f.full.Store(false)
	f.mu.Unlock()
	if err == nil && len(pending) > 0 {
		_, err = f.file.Write(pending)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err = err; err == nil {
		f.saved += int64(len(pending))
		f.drop(len(pending))
	} else if len(f.tail) > unsavedLimit {
		f.drop(len(f.tail) - unsavedLimit/2)
	}
}

// drop takes the oldest n bytes out of memory.
func (f *logFile) drop(n int) {
	room := f.tail[:0]
	if cap(room) > 4*flushSize {
		room = nil
	}
	f.tail, f.tailAt = append(room, f.tail[n:]...), f.tailAt+int64(n)
}

func (f *logFile) ReadAt(buffer []byte, offset int64) (int, error) {
	f.mu.Lock()
	saved := f.saved
	if offset >= saved {
		defer f.mu.Unlock()
		return Tail{f.tailAt, f.tail}.ReadAt(buffer, offset)
	}
	f.mu.Unlock()

	n, err := f.file.ReadAt(buffer[:min(int64(len(buffer)), saved-offset)], offset)
	if err != nil || n == len(buffer) {
		return n, err
	}
	more, err := f.ReadAt(buffer[n:], saved)
	return n + more, err
}

func (f *logFile) unsaved() Tail {
	f.mu.Lock()
	defer f.mu.Unlock()
	return Tail{f.tailAt, slices.Clone(f.tail)}
}

func (f *logFile) failure() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}

func (f *logFile) close() {
	f.flusher.Stop()
	f.flush()
	f.file.Close()
}
