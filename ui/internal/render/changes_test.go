package render

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
)

func TestChanges(t *testing.T) {
	r := renderer(t, "")
	for name, c := range map[string]struct {
		change drivers.Change
		want   []string
	}{
		"edit": {
			drivers.Change{Path: "/ws/f", Old: "a\nb\nc\nd\ne\nf\n", New: "a\nb\nc\nd\ne\nF\n"},
			[]string{"f +1 -1", "    ⋮ 2 unchanged lines", "3 3   c", "4 4   d", "5 5   e", "6   - f", "  6 + F"},
		},
		"fragment": {
			drivers.Change{Path: "f", Old: "a", New: "a\nb", Fragment: true, Everywhere: true},
			[]string{"f +1 · every occurrence · excerpt, numbered from 1", "1 1   a", "  2 + b"},
		},
		"fragment whose place is known": {
			drivers.Change{Path: "f", Old: "a", New: "a\nb", Fragment: true, Line: 7},
			[]string{"f +1", "7 7   a", "  8 + b"},
		},
		"fragment in its file": {
			drivers.Change{Path: "f", Old: "1", New: "2", Fragment: true, InFile: "@@ -6,2 +6,2 @@\n a\n-n = 1\n+n = 2\n"},
			[]string{"f +1 -1", "6 6   a", "7   - n = 1", "  7 + n = 2"},
		},
		"whole file": {
			drivers.Change{Path: "/ws2/f", New: "a\r\nb"},
			[]string{"/ws2/f +2 · whole file", "1 + a^M", "2 + b", `  \ no newline at the end`},
		},
		"delete": {drivers.Change{Path: "/ws/link/../f", Delete: true, Old: "a\n"}, []string{"/ws/link/../f -1 · delete", "1 - a"}},
		"move":   {drivers.Change{Path: "a\nb", MoveTo: "/ws/c"}, []string{"a^Jb → c · move"}},
		"long line": {
			drivers.Change{Path: "f", New: strings.Repeat("x", 50) + "\n"},
			[]string{"f +1 · whole file", "1 + " + strings.Repeat("x", 46), "  ↳ xxxx"},
		},
		"ready-made": {
			drivers.Change{Path: "f", Diff: "--- a/f\n+++ b/g\n@@ -9,1 +9,1 @@ func f()\n--- a\n+++ b\n+beyond\n@@\n+c\nodd\n"},
			[]string{"f +3 -1", `     \ +++ b/g`, "     ⋮ func f()", "9    - -- a", "   9 + ++ b", "  10 + beyond", "     ⋮", "     + c", `     \ odd`},
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, r.Changes([]drivers.Change{c.change}, 50), c.want...) })
	}
}

func TestTheChangedPartOfALineStandsOut(t *testing.T) {
	r := renderer(t, "dark")
	lines := r.Changes([]drivers.Change{{Old: "if n < limit {\nend\n", New: "if n < limited {\nend \n"}}, 80)
	expectPainted(t, lines, r.Theme.RemovedSpan, "limit")
	expectPainted(t, lines, r.Theme.AddedSpan, "limited", " ")
}

// The rows must be enough to make the new file from the old one.
func TestRowsRebuildTheFile(t *testing.T) {
	file := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a", "a", "b", "c", ""}), 0, 300)
	join := func(lines []string) string { return strings.Join(append(slices.Clone(lines), ""), "\n") }
	rapid.Check(t, func(t *rapid.T) {
		head, tail := file.Draw(t, "head"), file.Draw(t, "tail")
		before, after := slices.Concat(head, file.Draw(t, "old"), tail), slices.Concat(head, file.Draw(t, "new"), tail)
		var rebuilt []string
		read := 0
		for _, row := range compare(join(before), join(after), false) {
			if row.old > 0 {
				rebuilt, read = append(rebuilt, before[read:row.old-1]...), row.old
				if before[read-1] != row.text {
					t.Fatalf("%+v has the wrong old number", row)
				}
			}
			if row.new > 0 {
				if rebuilt = append(rebuilt, row.text); len(rebuilt) != row.new {
					t.Fatalf("%+v has the wrong new number", row)
				}
			}
		}
		if rebuilt = append(rebuilt, before[read:]...); !slices.Equal(rebuilt, after) {
			t.Fatalf("rebuilt %q", rebuilt)
		}
	})
}

func TestPreviewLeavesOutTheWholeHeaderOfALoneFile(t *testing.T) {
	change := drivers.Change{Path: "a/path/that/is/long/enough/to/wrap", Old: "a", New: "b", Fragment: true}
	expect(t, renderer(t, "").Preview([]drivers.Change{change}, 30), "- a", "+ b")
	change.Line = 7
	expect(t, renderer(t, "").Preview([]drivers.Change{change}, 30), "7   - a", "  7 + b")
}
