package render

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
)

func TestCodeIsHighlightedByItsLanguageOrFile(t *testing.T) {
	const code = "func wait(n int) { // slow\n\tsleep(\"a\", 12)\n"
	for _, name := range []string{"dark", "light", "terminal"} {
		r := renderer(t, name)
		th := r.Theme
		for _, lines := range [][]string{
			r.Markdown("```Go\n"+code+"```", 80),
			r.Changes([]drivers.Change{{Path: "/ws/a.go", Old: code, New: code + "}\n"}}, 80),
			r.Preview([]drivers.Change{{Path: "a.go", New: code}}, 80),
		} {
			expectPainted(t, lines, th.Keyword, "func")
			expectPainted(t, lines, th.Function, "wait")
			expectPainted(t, lines, th.Type, "int")
			expectPainted(t, lines, th.String, `"a"`)
			expectPainted(t, lines, th.Number, "12")
			expectPainted(t, lines, th.Comment, "// slow")
		}
	}
}

func TestLanguages(t *testing.T) {
	// Each letter stands for the class of the byte above it.
	for file, c := range map[string][2]string{
		"a.py":       {`if f('#'): # x`, `kk.f.sss...ccc`},
		"a.rs":       {`fn a<'b>('c')`, `kk.......sss.`},
		"a.TSX":      {"x.in /* a */ `b`", ".....ccccccc.sss"},
		"a.yaml":     {`- a-b: it's#1 # c`, `..fff.......n.ccc`},
		"a.json":     {`{"a": "b"}`, `.fff..sss.`},
		"q.sql":      {`Select 1.5 int`, `kkkkkk.nnn.ttt`},
		"a.html":     {`<a b="c">it's`, `ff...sss.....`},
		"Dockerfile": {`RUN a`, `kkk..`},
	} {
		got := ""
		for _, class := range lex(lexerFor(file), c[0]) {
			got += string(".ktfsnc"[class])
		}
		if got != c[1] {
			t.Errorf("%s:\n     %s\n got %s\nwant %s", file, c[0], got, c[1])
		}
	}
}

func TestHighlightingChangesNoText(t *testing.T) {
	r := renderer(t, "dark")
	for _, l := range languages {
		language := strings.Fields(l.names)[0]
		if classes := lex(lexerFor(language), "a 1\n"); len(classes) != 4 || classes[2] != number {
			t.Errorf("%s: got the classes %v", language, classes)
		}
		for i := range 4 {
			code := strings.ReplaceAll(jumble.Example(i)+strings.Join(scraps[i:], ""), "\t", " ")
			got := r.Preview([]drivers.Change{{Path: language, Old: "a\n", New: code}}, 60)
			want := r.Preview([]drivers.Change{{Path: "plain", Old: "a\n", New: code}}, 60)
			if got, want := ansi.Strip(strings.Join(got, "\n")), ansi.Strip(strings.Join(want, "\n")); got != want {
				t.Errorf("%s: got\n%s\nwant\n%s", language, got, want)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		checkViews(t, r, "```python\n"+jumble.Draw(t, "code"), rapid.IntRange(0, 60).Draw(t, "w"))
	})
}
