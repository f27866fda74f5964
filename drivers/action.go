package drivers

// An Action is what a tool call does, in terms that no vendor owns. Cards,
// rules and renderers work from it, so it must not understate the call: one
// that does not wholly fit a kind is [Other].
type Action struct {
	Kind ActionKind `json:"kind,omitempty"`

	// Command is the shell text of a Run, and Dir its folder if known.
	Command string `json:"command,omitempty"`
	Dir     string `json:"dir,omitempty"`
	// Paths are what a Read or Search looks at, or what an Other is known to
	// touch. Relative ones start at the workspace.
	Paths []string `json:"paths,omitempty"`
	// Changes lists every file that an Edit touches.
	Changes []Change `json:"changes,omitempty"`
	// Text is the pattern of a Search, the URL or query of a Fetch, the task
	// of a Delegate or the Markdown of a Propose.
	Text string `json:"text,omitempty"`
}

// ActionKind is a family of tools.
type ActionKind string

// The kinds of actions.
const (
	Other    ActionKind = ""
	Run      ActionKind = "run"
	Read     ActionKind = "read"
	Edit     ActionKind = "edit"
	Search   ActionKind = "search"
	Fetch    ActionKind = "fetch"
	Delegate ActionKind = "spawn"
	Propose  ActionKind = "plan"
)

// A Change is an edit to one file, as either Old and New or a Diff.
type Change struct {
	Path   string `json:"path"`
	MoveTo string `json:"moveTo,omitempty"`
	Delete bool   `json:"delete,omitzero"`

	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Fragment is set when Old and New are a part of the file, not all of it,
	// and Everywhere when each occurrence of that part is replaced.
	Fragment   bool `json:"fragment,omitzero"`
	Everywhere bool `json:"everywhere,omitzero"`
	// Line is the one at which a fragment starts, from 1, if that is known.
	Line int `json:"line,omitzero"`

	// Diff holds unified hunks, with or without file headers.
	Diff string `json:"diff,omitempty"`

	// InFile is a fragment or a Diff as it falls in the file: unified hunks of
	// whole lines, with three of context. The runner sets it, not a driver.
	InFile string `json:"inFile,omitempty"`
}

// Touched returns every path that the action names.
func (a Action) Touched() []string {
	paths := append([]string(nil), a.Paths...)
	for _, change := range a.Changes {
		paths = append(paths, change.Path)
		if change.MoveTo != "" {
			paths = append(paths, change.MoveTo)
		}
	}
	return paths
}
