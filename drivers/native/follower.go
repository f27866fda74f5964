package native

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"time"
)

// A Follower reads the files of a session side by side, as they grow.
type Follower[Row any] struct {
	// Parse decodes a line, or skips it. Each file's lines come in order, but ahead
	// of what Read has yielded. The row may share memory with the line. With a zero
	// time it stays right behind the row before it.
	Parse func(path string, line []byte) (row Row, at time.Time, ok bool)

	cursors map[string]*cursor[Row]
}

// A Line is one that a [Follower] has parsed. It is valid until the next.
type Line[Row any] struct {
	Path string
	At   time.Time
	Raw  []byte
	Row  Row
}

type cursor[Row any] struct {
	lines Lines
	next  Line[Row]
	// rank is the file's place among the paths, which settles ties.
	rank int
}

// Read yields the rows that are new since the last call: each file's in their own
// order, and among the files the earliest first. A file that cannot be read is
// passed over.
func (f *Follower[Row]) Read(paths []string) iter.Seq[Line[Row]] {
	return func(yield func(Line[Row]) bool) {
		var queue []*cursor[Row] // the earliest is last
		enqueue := func(c *cursor[Row]) {
			i, _ := slices.BinarySearchFunc(queue, c, func(a, b *cursor[Row]) int {
				return cmp.Or(b.next.At.Compare(a.next.At), b.rank-a.rank)
			})
			queue = slices.Insert(queue, i, c)
		}
		defer func() {
			for _, c := range f.cursors {
				c.lines.Close()
			}
		}()
		for rank, path := range paths {
			c := f.cursor(path)
			// Of a thousand subagents few work at once, so a file stays closed until its turn.
			if c.rank = rank; f.advance(c, bytes.Clone) {
				c.lines.Close()
				enqueue(c)
			}
		}
		for len(queue) > 0 {
			c := queue[len(queue)-1]
			if queue = queue[:len(queue)-1]; !yield(c.next) {
				return
			}
			if f.advance(c, slices.Clip) {
				enqueue(c)
			}
		}
	}
}

func (f *Follower[Row]) cursor(path string) *cursor[Row] {
	if f.cursors == nil {
		f.cursors = map[string]*cursor[Row]{}
	}
	if f.cursors[path] == nil {
		f.cursors[path] = &cursor[Row]{lines: Lines{Path: path}}
	}
	return f.cursors[path]
}

// advance moves to the file's next row, and reports whether there is one. Each
// line passes through keep before it is parsed.
func (f *Follower[Row]) advance(c *cursor[Row], keep func([]byte) []byte) bool {
	c.next = Line[Row]{Path: c.lines.Path, At: c.next.At}
	for line := c.lines.Next(); line != nil; line = c.lines.Next() {
		line = keep(line)
		if row, at, ok := f.Parse(c.lines.Path, line); ok {
			if c.next.Row, c.next.Raw = row, line; !at.IsZero() {
				c.next.At = at
			}
			return true
		}
	}
	return false
}
