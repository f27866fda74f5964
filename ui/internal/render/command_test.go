package render

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/ui/internal/text"
)

func TestCommandTellsWrappingFromLineBreaks(t *testing.T) {
	expect(t, renderer(t, "").Command("echo one two rm x\nrm y\n", 15), "$ echo one two", "↳ rm x", "  rm y")
}

func TestCommandColours(t *testing.T) {
	r := renderer(t, "dark")
	th := r.Theme
	lines := r.Command(`if A=1 go test -run=X "a $B $(id)" && ls > f; then :; fi # why`, 200)
	expectPainted(t, lines, th.Program, "go", "id", "ls")
	expectPainted(t, lines, th.Flag, "-run")
	expectPainted(t, lines, th.Variable, "A", "$B")
	expectPainted(t, lines, th.String, `"a `)
	expectPainted(t, lines, th.Operator, "&&", ">", "$(", ";")
	expectPainted(t, lines, th.Keyword, "if", "then", "fi")
	expectPainted(t, lines, th.Comment, "# why")
	expectPainted(t, r.Command("echo \\ \nrm x", 80), th.Hidden, " ")

	for _, plain := range []string{`echo "open`, "echo a\r# ; rm x"} {
		want := th.Dim.Paint("$") + " " + strings.ReplaceAll(plain, "\r", th.Hidden.Paint("^M"))
		if got := r.Command(plain, 80)[0]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// To a shell, a backslash does not continue a comment.
func TestACommentEndsWithItsLine(t *testing.T) {
	r := renderer(t, "dark")
	for _, command := range []string{"ls # note \\\nrm x", "# note \\\nrm x", "echo `ls # note \\\nrm x`"} {
		if got := r.Command(command, 80)[1]; strings.Contains(got, r.Theme.Comment.Open+"r") {
			t.Errorf("%q dims live code: %q", command, got)
		}
	}
}

func TestCommandShowsEveryByte(t *testing.T) {
	r := renderer(t, "")
	rapid.Check(t, func(t *rapid.T) {
		command := strings.ReplaceAll(jumble.Draw(t, "command"), "\t", " ") + "."
		var got string
		for _, line := range r.Command(command, rapid.IntRange(6, 60).Draw(t, "w")) {
			runes := []rune(ansi.Strip(line))
			if runes[0] == ' ' {
				got += "\n"
			}
			got += string(runes[2:])
		}
		if want := text.Exact(command); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
