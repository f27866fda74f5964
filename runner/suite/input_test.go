package suite

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"github.com/fanloft/fanloft/runner/internal/runtest"
)

// sound starts a file that has no mistake yet, and whose next line is line 4.
const sound = "cases:\n  - prompt: p\n    agent: codex\n"

var mistakes = map[string]string{
	"":                                   "1: no cases: the file is empty",
	"concurrency: 1\ncases:\n":           "2: no cases: list them",
	"- prompt: p":                        "1: a case file must be a mapping",
	"cases: {prompt: p}":                 "1: cases must be a list",
	"rules:\n- deny:\n    path: **/.env": "3: unknown anchor '*/.env' referenced; put quotes",
	"rules: [allow: {tool: 'Bash(go test:*)'}]\n" + sound: "1: tool \"Bash(go test:*)\" is Claude Code's way",
	"cases: [fix it]":          `1: an item of cases must be a mapping with keys such as id, prompt, turns, not "fix it"`,
	"cases:\n  - agent: codex": `2: case "case-1" has no prompt`,
	"cases:\n  - prompt: p":    `2: case "case-1" has no agent`,

	"cases:\n  - agent: codex\n    promt: p":                       `3: unknown key "promt"; did you mean "prompt"?`,
	"cases:\n  - prompt: p\n    agent:\n    - codex\n    - claude": `5: unknown agent "claude"; did you mean "claude-code"?`,
	"cases: [{prompt: p, agent: [codex, codex]}]":                  `1: agent "codex" is listed twice`,
	"cases: [{prompt: p, agent: subprocess}]":                      "1: the driver subprocess has no program of its own",

	"```yaml\n" + sound + "```":                        "1: a Markdown code fence",
	"concurrency:\u00a04\n" + sound:                    "1: a no-break space",
	"// a remark\n" + sound:                            "1: a comment starts with #",
	sound + "rules: [deny: {command: rm\u00a0*}]":      "4: a pattern of a rule holds a no-break space",
	sound + "rules: [deny: {command: “rm *”}]":         "4: a pattern of a rule holds a curly quote",
	sound + "rules: [deny: {path: ‘.env’}]":            "4: a pattern of a rule holds a curly quote",
	sound + "rules: [ask: {command: git push —force}]": "4: a pattern of a rule holds a long dash",
	"{\n\t\"notify\": \"\\ud83d\\ude00\"}":             "2: YAML has no surrogate pairs",
	"{\n\t\"notify\": \"a\" \"b\"}":                    "2: did not find expected ',' or '}'",
	sound + "\tid: x":                                  "4: a tab is used to indent",
	sound + "    id: a: b":                             "4: a key cannot start here",
	sound + "    id: caf\xe9 x\n":                      "4: invalid",
	sound + "---\ncases: []":                           "4: a second YAML document",
	sound + "    Prompt: q":                            `4: the key "Prompt" is given twice, first on line 2`,
	sound + "timeout: 1m":                              `4: unknown key "timeout" at the top of the file; it belongs in a case`,
	sound + "concurrency: 1.5":                         `4: concurrency must be a whole number of 1 or more, not "1.5"`,
	sound + "concurrency: 0":                           "4: concurrency must be a whole number of 1 or more",
	sound + "defaults: {agent: codx}":                  `4: unknown agent "codx"; did you mean "codex"?`,
	sound + "    timeout: 30":                          `4: timeout must be a duration such as 90s, 10m or 1h30m, not "30"`,
	sound + "    idle-timeout: 1m":                     `4: unknown key "idle-timeout"; did you mean "idle_timeout"?`,
	sound + "    model:":                               "4: model has no value",
	sound + "    inherit_env: maybe":                   "4: inherit_env must be true or false",
	sound + "    workspace: tree":                      "4: workspace must be one of here, worktree, copy, empty",
	sound + "    workspace: worktree":                  "4: a worktree needs a folder that git tracks",
	sound + "    cwd: nowhere":                         `4: cwd "nowhere": no such file or directory`,
	sound + "    id: ../x":                             "4: the id \"../x\" has a part that is empty or only dots",
	sound + `    id: "a\e[2J"`:                         `4: the id "a\x1b[2J" holds a control or invisible character`,
	sound + `    model: "a\0"`:                         "4: model holds a NUL",
	sound + "    effort: max":                          `4: effort for codex must be one of low, high, not "max"`,
	sound + "    repeat: 100001":                       "4: a run holds at most 100000 cases",
	sound + "    pass_env: [KEY=value]":                `4: the name of a variable cannot hold =, as after "KEY"`,
	sound + "    budget: {usd: 0}":                     "4: usd must be more than 0",
	sound + "    budget: {usd: .nan}":                  "4: usd must be a number",
	sound + "    setup: ! grep a b":                    "4: an item of setup starts with !",
	sound + "    setup: [echo a: b]":                   "4: an item of setup must be text, not a mapping; put quotes",
	sound + "    artifacts: ../x":                      "4: artifacts must be inside the workspace",
	sound + "    <<: 3":                                `4: << merges mappings, not "3"`,
	sound + "x-a: &a [*a]":                             `4: the alias "a" stands inside its own anchor`,

	sound + "  - {id: case-1, prompt: p, agent: codex}":                    `4: duplicate id "case-1", first used on line 2`,
	sound + "    repeat: 2\n  - {id: 'case-1#2', prompt: p, agent: codex}": `5: duplicate id "case-1#2", which the case on line 2 also makes`,
	sound + "agents: {a: {driver: codec}}":                                 `4: unknown driver "codec"; did you mean "codex"?`,
	sound + "agents: {a: {drivr: codex}}":                                  `4: unknown key "drivr"; did you mean "driver"?`,
	sound + "agents: {a: {command: x}}":                                    `4: agent "a" needs a driver`,
	sound + "agents: {a: {driver: subprocess}}":                            `4: agent "a" needs a command`,
	sound + "agents: {codex: {args: -a -b}}":                               "4: args must be a list",
	sound + "agents: {claude-code: {trust_projet: no}}":                    `4: unknown key "trust_projet"; did you mean "trust_project"?`,
	sound + "agents: {claude-code: {interaction: defer}}":                  "4: interaction must be one of live, defer-resume",
	sound + "agents: {claude-code: {effort: low}}":                         "4: the driver claude-code has no effort setting",
	sound + "rules: [{allow: {tool: a}, deny: {tool: b}}]":                 "4: a rule has exactly one of",
	sound + "rules: [{allow: }]":                                           "4: a rule needs",
	sound + "rules: [{allow: {tool: Bash, command: ''}}]":                  "4: a pattern of a rule cannot be empty",
	sound + "rules: [{allow: {tool: Bash, command: }}]":                    "4: command has no value",
	sound + "answerer: scripted":                                           "4: the answerer scripted needs a file",
	sound + "answerer: {kind: scripted, file: none}":                       "4: scripted answers: ",
	sound + "answerer: {kind: persona, agent: nobody}":                     `4: unknown agent "nobody"; use one of`,
	sound + "host: ssh":                                                    "4: the host ssh needs a target",
	sound + "host: {target: box}":                                          "4: host needs a kind",
	sound + "host: {kind: e2b, target: box}":                               "4: target does not apply to the host e2b",
	sound + "  - {prompt: p, agent: opencode, host: e2b}":                  `4: agent "opencode" (opencode) needs a loopback port, which the host e2b cannot`,
	sound + "prices: {m: {input: 1}}":                                      `4: the price of "m" needs both input and output`,
	sound + "files: [{to: ../x, content: y}]":                              "4: to must be a path inside the workspace",
	sound + "files: [none]":                                                `4: from "none": no such file`,
	sound + "fixtures: {a: " + strings.Repeat("x", maxFixtureBytes) + "}":  "4: fixtures are over 64 KiB",
	sound + "    checks: [{command: a, file: b}]":                          "4: command and file are separate checks",
	sound + "    checks: [{command: a, contains: b}]":                      "4: contains does not apply to a command check",
	sound + "    checks: [{file: a, matches: '('}]":                        "4: matches is not a regular expression",
	sound + "    checks: [{judge: Good?}]":                                 "4: a judge needs an agent",
	sound + "    checks: [{judge: '', agent: codex}]":                      "4: the check is empty",
	sound + "    checks: [{judge: a, agent: codex, threshold: 80}]":        "4: threshold must be a number from 0 to 1",
	sound + "    checks: [{tool: a, args: {}}]":                            "4: args and result need contains",
	sound + "    checks: [{file: a, by: main}]":                            "4: by does not apply to a file check",
	sound + "pass_rate: 80%":                                               "4: pass_rate must be a number from 0 to 1",
	sound + "pass_rate:":                                                   "4: pass_rate has no value",
	sound + "pass_rate: {codx: 1}":                                         `4: unknown agent "codx"`,
	sound + "pass_rate: {codex: 2}":                                        `4: "codex" must be a number from 0 to 1`,
	sound + "    tags: a, b":                                               `4: the tag "a, b" holds a comma`,
	sound + "    checks: [{tokens: {}}]":                                   "4: the check needs min or max",
	sound + "    checks: [{message: }]":                                    "4: a message check needs contains, matches",
	sound + "    checks: [{tool: a, min: 2, max: 1}]":                      "4: min is more than max",
	sound + "x-a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200):  "4: the file holds more than 100 levels",
	sound + "  - {prompt: p, agent: a, host: e2b}\nagents: {a: {driver: claude-code, relay_upstream: x}}": `4: relay_upstream of agent "a" needs a loopback port`,
}

