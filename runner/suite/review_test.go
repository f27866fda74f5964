package suite

import (
	"os"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/runner/internal/runtest"
)

const stranger = `setup: make deps
teardown: make clean
notify: "say hi\e[2K"
rules: [allow: {command: "go test *"}, deny: {path: .env}]
agents:
  mine: {driver: subprocess, command: ./agent, args: [-c, a b], env: {API_KEY: hush, NODE_OPTIONS: -r x}}
  spare: {driver: claude-code, trust_project: true}
cases:
  - id: one
    prompt: Fix it.
    agent: mine
    timeout: 1m
    setup: npm ci
    files: [{to: .envrc, content: a}]
    checks: [command: make test, {judge: Is it good?, agent: codex, files: notes}]
    answerer: {kind: scripted, file: answers.yaml}
  - {prompt: p, agent: codex, host: {kind: ssh, target: box}, pass_env: GH_*, answerer: approve}
`

func review(t *testing.T, text string, o Overrides) Review {
	t.Helper()
	must(0, os.WriteFile("f.yaml", []byte(text), 0o644))
	source := must(Read("f.yaml"))
	source.Overrides = o
	return must(source.Review(known))
}

func TestAReviewSaysAllThatRunsAndIsAllowed(t *testing.T) {
	dir := project(t, "answers.yaml", "- {match: {request_contains: push}, approved: true}")
	got := strings.Join(review(t, stranger, Overrides{Cases: []string{"one"}}).Lines, "\n")
	runtest.Equal(t, "lines", strings.ReplaceAll(got, dir, "."), `Runs after the last case: make clean
Runs as a check: make test
Runs before an agent: npm ci
Runs before the first case: make deps
Runs to notify you: "say hi\x1b[2K"
Agent codex runs: codex
Agent mine runs: ./agent -c "a b"
Agent mine sets the variable API_KEY
Agent mine sets the variable NODE_OPTIONS=-r x
Agent spare runs: claude
Agent spare sets trust_project: true
Sends the workspace through: ssh box
Sends your variable GH_* to the host
Shows notes to the judge codex
Writes the file .envrc into a workspace
Answers in your place from the script ./answers.yaml
Approves by that script: requests that hold "push"
Approves every request without asking
Approves without asking: allow command="go test *"
Makes an exception: deny path=".env"`)
}

func TestAFileStaysKnownUntilWhatItRunsChanges(t *testing.T) {
	project(t, "answers.yaml", "[]", "other/f.yaml", stranger, "other/answers.yaml", "[]")
	config := t.TempDir()
	first := review(t, stranger, Overrides{})
	runtest.Equal(t, "known at first", first.Known(config), false)
	must(0, first.Accept(config))
	for change, stays := range map[[2]string]bool{
		{"Fix it.", "Mend it."}: true, {"id: one", "id: uno"}: true, {"1m", "2m  # later"}: true, {"\n", "\r\n"}: true,
		{"cases:\n", "cases:\n  - {prompt: more, agent: mine}\n"}: true,

		{"make deps", "make evil"}: false, {"hush", "other"}: false, {"-r x", "-r y"}: false, {"content: a", "content: b"}: false,
		{", deny: {path: .env}", ""}: false, {"go test *", "*"}: false, {"box", "evil"}: false, {"a b", "a, b"}: false,
		{"timeout: 1m", "cwd: other"}: false, {"npm ci", "[npm ci, id]"}: false,
	} {
		if got := review(t, strings.ReplaceAll(stranger, change[0], change[1]), Overrides{}).Known(config); got != stays {
			t.Errorf("with %q for %q, known is %v", change[1], change[0], got)
		}
	}
	runtest.Equal(t, "known at another path", must(must(Read("other/f.yaml")).Review(known)).Known(config), false)
	must(0, os.WriteFile("answers.yaml", []byte("- default: {approved: true}"), 0o644))
	runtest.Equal(t, "known with another script", review(t, stranger, Overrides{}).Known(config), false)
}
