// Package demo is a run that needs no account: a small made-up project, cases
// on it, and a scripted agent that plays them over lux-jsonl. The agent reads
// and edits a scratch copy of the project, and only pretends to run commands.
package demo

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/suite"
)

var (
	//go:embed demo.yaml
	caseFile string
	// The underscore keeps the go command from building the project.
	//
	//go:embed all:_project
	project embed.FS
)

// Suite plans the demo in a temporary folder, which cleanUp removes. Its agents
// are the program self, which must call [Agent] when it is run as demo-agent.
func Suite(drivers []drivers.Driver, self string, o suite.Overrides) (plan *suite.Suite, cleanUp func(), err error) {
	dir, err := os.MkdirTemp("", "fanloft-demo-")
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(dir) }
	path, err := unpack(dir, self)
	if err == nil {
		plan, err = suite.Load(path, drivers, o)
	}
	if err != nil {
		cleanUp()
		return nil, nil, err
	}
	return plan, cleanUp, nil
}

// unpack writes the project and the case file, and returns the path of that.
func unpack(dir, self string) (string, error) {
	files, err := fs.Sub(project, "_project")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(filepath.Join(dir, "courier"), files); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "demo.yaml")
	return path, os.WriteFile(path, []byte(strings.Replace(caseFile, "$SELF", strconv.Quote(self), 1)), 0o600)
}