func TestEachMistakeIsToldOnceWithItsLine(t *testing.T) {
	project(t)
	for text, want := range mistakes {
		_, err := load("f.yaml", []byte(text), known, Overrides{})
		if err == nil || !strings.HasPrefix(err.Error(), "f.yaml:"+want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.200q\n got %v\nwant f.yaml:%s", text, err, want)
		}
	}
}

func TestAllMistakesAreToldAtOnce(t *testing.T) {
	project(t)
	_, err := load("f.yaml", []byte("cases:\n- {prompt: p, agent: none, timeout: x}\nconcurency: 2\nbudget: 5"), known, Overrides{})
	runtest.Equal(t, "lines", regexp.MustCompile(`(?m)^f.yaml:\d+`).FindAllString(fmt.Sprint(err), -1),
		[]string{"f.yaml:2", "f.yaml:2", "f.yaml:3", "f.yaml:4"})

	_, err = load("f.yaml", []byte("cases:\n"+strings.Repeat("- {prompt: p, agent: none}\n", 5000)), known, Overrides{})
	runtest.Equal(t, "a flood is cut short", strings.Count(fmt.Sprint(err), "\n"), 200)
}

func TestTypographyWithinAPatternIsKept(t *testing.T) {
	project(t)
	s := mustLoad(t, sound+"rules: [deny: {path: Ann’s notes – old/*}]", Overrides{})
	runtest.Equal(t, "path", s.Rules[0].Path, "Ann’s notes – old/*")
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	project(t, "data/x", "")
	want := mustLoad(t, everyKey, Overrides{}).Cases
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+everyKey)))
	for name, text := range map[string]string{
		"BOM":              "\ufeff" + everyKey,
		"CRLF":             strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"UTF-16":           string(wide),
		"computed numbers": strings.NewReplacer("100000", "1e5", "exit: 1,", "exit: 1.0,").Replace(everyKey),
		"markers":          "\n\n---\n" + everyKey + "---\n",
		"letter case":      strings.NewReplacer("cases:", "Cases:", "copy", "Copy", ": no}", ": FALSE}", "20m", "20 M", "agent: mine", "AGENT: Mine").Replace(everyKey),
	} {
		runtest.Equal(t, name, mustLoad(t, text, Overrides{}).Cases, want)
	}
}

