package journal

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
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
}

// Create starts the files of a run in dir, which exists.
func Create(dir string) *Writer {
	create := func(name string) *logFile {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		return newLogFile(file, 0, err)
	}
	wire, journal := create(wireName), create(journalName)
	if journal.file != nil {
		_ = lock(journal.file) // nobody else knows the folder yet
	}
	return newWriter(journal, wire)
}

func newWriter(journal, wire *logFile) *Writer {
	if journal.saved == 0 {
		journal.append(func(b []byte) []byte { return fmt.Appendf(b, `{"format":%q,"version":%d}`+"\n", formatName, Version) })
	}
	if wire.saved == 0 {
		wire.append(func(b []byte) []byte { return append(b, "# milliseconds, case, direction, message\n"...) })
	}
	return &Writer{Reader: Reader{records: journal, raw: wire}, journal: journal, wire: wire}
}

// largeText is the size from which encoding a text takes long enough to matter.
const largeText = 64 << 10

// Prepare does what would be slow for whoever appends the record under a lock. A
// text stays Quoted only if it has the escapes that we would write: a search looks
// for those, and jq stops at half a surrogate pair.
func (r *Record) Prepare() {
	if len(r.Quoted) >= largeText || len(r.Quoted) <= len(`""`) || !utf8.Valid(r.Quoted) || jsonx.HasRareEscape(r.Quoted) {
		r.Unquote()
	}
	r.encoded = encodeIfLarge(r.Body)
}

// encodeIfLarge returns nil unless the body holds a large text.
func encodeIfLarge(body drivers.Body) []byte {
	var size int
	switch b := body.(type) {
	case *drivers.Message:
		size = len(b.Text)
	case *drivers.ToolCall:
		size = len(b.Input)
	case *drivers.ToolOutput:
		size = len(b.Text)
	case *drivers.ToolResult:
		size = len(b.Text)
	}
	if size < largeText {
		return nil
	}
	encoded, err := json.Marshal(body, jsonx.Lenient)
	if err != nil {
		return nil
	}
	return encoded
}

// Append records r and fills in its offsets. Calls must not overlap. It never
// waits for the disk, so a caller with much to append also calls Throttle.
func (w *Writer) Append(r *Record) {
	r.Offset, r.Next = w.journal.append(func(tail []byte) []byte {
		line, ok := appendBody(appendEnvelope(tail, r, r.Body.Kind()), r)
		if !ok {
			line = append(appendEnvelope(tail, r, new(Damaged).Kind()), "{}"...)
		}
		return append(line, "}\n"...)
	})
	r.encoded = nil
}

func appendBody(line []byte, r *Record) ([]byte, bool) {
	if r.encoded != nil {
		return append(slices.Grow(line, len(r.encoded)+flushSize), r.encoded...), true
	}
	if longer, ok := appendFast(line, r.Body, r.Quoted); ok {
		return longer, true
	}
	r.Unquote()
	encoded, err := json.Marshal(r.Body, jsonx.Lenient)
	if err != nil {
		encoded, err = json.Marshal(r.Body, repairing)
	}
	return append(line, encoded...), err == nil
}

// repairing keeps a record, which may be a prompt, that has one value which
// JSON cannot hold. What is not JSON is kept as text, and NaN becomes a cost
// that the state also takes for unknown.
var repairing = json.JoinOptions(jsonx.Lenient, json.WithMarshalers(json.JoinMarshalers(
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
	w.wire.flushIfFull()
	return offset
}

// Throttle is Flush if many records have gathered in memory.
func (w *Writer) Throttle() { w.journal.flushIfFull() }

// Flush hands all records to the system, which keeps them if we are killed.
func (w *Writer) Flush() { w.journal.flush() }

// Err says why the run is no longer being recorded, if it is not.
func (w *Writer) Err() error { return cmp.Or(w.journal.failure(), w.wire.failure()) }

// Unsaved returns the newest records that are not on disk.
func (w *Writer) Unsaved() Tail { return w.journal.unsaved() }

// Close flushes the files, and marks the run as no longer live.
func (w *Writer) Close() {
	w.wire.close()
	w.journal.close()
}
