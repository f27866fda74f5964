package answerer

import (
	"context"
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
)

// A Query is a prompt that no rule settled. Only a persona needs more than the
// request.
type Query struct {
	rules.Request
	// CasePrompt is the task that the asking agent was given.
	CasePrompt string

	// Host runs the persona's agent on this machine, in Scratch: an absolute
	// folder that exists and is not the workspace.
	Host    drivers.Host
	Scratch string
	// OnSpend, if set, is told what the persona used before Answer returns.
	OnSpend func(*drivers.Spend)
}

// Answer settles the query's prompt. It is safe for concurrent use, and only a
// persona takes long.
func (c Config) Answer(ctx context.Context, q Query) drivers.Answer {
	switch {
	case q.Prompt == nil:
		return denial("There is no request to answer.")
	case c.Kind == Scripted && c.Script != nil:
		return c.Script.answer(q.Request)
	case c.Kind == Persona && c.Driver != nil:
		return c.consult(ctx, q)
	case q.Prompt.Type != drivers.Approve:
		return denial("Nobody is here to answer. Use your best judgement and carry on.")
	case c.Kind == Approve:
		return drivers.Answer{Outcome: drivers.Approved}
	case c.Kind == Deny:
		return denial("This run denies every request that no rule allows.")
	case c.Kind == ReadOnly:
		return confine(q.Request, readOnly, "This run is read-only: it allows reading and searching files in the workspace, and nothing else.")
	case c.Kind == WorkspaceWrite:
		return confine(q.Request, workspaceWrite, "This run allows reading, searching and editing files in the workspace, and nothing else.")
	}
	return denial("The answerer %q is not set up to answer.", c.Kind)
}

func denial(format string, args ...any) drivers.Answer {
	return drivers.Answer{Outcome: drivers.Denied, Reason: fmt.Sprintf(format, args...)}
}

// A policy holds the rules for each kind of action. Going by the kind, it is
// not fooled by some other tool that is named "read".
type policy map[drivers.ActionKind][]rules.Rule

var (
	inWorkspace = rules.Rule{Effect: rules.Allow, Path: "**"}

	readOnly       = policy{drivers.Read: {inWorkspace}, drivers.Search: {inWorkspace}}
	workspaceWrite = policy{drivers.Read: {inWorkspace}, drivers.Search: {inWorkspace}, drivers.Edit: {inWorkspace}}
)

func confine(r rules.Request, p policy, limits string) drivers.Answer {
	var applying []rules.Rule
	if call := r.Prompt.Call; call != nil {
		applying = p[call.Action.Kind]
	}
	switch verdict := rules.Decide(applying, r); {
	case verdict.Effect == rules.Allow:
		return drivers.Answer{Outcome: drivers.Approved}
	case len(r.Prompt.Extra) > 0:
		return denial("%s This request also asks for %s.", limits, strings.Join(r.Prompt.Extra, ", "))
	case applying != nil && r.Remote:
		return denial("%s On a remote host it cannot tell where a path leads.", limits)
	case verdict.Why != "":
		return denial("%s Here, %s.", limits, verdict.Why)
	}
	return denial("%s", limits)
}
