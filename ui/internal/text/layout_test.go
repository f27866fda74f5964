package text

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

const red = "\x1b[31m"

var styledLine = rapid.Custom(func(t *rapid.T) string {
	word := rapid.SampledFrom([]string{" ", " ", "a", "word", "Unbreakable/Path", "日本語", "🎉", "👩🏽\u200D💻", "🇯🇵", "⚠\uFE0F", "e\u0301", "İ", "\t", "\x1b"})
	var line string
	for _, words := range rapid.SliceOf(rapid.SliceOf(word)).Draw(t, "spans") {
		span := Clean(strings.Join(words, ""))
		if rapid.Bool().Draw(t, "styled") {
			span = red + span + reset
		}
		line += span
	}
	return line
})

// inks gives each visible character with the style that it is drawn in, and
// fails if a line leaves a style open.
func inks(t *rapid.T, lines ...string) []string {
	var out []string
	for _, line := range lines {
		var p pen
		for rest := line; rest != ""; {
			size, _ := next(rest)
			if p = p.after(rest[:size]); rest[0] > ' ' {
				out = append(out, string(p)+rest[:size])
			}
			rest = rest[size:]
		}
		if p != "" {
			t.Fatalf("%q leaves a style open", line)
		}
	}
	return out
}

func TestFitAndCutAgreeWithTheRenderer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, w := styledLine.Draw(t, "line"), rapid.IntRange(0, 40).Draw(t, "w")
		fit, cut := Fit(line, w), Cut(line, w, "…")
		if ansi.StringWidth(fit) != w || ansi.StringWidth(cut) > w {
			t.Fatalf("Fit = %q, Cut = %q", fit, cut)
		}
		if kept := inks(t, fit); !slices.Equal(kept, inks(t, line)[:len(kept)]) {
			t.Fatalf("Fit = %q", fit)
		}
		if lost := ansi.StringWidth(line) > w; w > 0 && lost != strings.Contains(strings.Join(inks(t, cut), ""), "…") {
			t.Fatalf("Cut = %q", cut)
		}
	})
}

func TestWrapLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, w := styledLine.Draw(t, "line"), rapid.IntRange(1, 40).Draw(t, "w")
		for _, lines := range [][]string{Wrap(line, w), WrapExact(line, w)} {
			if !slices.Equal(inks(t, lines...), inks(t, line)) {
				t.Fatalf("got %q", lines)
			}
			for _, piece := range lines {
				if ansi.StringWidth(piece) > w && (w > 1 || len(inks(t, piece)) > 1) {
					t.Fatalf("%q is too wide", piece)
				}
			}
		}
		if got := strings.Join(WrapExact(line, w), ""); ansi.Strip(got) != ansi.Strip(line) {
			t.Fatalf("the pieces add up to %q", got)
		}
	})
}

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		in   string
		w    int
		want string
	}{
		{"", 5, ""},
		{"one two three", 7, "one two|three"},
		{"one two three", 6, "one|two|three"},
		{"a abcdefghij", 5, "a abc|defgh|ij"},
		{"  abcd", 4, "  ab|cd"},
		{"a\n\nb\n", 4, "a||b|"},
		{"日本語", 5, "日本|語"},
		{"ab c", 0, "a|b|c"},
		{red + "a b\nc" + reset, 1, red + "a" + reset + "|" + red + "b" + reset + "|" + red + "c" + reset},
		{red + "ab " + reset + "\nc", 2, red + "ab" + reset + "|c"},
	} {
		if got := strings.Join(Wrap(c.in, c.w), "|"); got != c.want {
			t.Errorf("Wrap(%q, %d) = %q, want %q", c.in, c.w, got, c.want)
		}
	}
}

func TestHighlight(t *testing.T) {
	for _, c := range []struct{ line, query, want string }{
		{"Retry, retry", "RETRY", "<Retry>, <retry>"},
		{"retry", "", "retry"},
		{"aaa", "aa", "<aa>a"},
		{"İİ οδός", "ΟΔΌΣ", "İİ <οδός>"},
		{"cafe\u0301!", "e", "caf<e\u0301>!"},
		{red + "a" + reset, "31m", red + "a" + reset},
		{"ab" + red + "cd" + reset, "bc", "a<bc>" + red + "d" + reset},
		{red + "ab" + reset + "cd", "bc", red + "a" + reset + "<bc>d"},
	} {
		if got := Highlight(c.line, c.query, "<", ">"); got != c.want {
			t.Errorf("Highlight(%q, %q) = %q, want %q", c.line, c.query, got, c.want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		line := styledLine.Draw(t, "line")
		got := Highlight(line, rapid.SampledFrom([]string{"A", "本", "i", "d w"}).Draw(t, "query"), "\x1b[7m", reset)
		if ansi.Strip(got) != ansi.Strip(line) || len(inks(t, got)) != len(inks(t, line)) {
			t.Fatalf("got %q", got)
		}
	})
}

func BenchmarkCleanAndWrap30MB(b *testing.B) {
	for name, unit := range map[string]string{"solid": "x", "words": "a few words ", "CJK": "日本語", "tabs": "a\t"} {
		line := strings.Repeat(unit, 30<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(line)))
			for b.Loop() {
				Wrap(Clean(line), 100)
			}
		})
	}
}

func TestTheShortcutForLettersAgreesWithUnicode(t *testing.T) {
	for r := range rune(0x10000) {
		if cells := letterCells(r); cells > 0 && (ansi.StringWidth(string(r)+string(r)) != 2*cells || isMark(r) || sanitiser{exact: true}.invisible(r)) {
			t.Fatalf("%U is not a plain letter of %d cells", r, cells)
		}
	}
}
