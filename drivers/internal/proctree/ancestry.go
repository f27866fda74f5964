package proctree

import (
	"bytes"
	"slices"
)

// Descends reports whether a process is, or descends from, one of the roots. One
// that has left its parents behind is still known by any of the marks, which are
// entries of the environment.
func Descends(pid int, roots []int, marks []string) bool {
	for seen := map[int]bool{}; pid > 1 && !seen[pid]; {
		parent, _, environ := traitsOf(pid)
		for entry := range bytes.SplitSeq(environ, []byte{0}) {
			if slices.Contains(marks, string(entry)) {
				return true
			}
		}
		if slices.Contains(roots, pid) || slices.Contains(roots, parent) {
			return true
		}
		seen[pid], pid = true, parent
	}
	return false
}

// Getenv returns a variable of the environment that a process was started with.
func Getenv(pid int, name string) string {
	_, _, environ := traitsOf(pid)
	for entry := range bytes.SplitSeq(environ, []byte{0}) {
		if value, ok := bytes.CutPrefix(entry, []byte(name+"=")); ok {
			return string(value)
		}
	}
	return ""
}
