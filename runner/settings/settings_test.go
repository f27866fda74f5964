package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/runner/prices"
)

func load(t *testing.T, content string) (Settings, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Load(dir)
	s.Path = ""
	if len(s.Prices) == 0 {
		s.Prices = nil
	}
	return s, err
}

func TestSettings(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	noTheme := Entry{Name: "theme"}
	for content, want := range map[string]Settings{
		"":                                  {Theme: noTheme},
		"\ufeffTheme: Dark\r\nmouse: y\r\n": {Theme: Entry{"theme", "dark", 1}, Mouse: true},
		"quiet: false\nmouse:\nquiet: on":   {Theme: noTheme, Quiet: true},
		"colors: {Waiting: red}\nkeys:\n  approve: ~\n  stop-all: []\n  timeline: [t, F2]": {
			Theme: noTheme, Colours: []Entry{{"waiting", "red", 1}},
			Keys: []Binding{{"approve", []string{"~"}, 3}, {"stop-all", []string{}, 4}, {"timeline", []string{"t", "F2"}, 5}},
		},
		"notify: say hi\non_close: Detach\nagents_may_answer: true\nprices: {m: {input: 1, output: 2}}": {
			Theme: noTheme, Notify: "say hi", DetachOnClose: true, AgentsMayAnswer: true,
			Prices: prices.Table{"m": {Input: 1, Output: 2, CacheRead: 1, CacheCreation: 1}},
		},
		"watch:":       {Theme: noTheme},
		"watch: true":  {Theme: noTheme},
		"watch: false": {Theme: noTheme, Watch: Watch{Off: watchedAgents}},
		"watch: {off: Codex, ignore: [~/private, /tmp/]}": {
			Theme: noTheme, Watch: Watch{Off: []string{"codex"}, Ignore: []string{"/home/ann/private", "/tmp"}},
		},
	} {
		if got, err := load(t, content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q:\n got %+v, %v\nwant %+v", content, got, err, want)
		}
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"\nmuose: true":              `:2: unknown key "muose"; did you mean "mouse"?`,
		"quiet: maybe":               ":1: quiet must be true or false",
		"on_close: keep":             ":1: on_close must be one of stop, detach",
		"watch:\n  off: [cursor]":    ":2: an item of off must be one of claude-code, codex",
		"watch:\n  ignore: private":  ":2: a folder to ignore starts with /",
		"prices: {m: {input: 1}}":    ":1: the price of",
		"keys:\n\tapprove: a":        ":2: a tab is used",
		strings.Repeat("#\n", 1<<20): ": the settings file may be at most 1 MiB",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), "config.yaml"+want) {
			t.Errorf("%.40q: got %v, want %s", content, err, want)
		}
	}
}
