package native

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/internal/proctree"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// An entry is the file that each running Claude Code keeps about itself.
type entry struct {
	PID        int    `json:"pid"`
	Start      string `json:"procStart"`
	Domain     string `json:"pidDomain"`
	Session    string `json:"sessionId"`
	Folder     string `json:"cwd"`
	StartedAt  int64  `json:"startedAt"`
	Status     string `json:"status"`
	StatusAt   int64  `json:"statusUpdatedAt"`
	WaitingFor string `json:"waitingFor"`
}

func (h Home) registry() string { return filepath.Join(h.Dir, "sessions") }

// readEntry fails while the file is being rewritten, which happens in place.
func readEntry(path string) (e entry, ok bool) {
	data, _ := os.ReadFile(path)
	ok = jsonx.Decode(data, &e) == nil && e.PID > 0 && e.Session != ""
	if e.StatusAt == 0 { // older versions do not say
		e.StatusAt = modified(path).UnixMilli()
	}
	return e, ok
}

// alive compares start times where it can, since a process that is killed leaves
// its entry behind, and its pid is given out again.
func (e entry) alive() bool {
	start, alive := proctree.Started(e.PID)
	return alive && (start == 0 || e.Start == "" || e.Start == strconv.FormatUint(start, 10))
}

// foreign reports whether the entry's pid is one of another container.
func (e entry) foreign() bool {
	ours, err := os.Readlink("/proc/self/ns/pid")
	return err == nil && strings.Contains(e.Domain, ":pid:[") && !strings.HasSuffix(e.Domain, ours)
}

// asks is false for the dialogs that the user opens, such as the settings.
func (e entry) asks() bool { return e.Status == "waiting" && e.WaitingFor != "dialog open" }

const (
	// checkEvery is how soon a killed process is noticed, since it changes no file.
	checkEvery = time.Second
	// callDelay is how long after its dialog opens a call may reach the transcript.
	callDelay = 30 * time.Second
)

// Join reports the sessions in the registry.
func (h Home) Join(ctx context.Context, report func([]native.Open)) {
	changes := native.WatchFolders(h.registry())
	defer changes.Close()
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	var entries []entry
	var last []native.Open
	inferred := map[entry]native.Request{}
	for reread := true; ; {
		if reread {
			entries = h.entries(entries)
			maps.DeleteFunc(inferred, func(e entry, _ native.Request) bool { return !slices.Contains(entries, e) })
		}
		open := make([]native.Open, len(entries))
		for i, e := range entries {
			if open[i] = h.openOf(e); open[i].Status != native.Died && e.asks() {
				h.updateInferred(inferred, e)
				open[i].Requests = []native.Request{inferred[e]}
			}
		}
		if !reflect.DeepEqual(open, last) {
			last = open
			report(open)
		}
		select {
		case <-changes.C:
			changes.Take()
			reread = true
		case <-ticker.C:
			reread = false
		case <-ctx.Done():
			return
		}
	}
}

// Started also goes by the variable that Claude Code gives all that it starts.
func (h Home) Started(pid int) bool {
	var roots []int
	var marks []string
	for _, e := range h.entries(nil) {
		if e.alive() {
			roots, marks = append(roots, e.PID), append(marks, "CLAUDE_PID="+strconv.Itoa(e.PID))
		}
	}
	return proctree.Descends(pid, roots, marks)
}

// Holders returns the processes that have a session open.
func (h Home) Holders(session string) (pids []int) {
	for _, e := range h.entries(nil) {
		if e.Session == session && e.alive() {
			pids = append(pids, e.PID)
		}
	}
	return pids
}

// entries reads the registry. An entry that is being rewritten keeps its last value.
func (h Home) entries(last []entry) []entry {
	var entries []entry
	files, _ := os.ReadDir(h.registry())
	for _, file := range files {
		name, isEntry := strings.CutSuffix(file.Name(), ".json")
		if !isEntry || !file.Type().IsRegular() {
			continue
		}
		path := filepath.Join(h.registry(), file.Name())
		e, ok := readEntry(path)
		if !ok && time.Since(modified(path)) < time.Second {
			time.Sleep(rewriteTime) // a command reads only once, and must not take it for ended
			e, ok = readEntry(path)
		}
		for _, known := range last {
			if !ok && strconv.Itoa(known.PID) == name {
				e, ok = known, true
			}
		}
		if ok {
			entries = append(entries, e)
		}
	}
	return entries
}