func TestBombsAndHugeFilesAreRefused(t *testing.T) {
	bomb := func(first, next string) string {
		text := sound + "x-0: &a0 " + first + "\n"
		for n := 1; n < 60; n++ {
			text += fmt.Sprintf("x-%d: &a%[1]d "+next+"\n", n, n-1)
		}
		return text + "fixtures: {boom: *a59}"
	}
	project(t, "list", bomb("[x]", "[*a%[2]d, *a%[2]d]"), "merge", bomb("{k: v}", "{<<: [*a%[2]d, *a%[2]d]}"),
		"text", bomb(strings.Repeat("x", 1<<20), "[*a%[2]d, *a%[2]d]"), "huge", "")
	if err := os.Truncate("huge", 1<<32); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"list": "values", "merge": "values", "text": "MiB of text", "huge": "at most 16 MiB"} {
		if _, err := Load(path, known, Overrides{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(everyKey)
	f.Add(matrix)
	for text := range mistakes {
		if len(text) < 1000 {
			f.Add(text)
		}
	}
	located := regexp.MustCompile(`^.*f\.yaml(:[1-9]\d*)?: `)
	path := f.TempDir() + "/f.yaml"
	f.Fuzz(func(t *testing.T, text string) {
		s, err := load(path, []byte(text), known, Overrides{})
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("no place in %q", err)
			}
			return
		}
		seen := map[string]bool{}
		for _, c := range s.Cases {
			if seen[c.ID] || strings.ContainsFunc(c.ID, unicode.IsControl) || c.Prompt == "" || c.Agent.Driver == nil ||
				c.Fixtures != nil && !c.Fixtures.IsValid() {
				t.Fatalf("unsound case %+v", c)
			}
			seen[c.ID] = true
		}
		if len(seen) == 0 {
			t.Fatal("no cases and no error")
		}
	})
}

