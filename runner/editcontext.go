package runner

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/edits"
)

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
	if p.remote != nil {
		return call
	}
	return edits.InWorkspace(call, p.dir, waits)
}
