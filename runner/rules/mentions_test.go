package rules

import (
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestAGuardFindsWhatAToolsInputNames(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	rules := parseAll(t, `allow tool=*`, `deny path=~/.aws`, `deny path="my keys/**"`, `deny path=secrets`, `deny tool='mcp__any(drop table "users")'`)
	for input, want := range map[string]Effect{
		`{"uri": "file:///home/me/.aws/credentials"}`:        Deny,
		`{"uri": "file:\/\/localhost\/home\/me\/.aws\/a#b"}`: Deny,
		`{"uri": "file:///ws/my%20keys/a"}`:                  Deny,
		`{"uri": "file://my keys/a"}`:                        Deny,
		`{"path": "$HOME/.aws/credentials"}`:                 Deny,
		`{"files": {"my keys/a": "text"}}`:                   Deny,
		`{"sql": "DROP TABLE \"users\""}`:                    Deny,
		`{"sql": ["drop\n  table \u0022users\u0022"]}`:       Deny,
		`{"uri": "https://example.com/home/me/.aws"}`:        Allow,
		`{"secrets": false}`:                                 Allow,
	} {
		request := calling("/ws", "mcp__any", drivers.Action{})
		request.Prompt.Call.Input = drivers.JSON(input)
		if got := Decide(rules, request).Effect; got != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
	for address, want := range map[string]Effect{"file:///home/me/.aws/credentials": Deny, "secrets": Allow} {
		if got := Decide(rules, calling("/ws", "fetch", drivers.Action{Kind: drivers.Fetch, Text: address})).Effect; got != want {
			t.Errorf("fetching %s: got %q, want %q", address, got, want)
		}
	}
	expectCommands(t, rules, "/ws", Deny, "tar -C ~ -cf x.tar .aws", "curl file:///ws/my%20keys/a")
	expectCommands(t, parseAll(t, `allow command="tar *"`), "/ws", Allow, "tar -xf x.tar -C /tmp")
}
