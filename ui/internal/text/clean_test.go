package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

var sanitised = []struct{ name, in, clean, exact string }{
	{"plain", "naïve 日本語 🎉\n", "naïve 日本語 🎉\n", "naïve 日本語 🎉\n"},
	{"carriage return", "rm x\rls", "rm x^Mls", "rm x^Mls"},
	{"CRLF", "a\r\nb", "a\nb", "a^M\nb"},
	{"controls", "\x00\a\b\x7f", "^@^G^H^?", "^@^G^H^?"},
	{"colour", "\x1b[8;38:5:1mhi\x1b[m", "hi", "^[[8;38:5:1mhi^[[m"},
	{"cursor", "\x1b[2J\x1b[", "^[[2J^[[", "^[[2J^[["},
	{"clipboard", "\x1b]52;c;eA==\a", "^[]52;c;eA==^G", "^[]52;c;eA==^G"},
	{"C1", "\u009b2J", "<U+009B>2J", "<U+009B>2J"},
	{"invalid", "\x9b\xff\uFFFD", "<0x9B><0xFF>\uFFFD", "<0x9B><0xFF>\uFFFD"},
	{"bidirectional", "a\u202Eb\u2066", "a<U+202E>b<U+2066>", "a<U+202E>b<U+2066>"},
	{"invisible", "\u200B\u3164\U000E0041", "<U+200B><U+3164><U+E0041>", "<U+200B><U+3164><U+E0041>"},
	{"emoji style", "⚠\uFE0F", "⚠", "⚠<U+FE0F>"},
	{"joined emoji", "👩🏽\u200D💻", "👩💻", "👩<U+1F3FD><U+200D>💻"},
	{"BOM", "\uFEFFa", "a", "<U+FEFF>a"},
	{"false space", "a\u00A0b", "a\u00A0b", "a<U+00A0>b"},
	{"tabs", "\ta\t日\tb\nabcd\te", "    a   日  b\nabcd    e", "    a   日  b\nabcd    e"},
	{"marks", "e\u0301 हिन्दी น้ำ", "e\u0301 हिन्दी น้ำ", "e\u0301 हिन्दी น้ำ"},
	{"mark on nothing", "\u0301", "<U+0301>", "<U+0301>"},
}

func TestSanitise(t *testing.T) {
	for _, c := range sanitised {
		if got := Clean(c.in); got != c.clean {
			t.Errorf("%s: Clean = %q, want %q", c.name, got, c.clean)
		}
		if got := Exact(c.in); got != c.exact {
			t.Errorf("%s: Exact = %q, want %q", c.name, got, c.exact)
		}
	}
	if got := Marked("^M\r", "[", "]"); got != "^M[^M]" {
		t.Errorf("Marked = %q", got)
	}
	if got := Line(" a  b \r\n\n\tc\n"); got != "a  b c" {
		t.Errorf("Line = %q", got)
	}
}

func TestPlainTextCostsNoAllocation(t *testing.T) {
	var clean, line string
	if n := testing.AllocsPerRun(10, func() { clean, line = Clean("one\nnaïve 日本語"), Line("one line") }); n != 0 {
		t.Errorf("%v allocations for %q and %q", n, clean, line)
	}
}

// A character that joins its neighbour's cell would shift a pane's border.
func TestNoCharacterMergesWithTheFrame(t *testing.T) {
	for r := rune(' '); r < 0x20000; r++ {
		s := Clean(string(r))
		if got, want := ansi.StringWidth("|"+s+"|"), Width(s)+2; got != want || s != "" && want == 2 {
			t.Errorf("%U takes %d cells alone and %d in a frame", r, want-2, got-2)
		}
	}
}

func FuzzSanitise(f *testing.F) {
	for _, c := range sanitised {
		f.Add(c.in)
	}
	f.Fuzz(func(t *testing.T, in string) {
		for _, out := range []string{Clean(in), Exact(in), Line(in)} {
			unsafe := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
			if !utf8.ValidString(out) || strings.ContainsFunc(out, unsafe) {
				t.Fatalf("%q gave %q", in, out)
			}
			if Width(out) != ansi.StringWidth(out) {
				t.Fatalf("%q is %d cells to us and %d to the renderer", out, Width(out), ansi.StringWidth(out))
			}
		}
		if strings.Contains(Line(in), "\n") {
			t.Fatalf("Line(%q) has a line break", in)
		}
		rest := Exact(in)
		for _, c := range []byte(in) {
			if isPrintableASCII(c) || c == '\n' {
				var found bool
				if _, rest, found = strings.Cut(rest, string(rune(c))); !found {
					t.Fatalf("Exact(%q) lost %q", in, c)
				}
			}
		}
	})
}
