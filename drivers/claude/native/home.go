// Package native watches the Claude Code sessions that people start themselves.
// It reads their transcripts and Claude Code's list of running sessions, and it
// knows the hook through which their prompts can be answered.
package native

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/native"
)

// A Home is Claude Code's folder. It is a [native.Agent].
type Home struct {
	Dir string
}

// Name is that of the driver.
func (Home) Name() string { return "claude-code" }

// Folder returns Dir.
func (h Home) Folder() string { return h.Dir }

func (h Home) projects() string { return filepath.Join(h.Dir, "projects") }

// Files lists the transcripts of all projects.
func (h Home) Files() []native.File {
	var files []native.File
	projects, _ := os.ReadDir(h.projects())
	for _, project := range projects {
		folder := filepath.Join(h.projects(), project.Name())
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); entry.IsDir() {
				below, _ := subagentFiles(path)
				files = append(files, below...)
			} else {
				files = appendTranscript(files, path)
			}
		}
	}
	return files
}

// Locate finds the transcripts of an open session.
func (h Home) Locate(open native.Open) (files []native.File, folders []string) {
	if open.ID == "" {
		return nil, []string{h.projects()}
	}
	main := h.transcriptOf(open.ID, open.Folder)
	own := strings.TrimSuffix(main, extension)
	below, folders := subagentFiles(own)
	return append(appendTranscript(nil, main), below...), append(folders, h.projects(), filepath.Dir(main), own)
}

// transcriptOf returns the path of a session's main file, or where it will most
// likely be. A session that was resumed elsewhere stays under its first folder.
func (h Home) transcriptOf(session, folder string) string {
	name := filepath.Base(session) + extension
	likely := filepath.Join(h.projects(), strings.Map(projectRune, folder), name)
	if _, err := os.Stat(likely); err == nil {
		return likely
	}
	projects, _ := os.ReadDir(h.projects())
	for _, project := range projects {
		path := filepath.Join(h.projects(), project.Name(), name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return likely
}

func projectRune(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '-'
}

// subagentFiles lists what is below a session's own folder.
func subagentFiles(own string) (files []native.File, folders []string) {
	_ = filepath.WalkDir(filepath.Join(own, "subagents"), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			folders = append(folders, path)
		} else {
			files = appendTranscript(files, path)
		}
		return nil
	})
	return files, folders
}

const extension = ".jsonl"

func appendTranscript(files []native.File, path string) []native.File {
	if !strings.HasSuffix(path, extension) && !strings.HasSuffix(path, extension+".record") {
		return files
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return files
	}
	return append(files, native.File{Path: path, Size: info.Size(), Modified: info.ModTime()})
}

// A transcript is what the path of a file tells of it.
type transcript struct {
	// session is empty for a subagent of version 2.0, which lies beside the main file.
	session string
	// agent is empty in the main file.
	agent string
	// helper marks calls that Claude Code makes for itself, such as compactions,
	// and the log of a workflow.
	helper, workflow bool
}

func (h Home) describe(path string) transcript {
	parts := strings.Split(strings.TrimPrefix(path, h.projects()+"/"), "/")
	name := strings.TrimSuffix(parts[len(parts)-1], extension)
	agent, isAgent := strings.CutPrefix(name, "agent-")
	switch {
	case len(parts) > 3:
		helper := !isAgent || strings.HasPrefix(agent, "acompact-")
		return transcript{session: parts[1], agent: agent, helper: helper, workflow: parts[3] == "workflows"}
	case isAgent:
		return transcript{agent: agent}
	}
	return transcript{session: name}
}

// What an open session cannot take from outside. Its inbox would present a message
// as another session's, without the user's authority.
const (
	noSend      = "Claude Code takes your messages only in its own terminal while the session is open"
	noInterrupt = "Claude Code can only be interrupted in its own terminal"
)

// Answer fails: only a [Hook] can answer.
func (Home) Answer(context.Context, string, drivers.Answer) error { return errors.New(notHooked) }

// Send fails.
func (Home) Send(context.Context, string, string) error { return errors.New(noSend) }

// Interrupt fails.
func (Home) Interrupt(context.Context, string) error { return errors.New(noInterrupt) }

// Check says whether there are sessions to read, and whether the hook works.
func (h Home) Check(context.Context) []native.Finding {
	files := native.Finding{Text: "its sessions are read from " + h.projects()}
	if _, err := os.ReadDir(h.projects()); errors.Is(err, fs.ErrNotExist) {
		files.Text = "it has no sessions in " + h.projects() + " yet"
	} else if err != nil {
		files = native.Finding{Limited: true, Text: fmt.Sprintf("its sessions cannot be read: %v", err)}
	}
	return []native.Finding{files, h.HookStatus()}
}
