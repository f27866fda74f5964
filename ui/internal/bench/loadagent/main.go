// Loadagent is the benchmark's agent. It is a program of its own so that a
// thousand of it start quickly.
package main

import (
	"fmt"
	"os"

	"github.com/fanloft/fanloft/ui/internal/bench/load"
)

func main() {
	if err := load.Parse(os.Args[1:]).Play(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "loadagent:", err)
		os.Exit(1)
	}
}
