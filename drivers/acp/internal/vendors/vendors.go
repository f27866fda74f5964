// Package vendors has a preset and a dialect for each agent that speaks ACP.
package vendors

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
)

// All returns a preset for each known agent, and last the generic one.
func All() []core.Preset {
	return []core.Preset{
		grokPreset, openCodePreset, copilotPreset, geminiPreset, qwenPreset,
		cursorPreset, fxPreset, dshPreset, claudePreset, codexPreset, genericPreset,
	}
}

// anyEffort suits agents whose efforts depend on the model. The handshake
// checks the value against the agent's own list.
var anyEffort = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// flag returns a flag with its value, or nothing if there is no value.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name + "=" + value}
}

// These are the modes that agents have in common, under an agent's own id for each.
func askMode(id string) drivers.Mode    { return drivers.Mode{ID: id, Label: "asks", Rank: 1} }
func editsMode(id string) drivers.Mode  { return drivers.Mode{ID: id, Label: "accepts edits", Rank: 2} }
func autoMode(id string) drivers.Mode   { return drivers.Mode{ID: id, Label: "decides itself", Rank: 3} }
func bypassMode(id string) drivers.Mode { return drivers.Mode{ID: id, Label: "allows all", Rank: 4} }
