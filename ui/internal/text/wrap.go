package text

import "strings"

// Wrap breaks styled text into lines of at most w cells, between words where it
// can. A break takes the place of one space; no other character is lost. Each
// line opens and closes its own styles, and there is always at least one. Only
// a single character that is wider than w makes a wider line.
func Wrap(s string, w int) []string { return wrap(s, w, false) }

// WrapExact is [Wrap] for code: the space at a break is kept too, so the pieces
// of a line add up to that line.
func WrapExact(s string, w int) []string { return wrap(s, w, true) }

func wrap(s string, w int, keepSpace bool) []string {
	var (
		lines []string
		p     pen
	)
	for line := range strings.SplitSeq(s, "\n") {
		for {
			at := findBreak(line, max(w, 1), p, keepSpace)
			lines = append(lines, string(p)+line[:at.end]+at.pen.lift())
			line, p = line[at.resume:], at.pen
			// A space that just overflowed may leave only closing styles.
			if end, _, after := prefix(line, 0, p); end == len(line) {
				p = after
				break
			}
		}
	}
	return lines
}

// A lineBreak says where a line ends, and where the next one starts.
type lineBreak struct {
	end, resume int
	pen         pen
}

func findBreak(s string, w int, p pen, keepSpace bool) lineBreak {
	var (
		lastSpace  lineBreak
		spaceWidth int // of the line up to lastSpace
		width      int
		indent     = true // a break in the indent would leave an empty line
	)
	for i := 0; i < len(s); {
		size, cells := next(s[i:])
		piece, fits := s[i:i+size], width+cells <= w || width == 0 || cells == 0
		switch {
		case piece != " ":
			indent = indent && cells == 0
		case indent:
		case !keepSpace:
			lastSpace, spaceWidth = lineBreak{i, i + 1, p}, width
		case fits:
			lastSpace, spaceWidth = lineBreak{i + 1, i + 1, p}, width+1
		}
		if !fits {
			if spaceWidth == 0 || spaceWidth < w && !wordFits(s[lastSpace.resume:], w) {
				return lineBreak{i, i, p}
			}
			return lastSpace
		}
		p = p.after(piece)
		i, width = i+size, width+cells
	}
	return lineBreak{len(s), len(s), p}
}

// wordFits reports whether the first word of s fits on a line. One that does
// not will be broken anyway, and may as well start where it stands.
func wordFits(s string, w int) bool {
	for width := 0; s != "" && s[0] != ' '; {
		size, cells := next(s)
		if s, width = s[size:], width+cells; width > w {
			return false
		}
	}
	return true
}

// Hang is [Wrap] beside a label, beneath which the other lines are blank. Where
// that would leave next to no room, they start at the margin.
func Hang(label, s string, w int) []string {
	const leastRoom = 4
	indent := Width(label)
	if w-indent < leastRoom {
		return Wrap(label+s, w)
	}
	lines := Wrap(s, w-indent)
	for i := range lines {
		lines[i], label = label+lines[i], Spaces(indent)
	}
	return lines
}
