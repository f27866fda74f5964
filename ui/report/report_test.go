package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/runner/watch"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

// reports writes a stored run in every format, by the name of its golden file.
func reports(t rapid.TB, dir string) map[string]string {
	stored, err := store.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer stored.Close()
	run, all := stored.Run, map[string]string{}
	for name, write := range map[string]func(io.Writer) error{
		"summary.txt":   func(w io.Writer) error { return Summary(w, run, run.ID) },
		"details.txt":   func(w io.Writer) error { return Details(w, run, "/runs/"+run.ID) },
		"run.json":      func(w io.Writer) error { return JSON(w, run, "/runs/"+run.ID) },
		"junit.xml":     func(w io.Writer) error { return JUnit(w, run) },
		"changes.md":    Changes{run, state.New(), compare.Runs(run, state.New(), 0)}.Markdown,
		"transcript.md": func(w io.Writer) error { return Markdown(w, run, stored.Reader) },
		"progress.txt": func(w io.Writer) (err error) {
			progress, live := NewProgress(w, func(broken error) { err = broken }), state.New()
			for record := range stored.From(0) {
				live.Apply(&record)
				progress.Observe(live, &record)
			}
			progress.Close()
			return err
		},
	} {
		var out bytes.Buffer
		if err := write(&out); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all[name] = out.String()
	}
	return all
}

// run.json is a contract: an update of it may add fields, and change none.
func TestReportsOfTheStoredRun(t *testing.T) {
	for name, got := range reports(t, "../../runner/replay/testdata/v1") {
		path := filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs; if that is meant, run with -update. It is now:\n%s", name, got)
		}
	}
}

var awkwardText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"a", " ", "    ", "\n", "\n", "\r", "\t", "\x00", "\x07", "\x1b[2J", "\x1b]52;c;eA==\x07", "\u009b", "\xff", "\uffff", "\u202e", "日本",
	"`", "```", "~~~", "\n## forged\n", "<b>", "]]>", "&", `"`, `\`, "|", "$(x)", "'",
}), 0, 8), func(parts []string) string { return strings.Join(parts, "") })

// storeAwkwardRun has a failed case with awkward text wherever an agent or a user can put any.
func storeAwkwardRun(t *rapid.T, dir string) {
	s := func() string { return awkwardText.Draw(t, "text") }
	object := func() drivers.JSON {
		data, _ := json.Marshal(map[string]any{s(): 1, "text": s()}, jsonx.Lenient)
		return data
	}
	call := &drivers.ToolCall{ID: "c", Name: s(), Action: drivers.Action{Command: s(), Changes: []drivers.Change{{Path: s(), Old: s(), New: s()}}}}
	w := journal.Create(dir)
	defer w.Close()
	add := func(index int, agent string, bodies ...drivers.Body) {
		for _, body := range bodies {
			w.Append(&journal.Record{Case: index, Agent: agent, Body: body})
		}
	}
	add(0, "", &journal.RunStarted{ID: s(), File: s()})
	add(1, "", &journal.CaseAdded{ID: s(), Group: "g", Agent: s()}, &journal.CaseStarted{}, &journal.SetupCommand{ID: "s", Phase: "setup", Command: s()},
		&journal.UserMessage{Text: s()}, &drivers.Ready{}, &drivers.Identity{Name: s(), Model: s(), ResumeCommand: []string{s()}})
	add(1, "child", &drivers.Spawn{Name: s(), Prompt: s()}, &drivers.Message{Text: s()}, call,
		&journal.Asked{N: 1, Prompt: &drivers.Prompt{ID: s(), Text: s(), Call: call, Questions: []drivers.Question{{Text: s()}}}},
		&journal.Settled{N: 1, By: s(), Answer: drivers.Answer{Outcome: drivers.Denied, Reason: s(), Replies: [][]string{{s()}}}},
		&drivers.ToolResult{ID: "c", Text: s()}, &drivers.Plan{Steps: []drivers.Step{{Text: s()}}}, &drivers.Notice{Text: s()},
		&drivers.Unknown{Name: s(), Payload: object()}, &drivers.Completed{Status: drivers.AgentFailed, Result: s()})
	add(1, "", &drivers.Totals{Metrics: object()}, &journal.Checked{Results: []journal.CheckResult{{Name: s(), Expected: s(), Actual: s()}}},
		&journal.CaseEnded{Status: journal.Failed, Reason: s(), Stderr: s()})
	add(2, "", &journal.CaseAdded{ID: "last", Group: "g"})
}

func TestTextStaysTextInEveryFormat(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(base, "")
		if err != nil {
			t.Fatal(err)
		}
		storeAwkwardRun(t, dir)
		all := reports(t, dir)
		acts := func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
		for name, out := range all {
			if !utf8.ValidString(out) || strings.ContainsFunc(out, acts) {
				t.Fatalf("%s can act on a terminal: %q", name, out)
			}
		}
		var junit struct {
			Suite junitSuite `xml:"testsuite"`
		}
		if err := xml.Unmarshal([]byte(all["junit.xml"]), &junit); err != nil || len(junit.Suite.Cases) != 2 {
			t.Fatalf("%v in %s", err, all["junit.xml"])
		}
		if err := json.Unmarshal([]byte(all["run.json"]), new(any)); err != nil {
			t.Fatalf("%v in %s", err, all["run.json"])
		}
		if got := headings(all["transcript.md"]); len(got) != 3 || got[2] != "## last" {
			t.Fatalf("the headings are %q in\n%s", got, all["transcript.md"])
		}
	})
}

// headings lists those of a Markdown page that are outside its fences and quotes.
func headings(markdown string) (all []string) {
	fence := ""
	for line := range strings.SplitSeq(markdown, "\n") {
		switch {
		case fence != "":
			if strings.HasPrefix(strings.TrimSpace(line), fence) {
				fence = ""
			}
		case strings.HasPrefix(line, "```"):
			fence = backticks.FindString(line)
		case strings.HasPrefix(line, "#"):
			all = append(all, line)
		}
	}
	return all
}

