package proctree

import "golang.org/x/sys/unix"

// zombie is SZOMB in <sys/proc.h>.
const zombie = 5

// Brand does nothing on macOS, where one process cannot set another's limits.
func Brand(int, Tag) {}

func (t *Table) scan(known map[int]Process) map[int]Process {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	rows := make(map[int]Process, len(all))
	for i := range all {
		pid := int(all[i].Proc.P_pid)
		p, ok := known[pid]
		if !ok {
			session, _ := unix.Getsid(pid)
			argsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid)
			p = Process{PID: pid, Parent: int(all[i].Eproc.Ppid), Session: session, Tag: t.tagIn(argsAndEnviron)}
		}
		rows[pid] = p
	}
	return rows
}

func alive(pid int) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_stat != zombie
}

// Started reports whether a process is alive. Its start is not given on macOS.
func Started(pid int) (uint64, bool) { return 0, alive(pid) }

func traitsOf(pid int) (parent int, brand Tag, environ []byte) {
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", pid); err == nil {
		parent = int(info.Eproc.Ppid)
	}
	environ, _ = unix.SysctlRaw("kern.procargs2", pid)
	return parent, 0, environ
}
