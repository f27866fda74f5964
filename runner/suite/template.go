package suite

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// Template returns a commented case file that runs one case on that driver.
func Template(about drivers.Description) []byte {
	var entry strings.Builder
	line := func(setting, help string) { fmt.Fprintf(&entry, "    %-27s # %s\n", setting, help) }
	if about.Program == "" {
		line("command: ./agent", "your program: a path from this file, or a name on PATH")
	}
	line("# model: NAME", "by default, the agent's own choice")
	if len(about.Efforts) > 0 {
		line("# effort: "+about.Efforts[len(about.Efforts)/2], strings.Join(about.Efforts, ", "))
	}
	for _, option := range about.Options {
		if option.Default == "" {
			continue
		}
		value := option.Default
		if option.Type == drivers.TextOption {
			value = strconv.Quote(value)
		}
		line("# "+option.Name+": "+value, strings.Join(strings.Fields(option.Help), " "))
	}
	return fmt.Appendf(nil, template, about.Name, entry.String())
}

const template = `# Run these cases with: fanloft run

concurrency: 4                  # how many cases run at once

agents:
  %[1]s:
    driver: %[1]s
%[2]s
defaults:                       # any key of a case
  agent: %[1]s
  idle_timeout: 10m             # paused while a prompt waits for you

rules:                          # deny beats ask beats allow; you are asked about the rest
  - allow: {command: git status}
  - deny: {path: "**/.env", reason: secrets stay closed}

cases:
  - id: tour
    prompt: Describe what is in this folder in five sentences. Change nothing.

  # - id: fix-tests
  #   prompt: Make the failing tests pass.
  #   workspace: worktree       # here, worktree, copy or empty
  #   timeout: 20m
  #   budget: {usd: 2}
  #   checks:
  #     - command: make test
`
