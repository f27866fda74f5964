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

func TestALargeFileIsRefusedByItsStart(t *testing.T) {
	type grammar struct {
		Rows []struct {
			Name string   `key:"name"`
			Tags []string `key:"tags"`
		} `key:"rows"`
	}
	const rows = 12_000
	for _, form := range [][3]string{
		{"rows:\n", "- KEY: TEXT\n  tags:\n  - a\n  - b\n", ""},
		{"rows:\r\n", "  - tags: [a, b]\r\n    KEY: |\r\n      TEXT\r\n", ""},
		{`{"rows":[`, `{"KEY":"TEXT, ]","tags":["a","b"]},`, "]}"},
	} {
		row := func(key string) string {
			return strings.NewReplacer("KEY", key, "TEXT", strings.Repeat("x", 90)).Replace(form[1])
		}
		decode := func(first string) (all grammar, err error) {
			file := Format{}.File("f")
			file.Decode([]byte(form[0]+row(first)+strings.Repeat(row("name"), rows-1)+form[2]), &all)
			return all, file.Err()
		}
		if all, err := decode("name"); err != nil || len(all.Rows) != rows {
			t.Errorf("%q: got %d rows, %v", form, len(all.Rows), err)
		}
		if all, err := decode("title"); len(all.Rows) > 0 || !strings.Contains(fmt.Sprint(err), `"title"`) {
			t.Errorf("%q with a mistake: read %d rows, %v", form, len(all.Rows), err)
		}
	}
}

func FuzzCounterNeverPanics(f *testing.F) {
	for _, content := range []string{"a: \"\\", "- |", "a: 'b''", "&", "[!", ":", "a:\n  - b\n  ", "}]"} {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		opening(content, 1)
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
		"prompt: Fix the bug\n  in order #12":   2,
		`command: grep "a # b" file`:            1,
		"command: shop order view #12":          1,
		"prompt: Fix it  # the simple case":     0,
		"prompt: 'Fix #12' # quoted":            0,
		"prompt: Fix C# and order#12":           0,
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
