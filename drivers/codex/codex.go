// Package codex drives the Codex CLI through `codex app-server`.
//
// Each Codex thread is one agent, with its own prompts and tokens, under both
// versions of the multi-agent tools. Every request either reaches the operator
// or is declined with a notice, and no approval is remembered. A session is
// done only when no thread has work left and no question waits.
package codex

import (
	"context"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
	"github.com/fanloft/fanloft/drivers/redact"
)

// Driver starts Codex sessions.
type Driver struct{}

var (
	sandboxOption = drivers.Option{
		Name:   "sandbox",
		Help:   "what commands may touch; by default your own Codex setting, or else workspace-write",
		Values: []string{"read-only", "workspace-write", "danger-full-access"},
	}
	policyOption = drivers.Option{
		Name:    "approval_policy",
		Help:    "when Codex asks: untrusted for every command and edit, on-request only to leave the sandbox",
		Values:  []string{"untrusted", "on-request", "never"},
		Default: "untrusted",
	}
	capabilities = drivers.Capabilities{
		Steer: true, FollowUp: true, Interrupt: true, StopAgent: true, Resume: true,
		SetMode: true, SetModel: true, SetEffort: true,
		Approvals: true, Questions: true, Subagents: true, Usage: true,
	}
)

// Describe implements [drivers.Driver].
func (Driver) Describe() drivers.Description {
	return drivers.Description{
		Name:         "codex",
		Title:        "Codex",
		Program:      "codex",
		VersionArgs:  []string{"--version"},
		OldestTested: "0.144.6",
		Install:      "npm install -g @openai/codex",
		Login:        "codex login",
		Env:          []string{"CODEX_*", "OPENAI_*"},
		Efforts:      []string{"none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"},
		Options:      []drivers.Option{sandboxOption, policyOption},
		Capabilities: capabilities,
	}
}

// Start implements [drivers.Driver].
func (d Driver) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	about := d.Describe()
	redacted := &redact.Sink{Sink: sink}
	conn, err := stdio.Start(ctx, about, spec.Host, stdio.Command(about, spec, "app-server"), redacted)
	if err != nil {
		return nil, err
	}
	s := newSession(spec, redacted, conn)
	s.initialize()
	conn.OnClipped = s.handleClipped
	conn.Serve(s.handle, s.exited)
	return s, nil
}
