package report

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fanloft/fanloft/runner/state"
)

// ResumeCommand returns the shell line that reopens a case's session in the
// agent's own interface, or "" if there is none.
func ResumeCommand(c *state.Case) string {
	switch {
	case len(c.ResumeCommand) == 0:
		return ""
	case c.Workspace.Dir == "":
		return ShellLine(c.ResumeCommand...)
	}
	return ShellLine("cd", c.Workspace.Dir) + " && " + ShellLine(c.ResumeCommand...)
}

// ShellLine quotes words so that a shell reads them as they are. The result
// holds printable characters only.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		// A NUL is the one thing that Quote refuses, and no argument can hold one.
		quoted[i], _ = syntax.Quote(strings.ReplaceAll(word, "\x00", ""), syntax.LangBash)
	}
	return strings.Join(quoted, " ")
}
