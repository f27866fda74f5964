package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func TestMarkdown(t *testing.T) {
	r := renderer(t, "")
	for _, c := range [][2]string{
		{"\n# Title\n\n\ntext\r\nmore\n", "Title\n\ntext\nmore"},
		{"- one two three four five six seven\n  - in\n10. ten", "• one two three four five six\n  seven\n  • in\n10. ten"},
		{"- [x] done\n- [ ] not\n- ", "✓ done\n□ not\n•"},
		{"> a\n> > b", "▎ a\n▎ ▎ b"},
		{"1. run\n   ```go\n   a **b**\n\n    c\n   ```\nend", "1. run\n   ╭ go\n   │ a **b**\n   │\n   │  c\nend"},
		{"```\nstill streaming", "│ still streaming"},
		{"**a** *b* _c_ ~~d~~ ***e*** `*f*`", "a b c d e *f*"},
		{"**open `tick [link](", "**open `tick [link]("},
		{"a*b*c *.go src/** __init__", "a*b*c *.go src/** __init__"},
		{`snake_case_name \*x\*`, "snake_case_name *x*"},
		{"[docs](http://x/a_(b)) a[0]", "docs (http://x/a_(b)) a[0]"},
		{"**bold\nacross** lines", "bold\nacross lines"},
		{"Title\n=====\nPart\n----\ntext", "Title\nPart\ntext"},
		{"[a][1], [b]\n\n[1]: http://a 'A'\n[B]: b\n[spare]: c", "a (http://a \"A\"), b (b)\n\n[spare]: c"},
		{"![alt](a.png) <b>x</b> &#27;", "alt (a.png) <b>x</b> &#27;"},
		{"3. a\n7. b\n\n   c", "3. a\n7. b\n\n   c"},
		{"~/a~ ~5 **.env** **注意：**好", "~/a~ ~5 .env 注意：好"},
		{"make \\\nall", "make \\\nall"},
		{"text\n\na|b\n-|-\n1|2\n\nend", "text\n\na │ b\n──┼──\n1 │ 2\n\nend"},
		{"> a\n>\n> b", "▎ a\n▎\n▎ b"},
		{"这是**重点**内容", "这是重点内容"},
		{"|a|num|\n|-|-:|\n|`x\\|y`|1|extra|", "a   │ num │\n────┼─────┼──────\nx|y │   1 │ extra"},
		{"a|b|c|d\n-|-|-|-\nlongish word|longish word|longish word|x", "a · b · c · d\n\na: longish word\nb: longish word\nc: longish word\nd: x"},
	} {
		expect(t, r.Markdown(c[0], 30), c[1])
	}
	lines := r.Markdown("**bold** `code` [label](url)", 80)
	expectPainted(t, lines, r.Theme.Strong, "bold")
	expectPainted(t, lines, r.Theme.Code, "code")
	expectPainted(t, lines, r.Theme.Link, "label")
}

func TestMarkdownHidesNoWord(t *testing.T) {
	r := renderer(t, "")
	rapid.Check(t, func(t *rapid.T) {
		src := strings.ReplaceAll(jumble.Draw(t, "text"), "[u]", "[0]") // A link's label is markup.
		got := ansi.Strip(strings.Join(r.Markdown(src, rapid.IntRange(2, 60).Draw(t, "w")), ""))
		for _, letter := range "wordsul日語🎉Ek" {
			if strings.Count(got, string(letter)) < strings.Count(src, string(letter)) {
				t.Fatalf("%q lost a %c", got, letter)
			}
		}
	})
}

// Each input is as large as is still parsed. Twice the size should take twice the time.
func BenchmarkAwkwardMarkdown(b *testing.B) {
	r := renderer(b, "dark")
	for name, c := range map[string]struct{ start, unit string }{
		"prose":        {"", "Some **bold** words and `code` in a [link](url).\n\n"},
		"open markup":  {"", "[a](*b `` _c "},
		"brackets":     {"", "["},
		"stars":        {"", "*a_ "},
		"nesting":      {"", "- > "},
		"items":        {"", "- a\n"},
		"blank lines":  {strings.Repeat("- ", 12) + "a", "\n"},
		"lazy lines":   {strings.Repeat("> ", 12), "a\n"},
		"table":        {"a|b\n-|-\n", "`\\|`|b\n"},
		"sparse table": {strings.Repeat("a|", 5000) + "\n" + strings.Repeat("-|", 5000) + "\n", "a\n"},
		"definitions":  {"", "[a]: b\n"},
		"references":   {"[a]: " + strings.Repeat("b", 50_000) + "\n\n", "[a]\n\n"},
		"code":         {"```js\n", "/* `${ \"a\n"},
		"fences":       {"", "```sh\nls\n```\n"},
	} {
		for _, size := range []int{maxMarkdownBytes / 2, maxMarkdownBytes} {
			input := c.start + strings.Repeat(c.unit, (size-len(c.start))/len(c.unit))
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				for b.Loop() {
					r.Markdown(input, 100)
				}
			})
		}
	}
}

func BenchmarkOneLineOf10MB(b *testing.B) {
	r := renderer(b, "dark")
	for name, unit := range map[string]string{"words": "some words ", "unbroken": "x", "markup": "**a** `b` [c](", "CJK": "日本語", "controls": "\x01"} {
		input := strings.Repeat(unit, 10<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r.Markdown(input, 100)
			}
		})
	}
}
