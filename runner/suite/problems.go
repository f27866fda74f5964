package suite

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
	// maxQuoted is the most of a value that a message repeats, in characters.
	maxQuoted = 60
	// maxListed is the most alternatives that a message spells out.
	maxListed = 30
)

// problems gathers every mistake of a file, so that all are told at once.
type problems struct {
	file  string
	found []problem
	// count includes repeats and those past maxProblems.
	count     int
	truncated bool
}

type problem struct {
	line  int
	cause string
}

// add notes a mistake. Line 0 is the command line.
func (p *problems) add(line int, format string, args ...any) {
	p.count++
	if p.truncated {
		return
	}
	next := problem{line, fmt.Sprintf(format, args...)}
	switch {
	case slices.Contains(p.found, next): // an anchor or a default, used again
	case len(p.found) == maxProblems:
		p.truncated = true
	default:
		p.found = append(p.found, next)
	}
}

// unknown notes that word is none of known, and returns the one that was
// probably meant, if any.
func (p *problems) unknown(line int, what, word string, known []string) (meant string) {
	if !p.truncated {
		meant = nearest(word, known)
	}
	switch {
	case meant != "":
		p.add(line, "unknown %s %s; did you mean %q?", what, quote(word), meant)
	case len(known) > 0 && len(known) <= maxListed:
		p.add(line, "unknown %s %s; use one of %s", what, quote(word), strings.Join(known, ", "))
	default:
		p.add(line, "unknown %s %s", what, quote(word))
	}
	return meant
}

// err has a line for each mistake, in the order of the file.
func (p *problems) err() error {
	slices.SortStableFunc(p.found, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, found := range p.found {
		if found.line == 0 {
			errs = append(errs, errors.New(found.cause))
		} else {
			errs = append(errs, fmt.Errorf("%s:%d: %s", p.file, found.line, found.cause))
		}
	}
	if p.truncated {
		errs = append(errs, fmt.Errorf("%s: there are more mistakes than these %d", p.file, maxProblems))
	}
	return errors.Join(errs...)
}

// quote makes a value safe and short enough to show.
func quote(text string) string {
	count := 0
	for i := range text {
		if count++; count > maxQuoted {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}

// nearest returns what word is a slip for, or else the start of.
func nearest(word string, known []string) string {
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
