package journal

// A Workspace says where a case works. Package workspace acts on it.
type Workspace struct {
	Kind WorkspaceKind `json:"kind"`
	// Dir is where the agent works: Root, or a folder in it.
	Dir  string `json:"dir"`
	Root string `json:"root"`
	// Source is the user's folder that Root stands for.
	Source string `json:"source"`

	// Branch is that of a worktree, and Start the commit that it began at.
	// GitDir is its folder in the user's repository.
	GitDir string `json:"gitDir,omitempty"`
	Branch string `json:"branch,omitempty"`
	Start  string `json:"start,omitempty"`

	// Base, Turn and End are git trees in Store: Root before the agent ran, as
	// its latest turn began, and after it ended. Turn is empty in the first
	// turn, and End while the agent is open. Without a Base, NoDiff says why.
	Store  string `json:"store,omitempty"`
	Base   string `json:"base,omitempty"`
	Turn   string `json:"turn,omitempty"`
	End    string `json:"end,omitempty"`
	NoDiff string `json:"noDiff,omitempty"`
}

// WorkspaceKind says how a workspace relates to the folder that it is made from.
type WorkspaceKind string

// An Artifact is a file that is kept with a run.
type Artifact struct {
	// Path is relative to the artifacts folder.
	Path string `json:"path"`
	Size int64  `json:"size"`
}
