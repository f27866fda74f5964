package runtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/state"
)

// Visible writes down what a screen can show of a state.
func Visible(run *state.Run) string {
	var out strings.Builder
	fmt.Fprintln(&out, run.ID, run.Events, run.Now, run.Ended, run.Damaged, run.Tally())
	for _, prompt := range run.Inbox {
		fmt.Fprintln(&out, "inbox", prompt.N, prompt.Case, prompt.Agent, prompt.Since)
	}
	for _, c := range slices.Concat([]*state.Case{run.Own}, run.Cases) {
		fmt.Fprintln(&out, "case", c.ID, c.CaseEnded, c.Attempts, c.Clock, c.Waited, c.QueuedMessages, c.Log, c.CallsByName, c.ByModel, c.History)
		for a := range c.Main().Subtree() {
			fmt.Fprintln(&out, "agent", a.ID, len(a.Path()), a.Status(), a.Clock, a.Rows, a.Calls, a.Failures, a.Tally, a.History)
		}
		for i := range c.Rows.Len() {
			fmt.Fprintf(&out, "row %v %q\n", c.Rows.At(i), c.Streamed(i))
		}
		for i := range c.Decisions.Len() {
			fmt.Fprintln(&out, "decision", c.Decisions.At(i))
		}
	}
	return out.String()
}
