package render

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
)

func renderer(tb testing.TB, name string) Renderer {
	tb.Setenv("NO_COLOR", "")
	tb.Setenv("TERM", "xterm-256color")
	th, err := theme.Named(name, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return Renderer{Theme: th, Workspace: "/ws"}
}

// expect compares lines, less their styles and trailing blanks, with want.
func expect(t *testing.T, lines []string, want ...string) {
	t.Helper()
	got := make([]string, len(lines))
	for i, line := range lines {
		got[i] = strings.TrimRight(ansi.Strip(line), " ")
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func expectPainted(t *testing.T, lines []string, style theme.Style, spans ...string) {
	t.Helper()
	for _, span := range spans {
		if !strings.Contains(strings.Join(lines, "\n"), style.Paint(span)) {
			t.Errorf("%q is not painted %q in %q", span, style.Open, lines)
		}
	}
}

// everyView puts s in each place where an agent's text can appear.
func everyView(r Renderer, s string, w int) []string {
	lines := append(r.Plain(s, w), r.Plan([]drivers.Step{{Text: s, Active: true}}, w)...)
	lines = append(lines, r.Markdown(s, w)...)
	lines = append(lines, r.Request(&drivers.Prompt{Text: s, Payload: drivers.JSON(s)}, w)...)
	lines = append(lines, r.Changes([]drivers.Change{{Path: s, MoveTo: s, Old: s + "a\n", New: s + "b"}, {Diff: s}, {Path: "a.js", InFile: s}}, w)...)
	for _, kind := range []drivers.ActionKind{drivers.Other, drivers.Run, drivers.Read, drivers.Search, drivers.Fetch} {
		call := &drivers.ToolCall{Action: drivers.Action{Kind: kind, Command: s, Dir: s, Text: s, Paths: []string{s}}, Input: drivers.JSON(s)}
		lines = append(lines, r.Call(call, w)...)
		lines = append(lines, r.Result(call, &drivers.ToolResult{Text: s}, w)...)
	}
	for _, action := range []drivers.Action{{}, {Command: s}, {Text: s}, {Paths: []string{s}}, {Changes: []drivers.Change{{Path: s}}}} {
		lines = append(lines, text.Fit(r.Summary(&drivers.ToolCall{Action: action, Input: drivers.JSON(s)}), w))
	}
	return lines
}

var (
	styleCode = regexp.MustCompile("\x1b\\[[0-9;]*m")
	asciiOnly = regexp.MustCompile(`^[[:ascii:]]*$`)
)

func checkViews(t rapid.TB, r Renderer, s string, w int) {
	for _, line := range everyView(r, s, w) {
		bare := styleCode.ReplaceAllString(line, "")
		codes := styleCode.FindAllString(line, -1)
		switch {
		case !utf8.ValidString(bare) || strings.ContainsFunc(bare, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }):
			t.Fatalf("%q is not safe", line)
		case strings.Contains(line, "\x1b[8m") || len(codes) > 0 && codes[len(codes)-1] != "\x1b[0m":
			t.Fatalf("%q leaks a style", line)
		case ansi.StringWidth(line) > w:
			t.Fatalf("%q is wider than %d", line, w)
		case r.Theme.Name == "ascii" && asciiOnly.MatchString(s) && !strings.Contains(s, `\u`) && !asciiOnly.MatchString(line):
			t.Fatalf("%q is not ASCII", line)
		}
	}
}

var scraps = []string{
	" ", "  ", "\n", "\n", "word", "日本語", "🎉", "e\u0301", "\t", "\r", "\x1b[8m", "\x1b]0;x\a", "\u202E", "\xff",
	"# ", "- ", "1. ", "- [x] ", "> ", "```", "```sh\n", "`", "**", "*", "_", "~~", "[", "](url)", "[u]", "\n[u]: url\n", "&#27;", "<word>", "\n===\n", "|", "a|b\n-|-:\n", `\`,
	"$(", ")", `"`, "'", "&&", ";", "<<E\n", "${v}", "if ", "@@ -1 +1 @@\n", "+", "-", `{"k":["v\n\u001b",1,{"日本":null}]}`,
}

var jumble = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(scraps), 0, 30), func(parts []string) string { return strings.Join(parts, "") })

func TestLinesAreSafeAndFit(t *testing.T) {
	for _, name := range []string{"terminal", "ascii"} {
		r := renderer(t, name)
		rapid.Check(t, func(t *rapid.T) {
			checkViews(t, r, jumble.Draw(t, "text"), rapid.IntRange(0, 60).Draw(t, "w"))
		})
	}
}

func FuzzViews(f *testing.F) {
	for i, scrap := range scraps {
		f.Add(scrap, uint8(i))
	}
	f.Add(strings.Join(scraps, ""), uint8(40))
	r := renderer(f, "terminal")
	f.Fuzz(func(t *testing.T, s string, w uint8) { checkViews(t, r, s, int(w)) })
}

func TestPlainAndPlan(t *testing.T) {
	r := renderer(t, "")
	expect(t, r.Plain("\x1b[31mone\x1b[0m two\r\n\nthree\n\n", 5), "one", "two", "", "three")
	expect(t, r.Plan([]drivers.Step{{Text: "read", Done: true}, {Text: "fix the loop", Active: true}, {Text: "test"}}, 10),
		"✓ read", "● fix the", "  loop", "○ test")
}

func BenchmarkHugeInput(b *testing.B) {
	r := renderer(b, "")
	for _, c := range []struct {
		name, unit string
		render     func(string)
	}{
		{"rewrite", "a line of code\n", func(s string) { r.Changes([]drivers.Change{{Old: s, New: strings.ToUpper(s)}}, 100) }},
		{"command", "echo word; ", func(s string) { r.Command(s, 100) }},
		{"nested command", "$((", func(s string) { r.Command(s[:maxShellBytes], 100) }},
		{"JSON", `{"a":[1,"b"]},`, func(s string) { r.JSON(drivers.JSON("["+s+"0]"), 100) }},
		{"summary", "word\n", func(s string) { r.Summary(&drivers.ToolCall{Action: drivers.Action{Command: s}}) }},
	} {
		input := strings.Repeat(c.unit, 4<<20/len(c.unit))
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.render(input)
			}
		})
	}
}