func TestQuotedTagsAreShownAndCodeIsLeftAlone(t *testing.T) {
	for markdown, want := range map[string]string{
		"a <b> `<i>`":            "> a &lt;b> `<i>`",
		"```go\na < b\n```\n<p>": "> ```go\n> a < b\n> ```\n> &lt;p>",
		"```x``` <b>\n<p>":       "> ```x``` &lt;b>\n> &lt;p>",
		"```\n```go\n```\n<p>":   "> ```\n> ```go\n> ```\n> &lt;p>",
	} {
		var out bytes.Buffer
		p := newPage(&out)
		p.quote(markdown)
		if p.Flush(); out.String() != want+"\n\n" {
			t.Errorf("%q is quoted as %q, want %q", markdown, out.String(), want)
		}
	}
}

// runOf makes a run of cases that each take a second, and consist of these bodies.
func runOf(cases ...[]drivers.Body) *state.Run {
	run := state.New()
	for i, bodies := range cases {
		for _, body := range bodies {
			at := run.Now
			if _, ends := body.(*journal.CaseEnded); ends {
				at += time.Second
			}
			run.Apply(&journal.Record{At: at, Case: i + 1, Body: body})
		}
	}
	return run
}

func caseFor(agent string, rest ...drivers.Body) []drivers.Body {
	return append([]drivers.Body{&journal.CaseAdded{ID: "task/" + agent, Agent: agent}, &journal.CaseStarted{}}, rest...)
}

var (
	done   = &journal.CaseEnded{Status: journal.Done}
	failed = &journal.CaseEnded{Status: journal.Failed, Reason: "it broke"}
)

