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
	line := lineAt(r.records, offset)
	return recordOf(line, offset, false)
}

func recordOf(line []byte, offset int64, skim bool) Record {
	record, err := parseRecord(line, skim)
	if err != nil {
		record = Record{Body: &Damaged{}}
	}
	record.Offset, record.Next = offset, offset+int64(len(line))+1
	return record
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

// The journal is read and decoded in blocks that grow from firstBlock to
// blockSize, so that a reader who wants only a few records pays for few.
const (
	firstBlock = 4 << 10
	blockSize  = 256 << 10
)

// blocks yields runs of whole lines, with their offsets, from offset on. A
// last line with no line break is still being written, or never will be.
func (r Reader) blocks(offset int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		if offset == 0 {
			offset = int64(len(lineAt(r.records, 0))) + 1
		}
		for buffer := make([]byte, firstBlock); ; {
			n, err := r.records.ReadAt(buffer, offset)
			whole := bytes.LastIndexByte(buffer[:n], '\n') + 1
			switch {
			case whole > 0 && !yield(offset, buffer[:whole]), whole == 0 && err != nil:
				return
			case whole == 0, err == nil && len(buffer) < blockSize:
				buffer = make([]byte, 2*len(buffer))
			}
			offset += int64(whole)
		}
	}
}

// From yields the records from offset on; 0 is the first.
func (r Reader) From(offset int64) iter.Seq[Record] { return r.decoded(offset, false) }

// Skim is From for a reader that builds a state. It leaves texts Quoted.
func (r Reader) Skim(offset int64) iter.Seq[Record] { return r.decoded(offset, true) }

// decoded shares each block between two cores, since decoding is most of the time
// that it takes to open a run.
func (r Reader) decoded(offset int64, skim bool) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		var halves [2][]Record
		for offset, block := range r.blocks(offset) {
			if skim {
				block = bytes.Clone(block) // the records keep parts of it
			}
			middle := bytes.LastIndexByte(block[:len(block)/2], '\n') + 1
			var second sync.WaitGroup
			second.Go(func() { halves[1] = decode(halves[1][:0], block[middle:], offset+int64(middle), skim) })
			halves[0] = decode(halves[0][:0], block[:middle], offset, skim)
			second.Wait()
			for _, records := range halves {
				for _, record := range records {
					if !yield(record) {
						return
					}
				}
			}
		}
	}
}

func decode(records []Record, block []byte, offset int64, skim bool) []Record {
	for line := range bytes.Lines(block) {
		if len(bytes.TrimSpace(line)) > 0 {
			records = append(records, recordOf(line[:len(line)-1], offset, skim))
		}
		offset += int64(len(line))
	}
	return records
}
