package form

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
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

// Holds reports whether a field would hold the text unchanged. It turns
// tabs into spaces, and drops other control characters.
func Holds(s string) bool {
	return len(s) <= fieldBytes && strings.Count(s, "\n") < fieldLines &&
		!strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == unicode.ReplacementChar })
}

func (f *field) value() string { return f.area.Value() }

func (f *field) beforeCursor() string {
	lines, info := strings.Split(f.value(), "\n")[:f.area.Line()+1], f.area.LineInfo()
	last := []rune(lines[len(lines)-1])
	lines[len(lines)-1] = string(last[:min(info.StartColumn+info.ColumnOffset, len(last))])
	return strings.Join(lines, "\n")
}

func (f *field) onFirstRow() bool { return f.area.Line() == 0 && f.area.LineInfo().RowOffset == 0 }

func (f *field) onLastRow() bool {
	info := f.area.LineInfo()
	return f.area.Line() == f.area.LineCount()-1 && info.RowOffset >= info.Height-1
}

func (f *field) insert(s string) error {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	if len(f.value())+len(s) > fieldBytes || f.area.LineCount()+strings.Count(s, "\n")+strings.Count(s, "\r") > fieldLines {
		return fmt.Errorf("that was left out: a field holds %d KiB and %d lines", fieldBytes>>10, fieldLines)
	}
	f.area.InsertString(s)
	return nil
}

func (f *field) edit(msg tea.KeyMsg) { f.area, _ = f.area.Update(msg) }

// lines shows at most so many lines, always with the cursor's.
func (f *field) lines(vc *view.Context, w, most int, secret bool) (lines []string, hidden int) {
	safe := func(raw []rune) string {
		if secret {
			return strings.Repeat("*", len(raw))
		}
		return text.Marked(string(raw), vc.Theme.Hidden.Open, vc.Theme.Hidden.Close)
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
		before := safe(line[:at]) + under
		upToCaret := text.WrapExact(before, w)
		cursorLine = len(lines) + len(upToCaret) - 1
		column := max(text.Width(upToCaret[len(upToCaret)-1])-text.Width(under), 0)
		lines = append(lines, text.WrapExact(before+after, w)...)
		lines[cursorLine] = ansi.Truncate(lines[cursorLine], column, "") + text.Caret + ansi.TruncateLeft(lines[cursorLine], column, "")
	}
	top := view.Clamp(cursorLine-most+1, 0, len(lines)-1)
	shown := lines[top:min(top+most, len(lines))]
	return shown, len(lines) - len(shown) + len(all) - (to - from)
}
