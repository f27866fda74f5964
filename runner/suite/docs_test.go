package suite

import (
	"bytes"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/runner/playback"
)

var update = flag.Bool("update", false, "rewrite docs/fanloft.schema.json")

func readDocs(t *testing.T, names ...string) (text []byte) {
	t.Helper()
	for _, name := range names {
		data, err := os.ReadFile("../../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		text = append(text, data...)
	}
	return text
}

func TestSchemaIsCurrent(t *testing.T) {
	want := Schema(append(builtin.All(), playback.Driver{}))
	if *update {
		if err := os.WriteFile("../../docs/fanloft.schema.json", want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(readDocs(t, "fanloft.schema.json"), want) {
		t.Error("docs/fanloft.schema.json is stale; run: go test ./runner/suite -update")
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	docs := readDocs(t, "case-file.md", "checks.md", "workspaces.md")
	grammar, err := os.ReadFile("file.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range regexp.MustCompile(`key:"(\w+)"`).FindAllSubmatch(grammar, -1) {
		if !regexp.MustCompile("`" + string(key[1]) + "[`:]").Match(docs) {
			t.Errorf("the docs do not name the key %s", key[1])
		}
	}
}

func TestTemplatesLoad(t *testing.T) {
	project(t)
	all := slices.Concat(known, builtin.All())
	commented := regexp.MustCompile(`(?m)^( +)# `)
	for i, driver := range all {
		text := string(Template(driver.Describe()))
		// Outside git, that is the one line which cannot be switched on.
		everything := strings.Replace(commented.ReplaceAllString(text, "$1"), "workspace: worktree", "workspace: copy", 1)
		for want, text := range []string{text, everything} {
			s, err := load("f.yaml", []byte(text), all[i:i+1], Overrides{})
			if err != nil || len(s.Cases) != want+1 {
				t.Errorf("%v in:\n%s", err, text)
			}
		}
	}
}

func TestExamplesInTheDocsLoad(t *testing.T) {
	for _, page := range []string{
		"case-file.md", "checks.md", "workspaces.md", "hosts.md", "relay.md", "text.md",
		"agents/acp.md", "agents/claude-code.md", "agents/codex.md",
	} {
		t.Run(page, func(t *testing.T) {
			examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(readDocs(t, page), -1)
			if len(examples) == 0 {
				t.Fatal("found no example")
			}
			project(t, "logs/a", "", "template/a", "")
			for _, example := range examples {
				text := string(example[1])
				if !strings.Contains(text, "cases:") {
					text += sound
				}
				if _, err := load("f.yaml", []byte(text), builtin.All(), Overrides{}); err != nil {
					t.Errorf("%v in:\n%s", err, text)
				}
			}
		})
	}
}
