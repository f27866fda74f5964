package runner

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/edits"
)

// maxEditedFile is the largest file that is read to show an edit in.
const maxEditedFile = 1 << 20

// situated returns a body whose edits hold the lines of the file round them. It
// reads nothing outside the workspace.
func (p *execEnv) situated(body drivers.Body) drivers.Body {
	switch b := body.(type) {
	case *drivers.ToolCall:
		return p.withEditContext(b, false)
	case *drivers.Prompt:
		prompt := *b
		prompt.Call = p.withEditContext(b.Call, true)
		return &prompt
	}
	return body
}

func (p *execEnv) withEditContext(call *drivers.ToolCall, waits bool) *drivers.ToolCall {
	if call == nil || len(call.Action.Changes) == 0 || p.remote != nil {
		return call
	}
	copied := *call
	copied.Action.Changes = slices.Clone(call.Action.Changes)
	edits.AddContext(copied.Action.Changes, p.contentOf, waits)
	return &copied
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
	if info, err := root.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxEditedFile {
		return ""
	}
	content, _ := root.ReadFile(path)
	return string(content)
}
