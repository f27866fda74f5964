package rules

import (
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

func TestAGuardFindsWhatAToolsInputNames(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	rules := parseAll(t, `allow tool=*`, `deny path=~/.aws`, `deny path="my keys/**"`, `deny path=secrets`, `deny tool='mcp__any(drop table "users")'`)
	for input, want := range map[string]Effect{
		`{"uri": "file:///home/me/.aws/credentials"}`:         Deny,
		`{"uri": "file:\/\/localhost\/home\/me\/.aws\/a#b"}`:  Deny,
		`{"uri": "file:///ws/my%20keys/a"}`:                   Deny,
		`{"uri": "file://my keys/a"}`:                         Deny,
		`{"path": "$HOME/.aws/credentials"}`:                  Deny,
		`{"files": {"my keys/a": "text"}}`:                    Deny,
		`{"sql": "DROP TABLE \"users\""}`:                     Deny,
		`{"sql": ["drop\n  table \u0022users\u0022"]}`:        Deny,
		`{"arguments": "{\"path\": \"~/.aws/credentials\"}"}`: Deny,
		`{"paths": "[\"a\", \"secrets/key\"]"}`:               Deny,
		`{"text": "{not JSON"}`:                               Allow,
		`{"uri": "https://example.com/home/me/.aws"}`:         Allow,
		`{"secrets": false}`:                                  Allow,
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

func TestAGuardFindsTheFilesThatASearchIsNarrowedTo(t *testing.T) {
	rules := parseAll(t, `allow tool=search`, `deny path=.env`, `deny path=*.pem`, `deny path=web/content`)
	workspace := t.TempDir()
	for input, want := range map[string]Effect{
		`{"pattern": "a.b", "glob": ".env"}`:           Deny,
		`{"pattern": "a.b", "glob": "**/.env"}`:        Deny,
		`{"pattern": "a.b", "include": "*.{go,pem}"}`:  Deny,
		`{"pattern": "a.b", "glob": ["content/**"]}`:   Deny,
		`{"pattern": "a.b", "glob": "**/*.go"}`:        Allow,
		`{"pattern": "a.b", "glob": "!**/.env"}`:       Allow,
		`{"pattern": "a.b", "output_mode": "content"}`: Allow,
		`{"pattern": ".env"}`:                          Allow,
	} {
		pattern := jsonx.String(jsonx.Member(drivers.JSON(input), "pattern"))
		request := calling(workspace, "Grep", drivers.Action{Kind: drivers.Search, Text: pattern, Paths: []string{"web"}})
		request.Prompt.Call.Input = drivers.JSON(input)
		if got := Decide(rules, request).Effect; got != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
}
