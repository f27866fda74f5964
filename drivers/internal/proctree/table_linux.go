package proctree

import (
	"bytes"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Brand gives a running process, and all that it starts from now on, a mark
// that clearing the environment does not remove. The limit on file locks
// serves because Linux has not enforced it since 2.4.25.
func Brand(pid int, tag Tag) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil {
		limit.Cur = uint64(tag)
		_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
	}
}

// procDir stays open so that a scan works even when descriptors have run low.
var procDir, _ = os.Open("/proc")

var procDirMu sync.Mutex

var ownStart = sync.OnceValue(func() uint64 {
	s, _ := readStat(os.Getpid())
	return s.start
})

func (t *Table) scan(known map[int]Process) map[int]Process {
	procDirMu.Lock()
	_, _ = procDir.Seek(0, 0)
	names, _ := procDir.Readdirnames(-1)
	procDirMu.Unlock()

	rows := make(map[int]Process, len(names))
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		pid, _ := strconv.Atoi(name)
		if p, ok := known[pid]; ok {
			rows[pid] = p
		} else if p, ok := t.inspect(pid); ok {
			rows[pid] = p
		}
	}
	return rows
}

func (t *Table) inspect(pid int) (Process, bool) {
	s, ok := readStat(pid)
	p := Process{PID: pid, Parent: s.parent, Session: s.session}
	var limit unix.Rlimit
	switch {
	case unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && t.owns(Tag(limit.Cur)):
		p.Tag, ok = Tag(limit.Cur), true
	case ok && s.start >= ownStart():
		p.Tag = t.tagIn(environOf(pid))
	}
	return p, ok
}

// execWait bounds the wait for a process that is loading a program.
const execWait = time.Second

// environOf waits out an exec, during which the environment reads as empty.
func environOf(pid int) []byte {
	path := "/proc/" + strconv.Itoa(pid) + "/environ"
	environ, err := os.ReadFile(path)
	if err != nil || len(environ) > 0 {
		return environ
	}
	for deadline := time.Now().Add(execWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if s, _ := readStat(pid); !s.loading {
			break
		}
	}
	environ, _ = os.ReadFile(path)
	return environ
}

func alive(pid int) bool {
	_, alive := Started(pid)
	return alive
}

type stat struct {
	state           byte
	parent, session int
	start           uint64
	// loading is set while it has memory, but no code in it yet.
	loading bool
}

func readStat(pid int) (stat, bool) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields follow the program's name, which may itself hold brackets.
	fields := bytes.Fields(data[bytes.LastIndexByte(data, ')')+1:])
	if len(fields) < 24 {
		return stat{}, false
	}
	s := stat{state: fields[0][0]}
	s.parent, _ = strconv.Atoi(string(fields[1]))
	s.session, _ = strconv.Atoi(string(fields[3]))
	s.start, _ = strconv.ParseUint(string(fields[19]), 10, 64)
	s.loading = string(fields[20]) != "0" && string(fields[23]) == "0"
	return s, true
}

// Started reports whether a process is alive, and when it started, in clock ticks.
func Started(pid int) (start uint64, alive bool) {
	s, ok := readStat(pid)
	return s.start, ok && s.state != 'Z' && s.state != 'X'
}

func traitsOf(pid int) (parent int, brand Tag, environ []byte) {
	var limit unix.Rlimit
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) // another user's has no brand of ours
	s, _ := readStat(pid)
	return s.parent, Tag(limit.Cur), environOf(pid)
}
