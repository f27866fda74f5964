package core_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

func TestActionsDoNotUnderstate(t *testing.T) {
	const diff = `"content":[{"type":"diff","path":"/w/a","oldText":"x","newText":"y"}]`
	for _, test := range []struct{ driver, call, want string }{
		{"acp", `"kind":"execute","rawInput":{"command":"ls","cwd":"/d"}`, `{"kind":"run","command":"ls","dir":"/d"}`},
		{"acp", `"kind":"execute","title":"ls"`, `{}`},
		{"acp", `"kind":"execute","rawInput":{"command":"ls","args":["-l"]}`, `{"command":"ls -l"}`},
		{"acp", `"kind":"search","rawInput":{"pattern":"/etc/**"}`, `{"kind":"search","paths":["/etc/**"],"text":"/etc/**"}`},
		{"acp", `"kind":"other","rawInput":{"command":"ls"}`, `{}`},
		{"acp", `"kind":"read","locations":[{"path":"/w/a"}],"rawInput":{"path":"a"}`, `{"kind":"read","paths":["/w/a"]}`},
		{"acp", `"kind":"read","locations":[{"path":"/w/a"}],"rawInput":{"path":"link/../a"}`, `{"kind":"read","paths":["/w/a","link/../a"]}`},
		{"acp", `"kind":"read"`, `{}`},
		{"acp", `"kind":"search","rawInput":{"pattern":"x","path":"src"}`, `{"kind":"search","paths":["src"],"text":"x"}`},
		{"acp", `"kind":"fetch","rawInput":{"url":"https://example.com"}`, `{"kind":"fetch","text":"https://example.com"}`},
		{"acp", `"kind":"edit",` + diff, `{"kind":"edit","changes":[{"path":"/w/a","old":"x","new":"y"}]}`},
		{"acp", `"kind":"edit","rawInput":{"file_path":"a","old_string":"x","replace_all":true},` + diff,
			`{"kind":"edit","changes":[{"path":"/w/a","old":"x","new":"y","fragment":true,"everywhere":true}]}`},
		{"acp", `"kind":"edit","locations":[{"path":"/etc/b"}],` + diff, `{"paths":["/etc/b","/w/a"]}`},
		{"acp", `"kind":"delete","locations":[{"path":"a"}]`, `{"kind":"edit","changes":[{"path":"a","delete":true}]}`},
		{"acp", `"kind":"move","locations":[{"path":"a"},{"path":"b"}]`, `{"paths":["a","b"]}`},
		{"gemini", `"toolCallId":"run_shell_command__1","title":"ls","content":[{"type":"content","content":{"text":"[in sub] (List)"}}]`,
			`{"kind":"run","command":"ls","dir":"sub"}`},
	} {
		prompt := acptest.Prompting(t, test.driver).Request(test.call, acptest.EveryKind...)
		if got := string(jsonx.Encode(prompt.Call.Action)); got != test.want {
			t.Errorf("%s\n gave %s\n want %s", test.call, got, test.want)
		}
	}
}

func TestTokensAreCountedOnceHoweverTheyOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := func(label string) int64 { return rapid.Int64Range(0, 1000).Draw(t, label) }
		want := drivers.Usage{Input: count("input"), Output: count("output"), CacheRead: count("read"), CacheCreation: count("write")}
		told := core.Tokens{Input: want.Input, Output: want.Output, CachedRead: want.CacheRead, CachedWrite: want.CacheCreation}
		told.Thought = min(count("thought"), want.Output)
		// The total cannot tell both apart at once.
		switch rapid.IntRange(0, 2).Draw(t, "overlap") {
		case 1:
			told.Input += want.CacheRead + want.CacheCreation
		case 2:
			told.Output -= told.Thought
		}
		told.Total = want.Total()
		if got := told.Neutral(); got != want {
			t.Errorf("%+v gave %+v, want %+v", told, got, want)
		}
	})
}
