package stream

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPartsAddUpToTheirMessage(t *testing.T) {
	for name, c := range map[string]struct{ message, fence string }{
		"paragraphs":   {message: strings.Repeat("A paragraph.\n\n", 9000)},
		"lines":        {message: strings.Repeat("a line\n", 30000)},
		"one line":     {message: strings.Repeat("a word ", 30000)},
		"one word":     {message: strings.Repeat("語", 50000)},
		"closed code":  {message: "```go\nx\n```\n" + strings.Repeat("A paragraph.\n\n", 9000)},
		"code":         {message: "````go\n" + strings.Repeat("x := 1\n\n```\n", 9000), fence: "````go"},
		"a huge fence": {message: "```" + strings.Repeat("x", 20000) + strings.Repeat("\ncode", 30000), fence: "```"},
	} {
		t.Run(name, func(t *testing.T) {
			parts := split(c.message)
			var whole strings.Builder
			for i, part := range parts {
				whole.WriteString(part.markdown)
				if len(part.markdown) > mostPartBytes || !utf8.ValidString(part.markdown) || i > 0 && part.fence != c.fence {
					t.Fatalf("part %d has %d bytes and the fence %.20q", i, len(part.markdown), part.fence)
				}
			}
			if whole.String() != c.message {
				t.Error("text was lost")
			}
			// What has been read must not move while the rest streams in.
			early := split(c.message[:len(c.message)*3/4])
			if n := len(early) - 1; !slices.EqualFunc(early[:n], parts[:n], func(a, b part) bool { return a.markdown == b.markdown }) {
				t.Error("earlier parts changed as the message grew")
			}
		})
	}
}
