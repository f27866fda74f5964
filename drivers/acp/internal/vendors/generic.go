package vendors

import (
	"path"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
)

var (
	genericMode = drivers.Option{Name: "mode", Help: "the agent's session mode; choose one in which it asks"}
	genericAuth = drivers.Option{Name: "auth_method", Help: "the method to authenticate with, if the agent wants one"}
	// Agents disagree on what the standard's usage field covers.
	genericUsage = drivers.Option{
		Name: "usage", Help: "what the token counts at the end of a turn cover",
		Values: []string{"turn", "session", "off"}, Default: "turn",
	}
)

var genericPreset = core.Preset{
	About: drivers.Description{
		Name: "acp", Title: "the ACP agent",
		Efforts: anyEffort,
		Options: []drivers.Option{genericMode, genericAuth, genericUsage},
		Capabilities: drivers.Capabilities{
			FollowUp: true, Interrupt: true, Resume: true, StopAgent: true,
			Approvals: true, Questions: true, Subagents: true, Usage: true, Cost: true,
		},
	},
	Dialect:   func(base core.Standard) core.Dialect { return &generic{Standard: base} },
	Recognize: recognizeAdapter,
}

// recognizeAdapter knows the adapters by their packages, under any npm scope.
func recognizeAdapter(agentName string) (core.Preset, bool) {
	switch path.Base(agentName) {
	case "claude-agent-acp", "claude-code-acp":
		return claudePreset, true
	case "codex-acp":
		return codexPreset, true
	}
	return core.Preset{}, false
}

// generic is told by the case file what a preset would know.
type generic struct {
	core.Standard
	reported drivers.Usage
}

func (g *generic) Command() (drivers.Command, error) { return g.Launch(), nil }

func (g *generic) Profile() core.Profile {
	return core.Profile{Mode: genericMode.In(g.Spec.Config), UnknownMode: true, AuthMethod: genericAuth.In(g.Spec.Config)}
}

func (g *generic) TurnEnded(result core.PromptResult) {
	switch scope := genericUsage.In(g.Spec.Config); {
	case scope == "turn":
		g.Standard.TurnEnded(result)
	case scope == "session" && result.Usage != nil:
		total := result.Usage.Neutral()
		g.Spend(drivers.Main, &drivers.Spend{Usage: total.Since(g.reported), Model: g.Model})
		g.reported = total
	}
}
