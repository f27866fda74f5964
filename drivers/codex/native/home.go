// Package native watches the Codex sessions that people start themselves.
// History and tokens come from Codex's session files, which it calls rollouts.
// Live state and answers go through the daemon in which plain `codex` runs its
// threads. Each thread is one agent, and has one file or, after a rewind, several.
package native

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers/native"
)

// A Home is Codex's folder. It is a [native.Agent].
type Home struct {
	dir string

	mu sync.Mutex
	// roots has, by path, the session of each file whose header Locate has read.
	roots map[string]string
	// daemon is the connection that Join holds, or nil.
	daemon *daemon
}

// NewHome returns the home in dir, which need not exist.
func NewHome(dir string) *Home { return &Home{dir: dir, roots: map[string]string{}} }

// Name is that of the driver.
func (*Home) Name() string { return "codex" }

// Folder is the home folder.
func (h *Home) Folder() string { return h.dir }

func (h *Home) sessions() string { return filepath.Join(h.dir, "sessions") }
func (h *Home) titles() string   { return filepath.Join(h.dir, "session_index.jsonl") }

// Files lists all rollouts, and the file of titles.
func (h *Home) Files() []native.File {
	files := appendFile(nil, h.titles())
	for _, top := range []string{h.sessions(), filepath.Join(h.dir, "archived_sessions")} {
		// The slash follows a folder that is a symbolic link.
		_ = filepath.WalkDir(top+"/", func(path string, _ fs.DirEntry, _ error) error {
			if threadOf(path) != "" {
				files = appendFile(files, path)
			}
			return nil
		})
	}
	return files
}

func appendFile(files []native.File, path string) []native.File {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return files
	}
	return append(files, native.File{Path: path, Size: info.Size(), Modified: info.ModTime()})
}

var rolloutName = regexp.MustCompile(`^rollout-[0-9T-]*([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:_[0-9a-f-]+)?\.jsonl(?:\.zst)?$`)

// threadOf returns the id in the name of a rollout, or "" for any other file.
func threadOf(path string) string {
	if match := rolloutName.FindStringSubmatch(filepath.Base(path)); match != nil {
		return match[1]
	}
	return ""
}

// Locate looks in the folders of the day on which the session began, and of today.
func (h *Home) Locate(open native.Open) (files []native.File, folders []string) {
	folders = []string{h.folderOf(time.Now())}
	if open.ID == "" {
		return nil, folders
	}
	if files = appendFile(nil, h.titles()); files != nil {
		folders = append(folders, h.titles()) // the home folder itself changes all the time
	}
	for _, path := range h.rolloutsNear(open.ID) {
		// Ids sort by time, and a subagent is younger than its session.
		if thread := threadOf(path); thread == open.ID || thread > open.ID && h.rootOf(path) == open.ID {
			files, folders = appendFile(files, path), append(folders, filepath.Dir(path))
		}
	}
	slices.Sort(folders)
	return files, slices.Compact(folders)
}

func (h *Home) folderOf(day time.Time) string {
	return filepath.Join(h.sessions(), day.Format("2006/01/02"))
}

// rolloutsNear lists, oldest first, those of the days round a thread's start and
// round today. Folders are named in Codex's time zone, which may not be ours.
func (h *Home) rolloutsNear(thread string) (paths []string) {
	var folders []string
	for _, day := range []time.Time{timeOf(thread), time.Now()} {
		folders = append(folders, h.folderOf(day.AddDate(0, 0, -1)), h.folderOf(day), h.folderOf(day.AddDate(0, 0, 1)))
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "rollout-") {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return paths
}

// timeOf returns the time that starts an id, which is a UUID of version 7.
func timeOf(id string) time.Time {
	ms, _ := strconv.ParseInt(strings.Replace(id[:min(len(id), 13)], "-", "", 1), 16, 64)
	return time.UnixMilli(ms)
}

// rootOf returns the session that a file belongs to, or "" until it has a header.
func (h *Home) rootOf(path string) string {
	h.mu.Lock()
	root := h.roots[path]
	h.mu.Unlock()
	if root != "" {
		return root
	}
	lines := native.Lines{Path: path}
	defer lines.Close()
	if first, ok := readRecord(lines.Next()); ok && first.is("session_meta") {
		header := first.header()
		root = cmp.Or(header.Root, header.Parent, header.ID)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.roots[path] = root
	return root
}

// Check says whether there are sessions to read, and whether the daemon answers.
func (h *Home) Check(ctx context.Context) []native.Finding {
	answers := native.Finding{Text: "its daemon has no session now; those that plain `codex` starts can be answered"}
	if pid := h.daemonInUse(h.holders(&system{})); pid != 0 {
		answers.Text = "its prompts can be answered through its daemon"
		if d, err := dial(ctx, h.socket(), pid, func() {}); err != nil {
			answers = native.Finding{Limited: true, Text: fmt.Sprintf("its daemon does not answer (%v); try `codex app-server daemon restart`", err)}
		} else {
			d.close()
		}
	}
	return []native.Finding{native.CheckSessions(h.sessions()), answers}
}
