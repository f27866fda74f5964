package stdio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/fanloft/fanloft/drivers"
)

const (
	// MaxLine is the longest line that is read whole, in bytes.
	MaxLine = 32 << 20
	// endlessLine is the length at which a line is taken to have no end.
	endlessLine = 512 << 20
)

// TooLarge is the reason for denying a request that was clipped.
const TooLarge = "The request is too large to review. Do it in smaller steps."

var errEndlessLine = fmt.Errorf("the agent wrote a line longer than the limit of %d MiB", endlessLine>>20)

// ClippedNotice returns the warning that goes with a clipped line.
func ClippedNotice() *drivers.Notice {
	return &drivers.Notice{Warning: true, Text: fmt.Sprintf("a message of the agent's was longer than %d MiB and was clipped; a request of that size is denied", MaxLine>>20)}
}

// ReadLines calls handle with each line that is not blank, until r ends. LF,
// CRLF and a lone CR all end a line, and a byte order mark is dropped. A line
// longer than [MaxLine] is clipped; if it was JSON, it still is.
func ReadLines(r io.Reader, handle func(line []byte, clipped bool)) error {
	var split splitter
	scanner := bufio.NewScanner(r)
	// The odd byte is for the line break, and spares the longest line a last copy.
	scanner.Buffer(make([]byte, 16<<10+1), MaxLine+1)
	scanner.Split(split.next)
	for scanner.Scan() {
		line := bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff"))
		if len(bytes.TrimSpace(line)) > 0 {
			handle(line, split.clipper != nil)
		}
		split.clipper = nil
	}
	if errors.Is(scanner.Err(), errEndlessLine) {
		return errEndlessLine
	}
	return nil
}

type splitter struct {
	// searched is how much is known to hold no line break. Without it, a long
	// line that arrives in small pieces would cost quadratic time.
	searched int
	// clipper is set from the moment that a line proves too long.
	clipper *clipper
}

func (s *splitter) next(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := lineEnd(data[s.searched:])
	switch {
	case end >= 0:
		advance, line = s.searched+end+1, data[:s.searched+end]
	case atEOF && (len(data) > 0 || s.clipper != nil):
		advance, line = len(data), data
	case s.clipper == nil && len(data) <= MaxLine:
		s.searched = len(data)
		return 0, nil, nil
	default:
		if s.clipper == nil {
			s.clipper = &clipper{}
		}
		s.searched = 0
		if s.clipper.add(data); s.clipper.size > endlessLine {
			return 0, nil, errEndlessLine
		}
		return len(data), nil, nil
	}
	s.searched = 0
	if s.clipper != nil {
		s.clipper.add(line)
		line = s.clipper.line()
	}
	return advance, line, nil
}

func lineEnd(data []byte) int {
	end := bytes.IndexByte(data, '\n')
	if end >= 0 {
		data = data[:end]
	}
	if cr := bytes.IndexByte(data, '\r'); cr >= 0 {
		return cr
	}
	return end
}
