package steer

import (
	"strings"
	"testing"
)

func TestPathsAreCompleted(t *testing.T) {
	files := []string{"README.md", "docs/my notes.md", "docs/retries.md", "internal/fetch/retry.go", "internal/fetch/more.go", "bad\x1bname", "nested/"}
	for word, want := range map[string]string{
		"@int":             "@internal/ @internal/fetch/ @internal/fetch/more.go @internal/fetch/retry.go",
		"@internal/fetch/": "@internal/fetch/more.go @internal/fetch/retry.go",
		"@./docs/r":        "@docs/retries.md",
		"@re":              "@README.md @docs/retries.md @internal/fetch/retry.go @internal/fetch/more.go",
		"@notes":           `@"docs/my notes.md"`,
		"@ne":              "@nested/",
		"@bad":             "",
	} {
		p := paths{names: withFolders(files)}
		var got []string
		for _, suggestion := range p.complete(word).Suggestions {
			got = append(got, suggestion.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, want %s", word, got, want)
		}
	}
}
