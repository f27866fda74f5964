package drivers

// Menu lists what the operator can choose from in a session. A list that is
// not empty replaces the last one.
type Menu struct {
	Modes    []Mode         `json:"modes,omitempty"`
	Models   []string       `json:"models,omitempty"`
	Efforts  []string       `json:"efforts,omitempty"`
	Commands []SlashCommand `json:"commands,omitempty"`
}

// A Mode says how much an agent does without asking.
type Mode struct {
	ID string `json:"id"`
	// Label is a word or two for the screen, such as "asks" or "accepts edits".
	Label string `json:"label"`
	// Rank orders the modes: a higher one lets the agent do more unasked.
	Rank int `json:"rank"`
}

// A SlashCommand is one of the agent's own commands or skills.
type SlashCommand struct {
	// Name has no leading slash.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Settings are changes to a running session. Empty fields change nothing.
type Settings struct {
	Mode   string `json:"mode,omitempty"`
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
}

// A Configurable is a [Session] whose settings can change, as far as its
// [Capabilities] say.
type Configurable interface {
	// Configure does not wait. An [Identity] follows once the agent has taken
	// the change, or a warning [Notice] if it refuses.
	Configure(settings Settings) error
}

// A CommandRunner is a [Session] that runs the commands of its [Menu]. Text
// that is given to [Session.Send] is never taken for one.
type CommandRunner interface {
	// RunCommand is called between turns. Like a follow-up, it ends in a [Done]
	// or a [Failure].
	RunCommand(name, args string) error
}
