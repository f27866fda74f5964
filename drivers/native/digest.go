package native

import (
	"hash/fnv"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// A Digest is what lists and totals need of one file. It is stored between
// scans, so a file is read once.
type Digest struct {
	// Offset is how far the file has been scanned, as [Lines] counts.
	Offset int64
	// State is whatever else the scanner needs to go on from there.
	State []byte

	// ID names the session or the subagent whose file it is; several files may have
	// the same. A file without one is no part of any session.
	ID string
	// Parent is the ID of the session, or of any subagent above this one. It is
	// empty in a session's own files.
	Parent string
	// Hidden marks a helper that is billed, but is not shown as a subagent.
	Hidden bool

	// Title is the one that the session was given, and Prompt the [Head] of the first
	// thing that the user said. Titles is for a file that names other sessions, by ID.
	Title, Prompt string
	Titles        map[string]string

	// Folder is where it was started. Branch and Model are the latest.
	Folder, Branch, Model string
	Started, Updated      time.Time
	// MidTurn is set while the last turn has no end on disk. A session that is left
	// so has died. LastText is the [Tail] of the last thing that the agent said.
	MidTurn  bool
	LastText string

	// Calls leaves out what the file is known to have copied.
	Calls Calls
	// Cost is the agent's own figure for the whole session, if it has one.
	Cost *Cost
}

// A Call is one request to a model, with its tokens.
type Call struct {
	// Key is the same wherever the call is copied to; see [Key]. A call that is given
	// again counts once, with the largest of each count.
	Key uint64
	// At is in milliseconds since 1970. An index holds millions of these.
	At    int64
	Model string
	Usage drivers.Usage
	// Partial is set when the file holds only a placeholder for some count. It is
	// lifted when the call is given again without it.
	Partial bool
}

// Key makes a call's key from an id that is unique among all of an agent's sessions.
func Key(id string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return hash.Sum64()
}

// Merge returns what two reports of one call amount to.
func (c Call) Merge(again Call) Call {
	c.Usage, c.Partial = c.Usage.Max(again.Usage), c.Partial && again.Partial
	return c
}

// Add notes a call, and merges it with the last if that is the same.
func (d *Digest) Add(call Call) {
	if last := len(d.Calls) - 1; last >= 0 && d.Calls[last].Key == call.Key {
		d.Calls[last] = d.Calls[last].Merge(call)
	} else {
		d.Calls = append(d.Calls, call)
	}
}

// A Cost covers all of a session's calls up to a time.
type Cost struct {
	USD   float64
	Until time.Time
	// Tokens is how many the agent says that it covers. If the files hold more, the
	// agent has lost count, and the figure is not used.
	Tokens int64
}

// shortText bounds the texts of a digest, in bytes.
const shortText = 240

// Head returns the start of a text's first line, sharing no memory with it.
func Head(text string) string {
	text = strings.TrimSpace(text)
	line, _, _ := strings.Cut(text[:min(len(text), shortText)], "\n")
	return strings.Clone(strings.TrimSpace(strings.ToValidUTF8(line, "")))
}

// Tail returns the end of a text's last line, sharing no memory with it.
func Tail(text string) string {
	text = strings.TrimSpace(text)
	text = text[max(len(text)-shortText, 0):]
	return strings.Clone(strings.ToValidUTF8(text[strings.LastIndexByte(text, '\n')+1:], ""))
}
