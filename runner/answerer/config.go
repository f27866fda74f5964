// Package answerer settles prompts in the operator's place.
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

// Config says who answers the prompts that no rule settles.
type Config struct {
	Kind Kind

	// Script holds the answers of a Scripted answerer.
	Script *Script

	// Persona describes whom the agent of Driver and Agent plays, and Timeout
	// bounds each of its verdicts.
	Persona string
	Driver  drivers.Driver
	Agent   drivers.Config
	Timeout time.Duration
}

// A Script is a list of answers, each with the prompts that it is for.
type Script struct{}
