package theme

import (
	"io"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
)

// A Style is a Lip Gloss style reduced to the sequences that it puts round
// text, so that painting costs a concatenation. The zero Style paints nothing.
type Style struct{ Open, Close string }

// Paint styles plain text.
func (s Style) Paint(text string) string {
	if text == "" {
		return ""
	}
	return s.Open + text + s.Close
}

// Over styles text that has painted spans of its own, and resumes after each.
func (s Style) Over(styled string) string {
	if s.Open == "" {
		return styled
	}
	return s.Paint(strings.ReplaceAll(styled, s.Close, s.Close+s.Open))
}

type attributes uint8

const (
	bold attributes = 1 << iota
	faint
	italic
	underline
	reverse
	strike
)

// A look is a style before it is fitted to the terminal's depth of colour.
type look struct {
	fg, bg string
	// bg256 replaces bg where there is no true colour. With 16 colours there is
	// then no background, since none is faint enough to write code on.
	bg256 string
	attributes
}

func (a attributes) has(b attributes) bool { return a&b != 0 }

func (l look) with(a attributes) look {
	l.attributes |= a
	return l
}

func (l look) compile(renderer *lipgloss.Renderer) Style {
	switch profile := renderer.ColorProfile(); {
	case l.bg256 == "" || profile == termenv.TrueColor:
	case profile == termenv.ANSI256:
		l.bg = l.bg256
	default:
		l.bg = ""
	}
	style := renderer.NewStyle().
		Foreground(colourFor(renderer, l.fg)).Background(colourFor(renderer, l.bg)).
		Bold(l.has(bold)).Faint(l.has(faint)).Italic(l.has(italic)).
		Underline(l.has(underline)).Reverse(l.has(reverse)).Strikethrough(l.has(strike))
	before, after, _ := strings.Cut(style.Render("x"), "x")
	return Style{before, after}
}

// colourFor rounds to 256 colours itself, since Lip Gloss turns some reds black.
func colourFor(renderer *lipgloss.Renderer, colour string) lipgloss.Color {
	if strings.HasPrefix(colour, "#") && renderer.ColorProfile() != termenv.TrueColor {
		colour = strconv.Itoa(int(ansi.Convert256(ansi.HexColor(colour))))
	}
	return lipgloss.Color(colour)
}

// newRenderer takes the depth of colour from the environment alone. It never
// goes below 16 colours, because Lip Gloss would drop bold and reverse too.
func newRenderer() *lipgloss.Renderer {
	profile := termenv.NewOutput(io.Discard, termenv.WithTTY(true)).ColorProfile()
	if profile == termenv.Ascii {
		profile = termenv.ANSI
	}
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(profile)
	return renderer
}
