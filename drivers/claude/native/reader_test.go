package native

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	ct "github.com/fanloft/fanloft/drivers/claude/claudetest"
	"github.com/fanloft/fanloft/drivers/native"
)

const main = drivers.Main

// story returns a session's events in short, without those that only count tokens.
func story(home Home, reader native.Reader) (lines []string, spent map[string]drivers.Usage) {
	var paths []string
	for _, file := range home.Files() {
		paths = append(paths, file.Path)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return len(home.describe(a).agent) - len(home.describe(b).agent) })
	spent, billed := map[string]drivers.Usage{}, map[uint64]drivers.Usage{}
	for event := range reader.Read(paths) {
		var what string
		switch b := event.Body.(type) {
		case *native.Call:
			spent[event.Agent], billed[b.Key] = spent[event.Agent].Plus(b.Usage.Since(billed[b.Key])), billed[b.Key].Max(b.Usage)
			continue
		case *drivers.Context, *drivers.Identity, *native.TurnStarted, *drivers.ToolResult:
			continue
		case *native.UserMessage:
			what = "> " + b.Text
		case *drivers.Message:
			what = b.Text
		case *drivers.Notice:
			what = "(" + b.Text[:min(len(b.Text), 28)] + ")"
		case *drivers.ToolCall:
			what = b.Name
		case *drivers.Spawn:
			what = strings.TrimSpace(fmt.Sprintf("spawned %s %s", b.Parent, b.CallID))
		case *drivers.Completed:
			what = string(b.Status)
		case *native.Decided:
			what = fmt.Sprintf("%s terminal=%t ifAsked=%t", b.Answer.Outcome, b.InTerminal, b.IfAsked)
		default:
			what = b.Kind()
		}
		lines = append(lines, strings.TrimPrefix(event.Agent+": "+what, ": "))
	}
	return lines, spent
}

