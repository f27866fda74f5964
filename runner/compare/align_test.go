package compare

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// attempt records steps in the workspace dir. A step is "command => result" for
// the main agent, "id: command" for a subagent, or "id < task" to start one.
func attempt(t testing.TB, dir string, steps ...string) Attempt {
	r := runtest.Record(t.TempDir())
	t.Cleanup(r.Close)
	r.Begin(1, "a")
	r.Add(1, drivers.Main, &journal.WorkspaceReady{Workspace: journal.Workspace{Dir: dir, Root: dir}})
	for i, step := range steps {
		id := fmt.Sprint(dir, i)
		if child, task, starts := strings.Cut(step, " < "); starts {
			r.Add(1, drivers.Main, &drivers.ToolCall{ID: id, Name: "Agent", Action: drivers.Action{Kind: drivers.Delegate, Text: task}})
			r.Add(1, child, &drivers.Spawn{CallID: id, Name: "helper", Prompt: task})
			continue
		}
		agent, rest, own := strings.Cut(step, ": ")
		if !own || strings.Contains(agent, " ") {
			agent, rest = drivers.Main, step
		}
		command, result, _ := strings.Cut(rest, " => ")
		call := &drivers.ToolCall{ID: id, Name: "Bash", Action: drivers.Action{Kind: drivers.Run, Command: command}}
		if strings.HasPrefix(command, "{") {
			call = &drivers.ToolCall{ID: id, Name: "mcp", Input: drivers.JSON(command)}
		}
		r.Add(1, agent, call, &drivers.ToolResult{ID: id, Text: result})
	}
	r.Add(1, drivers.Main, &journal.CaseEnded{Status: journal.Done})
	run := state.New()
	for _, record := range r.Records {
		run.Apply(&record)
	}
	run.ID = "20260102-100000-abcd" // that of the temporary folder is a short number, which texts may hold
	return Attempt{Run: run, Case: run.Case(1), Journal: r.Reader}
}

// picture has a mark for each line below the main agents, and a ! before each divergence.
func picture(al *Alignment) string {
	var marks []string
	for i, line := range al.Lines[1:] {
		mark := strings.Repeat(".", line.Depth-1) + string("=r~-+"[line.Difference])
		if slices.Contains(al.Divergences, i+1) {
			mark = "!" + mark
		}
		marks = append(marks, mark)
	}
	return strings.Join(marks, " ")
}

