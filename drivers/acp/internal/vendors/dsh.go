package vendors

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
)

var dshPreset = core.Preset{
	About: drivers.Description{
		Name: "dsh", Title: "DeepSeek Harness",
		Program: "dsh", VersionArgs: []string{"--version"},
		Install: "npm install -g @deepseek-ai/dsh", Login: "export DEEPSEEK_API_KEY=...",
		Env:          []string{"DEEPSEEK_*", "DSH_*"},
		Efforts:      anyEffort,
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true},
	},
	Dialect: func(base core.Standard) core.Dialect { return dsh{base} },
}

// dsh adds nothing to the standard.
type dsh struct{ core.Standard }

func (d dsh) Command() (drivers.Command, error) { return d.Launch("--profile", "acp"), nil }
