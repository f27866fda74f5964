package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestNarrowestCoversTheRequest(t *testing.T) {
	workspace, outside := linkedWorkspace(t)
	for want, request := range map[string]Request{
		`[allow command="go vet" allow command="go test ./..."]`:              running(workspace, `bash -lc 'go vet && go test ./... && go vet'`),
		`[allow exact="CI=1 ls *.go"]`:                                        running(workspace, `CI=1 ls *.go`),
		`[allow tool="Write" path='app/\[id\].ts']`:                           editing(workspace, workspace+"/src/../app/[id].ts"),
		`[allow tool="Write" path=".env" allow tool="Write" path="innocent"]`: editing(workspace, "innocent"),
		`[allow tool="Write" path="` + outside + `/deep/x"]`:                  editing(workspace, "vault/x"),
		`[allow tool="Grep" path="."]`:                                        calling(workspace, "Grep", drivers.Action{Kind: drivers.Search}),
		`[allow tool="WebFetch"]`:                                             calling(workspace, "WebFetch", drivers.Action{Kind: drivers.Fetch}),
	} {
		rules, err := Narrowest(request)
		if got := fmt.Sprint(rules); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		if Decide(rules, request).Effect != Allow {
			t.Errorf("%v does not cover its request", rules)
		}
	}
}

func TestNarrowestSaysWhyThereIsNone(t *testing.T) {
	remote := editing("/ws", "x")
	remote.Remote = true
	for want, request := range map[string]Request{
		"redirects":           running("/ws", "ls > out"),
		"only known when":     running("/ws", "ls $X"),
		"does not parse":      running("/ws", "ls '"),
		"another host":        remote,
		"not clear where":     editing("/ws", ""),
		"not say which tool":  {Prompt: &drivers.Prompt{Type: drivers.Approve}},
		"approvals, not ques": {Prompt: &drivers.Prompt{Type: drivers.Ask}},
	} {
		if rules, err := Narrowest(request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want %q", rules, err, want)
		}
	}
}

func TestUnwrapStripsOnlyAPureWrapper(t *testing.T) {
	for command, want := range map[string]string{
		`/bin/bash -lc 'echo "a b"'`: `echo "a b"`,
		`bash -lc "echo \$X 'a'"`:    `echo $X 'a'`,
		`sh -c 'it'"'"'s'`:           `it's`,
	} {
		if got := Unwrap(command); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
	for _, command := range []string{`bash -lc ls; rm x`, `bash -c ls x`, `bash -c ls &`, `/tmp/bash -c ls`, `bash -c "$(x)"`, `bash -c l*`, `ls`} {
		if got := Unwrap(command); got != command {
			t.Errorf("%s became %s", command, got)
		}
	}
}
