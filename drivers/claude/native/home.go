// Package native watches the Claude Code sessions that people start themselves.
// It reads their transcripts and Claude Code's list of running sessions, and it
// knows the hook through which their prompts can be answered.
package native

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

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
	projects, _ := os.ReadDir(h.projects())
	shares := make([][]native.File, runtime.GOMAXPROCS(0))
	var listers sync.WaitGroup
	for share := range shares {
		listers.Go(func() {
			for i := share; i < len(projects); i += len(shares) {
				shares[share] = append(shares[share], projectFiles(filepath.Join(h.projects(), projects[i].Name()))...)
			}
		})
	}
	listers.Wait()
	return slices.Concat(shares...)
}

func projectFiles(folder string) []native.File {
	files, sessions, _ := native.List(folder, isTranscript)
	for _, session := range sessions {
		below, _ := subagentFiles(folder + "/" + session)
		files = append(files, below...)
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
	files, _, _ = native.List(filepath.Dir(main), func(name string) bool { return name == filepath.Base(main) })
	below, folders := subagentFiles(own)
	return append(files, below...), append(folders, h.projects(), filepath.Dir(main), own)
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
	var walk func(folder string, depth int)
	walk = func(folder string, depth int) {
		found, others, ok := native.List(folder, isTranscript)
		if files = append(files, found...); ok {
			folders = append(folders, folder)
		}
		for _, name := range others {
			if depth < maxDepth && !strings.HasSuffix(name, ".json") {
				walk(folder+"/"+name, depth+1)
			}
		}
	}
	walk(own+"/subagents", 0)
	return files, folders
}

const (
	extension = ".jsonl"
	// maxDepth is more than workflows need, and ends a loop of links.
	maxDepth = 3
)

func isTranscript(name string) bool {
	return strings.HasSuffix(name, extension) || strings.HasSuffix(name, extension+".record")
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
	noSend      = "an open Claude Code session takes your messages only in its own terminal"
	noInterrupt = "a Claude Code session can only be interrupted in its own terminal"
)

// Answer fails: only a [Hook] can answer.
func (Home) Answer(context.Context, string, drivers.Answer) error { return errors.New(notHooked) }

// Send fails.
func (Home) Send(context.Context, string, string) error { return errors.New(noSend) }

// Interrupt fails.
func (Home) Interrupt(context.Context, string) error { return errors.New(noInterrupt) }

// Check says whether there are sessions to read, and whether the hook works.
func (h Home) Check(context.Context) []native.Finding {
	return []native.Finding{native.CheckSessions(h.projects()), h.HookStatus()}
}