func TestAlign(t *testing.T) {
	type steps = []string
	for name, test := range map[string]struct {
		a, b steps
		want string
	}{
		"nothing":        {nil, nil, ""},
		"a call more":    {steps{"ls", "make"}, steps{"ls", "pwd", "id", "make"}, "= !+ + ="},
		"other inputs":   {steps{"ls", "cat a", "{}", "make"}, steps{"ls", "cat b", "make", "make"}, "= !~ - + ="},
		"other results":  {steps{"make => 2 failed", "ls", "sleep 5s"}, steps{"make => 3 failed", "ls", "sleep 9s"}, "!r = !~"},
		"a line number":  {steps{"vet => a.go:12:10: x"}, steps{"vet => a.go:13:10: x"}, "!r"},
		"a shell's wrap": {steps{"bash -lc 'ls -l'", `{"a":1,"b":2}`}, steps{"ls -l", `{"b":2, "a":1}`}, "= ="},
		"ids, times and paths": {
			steps{"cat /w/one/a => ok 0.01s at 2026-01-02T10:00:00.5Z in /w/one", "git commit => [main 3fa9c01] toolu_01AbCdEfG 1767348000 Jan 2 10:00 a", `{"id":"0b0e7d1c-1111-4222-8333-444455556666"}`},
			steps{"cat a => ok 12 ms at 2026-03-04T11:22:33Z in /w/two", "git commit => [main b77d0e2] toolu_02ZyXwVuT 1767349999 Jan 2 11:30 a", `{"id":"aaaaaaaa-1111-4222-8333-000000000000"}`},
			"= = =",
		},
		"what Claude Code printed": {
			steps{"sleep 9 => Running with ID: bcnnyctbq. See /tmp/-w-one/bcnnyctbq.output", "cat bcnnyctbq", "mktemp => /tmp/tmp.jSvvnFNroD 0m0.101s 1% cpu 0.109 total", "ls -la => drwx 3 me ..\n-rw- 41 .git\n-rw- 4 a"},
			steps{"sleep 9 => Running with ID: b7hq2kzzw. See /tmp/-w-two/b7hq2kzzw.output", "cat b7hq2kzzw", "mktemp => /tmp/tmp.Kg41AALoDn 1m2.5s 2% cpu 0.105 total", "ls -la => drwx 4 me ..\n-rw- 42 .git\n-rw- 4 a"},
			"= = = =",
		},
		"a file's size": {steps{"ls -la => drwx 3 me ..\n-rw- 4 a"}, steps{"ls -la => drwx 3 me ..\n-rw- 5 a"}, "!r"},
		"subagents in another order": {
			steps{"x < find", "y < fix", "x: grep a", "y: vi a", "ls"}, steps{"p < fix", "p: vi a", "ls", "q < find", "q: grep a"}, "= .= = .= =",
		},
		"twins in another order": {steps{"x < go", "y < go", "x: a", "y: b"}, steps{"x < go", "y < go", "x: b", "y: a"}, "= .= = .="},
		"inside a subagent":      {steps{"ls", "x < find", "x: a", "x: b"}, steps{"ls", "x < find", "x: a", "x: c"}, "= = .= !.~"},
		"in two agents":          {steps{"x < find", "x: a", "ls"}, steps{"x < find", "x: b", "pwd"}, "= !.~ !~"},
		"another task":           {steps{"x < find", "x: a"}, steps{"x < seek", "x: a", "y < fix", "y: b"}, "!~ .= !+ .+"},
	} {
		if got := picture(Align(attempt(t, "/w/one", test.a...), attempt(t, "/w/two", test.b...))); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestDetailsDifferOnlyWhereTheAttemptsDo(t *testing.T) {
	al := Align(attempt(t, "/w/one", "cat /w/one/a => one in 3ms"), attempt(t, "/w/two", "cat a => two in 4ms"))
	a, b := al.Details(al.Lines[1])
	runtest.Equal(t, "details", []Detail{a, b}, []Detail{{"cat a", "one in <varies>"}, {"cat a", "two in <varies>"}})
}

func TestFilesAreCompared(t *testing.T) {
	a, b := attempt(t, "/w/one"), attempt(t, "/w/two")
	a.Changes = []drivers.Change{{Path: "same", Diff: "+/w/one"}, {Path: "other", Diff: "+a"}, {Path: "left"}}
	b.Changes = []drivers.Change{{Path: "right"}, {Path: "other", Diff: "+b"}, {Path: "same", Diff: "+/w/two"}}
	got := map[string]Difference{}
	for _, file := range Align(a, b).Files {
		got[file.Path] = file.Difference
	}
	runtest.Equal(t, "files", got, map[string]Difference{"same": Same, "other": OtherInput, "left": OnlyA, "right": OnlyB})
}

func TestCommonIsALongestSubsequence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.Custom(func(t *rapid.T) []digest {
			n := rapid.IntRange(0, 200).Draw(t, "length")
			return rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 5), func(n int) digest { return digest(n) }), n, n).Draw(t, "keys")
		})
		as, bs := list.Draw(t, "a"), list.Draw(t, "b")
		lengths := make([]int, len(bs)+1)
		for _, a := range as {
			last := slices.Clone(lengths)
			for j, b := range bs {
				if lengths[j+1] = max(lengths[j], last[j+1]); a == b {
					lengths[j+1] = last[j] + 1
				}
			}
		}
		matches, last := common(as, bs), pair{-1, -1}
		for _, match := range matches {
			if match.a <= last.a || match.b <= last.b || as[match.a] != bs[match.b] {
				t.Fatalf("%v is no common subsequence", matches)
			}
			last = match
		}
		if len(matches) != lengths[len(bs)] {
			t.Fatalf("found %d matches of %d", len(matches), lengths[len(bs)])
		}
	})
}

func TestListsLongerThanAWindow(t *testing.T) {
	as := make([]digest, window+500)
	for i := range as {
		as[i] = digest(i)
	}
	runtest.Equal(t, "matches", len(common(as, as[300:])), len(as)-300)
}

func BenchmarkAlign5000Calls(b *testing.B) {
	side := func(dir string, seed uint64) Attempt {
		dice, steps := rand.New(rand.NewPCG(seed, 0)), make([]string, 5000)
		for i := range steps {
			steps[i] = fmt.Sprintf("go test ./pkg%d => %s", dice.IntN(300), strings.Repeat("ok  "+dir+"/pkg/file.go:12 TestSomething 0.01s\n", 40))
		}
		return attempt(b, dir, steps...)
	}
	left, right := side("/w/one", 1), side("/w/two", 2)
	for b.Loop() {
		Align(left, right)
	}
}
