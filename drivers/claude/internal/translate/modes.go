package translate

import "github.com/fanloft/fanloft/drivers"

// ManualMode is the mode that asks. The CLI reports it as "default".
const ManualMode = "manual"

// Modes lists the permission modes, by the names that a case file gives them.
func Modes() []drivers.Mode {
	return []drivers.Mode{
		{ID: "plan", Label: "plans", Rank: 0},
		{ID: "dontAsk", Label: "denies", Rank: 1},
		{ID: ManualMode, Label: "asks", Rank: 1},
		{ID: "acceptEdits", Label: "accepts edits", Rank: 2},
		{ID: "auto", Label: "decides itself", Rank: 3},
		{ID: "bypassPermissions", Label: "allows all", Rank: 4},
	}
}

// ModeID returns the ID of a mode that the CLI reports.
func ModeID(reported string) string {
	if reported == "default" {
		return ManualMode
	}
	return reported
}
