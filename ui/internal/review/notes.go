package review

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fanloft/fanloft/drivers/atomicfile"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// notes are what the operator has written in one review. The comments are also
// in a file, so that they outlast the screen and show on any other.
type notes struct {
	comments []*comment
	// commitMessage is kept until its commit has been made.
	commitMessage string

	// file is empty if there is no place for one. content is what it last held.
	file    string
	content []byte
	// unsaved is set while the comments are only in memory.
	unsaved bool
}

// A savedComment is a comment as its file has it.
type savedComment struct {
	ID     string                   `json:"id"`
	Text   string                   `json:"text"`
	Where  string                   `json:"where"`
	Quote  []string                 `json:"quote,omitempty"`
	Kind   rowKind                  `json:"kind"`
	Path   string                   `json:"path"`
	Line   int                      `json:"line"`
	Around [2*neighbours + 1]string `json:"around"`
}

// fileFor names the file of a case's comments. A run's are in its own folder, and go with it.
func (all *Reviews) fileFor(run *view.Run, id view.NodeID) string {
	dir := all.SessionsDir
	if summary := run.Summary; summary.Source == "" && summary.Dir != "" {
		dir = filepath.Join(summary.Dir, "comments")
	}
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, fmt.Sprintf("%.8x.json", sha256.Sum256(fmt.Appendf(nil, "%q %q %d", id.Run, id.Case, id.Attempt))))
}

// load takes in what another screen has saved, and reports whether there was any.
// A file that cannot be read changes nothing.
func (n *notes) load() (changed bool) {
	if n.file == "" || n.unsaved {
		return false
	}
	var saved []savedComment
	content, err := os.ReadFile(n.file)
	if bytes.Equal(content, n.content) || !errors.Is(err, fs.ErrNotExist) && json.Unmarshal(content, &saved) != nil {
		return false
	}
	n.content, n.comments = content, nil
	for _, s := range saved {
		n.comments = append(n.comments, &comment{s.ID, s.Text, anchor{s.Kind, s.Path, s.Line, s.Around}, s.Where, s.Quote})
	}
	return true
}

func (n *notes) save() error {
	if n.unsaved = true; n.file == "" {
		return nil
	}
	var saved []savedComment
	for _, c := range n.comments {
		saved = append(saved, savedComment{c.id, c.text, c.where, c.quote, c.anchor.kind, c.anchor.path, c.anchor.line, c.anchor.texts})
	}
	content, err := json.Marshal(saved)
	if err == nil {
		err = atomicfile.Write(n.file, content)
	}
	if err == nil {
		n.content, n.unsaved = content, false
	}
	return err
}
