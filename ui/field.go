package ui

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// The most that a field holds.
const (
	fieldBytes = 256 << 10
	fieldLines = 5000
)

// A field is a Bubbles text area that is drawn our way, since what is edited
// can be an agent's and may hold characters that hide others.
type field struct{ area textarea.Model }

func newField(start string) *field {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.MaxHeight, area.MaxWidth = "", false, 0, 0
	area.Cursor.SetMode(cursor.CursorStatic)
	area.Focus()
	area.SetValue(start)
	return &field{area}
}

// fitsField reports whether a field would hold the text unchanged. It turns
// tabs into spaces, and drops other control characters.
func fitsField(s string) bool {
	return len(s) <= fieldBytes && strings.Count(s, "\n") < fieldLines &&
		!strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == unicode.ReplacementChar })
}

func (f *field) value() string { return f.area.Value() }

func (f *field) insert(s string) error {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	if len(f.value())+len(s) > fieldBytes || f.area.LineCount()+strings.Count(s, "\n")+strings.Count(s, "\r") > fieldLines {
		return fmt.Errorf("that was left out: a field holds %d KiB and %d lines", fieldBytes>>10, fieldLines)
	}
	f.area.InsertString(s)
	return nil
}

func (f *field) edit(msg tea.KeyMsg) { f.area, _ = f.area.Update(msg) }

// lines shows at most so many lines, that of the cursor among them.
func (f *field) lines(s *scene, w, most int, secret bool) (lines []string, hidden int) {
	const reverse, plain = "\x1b[7m", "\x1b[27m" // a cursor shows even without colour
	safe := func(raw []rune) string {
		if secret {
			return strings.Repeat("*", len(raw))
		}
		return text.Marked(string(raw), s.th.Hidden.Open, s.th.Hidden.Close)
	}
	f.area.SetWidth(w)
	info, all, cursorLine := f.area.LineInfo(), strings.Split(f.value(), "\n"), 0
	from, to := max(f.area.Line()-most, 0), min(f.area.Line()+most+1, len(all))
	for i := from; i < to; i++ {
		line := []rune(all[i])
		if i != f.area.Line() {
			lines = append(lines, text.WrapExact(safe(line), w)...)
			continue
		}
		at := min(info.StartColumn+info.ColumnOffset, len(line))
		under, after := " ", ""
		if at < len(line) {
			under, after = safe(line[at:at+1]), safe(line[at+1:])
		}
		before := safe(line[:at]) + reverse + under + plain
		cursorLine = len(lines) + len(text.WrapExact(before, w)) - 1
		lines = append(lines, text.WrapExact(before+after, w)...)
	}
	top := clamp(cursorLine-most+1, 0, len(lines)-1)
	shown := lines[top:min(top+most, len(lines))]
	return shown, len(lines) - len(shown) + len(all) - (to - from)
}
