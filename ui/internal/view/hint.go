package view

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A Hint is a key and what it does.
type Hint struct{ Key, Does string }

// Hint returns the hint of an action, in other words if any are given.
func (vc *Context) Hint(action keys.Action, words ...any) Hint {
	h := Hint{vc.Keys.Key(action), vc.Keys.Hint(action)}
	if len(words) > 0 {
		h.Does = fmt.Sprint(words...)
	}
	return h
}

// NewHint says what the key for something new starts on this screen.
func (vc *Context) NewHint() Hint {
	if vc.StartsConversations() {
		return vc.Hint(keys.NewCase, "new conversation")
	}
	return vc.Hint(keys.NewCase)
}

// Pair is one hint for two opposite actions.
func (vc *Context) Pair(first, second keys.Action, does string) Hint {
	g := &vc.Theme.Glyphs
	arrows := strings.NewReplacer("up", g.Up, "down", g.Down, "left", g.Left, "right", g.Right)
	a, b := vc.Keys.Key(first), vc.Keys.Key(second)
	if a == "" || b == "" {
		return Hint{a + b, does}
	}
	if both := arrows.Replace(a + b); text.Width(both) == 2 && !strings.ContainsFunc(both, unicode.IsLetter) {
		return Hint{both, does}
	}
	return Hint{a + "/" + b, does}
}

// HintLines lays hints out in as many lines as they need.
func (vc *Context) HintLines(hints []Hint, w int) []string {
	const gap = "  "
	lines, used := []string{""}, 0
	for _, h := range hints {
		if h.Key == "" {
			continue
		}
		label := text.Cut(vc.Theme.Accent.Paint(h.Key)+" "+vc.Theme.Dim.Paint(h.Does), w, vc.Theme.Glyphs.Ellipsis)
		width := text.Width(label)
		switch {
		case used == 0:
			lines[0], used = label, width
		case used+len(gap)+width > w:
			lines, used = append(lines, label), width
		default:
			lines[len(lines)-1] += gap + label
			used += len(gap) + width
		}
	}
	return lines
}

// HintLine is as many of the hints as fit on one line.
func (vc *Context) HintLine(hints []Hint, w int) string { return vc.HintLines(hints, w)[0] }
