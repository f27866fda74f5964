package keys_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/keys.md")

const (
	keysPage    = "../../../docs/keys.md"
	tablesStart = "<!-- Written by `go test ./ui/internal/keys -run KeysPage -update`. -->\n"
	tablesEnd   = "<!-- The end of what is written. -->\n"
)

func keyTables(t *testing.T) string {
	table, err := keys.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	for _, group := range slices.Insert(table.Groups, 1, keys.Fixed()...) {
		fmt.Fprintf(&page, "\n### %s\n\n| Keys | What they do | Action |\n|---|---|---|\n", group.Title)
		for _, binding := range group.Bindings {
			action := "fixed"
			if binding.Action != "" {
				action = "`" + string(binding.Action) + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", strings.ReplaceAll(strings.Join(binding.Keys, "` `"), "|", `\|`), binding.Help, action)
		}
	}
	return page.String() + "\n"
}

func TestKeysPageIsCurrent(t *testing.T) {
	page, err := os.ReadFile(keysPage)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), tablesStart)
	_, after, _ := strings.Cut(rest, tablesEnd)
	want := before + tablesStart + keyTables(t) + tablesEnd + after
	if *update {
		if err := os.WriteFile(keysPage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/keys.md is stale; run go test ./ui/internal/keys -run KeysPage -update")
	}
	for _, name := range slices.Concat(theme.Names(), theme.Roles()) {
		if !strings.Contains(want, "`"+name+"`") {
			t.Errorf("docs/keys.md does not mention the theme or role %q", name)
		}
	}
}
