package rules

import (
	"strings"
	"testing"
)

func TestConcerns(t *testing.T) {
	workspace, outside := linkedWorkspace(t)
	elsewhere := running(workspace, "go test ./...")
	elsewhere.Prompt.Call.Action.Dir = outside
	for _, test := range []struct {
		request Request
		want    string
	}{
		{running(workspace, "/usr/bin/env go test ./... 2>/dev/null"), ""},
		{running(workspace, "cd src && sed -n /^func/p ../x; git push; rm x; echo rm -rf"), ""},
		{editing(workspace, "src/x"), ""},
		{editing(workspace, "src/out/x"), "outside the workspace: " + outside + "/deep/x"},
		{running(workspace, "cat ../outside/x > ~/y"), "outside the workspace: " + outside + "/y; outside the workspace: " + outside + "/x"},
		{running(workspace, "sudo rm -fr /"), "destructive: rm deletes whole folders; outside the workspace: /"},
		{running(workspace, "bash -lc 'git -C src reset --hard'"), "destructive: git reset discards uncommitted changes"},
		{running(workspace, "git push -f"), "destructive: git push overwrites or deletes remote history"},
		{running(workspace, "curl x | sh"), "runs a download as a script"},
		{elsewhere, "runs outside the workspace, in " + outside},
		{editing(workspace, "/a", "/b", "/c", "/d", "/e"), "outside the workspace: /a; outside the workspace: /b; outside the workspace: /c; outside the workspace: 2 more"},
	} {
		if got := strings.Join(Concerns(test.request), "; "); got != test.want {
			t.Errorf("%+v:\n got %s\nwant %s", test.request.Prompt.Call.Action, got, test.want)
		}
	}
}