func TestReader(t *testing.T) {
	type object = ct.Object
	type spent = map[string]drivers.Usage
	sidechain := func(row object, parent any) object {
		return ct.With(row, object{"isSidechain": true, "parentUuid": parent})
	}
	for name, c := range map[string]struct {
		write func(s *ct.Session)
		want  string
		spent spent
	}{
		"a message's rows count once": {func(s *ct.Session) {
			s.Write(main, ct.User("go"), ct.Reply("m1", 1, "tool_use", object{"type": "text", "text": "first"}), ct.Runs("m1", 2, "ls"),
				ct.Result("m1", "a"), ct.Says("m2", 4, "done"))
		}, "> go|first|Bash|done|turn-ended", spent{main: ct.Tokens(6)}},
		"what is not the user's words": {func(s *ct.Session) {
			s.Write(main, ct.With(ct.User("meta"), object{"isMeta": true}), ct.With(ct.User("summary"), object{"isCompactSummary": true}),
				ct.With(ct.User("peer"), object{"origin": object{"kind": "peer"}}), ct.User("<local-command-stdout>x"),
				ct.User("<command-name>/model</command-name><command-args>opus</command-args>"), ct.User("<bash-input>ls</bash-input>"),
				ct.User([]object{{"type": "text", "text": "<ide_opened_file>a"}, {"type": "text", "text": "real"}}),
				object{"type": "attachment", "attachment": object{"type": "queued_command", "prompt": "and this"}},
				ct.User("[Request interrupted by user]"))
		}, "(/model opus)|(! ls)|> real|> and this|(interrupted in its own termi)|turn-ended", spent{}},
		"a row comes once, unless it has no time": {func(s *ct.Session) {
			timed, untimed := s.Lines(ct.User("go")), `{"type":"system","subtype":"compact_boundary"}`+"\n"
			s.Append(s.Path(main), timed+timed+untimed+untimed)
		}, "> go|(the conversation was compact)|(the conversation was compact)", spent{}},
		"unknown and damaged rows": {func(s *ct.Session) {
			s.Append(s.Path(main), "[]\n{\"type\":\"assistant\",\"message\":7}\n{\"type\":\"user\"\n\x00\n")
			s.Write(main, object{"type": "of-tomorrow"}, ct.User("go"))
		}, "> go", spent{}},
		"nested in the background": {func(s *ct.Session) {
			s.Write(main, ct.User("go"), ct.Delegates("m1", 1, "a"), ct.Launched("m1", "a"), ct.Says("m2", 2, "waiting"))
			s.Spawn("a", "", "m1")
			s.Write("a", ct.Delegates("m3", 4, "bb"))
			s.Spawn("bb", "a", "m3")
			s.Write("a", ct.Launched("m3", "bb"), ct.Says("m4", 8, "a waits"))
			s.Write(main, ct.Notified("bb", "killed"), ct.Notified("a", "completed"), ct.Notified("a-shell", "completed"))
			s.Write("a", ct.Says("m5", 16, "again"))
			s.Write(main, ct.Notified("a", "failed"), ct.Says("m6", 32, "over"))
		}, "> go|Agent|a: spawned  m1|waiting|a: Agent|bb: spawned a m3|a: a waits|bb: cancelled|a: completed|a: spawned|a: again|a: failed|over|turn-ended",
			spent{main: ct.Tokens(35), "a": ct.Tokens(28)}},
		"a fork repeats its parent's message": {func(s *ct.Session) {
			s.Write(main, ct.Delegates("m1", 1, "a"), ct.Launched("m1", "a"))
			s.Write("a", object{"type": "fork-context-ref"}, ct.Delegates("m1", 1, "a"), ct.Result("m1", "you"), ct.Says("m2", 2, "twin"))
		}, "Agent|a: spawned  m1|a: twin", spent{main: ct.Tokens(1), "a": ct.Tokens(2)}},
		"a workflow": {func(s *ct.Session) {
			dir := filepath.Join(filepath.Dir(s.Path("a")), "workflows", "run")
			s.Append(filepath.Join(dir, "agent-a.jsonl"), s.Lines(ct.User("task"), ct.Runs("m1", 1, "ls")))
			s.Append(filepath.Join(dir, "journal.jsonl"), `{"type":"result","agentId":"a"}`+"\n")
		}, "a: spawned|a: Bash|a: completed", spent{"a": ct.Tokens(1)}},
		"a rewind, a compaction and a forked session": {func(s *ct.Session) {
			s.Write(main, ct.With(ct.Says("m1", 1, "copied"), object{"requestSessionId": "first"}),
				ct.With(ct.User("one"), object{"parentUuid": "p"}), ct.With(ct.User("two"), object{"parentUuid": "p"}),
				object{"type": "system", "subtype": "compact_boundary"})
			s.Append(filepath.Join(filepath.Dir(s.Path("a")), "model-calls", "calls.jsonl.record"), s.Lines(
				object{"type": "attachment", "agentId": "model-calls", "attachment": object{"came": object{"usage": object{"input_tokens": 7}}}}))
		}, "(this session is a fork of fi)|copied|turn-ended|> one|(the conversation was rewound)|> two|(the conversation was compact)", spent{main: {Input: 7}}},
		"outcomes": {func(s *ct.Session) {
			s.Write(main, ct.Runs("a", 0, "a"), ct.Decided("a", "accept", "user_temporary"), ct.Runs("b", 0, "b"), ct.Decided("b", "reject", "hook"),
				ct.Runs("c", 0, "c"), ct.Decided("c", "accept", "config"), ct.Runs("d", 0, "d"), ct.With(ct.Result("d", "no"), object{"toolDenialByPerson": true}))
		}, "Bash|approved terminal=true ifAsked=false|Bash|denied terminal=false ifAsked=false|Bash|approved terminal=false ifAsked=true|Bash|denied terminal=true ifAsked=false", spent{}},
		"version 1 keeps subagents in the main file": {func(s *ct.Session) {
			s.Write(main, ct.Delegates("m1", 1, "a"), ct.With(sidechain(ct.User("the task of a"), nil), object{"uuid": "u"}),
				sidechain(ct.Says("m2", 2, "found"), "lost"), ct.Result("m1", "found"))
		}, "Agent|inline-u: spawned  m1|inline-u: found|inline-u: completed", spent{main: ct.Tokens(1), "inline-u": ct.Tokens(2)}},
		"version 2.0 keeps them beside it": {func(s *ct.Session) {
			s.Write(main, ct.Delegates("m1", 1, "a"))
			s.Append(filepath.Join(filepath.Dir(s.Path(main)), "agent-a.jsonl"), s.Lines(ct.User("the task of a"), ct.Says("m2", 2, "found")))
			s.Append(filepath.Join(filepath.Dir(s.Path(main)), "agent-w.jsonl"), s.Lines(ct.User(warmup), ct.Says("m3", 4, "ready")))
			s.Write(main, ct.Result("m1", "found"))
		}, "Agent|a: spawned  m1|a: found|a: completed", spent{main: ct.Tokens(1), "a": ct.Tokens(2)}},
	} {
		t.Run(name, func(t *testing.T) {
			home := Home{t.TempDir()}
			c.write(ct.New(t, home.Dir, "s"))
			lines, spent := story(home, home.Read("s"))
			if got := strings.Join(lines, "|"); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if !reflect.DeepEqual(spent, c.spent) {
				t.Errorf("spent %v, want %v", spent, c.spent)
			}
		})
	}
}

