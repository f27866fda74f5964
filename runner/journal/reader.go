package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
)

// A Reader reads a run back, also while it is being written. It is safe for
// concurrent use.
type Reader struct {
	records, raw io.ReaderAt
}

// ReadAt reads the journal's bytes.
func (r Reader) ReadAt(buffer []byte, offset int64) (int, error) {
	return r.records.ReadAt(buffer, offset)
}

// ContinuedBy returns a reader that gets from rest whatever lies past this one's end.
func (r Reader) ContinuedBy(rest io.ReaderAt) Reader {
	none := bytes.NewReader(nil)
	return Reader{records: continued{cmp.Or[io.ReaderAt](r.records, none), rest}, raw: cmp.Or[io.ReaderAt](r.raw, none)}
}

type continued struct{ first, rest io.ReaderAt }

func (c continued) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := c.first.ReadAt(buffer, offset)
	if err == nil {
		return n, nil
	}
	more, err := c.rest.ReadAt(buffer[n:], offset+int64(n))
	return n + more, err
}

// A File is a stored run, open for reading.
type File struct {
	Reader
	journal, wire *os.File
}

// Exists reports whether dir holds a run.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, journalName))
	return err == nil
}

// Open opens the run in dir.
func Open(dir string) (*File, error) {
	journal, err := os.Open(filepath.Join(dir, journalName))
	if err != nil {
		return nil, err
	}
	var h header
	// A header that is merely damaged costs nothing: there is one format to try.
	if json.Unmarshal(lineAt(journal, 0), &h) == nil && h.Version > Version {
		journal.Close()
		return nil, fmt.Errorf("%s has format version %d, and this fanloft reads up to %d; upgrade fanloft to open it", dir, h.Version, Version)
	}
	// Without its wire log a run lacks only the raw view: a nil file reads nothing.
	wire, _ := os.Open(filepath.Join(dir, wireName))
	return &File{Reader: Reader{records: journal, raw: wire}, journal: journal, wire: wire}, nil
}

// Size is the length of the journal, which only ever grows.
func (f *File) Size() int64 {
	info, err := f.journal.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// Close releases the files.
func (f *File) Close() {
	f.journal.Close()
	f.wire.Close()
}

// lineAt returns the line that starts at offset, without its line break.
func lineAt(file io.ReaderAt, offset int64) []byte {
	line, _ := bufio.NewReaderSize(io.NewSectionReader(file, offset, math.MaxInt64-offset), 2<<10).ReadBytes('\n')
	return bytes.TrimSuffix(line, []byte("\n"))
}

// At returns the record at offset. Its body is [Damaged] if it cannot be read.
func (r Reader) At(offset int64) Record {
	return *new(parser).parse(lineAt(r.records, offset), offset)
}

// A RawMessage is one line of the wire log.
type RawMessage struct {
	Direction drivers.Direction
	Text      []byte
}

// Raw returns the raw message at offset, if the wire log has it.
func (r Reader) Raw(offset int64) (RawMessage, bool) {
	fields := bytes.SplitN(lineAt(r.raw, offset), []byte(" "), 4)
	if len(fields) < 4 || len(fields[2]) != 1 {
		return RawMessage{}, false
	}
	_, err := strconv.Atoi(string(fields[0]))
	return RawMessage{Direction: drivers.Direction(fields[2][0]), Text: fields[3]}, err == nil
}

// blockSize is how much of the journal is read at once, unless a line is longer.
const blockSize = 64 << 10

// blocks spares a follower, which reads a little at a time, a buffer for each read.
var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// lines yields the records' lines and their offsets, from offset on. Each is valid until
// the next. A last line with no line break is left out: it is still being written, or never will be.
func (r Reader) lines(offset int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		block := blocks.Get().(*[blockSize]byte)
		defer blocks.Put(block)
		for buffer := block[:]; ; {
			n, err := r.records.ReadAt(buffer, offset)
			whole := bytes.LastIndexByte(buffer[:n], '\n') + 1
			for line := range bytes.Lines(buffer[:whole]) {
				if isHeader := offset == 0; !isHeader && len(bytes.TrimSpace(line)) > 0 && !yield(offset, line[:len(line)-1]) {
					return
				}
				offset += int64(len(line))
			}
			if err != nil {
				return
			} else if whole == 0 {
				buffer = make([]byte, 2*len(buffer))
			}
		}
	}
}

// From yields the records from offset on; 0 is the first.
func (r Reader) From(offset int64) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		var p parser
		for offset, line := range r.lines(offset) {
			if !yield(*p.parse(line, offset)) {
				return
			}
		}
	}
}

// Skim is From for a reader that builds a state, and makes next to no garbage. It
// leaves texts Quoted. A record is valid until the next, but its strings can be kept.
func (r Reader) Skim(offset int64) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		p := parser{skimming: true}
		for offset, line := range r.lines(offset) {
			if !yield(p.parse(line, offset)) {
				return
			}
		}
	}
}