// rewriteTime is ample for Claude Code to finish writing an entry.
const rewriteTime = 50 * time.Millisecond

func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

func (h Home) openOf(e entry) native.Open {
	open := native.Open{ID: e.Session, Folder: e.Folder, Started: time.UnixMilli(e.StartedAt)}
	if !e.alive() {
		if open.Status = native.Died; e.foreign() {
			open.NoSend = fmt.Sprintf("it was started in another container, and may still be open there; if it is not, delete %s/%d.json", h.registry(), e.PID)
		}
		return open
	}
	open.PID, open.Terminal, open.NoSend, open.NoInterrupt = e.PID, e.PID, noSend, noInterrupt
	switch {
	case e.Status == "busy", e.asks():
		open.Status = native.Working
	case e.Status == "idle", e.Status == "shell":
		open.Status, open.IdleSince = native.Idle, time.UnixMilli(e.StatusAt)
	}
	return open
}

// Why a prompt that no hook holds can only be answered in its own terminal.
const (
	notHooked = "fanloft's hook is not installed in Claude Code; answer in its own terminal, and run `fanloft hooks install` for the next one"
	notHeld   = "Claude Code is showing this itself, and fanloft's hook does not hold it; answer in its own terminal"
)

// updateInferred looks for the call behind a dialog for as long as it may yet reach
// the transcript, and again once it is over, since the next dialog may follow at once.
func (h Home) updateInferred(inferred map[entry]native.Request, e entry) {
	last, known := inferred[e]
	if known && time.Since(last.Since) > callDelay && time.Since(modified(h.transcriptOf(e.Session, e.Folder))) > callDelay {
		return
	}
	if next := h.inferRequest(e); !known || next.Prompt.Call != nil {
		inferred[e] = next
	}
}

// inferRequest describes the dialog that a session shows, as well as its
// transcripts allow.
func (h Home) inferRequest(e entry) native.Request {
	id := fmt.Sprintf("%s-%d", e.Session, e.StatusAt)
	request := native.Request{
		Prompt: &drivers.Prompt{ID: id, Type: drivers.Approve, Text: "Claude Code is waiting: " + cmp.Or(e.WaitingFor, "a dialog") + "."},
		Since:  time.UnixMilli(e.StatusAt), ReadOnly: notHeld, Inferred: true,
	}
	if h.HookStatus().Limited {
		request.ReadOnly = notHooked
	}
	if agent, call, ok := h.waitingCall(e); ok {
		if asked, err := translate.NewRequest(translate.Permission{Tool: call.Name, Input: call.Input, CallID: call.ID}); err == nil {
			request.Agent, request.Prompt = agent, asked.Prompt(id+"-"+call.ID)
			request.Path = pathTo(h.transcriptOf(e.Session, e.Folder), agent)
			request.Prompt.Call, request.Prompt.Editable, request.Prompt.AcceptEdits = asked.Call, false, false
		}
	}
	return request
}

// waitingCall returns the main agent's oldest open call, or else a subagent's, if
// only one subagent has any.
func (h Home) waitingCall(e entry) (agent string, call translate.Block, ok bool) {
	files, _ := h.Locate(native.Open{ID: e.Session, Folder: e.Folder})
	candidates := 0
	for _, file := range files {
		described, meta := h.describe(file.Path), metaOf(file.Path)
		if described.helper || meta.Stopped || file.Modified.UnixMilli() < e.StartedAt {
			continue
		}
		for _, open := range followCalls(file.Path).open {
			if translate.StartsSubagent(open.Name) {
				continue
			}
			if described.agent == drivers.Main {
				return drivers.Main, open, true
			}
			agent, call = described.agent, open
			candidates++
			break
		}
	}
	return agent, call, candidates == 1
}
