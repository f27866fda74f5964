package review

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

func newContext(tb testing.TB) *view.Context {
	tb.Helper()
	th, errTheme := theme.Named("", nil)
	table, errKeys := keys.New(nil)
	if errTheme != nil || errKeys != nil {
		tb.Fatal(errTheme, errKeys)
	}
	return &view.Context{Theme: th, Keys: table}
}

// created is the diff of a new file. With no lines, it is a binary one.
func created(path string, lines ...string) workspace.FileDiff {
	file := workspace.FileDiff{Change: drivers.Change{Path: path, Diff: "Binary files differ\n"}, File: "/" + path, Created: true}
	if len(lines) > 0 {
		hunk := workspace.Hunk{New: workspace.Range{Start: 1, Count: len(lines)}, Text: "+" + strings.Join(lines, "\n+") + "\n", Added: len(lines), Line: 1}
		file.Diff, file.Hunks = "", []workspace.Hunk{hunk}
	}
	return file
}

func (r *review) showFiles(files ...workspace.FileDiff) {
	r.show(source{}, workspace.Diff{To: r.diff.To + "+", Files: files}, nil)
}

func TestTheCursorAndCommentsFollowTheirLine(t *testing.T) {
	for name, test := range map[string]struct {
		after    string
		line     int
		outdated bool
	}{
		"lines came above it": {"x } y } a } b } c", 8, false},
		"lines went above it": {"b } c", 2, false},
		"it was rewritten":    {"a } b ) c", 4, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := &review{notes: &notes{}}
			r.showFiles(created("f", strings.Fields("a } b } c")...))
			r.reader.moveTo(r.reader.cursor + 3)
			c := &comment{text: "Why?"}
			c.attach(r.reader.rows, r.reader.cursor)
			r.comments = append(r.comments, c)

			r.showFiles(created("e", "}"), created("f", strings.Fields(test.after)...))
			at := r.reader.current()
			if at.path() != "f" || at.new != test.line || (at.comment == nil) != test.outdated || c.where != fmt.Sprint("f:", test.line) {
				t.Errorf("the cursor is at %s:%d with %v, and the comment at %s", at.path(), at.new, at.comment, c.where)
			}
		})
	}
}

func TestALineTallerThanTheWindowCanBeReadToItsEnd(t *testing.T) {
	vc, r := newContext(t), &review{notes: &notes{}}
	r.showFiles(created("f", strings.Repeat("word ", 200)+"END", "next"))
	for !strings.Contains(strings.Join(r.Draw(vc, 40, 8), ""), "END") {
		if r.Act(vc, keys.Down); r.reader.current().new != 1 {
			t.Fatal("the cursor left the line before its end had shown")
		}
	}
}

func TestTheHunksOfAFileLineUpAndTheCursorsStaysWholeInASmallerWindow(t *testing.T) {
	vc, r, file := newContext(t), &review{notes: &notes{}}, created("f", "a", "b", "c", "d")
	file.Hunks = append(file.Hunks, workspace.Hunk{
		Old: workspace.Range{Start: 95, Count: 2}, New: workspace.Range{Start: 99, Count: 2}, Text: "-old\n+new\n end\n", Line: 99,
	})
	r.showFiles(file)
	r.Act(vc, keys.Right)
	for _, window := range []struct {
		height int
		shows  string
	}{{20, "│       1 + a"}, {20, "│ ▎96 100   end"}, {7, "│ ▎96 100   end"}} {
		if screen := ansi.Strip(strings.Join(r.Draw(vc, 60, window.height), "\n")); !strings.Contains(screen, window.shows) {
			t.Errorf("%q is not in\n%s", window.shows, screen)
		}
	}
}

func TestAnyDiffFitsAnyWindow(t *testing.T) {
	vc, r, random := newContext(t), &review{notes: &notes{}}, rand.New(rand.NewPCG(1, 2))
	files := []workspace.FileDiff{
		created("a\x1b[2J\n語.go", "\x1b[2J\r", strings.Repeat("語", 90), "", "@@ -1 +1 @@"), created("b.png"),
		created("c", strings.Fields(strings.Repeat("x ", chunkRows+9))...),
	}
	actions := []keys.Action{keys.Up, keys.Down, keys.Left, keys.Right, keys.PageUp, keys.PageDown, keys.Top, keys.Bottom, keys.Pane, keys.NextFile, keys.PreviousFile, keys.Open}
	w, h := 80, 20
	for range 3000 {
		switch random.IntN(20) {
		case 0:
			from := random.IntN(len(files) + 1)
			r.showFiles(files[from : from+random.IntN(len(files)+1-from)]...)
		case 1:
			w, h = 30+random.IntN(170), 3+random.IntN(40)
		case 2:
			r.Point(vc, random.IntN(w), random.IntN(h), 3*(random.IntN(3)-1))
		default:
			if form, ok := r.Act(vc, actions[random.IntN(len(actions))]).(*view.Form); ok {
				_, _ = form.Submit(vc, []string{"", "one\n\x1b[2Jtwo"}[random.IntN(2)])
			}
		}
		lines := r.Draw(vc, w, h)
		for _, line := range lines {
			if len(lines) != h || text.Width(line) != w || strings.Contains(line, "\x1b[2J") || strings.ContainsAny(line, "\r\n") {
				t.Fatalf("at %dx%d, %q is amiss in:\n%s", w, h, line, ansi.Strip(strings.Join(lines, "\n")))
			}
		}
	}
}

func BenchmarkPagingThrough200000Lines(b *testing.B) {
	vc, r := newContext(b), &review{notes: &notes{}}
	r.showFiles(created("f.go", strings.Split(strings.Repeat("x := f(1) // why\n", 200_000), "\n")...))
	for b.Loop() {
		r.Act(vc, keys.PageDown)
		r.Draw(vc, 200, 50)
	}
}
