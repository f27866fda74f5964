package text

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	escape = '\x1b'
	reset  = "\x1b[0m"
)

// Width returns how many cells a styled line takes.
func Width(s string) int {
	width := 0
	for s != "" {
		size, cells := next(s)
		s, width = s[size:], width+cells
	}
	return width
}

// Fit cuts or pads a styled line to exactly w cells.
func Fit(s string, w int) string {
	end, width, pen := prefix(s, w, "")
	return s[:end] + pen.lift() + Spaces(w-width)
}

// Cut shortens a styled line to at most w cells, the last of them tail if
// anything was lost. Its cost depends on w, not on the length of the line.
func Cut(s string, w int, tail string) string {
	if end, _, _ := prefix(s, w, ""); end == len(s) {
		return s
	}
	if Width(tail) > w {
		tail = ""
	}
	end, _, pen := prefix(s, w-Width(tail), "")
	return s[:end] + tail + pen.lift()
}

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// prefix measures the longest start of s that fits in w cells.
func prefix(s string, w int, p pen) (end, width int, after pen) {
	for end < len(s) {
		size, cells := next(s[end:])
		if width+cells > w {
			break
		}
		p = p.after(s[end : end+size])
		end, width = end+size, width+cells
	}
	return end, width, p
}

// next measures the style sequence or grapheme cluster that s starts with.
func next(s string) (size, cells int) {
	switch c := s[0]; {
	case isPrintableASCII(c) && (len(s) == 1 || s[1] < utf8.RuneSelf):
		return 1, 1
	case c < ' ':
		return max(styleLen(s), 1), 0
	}
	if r, size := utf8.DecodeRuneInString(s); letterCells(r) > 0 {
		if following, _ := utf8.DecodeRuneInString(s[size:]); following < utf8.RuneSelf || letterCells(following) > 0 {
			return size, letterCells(r)
		}
	}
	cluster, cells := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	return len(cluster), cells
}

// letterCells gives the width of the commonest letters beyond ASCII and of what
// the screen is drawn with, and 0 for anything else. It spares a search of Unicode's tables for each of them.
func letterCells(r rune) int {
	switch {
	case 'À' <= r && r <= 'ž', 'Ѐ' <= r && r <= 'џ', '─' <= r && r <= '◐', r == '·', r == '›', r == '…':
		return 1
	case 'ぁ' <= r && r <= 'ゖ', 'ァ' <= r && r <= 'ヺ', 0x4E00 <= r && r <= 0x9FFF, '가' <= r && r <= '힣':
		return 2
	}
	return 0
}

// styleLen returns the length of the colour code that s starts with, or 0.
func styleLen(s string) int {
	if !strings.HasPrefix(s, "\x1b[") {
		return 0
	}
	end := 2
	for end < len(s) && '0' <= s[end] && s[end] <= ';' {
		end++
	}
	if end == len(s) || s[end] != 'm' {
		return 0
	}
	return end + 1
}

// A pen is the style sequences in force at some point of a line.
type pen string

func (p pen) after(piece string) pen {
	switch {
	case piece[0] != escape:
		return p
	case piece == reset || piece == "\x1b[m":
		return ""
	}
	return p + pen(piece)
}

// lift returns what keeps the style from running on into the next pane.
func (p pen) lift() string {
	if p == "" {
		return ""
	}
	return reset
}

// AlignRight pads a line on the left to w cells.
func AlignRight(styled string, w int) string { return Spaces(w-Width(styled)) + styled }

// Caret marks the place in a line where the terminal's cursor belongs. It takes no room.
// It is the style code for the default font, so that measuring and cutting pass it.
const Caret = "\x1b[10m"

// CutStart is [Cut] that keeps the end, as for a path.
func CutStart(s string, w int, head string) string {
	if over := Width(s) - w; over > 0 {
		return Cut(ansi.TruncateLeft(s, over+Width(head), head), w, "")
	}
	return s
}
