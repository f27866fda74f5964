package journal

import (
	"io"
	"os"
	"sync"
	"time"
)

const (
	flushSize = 256 << 10
	// flushDelay is the most that a kill -9 can lose, prompts and answers aside.
	flushDelay = 20 * time.Millisecond
	// unsavedLimit is how much stays readable in memory once writing has failed.
	unsavedLimit = 16 << 20
)

// A logFile is an append-only file whose newest bytes are still in memory, and
// can be read from there. After a failed write nothing more goes to disk, so
// that the file stays a true prefix, but the screen can go on from memory.
type logFile struct {
	mu       sync.Mutex
	file     *os.File // nil if it could not be created
	saved    int64    // the length of the file
	tail     []byte
	tailAt   int64 // the offset of tail; past saved only after a failure
	err      error
	flusher  *time.Timer
	flushDue bool
}

func newLogFile(file *os.File, err error) *logFile {
	f := &logFile{file: file, err: err}
	f.flusher = time.AfterFunc(time.Hour, f.flush)
	f.flusher.Stop()
	return f
}

// append has fill extend the file, and returns where that starts and ends.
func (f *logFile) append(fill func(tail []byte) []byte) (start, end int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	start = f.tailAt + int64(len(f.tail))
	f.tail = fill(f.tail)
	end = f.tailAt + int64(len(f.tail))
	if len(f.tail) >= flushSize {
		f.write()
	} else if !f.flushDue {
		f.flushDue = true
		f.flusher.Reset(flushDelay)
	}
	return start, end
}

func (f *logFile) flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.flushDue = false
	f.write()
}

func (f *logFile) write() {
	if f.err == nil && len(f.tail) > 0 {
		if _, f.err = f.file.Write(f.tail); f.err == nil {
			f.saved += int64(len(f.tail))
			f.tail, f.tailAt = f.tail[:0], f.saved
		}
	}
	if len(f.tail) > unsavedLimit {
		dropped := len(f.tail) - unsavedLimit/2
		f.tail, f.tailAt = append([]byte(nil), f.tail[dropped:]...), f.tailAt+int64(dropped)
	} else if len(f.tail) == 0 && cap(f.tail) > 4*flushSize {
		f.tail = nil
	}
}

func (f *logFile) ReadAt(buffer []byte, offset int64) (int, error) {
	f.mu.Lock()
	n, inTail := 0, offset-f.tailAt
	if inTail >= 0 && inTail < int64(len(f.tail)) {
		n = copy(buffer, f.tail[inTail:])
	}
	saved := f.saved
	f.mu.Unlock()

	if inTail < 0 && offset < saved {
		n, _ = f.file.ReadAt(buffer[:min(int64(len(buffer)), saved-offset)], offset)
		if n > 0 && n < len(buffer) {
			more, _ := f.ReadAt(buffer[n:], offset+int64(n))
			n += more
		}
	}
	if n < len(buffer) {
		return n, io.EOF
	}
	return n, nil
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
