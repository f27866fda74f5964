package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// situateLimit is the largest file that is read to place an edit in.
const situateLimit = 1 << 20

// situated returns a body whose edits say what the operator would want to know
// and the agent left out. It reads nothing outside the workspace.
func (p *execEnv) situated(body drivers.Body) drivers.Body {
	switch b := body.(type) {
	case *drivers.ToolCall:
		return p.situatedCall(b, false)
	case *drivers.Prompt:
		twin := *b
		twin.Call = p.situatedCall(b.Call, true)
		return &twin
	}
	return body
}

// situatedCall finds the line at which each fragment starts. If the call still
// waits, and so has not touched the file, it also adds what a whole text replaces.
func (p *execEnv) situatedCall(call *drivers.ToolCall, waits bool) *drivers.ToolCall {
	if call == nil || len(call.Action.Changes) == 0 || p.remote != nil {
		return call
	}
	twin, seen := *call, map[string]bool{}
	twin.Action.Changes = slices.Clone(call.Action.Changes)
	for i, change := range call.Action.Changes {
		switch {
		case seen[change.Path]: // the disk does not show what an earlier change leaves
		case change.Diff != "" || change.Delete:
		case change.Fragment && change.Line == 0 && change.Old != "":
			if before, _, found := strings.Cut(p.contentOf(change.Path), change.Old); found {
				twin.Action.Changes[i].Line = strings.Count(before, "\n") + 1
			}
		case waits && !change.Fragment && change.Old == "" && change.New != "":
			twin.Action.Changes[i].Old = p.contentOf(change.Path)
		}
		seen[change.Path] = true
	}
	return &twin
}

// contentOf returns a file of the workspace, or "" if it is anything else.
func (p *execEnv) contentOf(path string) string {
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return ""
	}
	defer root.Close()
	if filepath.IsAbs(path) {
		path, _ = filepath.Rel(p.dir, path)
	}
	if info, err := root.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > situateLimit {
		return ""
	}
	content, _ := root.ReadFile(path)
	return string(content)
}
