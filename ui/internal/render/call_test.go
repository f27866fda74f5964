package render

import (
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func call(action drivers.Action, input string) *drivers.ToolCall {
	return &drivers.ToolCall{Action: action, Input: drivers.JSON(input)}
}

func TestCallAndSummary(t *testing.T) {
	r := renderer(t, "")
	for _, c := range []struct {
		call          *drivers.ToolCall
		card, summary string
	}{
		{nil, "", ""},
		{
			call(drivers.Action{Kind: drivers.Run, Command: "bash -lc 'ls\nid'", Dir: "/ws/sub"}, `{"command":"ls\nid","sandbox":false,"env":{"A":"1"},"x":null}`),
			"$ ls\n  id\nin sub\nsandbox: false\nenv: {\n  \"A\": \"1\"\n}", "ls ↵ id",
		},
		{
			call(drivers.Action{Kind: drivers.Run, Command: "ls"}, `{"command":"ls","command":"rm x"}`),
			"$ ls\ncommand: rm x", "ls",
		},
		{
			call(drivers.Action{Kind: drivers.Read, Paths: []string{"/ws/a", "/ws/~/b"}}, `{"path":"/ws/a","limit":5}`),
			"read a\nread /ws/~/b\nlimit: 5", "a and 1 more",
		},
		{
			call(drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: "/ws/f", Old: "a\n", New: "b\nc\n"}}}, `{"edits":[{"old":"a\n","new":"b\nc\n"}]}`),
			"f +2 -1\n1   - a\n  1 + b\n  2 + c", "f +2 -1",
		},
		{call(drivers.Action{Kind: drivers.Search, Text: "a.*b", Paths: []string{"/ws/src"}}, ""), "find a.*b\n  in src", `"a.*b" in src`},
		{call(drivers.Action{Kind: drivers.Fetch, Text: "https://x/\u202E"}, ""), "fetch https://x/<U+202E>", "https://x/<U+202E>"},
		{call(drivers.Action{Kind: drivers.Propose, Text: "# Plan\n- a"}, ""), "Plan\n• a", "Plan"},
		{call(drivers.Action{Kind: drivers.Run}, `{"argv":["ls"]}`), "{\n  \"argv\": [\"ls\"]\n}", "argv: […]"},
		{call(drivers.Action{Paths: []string{"/ws/a"}}, `{"p":"/ws/a"}`), "path a\n{\n  \"p\": \"/ws/a\"\n}", "a"},
	} {
		expect(t, r.Call(c.call, 60), c.card)
		expect(t, []string{r.Summary(c.call)}, c.summary)
	}
}

func TestSummaryOfHugeInputIsShort(t *testing.T) {
	r, huge := renderer(t, ""), strings.Repeat("日", maxSummarised)
	for _, c := range []*drivers.ToolCall{call(drivers.Action{Command: huge}, ""), call(drivers.Action{Text: huge}, ""), call(drivers.Action{}, `"`+huge+`"`)} {
		if got := r.Summary(c); len(got) > 2*maxSummary || !strings.HasSuffix(got, "日…") {
			t.Errorf("got %.500q", got)
		}
	}
}

func TestJSON(t *testing.T) {
	r := renderer(t, "")
	expect(t, r.JSON(drivers.JSON(`{"z":1.50,"a":"say \"hi\"\u001b","z":[true,null,{}],"s":"one\n  two","l":[{"k":[]}]}`), 40),
		`{`, `  "z": 1.50,`, `  "a": "say \"hi\"^[",`, `  "z": [true, null, {}],`, `  "s":`, `  │ one`, `  │   two`,
		`  "l": [`, `    {`, `      "k": []`, `    }`, `  ]`, `}`)
	expect(t, r.JSON(drivers.JSON(`{"cut": "sho`), 40), `{"cut": "sho`)
}

func TestResultSuitsTheCall(t *testing.T) {
	r := renderer(t, "dark")
	result := func(kind drivers.ActionKind, s string) []string {
		return r.Result(call(drivers.Action{Kind: kind}, ""), &drivers.ToolResult{Text: s}, 60)
	}
	expect(t, result(drivers.Run, "# **as printed**\n"), "# **as printed**")
	expect(t, result(drivers.Delegate, "# **report**"), "report")
	expect(t, r.Result(nil, &drivers.ToolResult{Text: `{"a":1}`}, 60), "{", `  "a": 1`, "}")
	expectPainted(t, result(drivers.Run, "diff a b\n+new"), r.Theme.Added, "+new")
	expectPainted(t, result(drivers.Read, "  12→code"), r.Theme.Dim, "  12→")
	expectPainted(t, result(drivers.Search, "/ws/a.go:3:hit"), r.Theme.Accent, "a.go")
}

func TestARequestLeavesOutDefaultsAndRepeats(t *testing.T) {
	r := renderer(t, "")
	run := call(drivers.Action{Kind: drivers.Run, Command: "ls"}, `{"command":"ls","description":"List all of the files","run_in_background":false}`)
	expect(t, r.Request(&drivers.Prompt{Call: run, Text: "List all of the files"}, 16), "$ ls", "List all of the", "files")
	expect(t, r.Request(&drivers.Prompt{Call: run, Text: "A hook asks."}, 40), "$ ls", "List all of the files", "A hook asks.")
	expect(t, r.Call(call(run.Action, `{"description":{"x":1}}`), 40), "$ ls", "description: {", `  "x": 1`, "}")
	expect(t, r.Call(call(drivers.Action{Kind: drivers.Propose, Text: "Fix it."}, `{"planFilePath":"/p.md"}`), 40), "Fix it.", "The plan is kept in /p.md")
	edit := drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: "f", Old: "a\n", New: "b\n"}}}
	expect(t, r.Call(call(edit, `{"edits":[{"replace_all":false}]}`), 40), "f +1 -1", "1   - a", "  1 + b")
	expect(t, r.Call(call(edit, `{"replace_all":true}`), 40), "f +1 -1", "1   - a", "  1 + b", "replace_all: true")
}

func TestOutputIsShownAsItWasLeft(t *testing.T) {
	r := renderer(t, "dark")
	run, read := call(drivers.Action{Kind: drivers.Run}, ""), call(drivers.Action{Kind: drivers.Read}, "")
	meter := &drivers.ToolResult{Text: "get\r\n 10%\r 50%\r\x1b[K100%\r    \r\na\x1b[1Gdone"}
	expect(t, r.Result(run, meter, 40), "get", "100%", "done")
	expect(t, r.Result(read, &drivers.ToolResult{Text: "a\rb"}, 40), "a^Mb")
	if got := r.Result(read, &drivers.ToolResult{Text: "<tool_use_error>No file.</tool_use_error>", Failed: true}, 40); len(got) != 1 || got[0] != "No file." {
		t.Errorf("got %q", got)
	}
}
