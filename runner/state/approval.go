package state

import (
	"math"

	"github.com/fanloft/fanloft/drivers"
)

// Partner returns, for the row of a call, that of the request to approve it, and
// the other way round. A request that is not surely about a call has none.
func (c *Case) Partner(index int) (partner int, ok bool) {
	distance := int(c.Rows.At(index).toPartner)
	return index + distance, distance != 0
}

// pair makes partners of two rows, unless either has one or they are far apart.
func (c *Case) pair(callRow, promptRow int32) {
	distance := promptRow - callRow
	if max(distance, -distance) <= math.MaxInt8 && c.Rows.At(int(callRow)).toPartner == 0 && c.Rows.At(int(promptRow)).toPartner == 0 {
		c.Rows.edit(int(callRow)).toPartner, c.Rows.edit(int(promptRow)).toPartner = int8(distance), int8(-distance)
	}
}

// A request is the call that a prompt asks to approve. Its row is the prompt's.
type request struct {
	id string
	call
}

// isFor goes by the ids where there are any, and else by the whole input.
func (r request) isFor(id string, c call) bool {
	if r.id != "" {
		return r.id == id && r.kind == c.kind
	}
	return r.signature == c.signature
}

// pairPrompt finds the open call that a new prompt is about.
func (r *reducer) pairPrompt(a *Agent, prompt *Prompt) {
	switch {
	case prompt.Type == drivers.Ask:
		if row, ok := r.oldestCall(a, func(_ string, c call) bool { return c.asks }); ok {
			r.c.Rows.edit(int(row)).Topic = Upkeep
		}
	case prompt.Type == drivers.Approve && prompt.Call != nil:
		a.lastRequest = &request{prompt.Call.ID, call{row: prompt.Row, signature: signatureOf(prompt.Call), kind: prompt.Call.Action.Kind}}
		if row, ok := r.oldestCall(a, a.lastRequest.isFor); ok {
			r.c.pair(row, prompt.Row)
		}
	}
}

// oldestCall looks among the open calls that no prompt has been about, unless there is a flood of them.
func (r *reducer) oldestCall(a *Agent, wanted func(id string, c call) bool) (oldest int32, found bool) {
	if len(a.calls) > math.MaxInt8 {
		return 0, false
	}
	for id, open := range a.calls {
		row := r.c.Rows.At(int(open.row))
		if row.State == Open && row.toPartner == 0 && row.Topic == open.topic && wanted(id, open) && (!found || open.row < oldest) {
			oldest, found = open.row, true
		}
	}
	return oldest, found
}

// pairCall is for the agents that ask first, and announce the call straight after.
func (r *reducer) pairCall(a *Agent, id string) {
	if asked, n := a.lastRequest, len(a.Rows); asked != nil && n > 1 && a.Rows[n-2] == asked.row && asked.isFor(id, a.calls[id]) {
		r.c.pair(a.calls[id].row, asked.row)
	}
}
