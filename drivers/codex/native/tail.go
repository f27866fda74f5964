package native

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/native"
)

// A tail follows the end of the file of a thread that the daemon does not run. No
// file says that a prompt waits, but a call that needs one and has not returned does.
type tail struct {
	path     string
	subagent bool
	searched time.Time
	offset   int64
	waiting  []waitingCall
}

type waitingCall struct {
	modelCall
	since time.Time
}

const (
	// tailSize is how far back a waiting call is looked for at first, in bytes.
	tailSize = 1 << 20
	// promptDelay gives a call that needs no prompt after all the time to return.
	promptDelay = 2 * time.Second
	// searchEvery is how often the folders are searched, since a rewind starts another file.
	searchEvery = 10 * time.Second
)

func (t *tail) update(home *Home, thread string) {
	if t.path == "" || time.Since(t.searched) > searchEvery {
		t.find(home, thread)
	}
	info, err := os.Stat(t.path)
	if err != nil || info.Size() == t.offset {
		return
	}
	lines := native.Lines{Path: t.path, Offset: max(t.offset, info.Size()-tailSize)}
	for line := lines.Next(); line != nil; line = lines.Next() {
		if r, ok := readRecord(line); ok {
			t.note(&r)
		}
	}
	t.offset = lines.Offset
}

func (t *tail) find(home *Home, thread string) {
	t.searched = time.Now()
	for _, path := range slices.Backward(home.rolloutsNear(thread)) {
		if strings.Contains(path, thread) && threadOf(path) == thread {
			if root := home.rootOf(path); path != t.path && root != "" {
				*t = tail{path: path, subagent: root != thread, searched: t.searched}
			}
			return
		}
	}
}

func (t *tail) note(r *record) {
	switch name := string(r.name()); {
	case r.isCall():
		if call := r.modelCall(); call.question() != nil || call.needsApproval() {
			t.waiting = append(t.waiting, waitingCall{call, r.time()})
		}
	case r.isOutput():
		id := r.text("call_id")
		t.waiting = slices.DeleteFunc(t.waiting, func(call waitingCall) bool { return call.id == id })
	case name == "task_started" || name == "task_complete" || name == "turn_aborted":
		t.waiting = nil
	}
}

// needsApproval holds for a command that asks to leave the sandbox, and for a
// patch, which returns at once unless it is asked about.
func (c modelCall) needsApproval() bool {
	isPatch := c.name == "apply_patch" || c.name == scriptTool && strings.Contains(c.input, "apply_patch(") && !strings.Contains(c.input, "exec_command(")
	return isPatch || strings.Contains(c.input, "require_escalated") && (c.name == scriptTool || c.command() != "")
}

func (t *tail) requests(thread, why string) (requests []native.Request) {
	for _, call := range t.waiting {
		if time.Since(call.since) < promptDelay {
			continue
		}
		prompt := cmp.Or(call.question(), &drivers.Prompt{
			Type: drivers.Approve, Call: call.describe(),
			Text: "Codex's files do not say whether this still waits, or has been approved and runs.",
		})
		prompt.ID = thread + "/" + call.id
		request := native.Request{Prompt: prompt, Since: call.since, ReadOnly: why, Inferred: true}
		if t.subagent {
			request.Agent = thread
		}
		requests = append(requests, request)
	}
	return requests
}
