// Package demo is what fanloft shows without an account: a small made-up
// project, cases and a conversation on it, and a scripted agent that plays them.
// The agent reads and edits a scratch copy of the project, and only pretends to
// run commands.
package demo

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/suite"
)

var (
	//go:embed demo.yaml
	caseFile []byte
	// The underscore keeps the go command from building the project.
	//
	//go:embed all:_project
	project embed.FS
)

const projectName = "courier"

// Suite plans the demo's cases in a temporary folder, which cleanUp removes. A
// case that the user adds can have one of the other drivers.
func Suite(others []drivers.Driver, o suite.Overrides) (plan *suite.Suite, cleanUp func(), err error) {
	dir, err := os.MkdirTemp("", "fanloft-demo-")
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(dir) }
	if err = unpack(dir); err == nil {
		source := suite.Source{File: filepath.Join(dir, "demo.yaml"), Content: caseFile, Overrides: o}
		plan, err = source.Plan(append(slices.Clip(others), Driver{}))
	}
	if err != nil {
		cleanUp()
		return nil, nil, err
	}
	return plan, cleanUp, nil
}

// Conversation plans the demo's conversation, on a project that it puts in dir.
func Conversation(dir string) (*suite.Suite, error) {
	if err := unpack(dir); err != nil {
		return nil, err
	}
	return suite.Source{
		File: filepath.Join(dir, projectName, "demo.yaml"), Content: caseFile, Conversation: true,
		Agents: []string{scripted}, Prompts: []string{conversationPrompt}, Overrides: suite.Overrides{Workspace: "copy"},
	}.Plan([]drivers.Driver{Driver{}})
}

func unpack(dir string) error {
	files, err := fs.Sub(project, "_project")
	if err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(dir, projectName), files)
}
