package edits

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// maxReadBytes is the largest file that is read to show an edit in.
const maxReadBytes = 1 << 20

// InWorkspace returns the call with the context of its changes, as addContext
// finds it. It reads nothing outside dir.
func InWorkspace(call *drivers.ToolCall, dir string, waits bool) *drivers.ToolCall {
	if call == nil || len(call.Action.Changes) == 0 {
		return call
	}
	copied := *call
	copied.Action.Changes = slices.Clone(call.Action.Changes)
	addContext(copied.Action.Changes, func(path string) string { return contentOf(dir, path) }, waits)
	return &copied
}

// contentOf returns a file within dir, or "" if it is anything else.
func contentOf(dir, path string) string {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return ""
	}
	defer root.Close()
	if filepath.IsAbs(path) {
		path, _ = filepath.Rel(dir, path)
	}
	if info, err := root.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxReadBytes {
		return ""
	}
	content, _ := root.ReadFile(path)
	return string(content)
}