func TestComparisonIsHonest(t *testing.T) {
	spend := func(tokens int64, cost *drivers.Cost) drivers.Body {
		return &drivers.Spend{Usage: drivers.Usage{Input: tokens}, Cost: cost}
	}
	metrics := func(object string) drivers.Body { return &drivers.Totals{Metrics: drivers.JSON(object)} }
	header, rows := Comparison(runOf(
		caseFor("billed", spend(100, &drivers.Cost{USD: 1}), metrics(`{"score":1,"note":"text"}`), done),
		caseFor("billed", spend(300, &drivers.Cost{USD: 2}), metrics(`{"score":2}`), failed),
		caseFor("billed", &journal.CaseEnded{Status: journal.Failed, Fault: true}),
		caseFor("patchy", spend(100, &drivers.Cost{USD: 1, Estimate: true}), done),
		caseFor("patchy", done),
		caseFor("silent", done),
		caseFor("busy", spend(100, nil)),
	), "?")
	want := [][]string{
		{"agent", "passed", "tokens/case", "cost/case", "time/case", "score"},
		{"billed", "1/2 (50%), 1 fault", "200", "$1.50", "1.0s", "1.5"},
		{"patchy", "2/2 (100%)", "50+", "~$0.50+", "1.0s", "?"},
		{"silent", "1/1 (100%)", "?", "?", "1.0s", "?"},
		{"busy", "?", "?", "?", "?", "?"},
	}
	if got := append([][]string{header}, rows...); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("the table is\n%s", strings.Join(Table(got), "\n"))
	}
}

func TestALongSummaryKeepsTheFailures(t *testing.T) {
	var out bytes.Buffer
	cases := append(slices.Repeat([][]drivers.Body{caseFor("good", done)}, 500), caseFor("bad", failed))
	if err := Summary(&out, runOf(cases...), ""); err != nil {
		t.Fatal(err)
	}
	if want := "failed  task/bad  bad  – tok  –  1.0s\n    it broke\nand 500 other cases\n\n500 of 501 cases passed, 8m21s\n"; out.String() != want {
		t.Errorf("the summary is\n%s", &out)
	}
}

func TestMetricsCannotSpoilTheDocument(t *testing.T) {
	for _, metrics := range []string{`[1]`, `{"a":1,"a":2}`, `{"a":"\ud83d"}`, `{"a":1e999}`, `{"a":` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + `}`} {
		var out bytes.Buffer
		var document struct {
			Cases []struct {
				Metrics map[string]drivers.JSON `json:"metrics"`
			} `json:"cases"`
		}
		err := JSON(&out, runOf(caseFor("a", &drivers.Totals{Metrics: drivers.JSON(metrics)}, done)), "")
		if err != nil || json.Unmarshal(out.Bytes(), &document, jsonx.Lenient) != nil || out.Len() > 4<<10 {
			t.Errorf("with metrics of %.40s: %v, and %.2000s", metrics, err, &out)
		}
	}
}

func TestAStuckReaderHoldsNothingUpAndMissesNoEnding(t *testing.T) {
	reader, writer := io.Pipe()
	progress := NewProgress(writer, func(err error) { t.Error(err) })
	run := runOf(caseFor("a", failed))
	notice := &journal.Record{Case: 1, Body: &drivers.Notice{Text: strings.Repeat("x", 300)}}
	for range 3 * backlogLimit / 300 {
		progress.Observe(run, notice)
	}
	progress.Observe(run, &journal.Record{Case: 1, Body: failed})
	go func() {
		progress.Close()
		writer.Close()
	}()
	out, _ := io.ReadAll(reader)
	for _, want := range []string{"task/a: failed after", "lines left out"} {
		if !bytes.Contains(out, []byte(want)) {
			t.Errorf("%d bytes of progress do not say %q", len(out), want)
		}
	}
}

