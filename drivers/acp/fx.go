package acp

import (
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

var fxPreset = preset{
	about: drivers.Description{
		Name: "fx", Title: "fx",
		Program: "fx", VersionArgs: []string{"--version"},
		Install: "curl -fsSL https://fx.sh/setup.sh | bash", Login: "fx login",
		Env:          []string{"FX_*", "AI_GATEWAY_API_KEY"},
		Efforts:      anyEffort,
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true, Usage: true, Cost: true},
	},
	dialect: func(base standard) dialect { return fx{base} },
}

type fx struct{ standard }

func (f fx) command() (drivers.Command, error) {
	command := f.launch("acp")
	command.Env = slices.Insert(command.Env, 0, "FX_PERMISSION_MODE=ask")
	return command, nil
}
