// Package claude drives the Claude Code CLI over its stream-json protocol.
//
// Every permission request reaches the operator or is denied, and an approval
// grants that one call. Each token is counted once, on the agent that spent it.
// A session is done when no agent has work left, which may be several results
// after the first. The driver needs nothing but the CLI where the agent runs.
package claude

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// Driver runs Claude Code.
type Driver struct{}

const deferResume = "defer-resume"

var efforts = []string{"low", "medium", "high", "xhigh", "max"}

var (
	permissionMode = drivers.Option{
		Name: "permission_mode", Help: "what Claude Code does without asking", Default: translate.ManualMode,
		Values: []string{translate.ManualMode, "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions"},
	}
	trustProject = drivers.Option{
		Name: "trust_project", Help: "load the repository's settings, whose hooks run unasked",
		Type: drivers.BoolOption, Default: "true",
	}
	interaction = drivers.Option{
		Name: "interaction", Help: "whether the CLI stays or exits while a prompt waits",
		Values: []string{"live", deferResume}, Default: "live",
	}
	turnTimeout = drivers.Option{
		Name: "turn_timeout", Help: "longest that one invocation or follow-up may work; 0s is no limit",
		Type: drivers.DurationOption, Default: "0s",
	}
	backgroundWait = drivers.Option{
		Name: "background_wait", Help: "how long background commands may outlast the last turn",
		Type: drivers.DurationOption, Default: "2m",
	}
)

var capabilities = drivers.Capabilities{
	DenyReason: true, EditCommand: true, Steer: true, FollowUp: true, Interrupt: true, StopAgent: true, Resume: true,
	SetMode: true, SetModel: true, SetEffort: true,
	Approvals: true, Questions: true, Subagents: true, Usage: true, Cost: true,
}

// optionalFlags add detail. A CLI that refuses one is started again without it.
var optionalFlags = []string{"--include-partial-messages", "--forward-subagent-text", "--session-mirror", "--include-hook-events"}

const (
	installCommand = "npm install -g @anthropic-ai/claude-code"
	loginCommand   = "claude auth login"
)

// Describe implements [drivers.Driver].
func (Driver) Describe() drivers.Description {
	return drivers.Description{
		Name: "claude-code", Aliases: []string{"claude"}, Title: "Claude Code",
		Program: "claude", VersionArgs: []string{"--version"}, OldestTested: "2.1.220",
		Install: installCommand, Login: loginCommand,
		Env:          []string{"ANTHROPIC_*", "CLAUDE_CODE_*", "CLAUDE_CONFIG_DIR"},
		Efforts:      slices.Clone(efforts),
		Options:      []drivers.Option{permissionMode, trustProject, interaction, turnTimeout, backgroundWait},
		Capabilities: capabilities,
	}
}

// Start implements [drivers.Driver].
func (Driver) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	s := newSession(spec, sink)
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	s.end = end
	conn, err := s.launch(ctx)
	if err != nil {
		end()
		return nil, err
	}
	s.supervisor.Go(func() { s.supervise(lifetime, conn) })
	return s, nil
}

// command builds one invocation. Values are joined to their flags, so that none
// can be read as a flag itself; the prompt travels on stdin.
func command(spec drivers.Spec, settings drivers.Settings, optional []string, resume string) drivers.Command {
	args := slices.Concat([]string{
		"--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json",
		"--permission-prompt-tool=stdio", "--permission-mode=" + wireMode(settings.Mode),
	}, optional)
	if settings.Model != "" {
		args = append(args, "--model="+settings.Model)
	}
	if settings.Effort != "" {
		args = append(args, "--effort="+settings.Effort)
	}
	if resume != "" {
		args, spec.Args = append(args, "--resume="+resume), withoutSessionFlags(spec.Args)
	}
	if trustProject.In(spec.Config) == "false" {
		args = append(args, "--setting-sources=user")
	}
	if spec.NoTools {
		// A saved session would show among the user's own, and its tokens would count twice.
		args = append(args, "--tools=", "--strict-mcp-config", "--no-session-persistence")
	}
	command := stdio.Command(Driver{}.Describe(), spec, args...)
	command.Env = slices.Insert(command.Env, 0, "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1")
	return command
}

// sessionFlags choose the conversation, and say whether a value may follow.
var sessionFlags = map[string]bool{
	"--resume": true, "-r": true, "--from-pr": true, "--teleport": true, "--session-id": true, "--resume-session-at": true,
	"--continue": false, "-c": false, "--fork-session": false,
}

// withoutSessionFlags drops the user's choice of a conversation. It is meant
// for the first invocation; later ones must continue the one that this began.
func withoutSessionFlags(args []string) (kept []string) {
	valueDue := false
	for _, arg := range args {
		name, _, joined := strings.Cut(arg, "=")
		takesValue, chooses := sessionFlags[name]
		if !chooses && (!valueDue || strings.HasPrefix(arg, "-")) {
			kept = append(kept, arg)
		}
		valueDue = takesValue && !joined
	}
	return kept
}

// duration reads an option that has passed its check.
func duration(option drivers.Option, config drivers.Config) time.Duration {
	d, _ := time.ParseDuration(option.In(config))
	return d
}
