package check

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/internal/jsonwalk"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
)

// The values of [Check.By].
const (
	byMain      = "main"
	bySubagents = "subagents"
)

const damaged = "a line of the journal could not be read"

func (c Check) covers(agent *state.Agent) bool {
	return agent != nil && (c.By != byMain || agent.Parent == nil) && (c.By != bySubagents || agent.Parent != nil)
}

func (c Check) named(name string) string {
	if c.By == byMain || c.By == bySubagents {
		return name + " of " + c.By
	}
	return name
}

// messages passes if one of them holds what is asked for, and none what is forbidden.
func (c Check) messages(facts Facts) Result {
	r := Result{Name: c.named("messages"), Expected: c.wanted()}
	m, err := c.compile()
	if err != nil {
		return r.fault("%v", err)
	}
	count, match, matched := 0, "", c.Contains == "" && c.Matches == ""
	for message := range facts.Case.Messages(facts.Journal) {
		if !c.covers(message.Agent) {
			continue
		}
		if message.Damaged {
			return r.fault(damaged)
		}
		if from, found := m.forbidden(message.Text); found {
			return r.verdict(false, "%s", excerpt(from))
		}
		if count++; !matched && m.holds(message.Text) {
			match, matched = excerpt(message.Text), true
		}
	}
	return r.verdict(matched, "%s", cmp.Or(match, "in none of "+counted(count, "message")))
}

// tool counts the calls that suit the check. None of those may hold what is forbidden.
func (c Check) tool(facts Facts) Result {
	if c.Min == nil && c.Max == nil {
		c.Min = new(1.0)
	}
	r := c.bounded(c.named("tool "+c.Tool), calls)
	r.Expected += c.conditions()
	args, argsErr := c.Args.compile()
	result, resultErr := c.Result.compile()
	if err := cmp.Or(argsErr, resultErr); err != nil {
		return r.fault("%v", err)
	}
	count := 0.0
	for call := range facts.Case.Calls(facts.Journal) {
		if call.Damaged {
			return r.fault(damaged)
		}
		if !c.picks(call) {
			continue
		}
		given := ""
		if c.Args != (Text{}) {
			given = argumentsOf(call)
		}
		if !args.holds(given) || !result.holds(call.Result) {
			continue
		}
		if from, found := args.forbidden(given); found {
			return r.verdict(false, "%s was called with %s", call.Name, excerpt(from))
		}
		if from, found := result.forbidden(call.Result); found {
			return r.verdict(false, "%s returned %s", call.Name, excerpt(from))
		}
		count++
	}
	return r.verdict(c.within(count), "%s", calls(count))
}

func (c Check) picks(call state.Call) bool {
	named := c.Tool == "*" || strings.EqualFold(call.Name, c.Tool) || string(call.Action.Kind) == c.Tool
	// A call that was cut off has neither failed nor succeeded.
	ended := c.Failed == nil || *c.Failed && call.State == state.Bad || !*c.Failed && call.State == state.Closed
	return named && ended && c.covers(call.Agent)
}

func (c Check) conditions() (text string) {
	if c.Failed != nil {
		text = map[bool]string{true: " that failed", false: " that succeeded"}[*c.Failed]
	}
	if c.Args != (Text{}) {
		text += ", where an argument " + c.Args.wanted()
	}
	if c.Result != (Text{}) {
		text += ", where the result " + c.Result.wanted()
	}
	return text
}

// argumentsOf has each text that a call was given on a line of its own, as it
// reads without JSON's escapes, and then the input as JSON.
func argumentsOf(call state.Call) string {
	action := call.Action
	lines := append([]string{rules.Unwrap(action.Command), action.Text}, action.Touched()...)
	for _, change := range action.Changes {
		lines = append(lines, change.Old, change.New, change.Diff)
	}
	// The input follows whole, so nothing is lost if it is not valid.
	_ = jsonwalk.Values(call.Input, func(token jsontext.Token) {
		if token.Kind() == '"' {
			lines = append(lines, token.String())
		}
	}, jsonx.Lenient)
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString(line + "\n")
		}
	}
	return text.String() + string(call.Input)
}

func (c Check) failedCalls(facts Facts) Result {
	r := c.bounded(c.named("failed calls"), plain)
	count, first := 0.0, ""
	for call := range facts.Case.Calls(facts.Journal) {
		if call.State == state.Bad && c.covers(call.Agent) {
			count++
			first = cmp.Or(first, "; the first is "+call.Name+": "+excerpt(call.Result))
		}
	}
	return r.verdict(c.within(count), "%s%s", plain(count), first)
}
