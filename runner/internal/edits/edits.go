// Package edits finds where an agent's edit falls in its file, so that it can be
// shown as whole lines with their context.
package edits

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/fanloft/fanloft/drivers"
)

const (
	contextLines = 3
	maxHunkBytes = 256 << 10
	maxFileBytes = 4 << 20
	// maxChanges bounds the work for one call, since each change compares a file.
	maxChanges = 100
)

// addContext fills in Line and InFile, and the Old of a whole file. read returns
// a file's content, or "". Unless the call waits for approval, the agent may
// have made the change already. A change that does not fit stays as it is.
func addContext(changes []drivers.Change, read func(path string) string, waits bool) {
	// files holds what the changes so far leave of each file, or "" if unknown.
	files := map[string]string{}
	for i := range changes[:min(len(changes), maxChanges)] {
		change := &changes[i]
		content, seen := files[change.Path]
		if !seen {
			content = read(change.Path)
		}
		files[change.Path] = ""
		switch {
		case change.Delete, change.Diff != "" && change.Old+change.New != "":
		case !change.Fragment && change.Diff == "":
			if waits && change.Old == "" && change.New != "" {
				change.Old = content
			}
			files[change.Path] = change.New
		case content != "":
			files[change.Path] = locate(change, content, waits)
		}
	}
}

// locate fills in where the change falls. It returns the file as the change
// leaves it, or "" if that is unknown.
func locate(change *drivers.Change, content string, waits bool) string {
	before := content
	after, fits := apply(*change, content, false)
	// New text that holds the old would fit a second time.
	if !waits && (!fits || change.Fragment && strings.Contains(change.New, change.Old)) {
		// With several replacements, text that was there before cannot be told from them.
		if undone, wasMade := apply(*change, content, true); wasMade {
			before, after, fits = undone, content, !change.Everywhere
		}
	}
	if !fits {
		return ""
	}
	if change.Fragment && change.Line == 0 {
		above, _, _ := strings.Cut(before, change.Old)
		change.Line = strings.Count(above, "\n") + 1
	}
	if hunks := unified(before, after); len(hunks) <= maxHunkBytes {
		change.InFile = hunks
	}
	return after
}

func apply(change drivers.Change, content string, undo bool) (string, bool) {
	if change.Diff != "" {
		return patch(content, change.Diff, undo)
	}
	from, to := change.Old, change.New
	if undo {
		from, to = to, from
	}
	count := strings.Count(content, from)
	if from == "" || count == 0 || count > 1 && !change.Everywhere || count*len(to) > maxFileBytes {
		return "", false
	}
	return strings.ReplaceAll(content, from, to), true
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(,\d+)? \+(\d{1,9})(,\d+)? @@`)

// patch applies a diff only if it understands every line, and each is where the
// diff says.
func patch(content, diff string, undo bool) (string, bool) {
	lines, at := slices.Collect(strings.Lines(content)), 0
	goes, comes, side := byte('-'), byte('+'), 1
	if undo {
		goes, comes, side = comes, goes, 3
	}
	var out strings.Builder
	inHunk := false
	for line := range strings.Lines(diff) {
		switch header := hunkHeader.FindStringSubmatch(line); {
		case header != nil:
			start, _ := strconv.Atoi(header[side]) // It has nine digits at most.
			if header[side+1] != ",0" {
				start--
			}
			if start < at || start > len(lines) {
				return "", false
			}
			out.WriteString(strings.Join(lines[at:start], ""))
			at, inHunk = start, true
		case !inHunk && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
		case inHunk && line[0] == comes:
			out.WriteString(line[1:])
		case inHunk && (line[0] == goes || line[0] == ' ') && at < len(lines) && lines[at] == line[1:]:
			if at++; line[0] == ' ' {
				out.WriteString(line[1:])
			}
		default:
			return "", false
		}
	}
	return out.String() + strings.Join(lines[at:], ""), inHunk
}

// unified returns the hunks that turn one text into the other.
func unified(before, after string) string {
	old, new := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var out strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines {
			if out.WriteString(sign + line); !strings.HasSuffix(line, "\n") {
				out.WriteString("\n")
				if sign != " " {
					out.WriteString("\\ no newline at the end\n")
				}
			}
		}
	}
	for diffs := lcs.DiffLines(old, new); len(diffs) > 0; {
		n := 1
		for n < len(diffs) && diffs[n].Start-diffs[n-1].End <= 2*contextLines {
			n++
		}
		first, last := diffs[0], diffs[n-1]
		above, below := min(first.Start, contextLines), min(len(old)-last.End, contextLines)
		at := first.Start - above
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n", at+1, last.End+below-at, first.ReplStart-above+1, last.ReplEnd+below-first.ReplStart+above)
		for _, d := range diffs[:n] {
			write(" ", old[at:d.Start])
			write("-", old[d.Start:d.End])
			write("+", new[d.ReplStart:d.ReplEnd])
			at = d.End
		}
		write(" ", old[at:at+below])
		diffs = diffs[n:]
	}
	return out.String()
}
