package vendors

import (
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
)

var fxPreset = core.Preset{
	About: drivers.Description{
		Name: "fx", Title: "fx",
		Program: "fx", VersionArgs: []string{"--version"},
		Install: "curl -fsSL https://fx.sh/setup.sh | bash", Login: "fx login",
		Env:          []string{"FX_*", "AI_GATEWAY_API_KEY"},
		Efforts:      anyEffort,
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true, Usage: true, Cost: true},
	},
	Dialect: func(base core.Standard) core.Dialect { return fx{base} },
}

type fx struct{ core.Standard }

func (f fx) Command() (drivers.Command, error) {
	command := f.Launch("acp")
	command.Env = slices.Insert(command.Env, 0, "FX_PERMISSION_MODE=ask")
	return command, nil
}
