package translate

import (
	"reflect"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestActions(t *testing.T) {
	type action = drivers.Action
	for _, c := range []struct {
		tool, input string
		want        action
	}{
		{"Bash", `{"command":"ls"}`, action{Kind: drivers.Run, Command: "ls"}},
		{"Bash", `{"command":"ls","dangerouslyDisableSandbox":true}`, action{Command: "ls"}},
		{"Bash", `{"command":"ls","allowed_domains":["example.com"]}`, action{Command: "ls"}},
		{"Bash", `{"command":["ls"]}`, action{}},
		{"Monitor", `{"command":"tail -f log"}`, action{Kind: drivers.Run, Command: "tail -f log"}},
		{"Monitor", `{"command":"ls","ws":{}}`, action{}},
		{"Read", `{"file_path":"/a"}`, action{Kind: drivers.Read, Paths: []string{"/a"}}},
		{"Read", `{"file_path":"~/a"}`, action{Paths: []string{"~/a"}}},
		{"Write", `{"file_path":"~/.ssh/config","content":"x"}`, action{Paths: []string{"~/.ssh/config"}}},
		{"MultiEdit", `{"file_path":"~/a","edits":[{"old_string":"x"},{"old_string":"y"}]}`, action{Paths: []string{"~/a"}}},
		{"Grep", `{"pattern":"x","path":"~"}`, action{Paths: []string{"~"}}},
		{"Glob", `{"pattern":"~/.ssh/*"}`, action{Paths: []string{"~/.ssh/*"}}},
		{"Write", `{"content":"x"}`, action{}},
		{"Edit", `{"file_path":"/a","old_string":"","new_string":"x"}`, action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: "/a", New: "x"}}}},
		{"MultiEdit", `{"file_path":"/a","edits":[{"old_string":"x","new_string":"y","replace_all":true}]}`, action{
			Kind: drivers.Edit, Changes: []drivers.Change{{Path: "/a", Old: "x", New: "y", Fragment: true, Everywhere: true}},
		}},
		{"NotebookEdit", `{"notebook_path":"/n"}`, action{Paths: []string{"/n"}}},
		{"Grep", `{"pattern":"x"}`, action{Kind: drivers.Search, Text: "x", Paths: []string{"."}}},
		{"Glob", `{"pattern":"*.go","path":"src"}`, action{Kind: drivers.Search, Text: "*.go", Paths: []string{"src"}}},
		{"Glob", `{"pattern":"/opt/*"}`, action{Kind: drivers.Search, Text: "/opt/*", Paths: []string{"/opt/*"}}},
		{"Glob", `{"pattern":"../*"}`, action{Kind: drivers.Search, Text: "../*", Paths: []string{"./../*"}}},
		{"WebFetch", `{"url":"https://example.com"}`, action{Kind: drivers.Fetch, Text: "https://example.com"}},
		{"WebSearch", `{"query":"owls"}`, action{Kind: drivers.Fetch, Text: "owls"}},
		{"SandboxNetworkAccess", `{"host":"example.com"}`, action{Kind: drivers.Fetch, Text: "example.com"}},
		{"Agent", `{"prompt":"look"}`, action{Kind: drivers.Delegate, Text: "look"}},
		{"mcp__box__Bash", `{"command":"ls"}`, action{}},
	} {
		if got := ToolCall("c", c.tool, drivers.JSON(c.input)).Action; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s %s: got %+v, want %+v", c.tool, c.input, got, c.want)
		}
	}
}
