// Package quietterm keeps Bubble Tea from querying the terminal before main.
//
// Bubble Tea's init asks for the background colour, which swallows type-ahead
// and, where the terminal never answers, takes five seconds. It does not ask a
// dumb terminal, so that is what it finds until [Restore].
//
// Packages are initialised in the order of their paths as soon as their imports
// allow. With syscall as its only import, this one comes before os, and so
// before Bubble Tea. It must import nothing else.
package quietterm

import "syscall"

var term, wasSet = syscall.Getenv("TERM")

func init() {
	_ = syscall.Setenv("TERM", "dumb")
}

// Restore puts the true TERM back. Call it first of all.
func Restore() {
	if wasSet {
		_ = syscall.Setenv("TERM", term)
	} else {
		_ = syscall.Unsetenv("TERM")
	}
}
