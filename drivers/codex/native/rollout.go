package native

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A rollout is what the lines of a file so far say about those that follow: whose
// they are, and which are billed. It is stored with the file's digest.
type rollout struct {
	Thread string `json:"thread"`
	Model  string `json:"model,omitempty"`

	// FirstOwn is the ordinal at which copied history ends. Older forks have none,
	// and are Copying until their first own turn.
	FirstOwn int64 `json:"firstOwn,omitzero"`
	Copying  bool  `json:"copying,omitzero"`
	// CopiedBy stands in for that turn in files too old to mark turns.
	CopiedBy time.Time `json:"copiedBy,omitzero"`

	// HasRecords is set when each model call has a token_usage_record. Without those,
	// a call is a change of the running Total.
	HasRecords bool          `json:"hasRecords,omitzero"`
	Total      drivers.Usage `json:"total,omitzero"`
}

const (
	// firstWithRecords is the minor version of Codex that is known to write usage records.
	firstWithRecords = 153
	// copyTime is how long Codex may take to write a fork's copied history.
	copyTime = 2 * time.Second
)

// begin takes a file's first header, which alone is its own.
func (f *rollout) begin(r *record) (header, bool) {
	if f.Thread != "" || !r.is("session_meta") {
		return header{}, false
	}
	h := r.header()
	var major, minor int
	_, _ = fmt.Sscanf(h.Version, "%d.%d", &major, &minor) // the oldest files have no version
	*f = rollout{Thread: h.ID, FirstOwn: h.FirstOwn, HasRecords: major > 0 || minor >= firstWithRecords}
	if h.ForkedFrom != "" && h.Continues == "" && h.FirstOwn == 0 {
		f.Copying, f.CopiedBy = true, r.time().Add(copyTime)
	}
	return h, h.ID != ""
}

// owns reports whether the record is the thread's own, and not copied history.
// It must see each record in turn.
func (f *rollout) owns(r *record) bool {
	if f.Copying {
		switch string(r.name()) {
		case "task_started":
			f.Copying, f.CopiedBy = r.text("turn_id") < f.Thread, time.Time{} // both sort by time
		case "token_count":
			f.call(r) // the fork's counters go on from these
		default:
			f.Copying = f.CopiedBy.IsZero() || r.time().Before(f.CopiedBy)
		}
	}
	return f.Thread != "" && !f.Copying && r.ordinal >= f.FirstOwn
}

// call returns the model call that a record bills, if it bills one. Running totals
// alone would be wrong: a fork starts at its parent's, and a rewind lowers them.
func (f *rollout) call(r *record) (call native.Call, ok bool) {
	var id []byte
	call.Model = f.Model
	switch {
	case r.is("token_usage_record"):
		f.HasRecords = true
		ok = r.members(func(name []byte, value jsontext.Value) {
			switch string(name) {
			case "usage":
				call.Usage, _ = protocol.ReadTokens(value)
			case "response_id":
				id = value
			case "model":
				if string(bytes.Trim(value, `"`)) != f.Model {
					call.Model = cmp.Or(jsonx.String(value), f.Model)
				}
			}
		})
	case !f.HasRecords:
		counters := protocol.ReadCounters(r.member("info"))
		if ok = counters.Total.Total() > 0 && counters.Total != f.Total; ok {
			f.Total, call.Usage, id = counters.Total, counters.Last, strconv.AppendInt(nil, counters.Total.Total(), 10)
		}
	}
	if !ok || call.Usage.Total() == 0 {
		return call, false
	}
	call.Key, call.At = native.Key(f.Thread+string(r.timestamp)+string(id)), r.time().UnixMilli()
	return call, true
}
