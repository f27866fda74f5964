package edits

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
)

func TestAChangeGetsWholeLinesAndThreeOfContext(t *testing.T) {
	const (
		before = "a\nb\nc\nd\nx = 1;\ne\nf\ng\nh\n"
		after  = "a\nb\nc\nd\nx = 12;\ne\nf\ng\nh\n"
		hunk   = "@@ -2,7 +2,7 @@\n b\n c\n d\n-x = 1;\n+x = 12;\n e\n f\n g\n"
	)
	fragment, diff := drivers.Change{Fragment: true, Old: "1", New: "12"}, drivers.Change{Diff: "@@ -4,2 +4,2 @@\n d\n-x = 1;\n+x = 12;\n"}
	for name, c := range map[string]struct {
		file    string
		waits   bool
		changes []drivers.Change
		want    string
	}{
		"fragment":          {before, true, []drivers.Change{fragment}, hunk},
		"fragment, unasked": {before, false, []drivers.Change{fragment}, hunk},
		"fragment, made":    {after, false, []drivers.Change{fragment}, hunk},
		"diff":              {before, true, []drivers.Change{diff}, hunk},
		"diff, made":        {after, false, []drivers.Change{diff}, hunk},
		"diff elsewhere":    {"\n" + before, true, []drivers.Change{diff}, ""},
		"after another":     {"z\n" + before, true, []drivers.Change{{Fragment: true, Old: "z\n"}, fragment}, hunk},
		"after a misfit":    {before, true, []drivers.Change{{Fragment: true, Old: "z\n"}, fragment}, ""},
		"ambiguous":         {"1 1\n", true, []drivers.Change{fragment}, ""},
		"everywhere":        {"1\n1\n", true, []drivers.Change{{Fragment: true, Old: "1", New: "2", Everywhere: true}}, "@@ -1,2 +1,2 @@\n-1\n-1\n+2\n+2\n"},
	} {
		addContext(c.changes, func(string) string { return c.file }, c.waits)
		if got := c.changes[len(c.changes)-1].InFile; got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestHunksLeadFromEachTextToTheOther(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "a\n", "a\n", "b\n", "\n"}), 1, 40), func(lines []string) string {
		return strings.Join(lines, "")
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")+"c\n"
		hunks := unified(before, after)
		made, _ := patch(before, hunks, false)
		undone, _ := patch(after, hunks, true)
		if made != after || undone != before {
			t.Fatalf("%s made %q, and undone %q", hunks, made, undone)
		}
	})
}
