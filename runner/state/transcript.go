package state

import (
	"cmp"
	"iter"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// A Call is a tool call with its result, read back from the journal.
type Call struct {
	drivers.ToolCall
	Row    int32
	Agent  *Agent
	State  RowState
	Result string
	// Damaged is set if the call or its result could not be read.
	Damaged bool
}

// Calls yields those of all agents in order, without setup and teardown.
func (c *Case) Calls(reader journal.Reader) iter.Seq[Call] {
	return func(yield func(Call) bool) {
		for row, entry := range c.entries(CallRow, reader) {
			if _, setup := entry.Start.Body.(*journal.SetupCommand); !setup && !yield(c.callOf(row, entry)) {
				return
			}
		}
	}
}

// CallAt returns one of [Case.Calls] by its row.
func (c *Case) CallAt(row int32, reader journal.Reader) Call {
	return c.callOf(row, c.Entry(int(row), reader))
}

func (c *Case) callOf(row int32, entry Entry) Call {
	call := Call{Row: row, Agent: c.Agents[entry.Agent], State: entry.State, Result: entry.Partial}
	switch body := entry.Start.Body.(type) {
	case *drivers.ToolCall:
		call.ToolCall = *body
	case *drivers.ToolResult: // of a call that was never announced
		call.ID, call.Name = body.ID, body.Name
	default:
		call.Damaged = true
	}
	if result, ok := entry.Closing.Body.(*drivers.ToolResult); ok {
		call.Result = cmp.Or(result.Text, call.Result)
	} else if entry.Closing.Body != nil {
		call.Damaged = true
	}
	return call
}

// A Message is what an agent or the user said, read back from the journal.
type Message struct {
	Text string
	// Agent is nil for the user.
	Agent   *Agent
	Damaged bool
}

// Messages yields those of all agents and of the user in order, without thoughts.
func (c *Case) Messages(reader journal.Reader) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for _, entry := range c.entries(MessageRow, reader) {
			message := Message{Agent: c.Agents[entry.Agent]}
			switch body := entry.Start.Body.(type) {
			case *journal.UserMessage:
				message = Message{Text: body.Text}
			case *drivers.Message:
				if body.Thinking {
					continue
				}
				message.Text = cmp.Or(entry.Partial, body.Text)
			default:
				message.Damaged = true
			}
			if !yield(message) {
				return
			}
		}
	}
}

func (c *Case) entries(kind RowKind, reader journal.Reader) iter.Seq2[int32, Entry] {
	return func(yield func(int32, Entry) bool) {
		for i := range c.Rows.Len() {
			if c.Rows.At(i).Kind == kind && !yield(int32(i), c.Entry(i, reader)) {
				return
			}
		}
	}
}

// StartingCalls finds, for each subagent, the row of its parent's call that
// started it. One for which the driver named no call is left out.
func (c *Case) StartingCalls(reader journal.Reader) map[*Agent]int32 {
	rows := map[*Agent]int32{}
	for _, parent := range c.Agents {
		waiting := map[string][]*Agent{}
		for _, child := range parent.Children {
			if child.callID != "" && len(child.Rows) > 0 {
				waiting[child.callID] = append(waiting[child.callID], child)
			}
		}
		for _, index := range parent.Rows {
			if row := c.Rows.At(int(index)); row.Kind == CallRow && len(waiting) > 0 {
				call, ok := reader.At(row.Offset).Body.(*drivers.ToolCall)
				if !ok {
					continue
				}
				// An id may be used again, so the last call before the child wins.
				for _, child := range waiting[call.ID] {
					if _, found := rows[child]; !found || index < child.Rows[0] {
						rows[child] = index
					}
				}
			}
		}
	}
	return rows
}

// A Quote locates an agent's message, so that it can be read while the state goes on changing.
type Quote struct {
	// offset is that of a whole message. One that has only come in pieces is in streamed.
	offset   int64
	streamed string
}

// quoteLimit is the most that is quoted of a message, in bytes.
const quoteLimit = 1000

// LastSaid returns what an agent has last said about the work in hand.
func (c *Case) LastSaid(a *Agent) Quote {
	if a == nil || !a.hasSaid {
		return Quote{}
	}
	if streamed, ok := c.partial[a.said]; ok {
		return Quote{streamed: string(streamed)}
	}
	return Quote{offset: c.Rows.At(int(a.said)).Offset}
}

// Read returns the end of the message, from the start of a line if there is one.
func (q Quote) Read(reader journal.Reader) string {
	text := q.streamed
	if q.offset != 0 {
		if message, ok := reader.At(q.offset).Body.(*drivers.Message); ok {
			text = message.Text
		}
	}
	if text = strings.TrimSpace(text); len(text) > quoteLimit {
		text = text[len(text)-quoteLimit:]
		text = strings.ToValidUTF8(text[strings.IndexByte(text, '\n')+1:], "")
	}
	return text
}