func TestEveryAttemptIsShownAndCounted(t *testing.T) {
	again := func(ending drivers.Body) []drivers.Body {
		return []drivers.Body{failed, &journal.CaseQueued{}, &journal.CaseStarted{}, ending}
	}
	run := runOf(caseFor("a", again(done)...), caseFor("a", again(failed)...), caseFor("b", &journal.CaseEnded{Status: journal.Idle}))
	run.PassRates = map[string]float64{"a": 0.25}
	run.Cases[1].Group = "other"
	var out bytes.Buffer
	if err := Details(&out, run, ""); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"failed  task/a (attempt 1 of 2)", "done    task/a (attempt 2 of 2)", "a      1/4 (25%)", "other   0/2  –",
		"2 of 3 cases passed (2 of 5 attempts)", "Pass rate of a met: 1 of 4 attempts (25%), and 25% is required",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestSubagentsStandUnderTheirCalls(t *testing.T) {
	w, run := journal.Create(t.TempDir()), state.New()
	defer w.Close()
	for _, record := range []journal.Record{
		{Body: &journal.CaseStarted{}},
		{Body: &drivers.ToolCall{ID: "1", Name: "first"}}, {Body: &drivers.ToolCall{ID: "2", Name: "second"}},
		{Agent: "b", Body: &drivers.Spawn{CallID: "2"}}, {Agent: "a", Body: &drivers.Spawn{CallID: "1"}},
		{Agent: "c", Body: &drivers.Spawn{Parent: "b"}}, {Body: &drivers.Notice{Text: "meanwhile"}},
		{Agent: "b", Body: &drivers.Notice{Text: "late"}}, {Agent: "a", Body: &drivers.Notice{Text: "later"}},
	} {
		record.Case = 1
		w.Append(&record)
		run.Apply(&record)
	}
	var out bytes.Buffer
	if err := Markdown(&out, run, w.Reader); err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(out.String()) {
		if strings.Contains(line, "**") {
			got = append(got, strings.NewReplacer("`0:00` ", "", "**", "", " (running):", "", "\n", "").Replace(line))
		}
	}
	if want := []string{
		"main called first", "> a started.", "> a notice: later",
		"main called second", "> b started.", "> > c started.", "> b notice: late", "main notice: meanwhile",
	}; !slices.Equal(got, want) {
		t.Errorf("the transcript is\n%s", &out)
	}
}

func TestTextStaysTextInTheListsOfAllRuns(t *testing.T) {
	const odd = "a\x1b[2J\x1b]0;b\a\u009b\rc"
	summary := &api.Summary{
		RunStarted: journal.RunStarted{ID: odd, File: odd, Folder: odd, Repo: odd, Branch: odd, Conversation: true, Source: odd}, Title: odd, Problem: odd,
	}
	runs, rows := []*api.Summary{summary, {Unreadable: true, Problem: odd}}, []watch.UsageRow{{Key: odd, Title: odd}}
	call := &drivers.ToolCall{Name: odd, Action: drivers.Action{Command: odd, Dir: odd}}
	prompts := []*api.Prompt{{Prompt: &drivers.Prompt{Text: odd, Call: call, Extra: []string{odd}}, Run: odd, Case: odd, Path: []string{odd}, ReadOnly: odd}}
	waiting := Waiting{Prompts: prompts, Turns: []api.Turn{{Run: odd, Case: odd, Text: odd}}, Runs: map[string]*api.Summary{odd: summary}}
	session := state.New()
	session.RunStarted, session.Title = summary.RunStarted, odd

	var out strings.Builder
	lines := slices.Concat(List(runs, AnyWidth), List(runs, 80), Running(runs), Inbox(waiting), Usage(watch.BySession, rows, AnyWidth), []string{Gist(prompts[0].Prompt)})
	if err := errors.Join(writeLines(&out, lines), ListJSON(&out, runs), InboxJSON(&out, prompts), UsageJSON(&out, rows), Details(&out, session, odd)); err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if strings.ContainsFunc(line, unicode.IsControl) {
			t.Errorf("this is not only text: %q", line)
		}
	}
}

func TestWhatStillRunsFitsATerminal(t *testing.T) {
	run := &api.Summary{
		RunStarted: journal.RunStarted{ID: "20261225-101500-k3f5", Folder: "/home/you/work/clients/shop", Conversation: true},
		Title:      strings.Repeat("Make the retry test pass. ", 5), Counts: map[journal.Status]int{journal.Waiting: 1},
	}
	lines := Running([]*api.Summary{run})
	if len(lines) != 1 || utf8.RuneCountInString(lines[0]) > 80 || !strings.HasPrefix(lines[0], run.ID+"  waiting  shop › Make the retry") {
		t.Errorf("%q", lines)
	}
}
