package workspace

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// A Hunk is a run of changed lines, with up to three of context on either side.
type Hunk struct {
	Ref HunkRef
	// Old and New are the lines that it covers, before and after.
	Old, New Range
	// Heading is the line that git takes for the start of the enclosing function.
	Heading string
	// Text has its lines, each after a space, + or -, without the @@ line.
	Text           string
	Added, Removed int
	// Line is that of its first change in the file as it is now, from 1.
	Line int
}

// A Range is as in a unified diff: Start counts from 1, and is the line before
// if Count is 0.
type Range struct{ Start, Count int }

// bounds returns the range as indices into a slice of lines.
func (r Range) bounds() (from, to int) {
	if r.Count == 0 {
		return r.Start, r.Start
	}
	return r.Start - 1, r.Start - 1 + r.Count
}

// A HunkRef names a hunk of one [Diff], whatever has happened since.
type HunkRef struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Path is relative to Root.
	Path string `json:"path"`
	// N counts the file's hunks from 1. Zero stands for the whole file.
	N int `json:"n,omitzero"`
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)`)

func parseHunks(text string, file HunkRef) []Hunk {
	var hunks []Hunk
	for {
		_, after, found := strings.Cut(text, "\n@@ ")
		if !found {
			return hunks
		}
		header, body, _ := strings.Cut(after, "\n")
		parts := hunkHeader.FindStringSubmatch("@@ " + header)
		if parts == nil {
			return hunks
		}
		file.N++
		hunk := Hunk{Ref: file, Old: parseRange(parts[1], parts[2]), New: parseRange(parts[3], parts[4]), Heading: parts[5]}
		hunk.read(body)
		hunks, text = append(hunks, hunk), after[len(header)+len(hunk.Text):]
	}
}

func parseRange(start, count string) (r Range) {
	r.Start, _ = strconv.Atoi(start)
	r.Count, _ = strconv.Atoi(cmp.Or(count, "1"))
	return r
}

// read takes the hunk's lines from the start of body.
func (h *Hunk) read(body string) {
	size, leading := 0, 0
	for line := range strings.Lines(body) {
		if strings.IndexAny(line, ` +-\`) != 0 {
			break
		}
		switch size += len(line); {
		case line[0] == '+':
			h.Added++
		case line[0] == '-':
			h.Removed++
		case h.Added+h.Removed == 0:
			leading++
		}
	}
	h.Text, h.Line = body[:size], max(h.New.Start+leading, 1)
}
