package runner

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/edits"
)

// withEditContext returns a body whose edits hold the lines of the file round
// them. It reads nothing outside the workspace, and nothing on a remote host.
func (e *execEnv) withEditContext(body drivers.Body) drivers.Body {
	if e.remote != nil {
		return body
	}
	switch b := body.(type) {
	case *drivers.ToolCall:
		return edits.InWorkspace(b, e.dir, false)
	case *drivers.Prompt:
		prompt := *b
		prompt.Call = edits.InWorkspace(b.Call, e.dir, true)
		return &prompt
	}
	return body
}
