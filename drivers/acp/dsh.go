package acp

import "github.com/fanloft/fanloft/drivers"

var dshPreset = preset{
	about: drivers.Description{
		Name: "dsh", Title: "DeepSeek Harness",
		Program: "dsh", VersionArgs: []string{"--version"},
		Install: "npm install -g @deepseek-ai/dsh", Login: "export DEEPSEEK_API_KEY=...",
		Env:          []string{"DEEPSEEK_*", "DSH_*"},
		Efforts:      anyEffort,
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true},
	},
	dialect: func(base standard) dialect { return dsh{base} },
}

// dsh adds nothing to the standard.
type dsh struct{ standard }

func (d dsh) command() (drivers.Command, error) { return d.launch("--profile", "acp"), nil }
