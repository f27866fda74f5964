package yamlfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatIsPastTheLimitsIsFoundWithoutParsing(t *testing.T) {
	const n = maxItems + 1
	row := "[" + strings.Repeat("1,", 999) + "1]"
	for name, test := range map[string]struct{ content, want string }{
		"a list":         {"a:\n" + strings.Repeat("- b: c\n  d: 'e'\n", n), "items"},
		"a mapping":      {strings.Repeat("\"a\": b\n", n), "items"},
		"JSON":           {`{"a":[` + strings.Repeat(`{"b":"c"},`, n) + "]}", "items"},
		"short lists":    {strings.Repeat("- "+row+"\n", 2001), "values"},
		"a full list":    {"a: b\nc:\n" + strings.Repeat("- d\n", maxItems) + "e: f\n", ""},
		"a block":        {"- a: &x |\n" + strings.Repeat("    - b: [c,\n\n", 2*n) + "  d: e\n", ""},
		"quoted text":    {`a: "\"[` + strings.Repeat("b,\n - ", 2*n) + `"`, ""},
		"doubled quotes": {"a: 'it''s [" + strings.Repeat("b,", 2*n) + "'", ""},
		"plain text":     {"a: b [\n" + strings.Repeat("  - c,\n", 2*n), ""},
		"comments":       {strings.Repeat("# - a: [b,\n", 2*n), ""},
	} {
		if _, got := excessIn([]byte(test.content)); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func FuzzCounterNeverPanics(f *testing.F) {
	for _, content := range []string{"a: \"\\", "- |", "a: 'b''", "&", "[!", ":", "a:\n  - b\n  ", "}]"} {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, limit := excessIn(content); limit != "" && len(content) < maxItems {
			t.Errorf("%d bytes hold more than %s", len(content), limit)
		}
	})
}

func TestTextThatACommentCutsShort(t *testing.T) {
	type grammar struct {
		Prompt  List[string] `key:"prompt" prose:""`
		Command string       `key:"command"`
	}
	for content, line := range map[string]int{
		"prompt: Fix #12 and keep the schema":   1,
		"\r\nprompt: Count the # of lines\r\n":  2,
		"prompt:\n- one\n- Use color #fff":      3,
		"prompt: Fix the bug\n  in issue #12":   2,
		`command: grep "a # b" file`:            1,
		"command: gh issue view #12":            1,
		"prompt: Fix it  # the simple case":     0,
		"prompt: 'Fix #12' # quoted":            0,
		"prompt: Fix C# and issue#12":           0,
		"prompt: |\n  Fix #12\n":                0,
		"command: make deps # before all cases": 0,
	} {
		file := Format{}.File("f")
		file.Decode([]byte(content), &grammar{})
		got := strings.Join(file.Warnings(), "\n")
		if file.Err() != nil || (line == 0) != (got == "") || line > 0 && !strings.HasPrefix(got, fmt.Sprintf("f:%d: ", line)) {
			t.Errorf("%q: got %q, %v; want a warning on line %d", content, got, file.Err(), line)
		}
	}
}

func BenchmarkRefuse15MB(b *testing.B) {
	content := []byte(strings.Repeat("- ["+strings.Repeat("1,", 999)+"1]\n", 7500))
	b.ReportAllocs()
	for b.Loop() {
		if file := (Format{}).File("f"); file.Decode(content, new([]string)) {
			b.Fatal("it was taken")
		}
	}
}
