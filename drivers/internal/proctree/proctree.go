// Package proctree finds and ends all that a process has started.
//
// A descendant is recognised by any of four traits: its session, its chain of
// parents, a variable in its environment and, on Linux, a resource limit that
// the kernel ignores but children inherit. A process has to shed them all to
// get away.
package proctree

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A Tag marks one tree. Its high bits name the [Table] that issued it.
type Tag uint64

const serialBits = 24

// A Process is one row of the system's process table.
type Process struct {
	PID, Parent, Session int
	// Tag is zero unless the process belongs to one of this table's trees.
	Tag Tag
}

// A Table is a cached view of the system's processes.
type Table struct {
	family Tag

	mu      sync.Mutex
	serial  Tag
	rows    map[int]Process
	scanned time.Time
}

// NewTable returns a table that issues tags of its own.
func NewTable() *Table {
	return TableOf(Tag(rand.Uint64N(1<<37)+1<<37) << serialBits)
}

// TableOf returns a table that recognises the tags of another one's Family.
func TableOf(family Tag) *Table { return &Table{family: family} }

// Family is what all of the table's tags have in common.
func (t *Table) Family() Tag { return t.family }

// NewTag returns a tag, and the environment entry that carries it.
func (t *Table) NewTag() (Tag, string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.serial = t.serial%(operators-1) + 1
	tag := t.family | t.serial
	return tag, t.variable() + strconv.FormatUint(uint64(tag), 10)
}

// variable has the family in its name, so that a fanloft started by an agent
// adds its mark to ours instead of replacing it.
func (t *Table) variable() string {
	return fmt.Sprintf("FANLOFT_TREE_%X=", uint64(t.family>>serialBits))
}

func (t *Table) owns(tag Tag) bool { return tag>>serialBits == t.family>>serialBits }

// tagIn looks through NUL-separated environment entries.
func (t *Table) tagIn(environ []byte) Tag {
	_, rest, _ := bytes.Cut(environ, []byte(t.variable()))
	value, _, _ := bytes.Cut(rest, []byte{0})
	tag, _ := strconv.ParseUint(string(value), 10, 64)
	return Tag(tag)
}

// Kill ends every process that matches or descends from one that does. It
// freezes them first, and looks again until it finds no more, so that none
// can fork or lose its parent between being seen and being killed.
func (t *Table) Kill(matches func(Process) bool) {
	frozen := map[int]bool{}
	for found := true; found; {
		found = false
		for _, pid := range t.members(func(p Process) bool { return frozen[p.PID] || matches(p) }) {
			if !frozen[pid] {
				frozen[pid], found = true, true
				_ = syscall.Kill(pid, syscall.SIGSTOP)
			}
		}
	}
	for pid := range frozen {
		if syscall.Kill(pid, syscall.SIGKILL) != nil {
			delete(frozen, pid)
		}
	}
	// Dying takes a moment, or for ever if the process is stuck in a disk read.
	deadline := time.Now().Add(2 * time.Second)
	for pid := range frozen {
		for alive(pid) && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
	}
}

// Terminate sends SIGTERM to a process and to those that descend from it now.
func Terminate(root int) {
	for _, pid := range NewTable().members(func(p Process) bool { return p.PID == root }) {
		_ = syscall.Kill(pid, syscall.SIGTERM)
	}
}

func (t *Table) members(matches func(Process) bool) []int {
	rows := t.snapshot()
	var members []int

	for pid, p := range rows {
		if matches(p) {
			members = append(members, pid)
		}
	}
	if len(members) == 0 {
		return nil
	}
	children := map[int][]int{}
	for pid, p := range rows {
		if !matches(p) {
			children[p.Parent] = append(children[p.Parent], pid)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i]]...)
	}
	return members
}

// reuseWindow is how long a pid is trusted to still mean the same process.
const reuseWindow = 250 * time.Millisecond

// snapshot returns rows no older than the call. When hundreds of cases end
// together they share scans, and a scan reads only the processes that are new.
func (t *Table) snapshot() map[int]Process {
	asked := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.scanned.After(asked) {
		return t.rows
	}
	known := t.rows
	if time.Since(t.scanned) > reuseWindow {
		known = nil
	}
	started := time.Now()
	t.rows = t.scan(known)
	t.scanned = started
	delete(t.rows, os.Getpid())
	return t.rows
}
