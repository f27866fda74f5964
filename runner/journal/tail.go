package journal

import "bytes"

// A Tail is the end of a file that is held in memory.
type Tail struct {
	// At is the offset of Data in the file.
	At   int64  `json:"at"`
	Data []byte `json:"data"`
}

// ReadAt takes offsets in the file. What lies before the tail reads as [Damaged]
// lines, so that a reader who missed it gets past it.
func (t Tail) ReadAt(buffer []byte, offset int64) (n int, err error) {
	const lostLine = blockSize / 2
	for ; n < len(buffer) && offset < t.At; n, offset = n+1, offset+1 {
		if buffer[n] = 0; (offset+1)%lostLine == 0 || offset+1 == t.At {
			buffer[n] = '\n'
		}
	}
	if n == len(buffer) {
		return n, nil
	}
	more, err := bytes.NewReader(t.Data).ReadAt(buffer[n:], offset-t.At)
	return n + more, err
}
