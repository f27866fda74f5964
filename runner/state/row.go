package state

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// A Row is one entry of a case's stream. It holds no pointers, so a million of
// them cost the garbage collector nothing.
type Row struct {
	// Offset is that of the record which the row shows, and End that of the
	// result or answer which closed it, or 0.
	Offset, End      int64
	At               time.Duration
	tookMs, waitedMs int32
	Agent            int32
	Kind             RowKind
	State            RowState
	Topic            Topic
	// toPartner is the distance to the row that [Case.Partner] returns, or 0.
	toPartner int8
}

// Waited is how long a call waited for its approval.
func (r Row) Waited() time.Duration { return time.Duration(r.waitedMs) * time.Millisecond }

// Took is how long a closed row was open, less what it Waited.
func (r Row) Took() time.Duration { return time.Duration(r.tookMs) * time.Millisecond }

func (r *Row) close(state RowState, end int64, now time.Duration) {
	r.State, r.End, r.tookMs = state, end, milliseconds(now-r.At-r.Waited())
}

func milliseconds(d time.Duration) int32 { return int32(min(max(d.Milliseconds(), 0), math.MaxInt32)) }

// RowKind is the sort of thing that a row shows.
type RowKind uint8

// The kinds of rows.
const (
	// NoteRow is anything that happens to an agent, rather than being its work.
	NoteRow RowKind = iota
	MessageRow
	CallRow
	PromptRow
)

// A Topic lets a screen group and collapse rows without reading them.
type Topic uint8

// The topics.
const (
	General Topic = iota
	// Lookup is a call that reads or searches files.
	Lookup
	// Upkeep is a new to-do list, or a call that only keeps one or puts a prompt's questions.
	Upkeep
	// Delegation is a call whose subagent has appeared.
	Delegation
)

func topicOf(call *drivers.ToolCall) Topic {
	switch kind := call.Action.Kind; {
	case call.Todo:
		return Upkeep
	case kind == drivers.Read || kind == drivers.Search || call.Lookup != nil:
		return Lookup
	}
	return General
}

// RowState is how far a row has got.
type RowState uint8

// The states of rows.
const (
	Closed RowState = iota
	Open
	Bad
	// Cut rows were still open when their agent ended.
	Cut
)

// An Entry is a row with its text.
type Entry struct {
	Row
	Start journal.Record
	// Closing has no body until the row is closed by a record.
	Closing journal.Record
	// Partial is what has streamed in, if the whole has not replaced it.
	Partial string
}

// Entry reads a row back.
func (c *Case) Entry(index int, reader journal.Reader) Entry {
	entry := Entry{Row: c.Rows.At(index), Partial: string(c.partial[int32(index)])}
	entry.Start = reader.At(entry.Offset)
	if entry.End != 0 {
		entry.Closing = reader.At(entry.End)
	}
	return entry
}

// Streamed returns what has streamed into a row. The bytes are only valid
// until the next record.
func (c *Case) Streamed(index int) []byte { return c.partial[int32(index)] }

// OutputOf returns what has streamed into an agent's open call.
func (c *Case) OutputOf(agentID, callID string) string {
	if a := c.AgentByID(agentID); a != nil {
		if open, ok := a.calls[callID]; ok {
			return string(c.partial[open.row])
		}
	}
	return ""
}

// FinalMessage returns the last thing that the main agent said.
func (c *Case) FinalMessage() string {
	if c.finalMessage < 0 {
		return ""
	}
	return cmp.Or(c.finalText, string(c.partial[c.finalMessage]))
}

const chunkSize = 512

// A List grows in chunks, so that it is never copied whole: neither to grow,
// nor for a snapshot, which shares the chunks until either side writes to one.
type List[T any] struct {
	chunks [][]T
	shared []bool
}

// Len returns the number of items.
func (l *List[T]) Len() int {
	if len(l.chunks) == 0 {
		return 0
	}
	return (len(l.chunks)-1)*chunkSize + len(l.chunks[len(l.chunks)-1])
}

// At returns an item.
func (l *List[T]) At(i int) T { return l.chunks[i/chunkSize][i%chunkSize] }

func (l *List[T]) add(item T) int {
	index := l.Len()
	if index%chunkSize == 0 {
		var chunk []T // most lists stay short, so the first chunk starts small
		if index > 0 {
			chunk = make([]T, 0, chunkSize)
		}
		l.chunks, l.shared = append(l.chunks, chunk), append(l.shared, false)
	}
	l.chunks[index/chunkSize] = append(l.own(index/chunkSize), item)
	return index
}

func (l *List[T]) edit(i int) *T { return &l.own(i / chunkSize)[i%chunkSize] }

func (l *List[T]) own(chunk int) []T {
	if l.shared[chunk] {
		l.chunks[chunk], l.shared[chunk] = slices.Clone(l.chunks[chunk]), false
	}
	return l.chunks[chunk]
}

func (l *List[T]) snapshot() List[T] {
	for i := range l.shared {
		l.shared[i] = true
	}
	return List[T]{chunks: slices.Clone(l.chunks), shared: slices.Clone(l.shared)}
}
