package render

import (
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
		src := jumble.Draw(t, "text")
		got := ansi.Strip(strings.Join(r.Markdown(src, rapid.IntRange(2, 60).Draw(t, "w")), ""))
		for _, letter := range "wordsul日語🎉Ek" {
			if strings.Count(got, string(letter)) < strings.Count(src, string(letter)) {
				t.Fatalf("%q lost a %c", got, letter)
			}
		}
	})
}
