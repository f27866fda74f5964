package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

const (
	maxDiffBytes = 32 << 20
	// bigFile is the size from which a file is treated as binary.
	bigFile = "8m"
	// tooLarge stands in for the diffs past maxDiffBytes.
	tooLarge = "The diff is too large to show.\n"
)

// ErrNoDiff reports that what a case changed cannot be told.
var ErrNoDiff = errors.New("no diff")

// Changes returns what the case changed, committed or not, in files that git
// does not ignore. Paths are relative to Dir. Where a change has no lines to
// show, as of a binary file or a mode, its Diff says so in git's words.
func (i Info) Changes(ctx context.Context) ([]drivers.Change, error) {
	end, err := i.end(ctx)
	if err != nil {
		return nil, err
	}
	g := i.git(i.Root).with("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.bigFileThreshold", "GIT_CONFIG_VALUE_0="+bigFile)
	fields, err := g.names(ctx, "diff-tree", "-r", "-M", "-z", "--name-status", i.Base, end)
	if err != nil {
		return nil, err
	}
	var patch limitedText
	if err := g.stream(ctx, &patch, "diff-tree", "-r", "-M", "-p", i.Base, end); err != nil && !patch.full {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(i.Dir)
	if err != nil {
		dir = i.Dir // the agent deleted it
	}
	fromDir := func(path string) string {
		within, _ := filepath.Rel(dir, filepath.Join(i.Root, path)) // both are absolute
		return within
	}
	return pairUp(fields, patch.sections(), fromDir), nil
}

func (i Info) end(ctx context.Context) (string, error) {
	switch {
	case i.Base == "":
		return "", fmt.Errorf("%w: %s", ErrNoDiff, i.NoDiff)
	case !exists(i.Root):
		return "", fmt.Errorf("%w: the workspace has been removed", ErrNoDiff)
	case i.End != "":
		return i.End, nil
	}
	return i.snapshot(ctx)
}

// pairUp joins the output of --name-status, which has exact names, with the
// sections of the patch, which come in the same order.
func pairUp(fields, sections []string, name func(string) string) []drivers.Change {
	var changes []drivers.Change
	for len(fields) >= 2 {
		status := fields[0][0]
		change := drivers.Change{Path: name(fields[1]), Delete: status == 'D', Diff: tooLarge}
		if fields = fields[2:]; status == 'R' && len(fields) > 0 {
			change.MoveTo, fields = name(fields[0]), fields[1:]
		}
		count := 1
		if status == 'T' { // a file that became a symlink is a deletion and a creation
			count = 2
		}
		if count = min(count, len(sections)); count > 0 {
			change.Diff, sections = strings.Join(sections[:count], ""), sections[count:]
		}
		changes = append(changes, change)
	}
	return changes
}

// limitedText fails its writer once it holds maxDiffBytes.
type limitedText struct {
	text strings.Builder
	full bool
}

func (t *limitedText) Write(data []byte) (int, error) {
	if t.full = t.text.Len()+len(data) > maxDiffBytes; t.full {
		return 0, errors.New("the diff is too large")
	}
	return t.text.Write(data)
}

// sections splits a patch into the complete diffs of its files. No line of a
// file can be taken for a header, since each starts with a space, + or -.
func (t *limitedText) sections() []string {
	var sections []string
	var section strings.Builder
	for line := range strings.Lines(t.text.String()) {
		switch {
		case strings.HasPrefix(line, "diff --git ") && section.Len() > 0:
			sections = append(sections, section.String())
			section.Reset()
		case strings.HasPrefix(line, "diff --git "), strings.HasPrefix(line, "index "):
		default:
			section.WriteString(line)
		}
	}
	if section.Len() > 0 && !t.full {
		sections = append(sections, section.String())
	}
	return sections
}
