package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxProblems = 200
	maxWarnings = 20
	// maxQuoted is the most of a value that a message repeats, in characters.
	maxQuoted = 60
	// maxListed is the most alternatives that a message spells out.
	maxListed = 30
)

// A File gathers every mistake of one file, so that all are told at once.
type File struct {
	format  Format
	path    string
	content []byte
	// lines are split from content when a warning needs them.
	lines [][]byte

	found, warnings []problem
	count           int
	truncated       bool
	moreWarnings    bool
}

// File returns the file at path, with no mistakes yet. With no path, it gathers
// those of the command line.
func (f Format) File(path string) *File { return &File{format: f, path: path} }

// Fresh returns the same file without its mistakes and warnings.
func (f *File) Fresh() *File { return f.format.File(f.path) }

// Count is the number of mistakes, with repeats and those that are not told.
func (f *File) Count() int { return f.count }

type problem struct {
	line  int
	cause string
}

// Add notes a mistake. Line 0 is the command line.
func (f *File) Add(line int, format string, args ...any) {
	f.count++
	if f.truncated {
		return
	}
	next := problem{line, fmt.Sprintf(format, args...)}
	switch {
	case slices.Contains(f.found, next): // an anchor or a default, used again
	case len(f.found) == maxProblems:
		f.truncated = true
	default:
		f.found = append(f.found, next)
	}
}

// Unknown notes that word is none of known, and returns the one that was
// probably meant, if any.
func (f *File) Unknown(line int, what, word string, known []string) (meant string) {
	if !f.truncated {
		meant = Nearest(word, known)
	}
	switch {
	case meant != "":
		f.Add(line, "unknown %s %s; did you mean %q?", what, Quote(word), meant)
	case len(known) > 0 && len(known) <= maxListed:
		f.Add(line, "unknown %s %s; use one of %s", what, Quote(word), strings.Join(known, ", "))
	default:
		f.Add(line, "unknown %s %s", what, Quote(word))
	}
	return meant
}

// Warn notes what is probably not meant, but stops nothing.
func (f *File) Warn(line int, format string, args ...any) {
	switch next := (problem{line, fmt.Sprintf(format, args...)}); {
	case slices.Contains(f.warnings, next):
	case len(f.warnings) == maxWarnings:
		f.moreWarnings = true
	default:
		f.warnings = append(f.warnings, next)
	}
}

// Warnings has the first few, in the order of the file.
func (f *File) Warnings() []string {
	lines := f.located(f.warnings)
	if f.moreWarnings {
		lines = append(lines, fmt.Sprintf("%s: there are more warnings than these %d", f.path, maxWarnings))
	}
	return lines
}

// Err has a line for each mistake, in the order of the file.
func (f *File) Err() error {
	lines := f.located(f.found)
	if f.truncated {
		lines = append(lines, fmt.Sprintf("%s: there are more mistakes than these %d", f.path, maxProblems))
	}
	if lines == nil {
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}

func (f *File) located(problems []problem) (lines []string) {
	slices.SortStableFunc(problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	for _, found := range problems {
		if found.line == 0 {
			lines = append(lines, found.cause)
		} else {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", f.path, found.line, found.cause))
		}
	}
	return lines
}

// Quote makes a value safe and short enough to show.
func Quote(text string) string {
	count := 0
	for i := range text {
		if count++; count > maxQuoted {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}

// Nearest returns what word is a slip for, or else the start of.
func Nearest(word string, known []string) string {
	if word == "" || len(word) > maxQuoted {
		return ""
	}
	word = strings.ToLower(word)
	best, limit := "", min((len(word)+1)/3, 3)+1
	for _, candidate := range known {
		if len(candidate) >= len(word)+limit {
			continue
		}
		if d := distance(word, strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	if best != "" || len(word) < 3 {
		return best
	}
	if i := slices.IndexFunc(known, func(k string) bool { return strings.HasPrefix(k, word) }); i >= 0 {
		return known[i]
	}
	return ""
}

// distance counts the insertions, deletions, changes and swaps of neighbours
// that turn a into b.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
