// Package answerer settles prompts in the operator's place. Every answer suits
// the type of its prompt, and whatever goes wrong on the way is a denial that
// says why.
package answerer

import (
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// Kind names an answerer.
type Kind string

// The kinds of answerers.
const (
	Operator       Kind = "operator"
	Approve        Kind = "approve"
	Deny           Kind = "deny"
	Scripted       Kind = "scripted"
	ReadOnly       Kind = "read-only"
	WorkspaceWrite Kind = "workspace-write"
	Persona        Kind = "persona"
)

// Kinds lists the answerers, the default first.
func Kinds() []Kind {
	return []Kind{Operator, Approve, Deny, Scripted, ReadOnly, WorkspaceWrite, Persona}
}

// Config says who answers the prompts that no rule settles.
type Config struct {
	Kind Kind

	// Script holds the answers of a Scripted answerer.
	Script *Script

	// Persona describes whom the agent of Driver and Agent plays, and Timeout
	// bounds each of its verdicts; zero means two minutes.
	Persona   string
	AgentName string
	Driver    drivers.Driver
	Agent     drivers.Config
	Timeout   time.Duration
}
