package render

import (
	"strings"

	"github.com/fanloft/fanloft/theme"
)

// A longer run of backticks is text. The limit keeps the search for closing
// runs linear.
const maxBackticks = 3

// An effect is what a pair of delimiters does to the text between them.
type effect int

const (
	noEffect effect = iota
	starred
	underscored
	strong
	struck
	linked
	effects // how many there are
)

// A piece is text, or a delimiter that has found its pair and toggles an effect.
type piece struct {
	text    string
	style   theme.Style
	toggles effect
}

// An inliner reads the markup within a line in one pass. A delimiter goes in as
// text, and only turns into markup once its pair comes.
type inliner struct {
	th       *theme.Theme
	src      string
	pieces   []piece
	opener   [effects]int // one more than the index of a piece that awaits its pair
	unclosed [maxBackticks + 1]bool
}

// inline paints one line of clean Markdown.
func (r Renderer) inline(line string, base theme.Style) string {
	th := r.Theme
	in := inliner{th: th, src: line}
	for i := 0; i < len(line); {
		i += in.read(i)
	}

	styles := [effects]theme.Style{starred: th.Emphasis, underscored: th.Emphasis, strong: th.Strong, struck: th.Struck, linked: th.Link}
	var (
		out strings.Builder
		on  [effects]bool
	)
	for _, p := range in.pieces {
		if p.toggles != noEffect {
			on[p.toggles] = !on[p.toggles]
			continue
		}
		style := base
		for e := range effects {
			if on[e] {
				style = layer(style, styles[e])
			}
		}
		out.WriteString(layer(style, p.style).Paint(p.text))
	}
	return out.String()
}

func layer(under, over theme.Style) theme.Style {
	if over.Open == "" {
		return under
	}
	return theme.Style{Open: under.Open + over.Open, Close: over.Close}
}

// read takes the next piece, and returns its length in the source.
func (in *inliner) read(i int) int {
	rest := in.src[i:]
	switch rest[0] {
	case '\\':
		if len(rest) > 1 && strings.ContainsAny(rest[1:2], "*_`[]|#~>") {
			return 1 + in.add(rest[1:2], theme.Style{})
		}
	case '`':
		return in.codeSpan(rest)
	case '*', '_', '~':
		return in.delimiters(i)
	case '[':
		in.opener[linked] = len(in.pieces) + 1
		return in.add("[", theme.Style{})
	case ']':
		if target := linkTarget(rest[1:]); target != "" && in.close(linked) {
			return in.add(" "+target, in.th.Dim)
		}
		in.opener[linked] = 0
	}
	plain := strings.IndexAny(rest[1:], "\\`*_~[]")
	if plain < 0 {
		return in.add(rest, theme.Style{})
	}
	return in.add(rest[:plain+1], theme.Style{})
}

func (in *inliner) add(text string, style theme.Style) int {
	in.pieces = append(in.pieces, piece{text: text, style: style})
	return len(text)
}

func (in *inliner) close(e effect) bool {
	if in.opener[e] == 0 {
		return false
	}
	in.pieces[in.opener[e]-1].toggles = e
	in.pieces = append(in.pieces, piece{toggles: e})
	in.opener[e] = 0
	return true
}

func (in *inliner) codeSpan(rest string) int {
	n := runLength(rest)
	if n > maxBackticks || in.unclosed[n] {
		return in.add(rest[:n], theme.Style{})
	}
	for i := n; i < len(rest); {
		run := runLength(rest[i:])
		if rest[i] == '`' && run == n {
			if in.th.Code.Open == "" {
				return in.add(rest[:i+n], theme.Style{}) // with no colour, the ticks mark it
			}
			return 2*n + in.add(rest[n:i], in.th.Code)
		}
		i += run
	}
	in.unclosed[n] = true
	return in.add(rest[:n], theme.Style{})
}

// Double underscores are left alone: from a coding agent, __init__ is a name.
var delimiterEffects = map[string][]effect{
	"*": {starred}, "_": {underscored}, "**": {strong}, "***": {strong, starred}, "~~": {struck},
}

// delimiters is stricter than CommonMark, so that a*b*c, *.go and src/** keep
// their stars.
func (in *inliner) delimiters(i int) int {
	run := in.src[i : i+runLength(in.src[i:])]
	before, after := byte(' '), byte(' ')
	if i > 0 {
		before = in.src[i-1]
	}
	if end := i + len(run); end < len(in.src) {
		after = in.src[end]
	}
	opens := !isAlphanumeric(before) && before != '/' && !strings.ContainsRune(" ./,)", rune(after))
	closes := !isAlphanumeric(after) && before != ' ' && before != '/'
	if run == "_" {
		opens, closes = opens && !isWordByte(before), closes && !isWordByte(after)
	}

	rest := run
	for _, e := range delimiterEffects[run] {
		size := 1
		if e == strong || e == struck {
			size = 2
		}
		if !closes || !in.close(e) {
			if opens {
				in.opener[e] = len(in.pieces) + 1
			}
			in.add(rest[:size], theme.Style{})
		}
		rest = rest[size:]
	}
	in.add(rest, theme.Style{})
	return len(run)
}

// linkTarget returns the "(target)" that s starts with, if it does.
func linkTarget(s string) string {
	if !strings.HasPrefix(s, "(") {
		return ""
	}
	for i, depth := 0, 0; i < len(s) && s[i] != ' ' && s[i] != ']'; i++ {
		switch s[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return s[:i+1]
			}
		}
	}
	return ""
}
