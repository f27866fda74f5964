// Package text makes untrusted text safe to show, and lays text out in cells.
//
// What [Clean], [Exact] and [Line] return cannot move the cursor, change the
// terminal's state or hide a character. The functions that measure, cut and
// wrap take such text, painted or not with a theme's styles, and use the same
// ruler as Bubble Tea's renderer.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	tabWidth = 4
	// No script stacks more marks than this on a letter, and a taller pile
	// draws over the lines around it.
	maxMarks = 4
)

// Clean makes text safe to read. Line breaks stay, CRLF among them, and tabs
// become spaces. Colour codes are dropped, as are the joiners and modifiers of
// emoji, on whose width terminals disagree. Whatever else would not show as
// itself is spelled out in ASCII, as in ^M, <U+202E> and <0xFF>.
func Clean(s string) string { return sanitiser{}.run(s) }

// Exact is [Clean] for what is being approved. It drops nothing, and also
// spells out the CR of a CRLF and blanks that only look like a space.
func Exact(s string) string { return sanitiser{exact: true}.run(s) }

// Marked is [Exact] with each spelled-out character between open and close,
// which tells a carriage return from a caret and an M.
func Marked(s, open, close string) string {
	return sanitiser{exact: true, open: open, close: close}.run(s)
}

// Line is [Clean] on one line: each line break, with the blanks around it,
// becomes one space, and the ends are trimmed.
func Line(s string) string {
	s = strings.TrimSpace(Clean(s))
	if !strings.Contains(s, "\n") {
		return s
	}
	var parts []string
	for line := range strings.Lines(s) {
		if line = strings.TrimSpace(line); line != "" {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, " ")
}

type sanitiser struct {
	exact       bool
	open, close string
}

func (z sanitiser) run(s string) string {
	var (
		out      strings.Builder
		copied   int // s[:copied] has been dealt with
		lastStop int // where in out the last tab ended
		room     int // how many more marks the last character can carry
	)
	for i := 0; i < len(s); {
		if c := s[i]; isPrintableASCII(c) || c == '\n' {
			room = 0
			if c > ' ' {
				room = maxMarks
			}
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if letterCells(r) > 0 {
			room, i = maxMarks, i+size
			continue
		}
		dropped := z.dropped(r, s[i:])
		if dropped == 0 && size > 1 && !z.invisible(r) {
			if !isMark(r) {
				room, i = maxMarks, i+size
				continue
			}
			if room > 0 {
				room, i = room-1, i+size
				continue
			}
		}
		if copied == 0 {
			out.Grow(len(s) + len(s)/8)
		}
		out.WriteString(s[copied:i])
		switch {
		case dropped > 0:
			size = dropped
		case r == '\t':
			since := out.String()[lastStop:]
			column := Width(since[strings.LastIndexByte(since, '\n')+1:])
			out.WriteString(Spaces(tabWidth - column%tabWidth))
			lastStop, room = out.Len(), 0
		default:
			out.WriteString(z.open)
			out.WriteString(spell(r, s[i:i+size]))
			out.WriteString(z.close)
			room = 0
		}
		i += size
		copied = i
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

// dropped returns how many bytes to leave out at the start of s, which is r.
func (z sanitiser) dropped(r rune, s string) int {
	switch {
	case z.exact:
		return 0
	case r == escape:
		return styleLen(s)
	case strings.HasPrefix(s, "\r\n"):
		return 1
	case r == '\uFEFF' || unicode.Is(modifiers, r):
		return utf8.RuneLen(r)
	}
	return 0
}

// invisible also holds for characters too new to know the width of.
func (z sanitiser) invisible(r rune) bool {
	return !unicode.IsGraphic(r) && !unicode.Is(unicode.Co, r) ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector, modifiers, prepended) ||
		z.exact && (r == brailleBlank || unicode.In(r, unicode.Zs, unicode.Co))
}

func isPrintableASCII(c byte) bool { return ' ' <= c && c <= '~' }

// isMark reports whether r is drawn in the cell of the character before it.
func isMark(r rune) bool { return unicode.In(r, unicode.M, unicode.Other_Grapheme_Extend, trailing) }

func spell(r rune, encoded string) string {
	const carets = `^@^A^B^C^D^E^F^G^H^I^J^K^L^M^N^O^P^Q^R^S^T^U^V^W^X^Y^Z^[^\^]^^^_`
	switch {
	case r < ' ':
		return carets[2*r:][:2]
	case r < utf8.RuneSelf:
		return "^?"
	case len(encoded) == 1:
		return fmt.Sprintf("<0x%02X>", encoded[0])
	}
	return fmt.Sprintf("<U+%04X>", r)
}

const brailleBlank = '\u2800'

var (
	// Joiners, the selectors of text and emoji style, and skin tones.
	modifiers = &unicode.RangeTable{
		R16: []unicode.Range16{{Lo: 0x200C, Hi: 0x200D, Stride: 1}, {Lo: 0xFE0E, Hi: 0xFE0F, Stride: 1}},
		R32: []unicode.Range32{{Lo: 0x1F3FB, Hi: 0x1F3FF, Stride: 1}},
	}
	// Letters that join a cluster as marks do: the Thai and Lao AM, and the
	// vowels and finals of decomposed Hangul.
	trailing = &unicode.RangeTable{
		R16: []unicode.Range16{{Lo: 0x0E33, Hi: 0x0EB3, Stride: 0x80}, {Lo: 0x1160, Hi: 0x11FF, Stride: 1}, {Lo: 0xD7B0, Hi: 0xD7FF, Stride: 1}},
	}
	// Letters that swallow the next character, be it a pane's border.
	prepended = &unicode.RangeTable{
		R16: []unicode.Range16{{Lo: 0x0D4E, Hi: 0x0D4E, Stride: 1}},
		R32: []unicode.Range32{
			{Lo: 0x111C2, Hi: 0x111C3, Stride: 1}, {Lo: 0x1193F, Hi: 0x11941, Stride: 2}, {Lo: 0x11A3A, Hi: 0x11A3A, Stride: 1},
			{Lo: 0x11A84, Hi: 0x11A89, Stride: 1}, {Lo: 0x11D46, Hi: 0x11D46, Stride: 1}, {Lo: 0x11F02, Hi: 0x11F02, Stride: 1},
		},
	}
)

// Short is [Line] for a name, of which only the start can ever show.
func Short(name string) string {
	const limit = 300
	if len(name) > limit {
		name = strings.ToValidUTF8(name[:limit], "")
	}
	return Line(name)
}
