package stdio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxLine is the longest line that an agent may write, in bytes.
const MaxLine = 32 << 20

var errLineTooLong = fmt.Errorf("the agent wrote a line longer than the limit of %d MiB", MaxLine>>20)

// readLines calls handle with each line that is not blank, until r ends. LF,
// CRLF and a lone CR all end a line, and a byte order mark is dropped.
func readLines(r io.Reader, handle func(line []byte)) error {
	scanner := bufio.NewScanner(r)
	// The odd byte is for the line break, and spares the longest line a last copy.
	scanner.Buffer(make([]byte, 16<<10+1), MaxLine+1)
	scanner.Split(splitter())
	for scanner.Scan() {
		line := bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff"))
		if len(bytes.TrimSpace(line)) > 0 {
			handle(line)
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return errLineTooLong
	}
	return nil
}

// splitter remembers how far it has searched, or a long line that arrives in
// small pieces would cost quadratic time.
func splitter() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		fresh := data[searched:]
		end := bytes.IndexByte(fresh, '\n')
		if end >= 0 {
			fresh = fresh[:end]
		}
		if cr := bytes.IndexByte(fresh, '\r'); cr >= 0 {
			end = cr
		}
		switch {
		case end >= 0:
			end, searched = end+searched, 0
			return end + 1, data[:end], nil
		case atEOF && len(data) > 0:
			searched = 0
			return len(data), data, nil
		}
		searched = len(data)
		return 0, nil, nil
	}
}
