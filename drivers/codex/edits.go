package codex

import (
	"path"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
)

// Codex has no mode that accepts edits and still asks about commands, so the
// driver approves such edits itself once the operator has said so.

// guardedFolders can change what runs unasked, so an edit in them is still asked about.
var guardedFolders = []string{".git", ".codex", ".agents"}

func isEdit(prompt *drivers.Prompt) bool {
	return prompt.Call != nil && prompt.Call.Action.Kind == drivers.Edit
}

// acceptIfInWorkspace approves an edit that stays in the workspace, and shows any
// other. It asks Codex about symbolic links, since the files may be on another machine.
func (s *session) acceptIfInWorkspace(p *prompt) {
	paths, inside := pathsBelow(s.spec.Dir, p.Prompt.Call.Action.Touched())
	if !inside {
		s.show(p)
		return
	}
	type file struct {
		Path string `json:"path"`
		Link bool   `json:"isSymlink,omitzero"`
	}
	unanswered := len(paths)
	for _, name := range paths {
		protocol.Call(&s.peer, "fs/getMetadata", file{Path: name}, func(found file, err error) {
			missing := err != nil && strings.Contains(err.Error(), "(os error 2)")
			inside = inside && (missing || err == nil && !found.Link)
			if unanswered--; unanswered == 0 {
				s.editChecked(p, inside)
			}
		})
	}
}

func (s *session) editChecked(p *prompt, inside bool) {
	switch {
	case !slices.Contains(s.prompts.open, p) || s.phase == ended:
	case !inside || s.settings.mode() != acceptEditsMode:
		s.show(p)
	default:
		s.prompts.take(func(open *prompt) bool { return open == p })
		call := *p.Prompt.Call
		call.Unasked = true
		s.emit(p.thread, &call)
		_ = s.grant(p, drivers.Answer{Outcome: drivers.Approved}) // only an edited command is an error
	}
}

// pathsBelow lists the files and every folder between them and dir. It reports
// whether all are plainly inside dir, and outside its guarded folders.
func pathsBelow(dir string, files []string) (paths []string, inside bool) {
	dir = path.Clean(dir)
	for _, file := range files {
		if file != path.Clean(file) || !strings.HasPrefix(file, dir+"/") {
			return nil, false
		}
		for ; file != dir; file = path.Dir(file) {
			if slices.Contains(guardedFolders, strings.ToLower(path.Base(file))) {
				return nil, false
			}
			paths = append(paths, file)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), len(paths) > 0
}
