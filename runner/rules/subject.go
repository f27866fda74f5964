package rules

import (
	"cmp"
	"sync"

	"github.com/fanloft/fanloft/drivers"
)

// A subject is a request being looked into. What costs time is found when it is
// first needed.
type subject struct {
	Request
	// call is the zero value if the agent did not say what it wants to do.
	call drivers.ToolCall

	script    *script
	spellings []string
	root      *folder
	named     *mentions
	// runFolders holds, for each of [script.runs], the folders that it may run in.
	runFolders [][]folder
}

// newSubject returns nil for a prompt that rules have no say in.
func newSubject(r Request) *subject {
	if r.Prompt == nil || r.Prompt.Type != drivers.Approve {
		return nil
	}
	s := &subject{Request: r}
	if r.RunByGit != nil {
		s.RunByGit = sync.OnceValue(r.RunByGit)
	}
	if r.Prompt.Call != nil {
		s.call = *r.Prompt.Call
	}
	return s
}

func (s *subject) hasCommand() bool {
	return s.call.Action.Kind == drivers.Run || s.call.Action.Command != ""
}

func (s *subject) command() *script {
	if s.script == nil {
		s.script = readScript(s.call.Action.Command)
	}
	return s.script
}

func (s *subject) workspace() folder {
	if s.root == nil {
		s.root = new(workspaceOf(s.Request))
	}
	return *s.root
}

// kind falls back on the tool's name where the driver says that the call is
// more than one of its kind.
func (s *subject) kind() drivers.ActionKind {
	return cmp.Or(s.call.Action.Kind, toolKind(s.call.Name))
}

// startFolder is where a command starts.
func (s *subject) startFolder() folder {
	if dir := s.call.Action.Dir; dir != "" && dir != s.Workspace {
		return s.workspace().enter(dir)
	}
	return s.workspace()
}

// leavesWorkspace reports whether a command starts in some other folder.
func (s *subject) leavesWorkspace() bool {
	dir := s.call.Action.Dir
	return dir != "" && dir != s.Workspace && !s.workspace().holds(s.workspace().locate(dir))
}

// obstacle says why no command pattern can cover the request, if none can.
func (s *subject) obstacle() string {
	switch {
	case s.call.Action.Kind != drivers.Run || len(s.call.Action.Changes) > 0:
		return "is not all that the call does"
	case s.leavesWorkspace():
		return "starts outside the workspace"
	}
	return s.command().obstacle
}

// touchesFiles reports whether the call's paths are all that it touches.
func (s *subject) touchesFiles() bool {
	return touchesFiles(s.call.Action.Kind)
}

func touchesFiles(kind drivers.ActionKind) bool {
	return kind == drivers.Read || kind == drivers.Edit || kind == drivers.Search
}

// files returns what the call says that it touches.
func (s *subject) files() []file {
	names := s.call.Action.Touched()
	if len(names) == 0 && s.call.Action.Kind == drivers.Search {
		names = []string{"."}
	}
	files := make([]file, len(names))
	for i, name := range names {
		if name != "" {
			files[i] = s.workspace().locate(name)
		}
	}
	return files
}

// realPlaces returns where the call's paths lead, or nil unless all are known.
func (s *subject) realPlaces() []string {
	var places []string
	for _, f := range s.files() {
		if len(f.real) == 0 {
			return nil
		}
		places = append(places, f.real...)
	}
	return places
}
