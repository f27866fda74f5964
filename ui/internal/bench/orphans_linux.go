package main

import "golang.org/x/sys/unix"

// adoptOrphans makes an engine our child once its starter has gone, so that its cost can be read.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
