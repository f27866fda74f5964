package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

const (
	maxDiffBytes = 32 << 20
	// bigFile is the size past which a file is treated as binary.
	bigFile = 8 << 20

	// tooLarge stands in for the diffs past maxDiffBytes.
	tooLarge = "The diff is too large to show.\n"
	// noContents stands in for the diff of a file that a snapshot did not read.
	noContents = "The file has changed. Its lines were not kept, since it is large, private or outside the case's folder.\n"
)

// ErrNoDiff reports that what a case changed cannot be told.
var ErrNoDiff = errors.New("no diff")

// Scope says from when on a [Diff] runs.
type Scope int

// The scopes of a diff.
const (
	WholeCase Scope = iota
	LastTurn
)

// A Diff is what a case changed, committed or not, in files that git does not
// ignore. Two with the same From and To are the same.
type Diff struct {
	From, To string
	Files    []FileDiff
}

// A FileDiff is one file's part of a [Diff].
type FileDiff struct {
	// Change has paths that are relative to Dir. Where there are no Hunks, as
	// for a binary file or a mode, its Diff says why.
	drivers.Change
	// File is the absolute path that the file has now, for an editor.
	File    string
	Created bool
	Hunks   []Hunk
	// Ref stands for all that happened to the file.
	Ref HunkRef

	change change
}

// Changes returns the files of the whole case's [Diff].
func (i Info) Changes(ctx context.Context) ([]drivers.Change, error) {
	diff, err := i.Diff(ctx, WholeCase)
	var changes []drivers.Change
	for _, file := range diff.Files {
		changes = append(changes, file.Change)
	}
	return changes, err
}

// Diff runs up to the agent's end or, while the agent is open, to the present.
func (i Info) Diff(ctx context.Context, scope Scope) (Diff, error) {
	from := i.Base
	if scope == LastTurn {
		if from = cmp.Or(i.Turn, i.Base); from == unknownTree {
			return Diff{}, fmt.Errorf("%w: git could not read the folder as the turn began", ErrNoDiff)
		}
	}
	if i.End == "" {
		defer i.holdScratch()()
	}
	end, err := i.end(ctx)
	if err != nil {
		return Diff{}, err
	}
	return i.diff(ctx, from, end)
}

// end returns the tree that holds the case's work.
func (i Info) end(ctx context.Context) (string, error) {
	switch err := i.comparable(); {
	case err != nil:
		return "", err
	case i.End != "":
		return i.amended().or(i.End), nil
	}
	return i.snapshot(ctx)
}

func (i Info) comparable() error {
	switch {
	case i.Base == "":
		return fmt.Errorf("%w: %s", ErrNoDiff, i.NoDiff)
	case !exists(i.Root):
		return fmt.Errorf("%w: the workspace has been removed", ErrNoDiff)
	}
	return nil
}

func (i Info) diff(ctx context.Context, from, to string) (Diff, error) {
	// Git fails on a content that is missing, so it gets trees that agree there.
	unread, err := i.notKept(ctx, from, to)
	if err != nil {
		return Diff{}, err
	}
	agreed := map[string]entry{}
	for _, c := range unread {
		agreed[c.path] = c.new
	}
	readable, err := i.editTree(ctx, from, agreed)
	if err != nil {
		return Diff{}, err
	}
	changes, sections, err := i.patch(ctx, readable, to)
	if err != nil {
		return Diff{}, err
	}

	dir, err := filepath.EvalSymlinks(i.Dir)
	if err != nil {
		dir = i.Dir // the agent deleted it
	}
	fromDir := func(path string) string {
		within, _ := filepath.Rel(dir, filepath.Join(i.Root, path)) // both are absolute
		return within
	}
	diff := Diff{From: from, To: to}
	add := func(c change, text string) {
		file := FileDiff{
			Change: drivers.Change{Path: fromDir(c.oldPath), Delete: c.new.absent(), Diff: text},
			File:   filepath.Join(i.Root, c.path), Created: c.old.absent(), Ref: HunkRef{From: from, To: to, Path: c.path}, change: c,
		}
		if c.path != c.oldPath {
			file.MoveTo = fromDir(c.path)
		}
		file.Hunks = parseHunks(text, file.Ref)
		diff.Files = append(diff.Files, file)
	}
	for n, c := range changes {
		add(c, sections[n])
	}
	for _, c := range unread {
		add(c, noContents)
	}
	slices.SortStableFunc(diff.Files, func(a, b FileDiff) int { return cmp.Compare(a.File, b.File) })
	return diff, nil
}

// patch returns the changes between two trees, and the text of each. Only the
// list has exact names, and the patch has its sections in the same order.
func (i Info) patch(ctx context.Context, from, to string) (changes []change, texts []string, err error) {
	if changes, err = i.compare(ctx, from, to, withRenames); err != nil || len(changes) == 0 {
		return nil, nil, err
	}
	var patch limitedText
	g := i.git(i.Root).setting(fmt.Sprint("core.bigFileThreshold=", bigFile))
	if err := g.stream(ctx, &patch, "diff-tree", "-r", "-p", "--ignore-submodules=none", withRenames, from, to); err != nil && !patch.full {
		return nil, nil, err
	}
	sections := patch.sections()
	for _, c := range changes {
		count := 1
		if !c.old.absent() && !c.new.absent() && c.old.mode[:3] != c.new.mode[:3] {
			count = 2 // a file that became a symlink is a deletion and a creation
		}
		count = min(count, len(sections))
		texts, sections = append(texts, cmp.Or(strings.Join(sections[:count], ""), tooLarge)), sections[count:]
	}
	return changes, texts, nil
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