// FuzzFiles holds that no file breaks the reader or the scanner, and that it makes
// no difference where a scan pauses.
func FuzzFiles(f *testing.F) {
	s := ct.New(f, "", "s")
	f.Add([]byte(s.Lines(ct.User("go"), ct.Delegates("m1", 1, "a"), ct.Launched("m1", "a"), ct.Notified("a", "completed"), ct.Says("m2", 2, "done"),
		ct.Object{"type": "custom-title", "customTitle": "t"}, ct.Object{"type": "cost-state", "totalCostUSD": 1})),
		[]byte(s.Lines(ct.User("task"), ct.Runs("m3", 3, "ls"), ct.Decided("m3", "accept", "hook"))), uint(300))
	f.Add([]byte(s.Lines(ct.With(ct.Says("m", 1, "x"), ct.Object{"isSidechain": true}))), []byte(`{"type":"fork-context-ref"}`+"\n"), uint(0))
	f.Fuzz(func(t *testing.T, own, sub []byte, pause uint) {
		home := Home{t.TempDir()}
		s := ct.New(t, home.Dir, "s")
		cut := pause % uint(len(own)+1)
		var paused, whole native.Digest
		for _, part := range [][]byte{own[:cut], own[cut:]} {
			s.Append(s.Path(main), string(part))
			_ = home.Scan(s.Path(main), &paused)
		}
		if err := home.Scan(s.Path(main), &whole); err != nil || !reflect.DeepEqual(paused, whole) {
			t.Fatalf("%v\npaused %+v\nwhole  %+v", err, paused, whole)
		}
		s.Append(s.Path("a"), string(sub))
		story(home, home.Read("s"))
		followCalls(s.Path("a"))
	})
}

func TestFilesLeavesOutWhatIsNoTranscript(t *testing.T) {
	home := Home{t.TempDir()}
	s := ct.New(t, home.Dir, "s")
	s.Write(main, ct.User("go"))
	s.Spawn("a", "", "m1")
	s.Append(filepath.Join(home.projects(), "-work-shop", "s", "tool-results", "x.jsonl"), "{}\n")
	if err := os.Symlink("nowhere", filepath.Join(home.projects(), "-work-shop", "link.jsonl")); err != nil {
		t.Fatal(err)
	}
	if files := home.Files(); len(files) != 2 {
		t.Errorf("got %v", files)
	}
}
