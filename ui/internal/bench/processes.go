package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// processes lists all that run the project's host: screens, engines and watchdogs.
func (p *project) processes() (pids []int) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/exe")) {
		if program, _ := os.Readlink(path); program == p.host[0] {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(path)))))
		}
	}
	if len(pids) == 0 {
		fail("no process runs %s", p.host[0])
	}
	return pids
}

// idleShare returns the percentage of a core that those processes use.
func (p *project) idleShare() float64 {
	pids := p.processes()
	cpu := func() (sum time.Duration) {
		for _, pid := range pids {
			var used unix.Timespec
			if unix.ClockGettime(int32(^pid<<3|2), &used) == nil { // as clock_getcpuclockid makes it
				sum += time.Duration(used.Nano())
			}
		}
		return sum
	}
	time.Sleep(3 * time.Second / time.Duration(p.shrink)) // for the last frames, and a command that is ending
	since, before := time.Now(), cpu()
	time.Sleep(30 * time.Second / time.Duration(p.shrink))
	return 100 * (cpu() - before).Seconds() / time.Since(since).Seconds()
}

// residentSize adds up those processes, with each page that they share counted once.
func (p *project) residentSize() (size int64) {
	for _, pid := range p.processes() {
		var kilobytes int64
		_, line, _ := bytes.Cut(must(os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))), []byte("\nPss:"))
		must(fmt.Sscan(string(line), &kilobytes))
		size += kilobytes << 10
	}
	return size
}

// reapOrphans waits for the processes that have outlived their parents, and adds them to a cost.
func reapOrphans(c *cost) {
	var used unix.Rusage
	for {
		if _, err := unix.Wait4(-1, nil, 0, &used); err == unix.ECHILD {
			return
		} else if err == nil {
			c.cpu, c.memory = c.cpu+time.Duration(used.Utime.Nano()+used.Stime.Nano()), max(c.memory, used.Maxrss<<10)
		}
	}
}
