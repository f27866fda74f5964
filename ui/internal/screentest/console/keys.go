package console

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

var namedKeys = map[string]string{
	"enter": "\r", "esc": "\x1b", "tab": "\t", "space": " ", "backspace": "\x7f",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	"home": "\x1b[H", "end": "\x1b[F", "pgup": "\x1b[5~", "pgdown": "\x1b[6~",
}

// Key returns what a terminal sends for a key such as y, enter or ctrl+c.
func Key(name string) string {
	if letter, ok := strings.CutPrefix(name, "ctrl+"); ok {
		return string(rune(letter[0] & 0x1f))
	} else if sequence, ok := namedKeys[name]; ok {
		return sequence
	}
	return name
}

// Paste returns what a terminal sends for a bracketed paste.
func Paste(text string) string {
	return ansi.BracketedPasteStart + strings.ReplaceAll(text, "\n", "\r") + ansi.BracketedPasteEnd
}

// A Button is a button of the mouse, as terminals number it.
type Button int

// The buttons.
const (
	Click     Button = 0
	WheelUp   Button = 64
	WheelDown Button = 65
)

// Mouse returns what a terminal sends for a button at a cell, counted from 0.
func Mouse(button Button, x, y int) string { return fmt.Sprintf("\x1b[<%d;%d;%dM", button, x+1, y+1) }
