package journal

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
)

// The files of a run.
const (
	journalName = "journal.jsonl"
	wireName    = "wire.log"
)

// header is the first line of the journal.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

const formatName = "fanloft-run"

// A Writer records a run. It never fails: if the disk does, [Writer.Err] says
// so and the newest records stay readable from memory.
type Writer struct {
	Reader
	journal, wire *logFile
	body          bytes.Buffer
}

// Create starts the files of a run in dir, which exists.
func Create(dir string) *Writer {
	create := func(name string) *logFile {
		return newLogFile(os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600))
	}
	w := &Writer{wire: create(wireName), journal: create(journalName)}
	w.Reader = Reader{records: w.journal, raw: w.wire}
	if w.journal.file != nil {
		// The lock tells readers that the run is live. It dies with us.
		_ = syscall.Flock(int(w.journal.file.Fd()), syscall.LOCK_EX)
	}
	w.journal.append(func(b []byte) []byte { return fmt.Appendf(b, `{"format":%q,"version":%d}`+"\n", formatName, Version) })
	w.wire.append(func(b []byte) []byte { return append(b, "# milliseconds, case, direction, message\n"...) })
	return w
}

// Append records r and fills in its offsets. Calls must not overlap.
func (w *Writer) Append(r *Record) {
	stored := r
	if !w.encode(r.Body, options) && !w.encode(r.Body, repairing) {
		stored = &Record{At: r.At, Case: r.Case, Agent: r.Agent, Wire: r.Wire, Body: &Damaged{}}
		w.encode(stored.Body, options)
	}
	r.Offset, r.Next = w.journal.append(func(b []byte) []byte { return appendRecord(b, stored, w.body.Bytes()) })
	if w.body.Cap() > flushSize {
		w.body = bytes.Buffer{}
	}
}

func (w *Writer) encode(body drivers.Body, how json.Options) bool {
	w.body.Reset()
	if short, ok := appendFast(w.body.AvailableBuffer(), body); ok {
		w.body.Write(short)
		return true
	}
	return json.MarshalWrite(&w.body, body, how) == nil
}

// repairing keeps a record, which may be a prompt, that has one value which
// JSON cannot hold. What is not JSON is kept as text, and NaN becomes a cost
// that the state also takes for unknown.
var repairing = json.JoinOptions(options, json.WithMarshalers(json.JoinMarshalers(
	json.MarshalToFunc(func(e *jsontext.Encoder, value drivers.JSON) error {
		if e.WriteValue(value) == nil {
			return nil
		}
		return e.WriteToken(jsontext.String(string(value)))
	}),
	json.MarshalToFunc(func(e *jsontext.Encoder, number float64) error {
		if math.IsNaN(number) {
			number = -1
		}
		return e.WriteToken(jsontext.Float(max(min(number, math.MaxFloat64), -math.MaxFloat64)))
	}),
)))

// AppendWire records a raw message, and returns its offset. It is safe for
// concurrent use.
func (w *Writer) AppendWire(at time.Duration, index int, direction drivers.Direction, message []byte) int64 {
	if len(message) == 0 {
		message = []byte("\n") // or its offset would be the next message's
	}
	offset, _ := w.wire.append(func(b []byte) []byte {
		for line := range bytes.Lines(message) {
			b = strconv.AppendInt(b, at.Milliseconds(), 10)
			b = strconv.AppendInt(append(b, ' '), int64(index), 10)
			b = append(append(b, ' ', byte(direction), ' '), bytes.TrimSuffix(line, []byte("\n"))...)
			b = append(b, '\n')
		}
		return b
	})
	return offset
}

// Flush hands all records to the system, which keeps them if we are killed.
func (w *Writer) Flush() { w.journal.flush() }

// Err says why the run is no longer being recorded, if it is not.
func (w *Writer) Err() error { return cmp.Or(w.journal.failure(), w.wire.failure()) }

// Close flushes the files, and marks the run as no longer live.
func (w *Writer) Close() {
	w.wire.close()
	w.journal.close()
}
