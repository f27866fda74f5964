package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/runner/suite"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheManualHasEveryCommandFlagAndField(t *testing.T) {
	manual := read(t, "../../docs/commands.md")
	want := func(in, text string) {
		if !strings.Contains(in, "`"+text+"`") {
			t.Errorf("docs/commands.md lacks %s", text)
		}
	}
	for _, c := range new(app).root().Commands() {
		if c.Hidden {
			continue
		}
		want(manual, c.Name())
		_, section, _ := strings.Cut(manual, "\n## `"+strings.Replace(c.Name(), "demo", "run", 1)+"`")
		section, _, _ = strings.Cut(section, "\n## ")
		c.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Name != "runs-dir" { // it is described once for all
				want(section, spelling(flag))
			}
		})
	}
	for _, field := range regexp.MustCompile(`(?m)^ *"(\w+)":`).FindAllStringSubmatch(read(t, "../report/testdata/run.json"), -1) {
		if field[1] != "score" { // an agent's own metric
			want(manual, field[1])
		}
	}
}

func TestTheExampleOfTheReplayDriverLoads(t *testing.T) {
	_, example, _ := strings.Cut(read(t, "../../docs/runs.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	path := t.TempDir() + "/" + defaultFile
	if err := os.WriteFile(path, []byte(example), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := suite.Load(path, new(app).drivers(), suite.Overrides{}); err != nil {
		t.Error(err)
	}
}
