package native

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/klauspost/compress/zstd"
)

const (
	bufferSize = 128 << 10
	// maxLine is the longest line that is read. A longer one is skipped.
	maxLine = 64 << 20
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Lines reads the whole lines of a file that may still be growing. One whose name
// ends in .zst is decompressed. The zero Offset is the start of the file.
type Lines struct {
	Path string
	// Offset is where the next line starts, in the decompressed text.
	Offset int64
	// Err says why the file could not be read to its end, if it could not.
	Err error

	file    *os.File
	decoder *zstd.Decoder
	pooled  *[bufferSize]byte
	// unread is the part of buffer that has not been returned.
	buffer, unread []byte
}

// Next returns the next line that is not blank, without its line break. It is
// valid until the next call of Next or Close. At the end, where a line with no
// line break is left for later, Next closes the file and returns nil.
func (l *Lines) Next() []byte {
	var skipped int64
	for searched := 0; ; {
		end := bytes.IndexByte(l.unread[searched:], '\n')
		if end < 0 {
			if len(l.unread) >= maxLine {
				skipped, l.unread = skipped+int64(len(l.unread)), nil
			}
			if searched = len(l.unread); !l.fill() {
				l.Close()
				return nil
			}
			continue
		}
		line := l.unread[:searched+end+1]
		l.unread, l.Offset = l.unread[len(line):], l.Offset+skipped+int64(len(line))
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 && skipped == 0 {
			return line
		}
		searched, skipped = 0, 0
	}
}

// fill reads more, and reports whether there was any.
func (l *Lines) fill() bool {
	if l.file == nil {
		if l.Err = l.open(); l.Err != nil {
			return false
		}
		l.pooled = buffers.Get().(*[bufferSize]byte)
		l.buffer = l.pooled[:]
	}
	if len(l.unread) == len(l.buffer) {
		l.buffer = make([]byte, 2*len(l.buffer))
	}
	var source io.Reader = l.file
	if l.decoder != nil {
		source = l.decoder
	}
	kept := copy(l.buffer, l.unread)
	n, err := io.ReadAtLeast(source, l.buffer[kept:], 1)
	if l.unread = l.buffer[:kept+n]; !errors.Is(err, io.EOF) {
		l.Err = err
	}
	return n > 0
}

func (l *Lines) open() (err error) {
	// Without O_NONBLOCK, a named pipe among the files would stop all reading.
	if l.file, err = os.OpenFile(l.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err != nil {
		return err
	}
	if !strings.HasSuffix(l.Path, ".zst") {
		_, err = l.file.Seek(l.Offset, io.SeekStart)
		return err
	}
	if l.decoder, err = zstd.NewReader(l.file, zstd.WithDecoderConcurrency(1)); err == nil {
		_, err = io.CopyN(io.Discard, l.decoder, l.Offset)
	}
	return err
}

// Close releases the file and the buffer. Next opens it again where it left off.
func (l *Lines) Close() {
	if l.decoder != nil {
		l.decoder.Close()
	}
	if l.pooled != nil {
		buffers.Put(l.pooled)
	}
	l.file.Close()
	*l = Lines{Path: l.Path, Offset: l.Offset, Err: l.Err}
}

// Scan calls visit with each line that the digest has not yet seen.
func (d *Digest) Scan(path string, visit func(line []byte)) error {
	lines := Lines{Path: path, Offset: d.Offset}
	for line := lines.Next(); line != nil; line = lines.Next() {
		visit(line)
	}
	d.Offset = lines.Offset
	return lines.Err
}