func BenchmarkLoad10000Cases(b *testing.B) {
	text := []byte("defaults: {agent: codex}\ncases:\n")
	for n := range 10_000 {
		text = fmt.Appendf(text, "  - id: c%d\n    prompt: Fix test %[1]d.\n    checks:\n      - command: make test\n", n)
	}
	for b.Loop() {
		if _, err := load("f.yaml", text, known, Overrides{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheLastWarningSaysThatThereAreMore(t *testing.T) {
	got := mustLoad(t, sound+"rules:\n"+strings.Repeat("- deny: {command: git push}\n", 30), Overrides{}).Warnings
	if !strings.Contains(got[len(got)-1], "there are more warnings") {
		t.Errorf("got %q", got)
	}
}

func TestADenialForNoCaseOrAgentIsWarnedOf(t *testing.T) {
	const text = "agents: {fast: {driver: codex}}\ncases: [{id: fix, agent: [fast], prompt: p}, {id: docs, agent: fast, prompt: p}]\n"
	for scope, want := range map[string]string{
		"case: fixx": `:3: case "fixx" is the id of no case`, "agent: codex": `:3: agent "codex" names a driver`,
		"case: Fix": "", "agent: fast": "", "agent: explore": "",
	} {
		got := strings.Join(mustLoad(t, text+"rules: [deny: {tool: run, "+scope+"}]", Overrides{Cases: []string{"docs"}}).Warnings, "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", scope, got, want)
		}
	}
}

func TestARuleThatCanHardlyMatchLoadsWithAWarning(t *testing.T) {
	got := mustLoad(t, sound+"rules: [deny: {command: git push}]", Overrides{}).Warnings
	if len(got) != 1 || !strings.Contains(got[0], `:4: command "git push" matches only`) {
		t.Errorf("got %q", got)
	}
}
