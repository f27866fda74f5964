package answerer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

const fixture = `# answers
- default: {answer: whatever}
- match: {question_contains: colour}
  answer: &blue blue
- match: {kind: ask, question_matches: '^Port \d+'}
  answer: 8080
- match: {question_contains: shade}
  answer: *blue
- &refusal
  match: {request_contains: deploy}
  approved: false
  reason: not 100% today
- <<: *refusal
  match: {request_contains: publish}
- match: {request_contains: go test}
  approved: true
- match: {id: c}
  payload: {ok: [1, null], 2: two}
- match: {id: turn}
  payload: {action: reply, text: go on}
- default: {payload: null}
`

func load(t *testing.T, content string) (*Script, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "answers.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadScript(path)
}

func endOfTurn(id string) *drivers.Prompt {
	prompt := questions("Which colour next?")
	prompt.ID, prompt.EndOfTurn = id, true
	return prompt
}

func TestAScriptAnswersByFirstMatchAndThenByDefault(t *testing.T) {
	several := questions("Port 1?", "Which colour?", "Name?")
	for _, content := range []string{fixture, "\ufeff" + strings.ReplaceAll(fixture, "\n", "\r\n")} {
		script, err := load(t, content)
		if err != nil {
			t.Fatal(err)
		}
		for prompt, want := range map[*drivers.Prompt]string{
			questions("Which colour?"): "answered [blue]",
			questions("Which shade?"):  "answered [blue]",
			several:                    "answered [8080] [blue] [whatever]",
			{Type: drivers.Approve, Text: "deploy after go test"}: "denied not 100% today",
			command("npm publish"):                                "denied not 100% today",
			command("bash -lc 'go test ./...'"):                   "approved",
			command("echo colour"):                                "denied The script of answers has no entry for this, and no default.",
			custom("c"):                                           `answered {"2":"two","ok":[1,null]}`,
			custom("other"):                                       "answered null",
			endOfTurn("turn"):                                     "answered [go on]",
			endOfTurn("other"):                                    "denied The script ends the conversation here.",
		} {
			if got := summary(Config{Kind: Scripted, Script: script}.Answer(t.Context(), about(prompt))); got != want {
				t.Errorf("%+v: got %s, want %s", prompt, got, want)
			}
		}
	}
}

func TestAScriptedDenialIsReadAsMeantAndAnApprovalAsWritten(t *testing.T) {
	script, err := load(t, `
- {match: {request_contains: Git Push}, approved: false, reason: caught}
- {match: {request_contains: "npm publish:*"}, approved: false, reason: caught}
- {match: {request_contains: "*.pem"}, approved: false, reason: caught}
- {match: {request_contains: "rm "}, approved: false, reason: caught}
- {match: {request_contains: example.com}, approved: false, reason: caught}
- {match: {request_contains: make}, approved: true}
- {match: {request_contains: make deploy}, approved: false}
- default: {approved: false, reason: default}`)
	if err != nil {
		t.Fatal(err)
	}
	for prompt, want := range map[*drivers.Prompt]string{
		command("git push"):              "denied caught",
		command("make; git  -C x push"):  "denied caught",
		command("npm publish --dry-run"): "denied caught",
		command("make a/key.pem"):        "denied caught",
		command("make format"):           "approved",
		command("MAKE"):                  "denied default",
		withExtra(command("make")):       "denied default",
		approval("WebFetch", drivers.Action{Kind: drivers.Fetch, Text: "https://Example.com/"}): "denied caught",
	} {
		if got := summary(script.answer(about(prompt).Request)); got != want {
			t.Errorf("%+v: got %s, want %s", prompt.Call, got, want)
		}
	}
	if len(script.Warnings) != 1 || !strings.Contains(script.Warnings[0], "answers.yaml:8: an earlier entry approves") {
		t.Errorf("got the warnings %q", script.Warnings)
	}
}

func TestAFaultyScriptNamesTheLine(t *testing.T) {
	bomb := "- default:\n    payload:\n    - &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("    - &a%d [*a%d, *a%d]\n", i, i-1, i-1)
	}
	for content, want := range map[string]string{
		"":                               ":1: a script of answers is a list",
		"\nanswer: x":                    ":2: a script of answers must be a list",
		"[]\n---\n[]":                    ":2: a second YAML document",
		"- match: {}\n\tanswer: x":       ":2: a tab is used to indent",
		"- match: {}\n  answers: x":      `:2: unknown key "answers"`,
		"- match:\n  approved: true":     ":1: match has no value",
		"- approved: true":               ":1: an entry is either",
		"- match: {}":                    ":1: an entry needs exactly one",
		"- match: {}\n  approved: maybe": ":2: approved must be true or false",
		"- match: {}\n  approved: false\n  approved: true":  ":3: ",
		"- match: {}\n  answer: x\n  reason: y":             ":3: reason goes with approved",
		"- approved: true\n  match: {request_contains: }":   ":2: request_contains has no value",
		"- approved: true\n  match: {~: x}":                 ":2: ",
		"- approved: true\n  match: {question_contains: x}": ":2: question_contains picks ask prompts",
		"- answer: x\n  match: {kind: question}":            ":2: kind must be",
		"- answer: x\n  match: {question_matches: '(?=a)'}": ":2: question_matches takes RE2",
		"- default: {payload: .nan}":                        ":1: payload has",
		"- default: {payload: &a [*a]}":                     ":1: ",
		bomb:                                                "with its aliases written out",
		strings.Repeat("# padding\n", 4<<20/10+1) + "[]":    ": a script of answers may be at most 4 MiB",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), "answers.yaml:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", content, err, want)
		}
	}
}

func FuzzScript(f *testing.F) {
	f.Add([]byte(fixture))
	f.Add([]byte("- default: &a {approved: true, <<: *a}"))
	f.Fuzz(func(t *testing.T, content []byte) {
		script, err := parseScript("answers.yaml", content)
		if err != nil {
			return
		}
		if got := script.answer(about(command("ls")).Request); got.Outcome == drivers.Answered {
			t.Errorf("an approval got %+v", got)
		}
		if got := script.answer(about(custom("c")).Request); got.Outcome != drivers.Denied && !got.Payload.IsValid() {
			t.Errorf("a custom prompt got %+v", got)
		}
	})
}
