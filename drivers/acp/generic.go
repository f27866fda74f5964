package acp

import (
	"path"

	"github.com/fanloft/fanloft/drivers"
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

var genericPreset = preset{
	about: drivers.Description{
		Name: "acp", Title: "the ACP agent",
		Efforts: anyEffort,
		Options: []drivers.Option{genericMode, genericAuth, genericUsage},
		Capabilities: drivers.Capabilities{
			FollowUp: true, Interrupt: true, Resume: true, StopAgent: true,
			Approvals: true, Questions: true, Subagents: true, Usage: true, Cost: true,
		},
	},
	dialect:   func(base standard) dialect { return &generic{standard: base} },
	recognize: recognizeAdapter,
}

// recognizeAdapter knows the adapters by their packages, under any npm scope.
func recognizeAdapter(agentName string) (preset, bool) {
	switch path.Base(agentName) {
	case "claude-agent-acp", "claude-code-acp":
		return claudePreset, true
	case "codex-acp":
		return codexPreset, true
	}
	return preset{}, false
}

// generic is told by the case file what a preset would know.
type generic struct {
	standard
	reported drivers.Usage
}

func (g *generic) command() (drivers.Command, error) { return g.launch(), nil }

func (g *generic) greeting() greeting {
	return greeting{mode: genericMode.In(g.spec.Config), unknownMode: true, authMethod: genericAuth.In(g.spec.Config)}
}

func (g *generic) turnEnded(result promptResult) {
	switch scope := genericUsage.In(g.spec.Config); {
	case scope == "turn":
		g.standard.turnEnded(result)
	case scope == "session" && result.Usage != nil:
		total := result.Usage.neutral()
		g.spend(drivers.Main, &drivers.Spend{Usage: total.Since(g.reported), Model: g.model})
		g.reported = total
	}
}
