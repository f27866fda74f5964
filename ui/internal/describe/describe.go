// Package describe puts the entries of a journal into words, so that the
// stream, the card and the inspector agree.
package describe

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Call returns the call that a row shows, if it shows one.
func Call(entry state.Entry) *drivers.ToolCall {
	switch b := entry.Start.Body.(type) {
	case *drivers.ToolCall:
		return asDone(b, entry)
	case *drivers.ToolResult:
		return &drivers.ToolCall{Name: cmp.Or(b.Name, "result")}
	case *journal.SetupCommand:
		return &drivers.ToolCall{Name: b.Phase, Action: drivers.Action{Kind: drivers.Run, Command: b.Command}}
	}
	return nil
}

// asDone puts the hunks that an edit made in place of those that it asked for.
func asDone(call *drivers.ToolCall, entry state.Entry) *drivers.ToolCall {
	result, ok := entry.Closing.Body.(*drivers.ToolResult)
	if !ok || result.Diff == "" || len(call.Action.Changes) != 1 {
		return call
	}
	done, change := *call, call.Action.Changes[0]
	change.InFile = result.Diff
	done.Action.Changes = []drivers.Change{change}
	return &done
}

// Result returns a call's result, or else what has streamed in so far.
func Result(entry state.Entry) *drivers.ToolResult {
	result := drivers.ToolResult{}
	if closing, ok := entry.Closing.Body.(*drivers.ToolResult); ok {
		result = *closing
	}
	result.Text = cmp.Or(result.Text, entry.Partial)
	return &result
}

// Text returns a message, or what has streamed in of it.
func Text(message *drivers.Message, entry state.Entry) string {
	if message.Delta {
		return entry.Partial
	}
	return message.Text
}

// Steps returns an agent's latest to-do list.
func Steps(run *view.Run, a *state.Agent) []drivers.Step {
	if a.Plan != 0 {
		if plan, ok := run.Reader.At(a.Plan).Body.(*drivers.Plan); ok {
			return plan.Steps
		}
	}
	return nil
}

// Ending says, as raw text, how a case ended.
func Ending(ended *journal.CaseEnded) string {
	words, reason := string(ended.Status), ToYou(ended.Reason)
	switch {
	case ended.WantsReply:
		return words + ", but its last message wants a reply"
	case ended.Fault:
		words += " (a fault of the harness, not of the agent)"
	case strings.HasPrefix(reason, words):
		return reason
	}
	if reason != "" {
		words += ": " + reason
	}
	return words
}

// aboutOperator has the starts of the records that tell what the operator did.
var aboutOperator = []string{
	"stopped by the operator", "put away by the operator", "the operator quit", "the operator added a rule", "the operator revoked a rule",
}

// ToYou rewords a reason or a notice for the screen, which calls the operator
// "you". The journal and the reports do not, since others read them too.
func ToYou(recorded string) string {
	for _, start := range aboutOperator {
		if strings.HasPrefix(recorded, start) {
			return strings.Replace(recorded, "the operator", "you", 1)
		}
	}
	return recorded
}
