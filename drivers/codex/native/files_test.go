package native_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/fanloft/fanloft/drivers"
	codex "github.com/fanloft/fanloft/drivers/codex/native"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/expect"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// These tests read files that are written here, in the layouts that Codex has had.

const (
	mainID = "019e5615-9632-7740-b2cf-3061e4ff06e2"
	// Ids sort by time, so these turns are from before and after the thread's start.
	earlierTurn = "019e5615-6261-7712-936a-db8c0fca200d"
	laterTurn   = "019e5615-b2e2-72c1-93cc-b14b70334bc5"
)

func line(kind, payload string) string {
	return `{"timestamp":"2026-05-23T18:25:15.906Z","type":"` + kind + `","payload":{` + payload + "}}\n"
}

func event(kind, members string) string { return line("event_msg", `"type":"`+kind+`",`+members) }

func meta(version, members string) string {
	return line("session_meta", `"id":"`+mainID+`","cwd":"/shop","git":{"branch":"dev"},"cli_version":"`+version+`"`+members)
}

func tokens(n int64) string {
	return fmt.Sprintf(`{"input_tokens":%d,"cached_input_tokens":%d,"output_tokens":%d}`, 13*n, 3*n, n)
}

func count(total, last int64) string {
	return event("token_count", `"info":{"total_token_usage":`+tokens(total)+`,"last_token_usage":`+tokens(last)+`}`)
}

func usageRecord(n int64) string {
	return line("token_usage_record", fmt.Sprintf(`"response_id":"r%d","usage":%s`, n, tokens(n)))
}

func item(members string) string { return event("item_completed", `"item":{`+members+`}`) }

func call(kind, name, member, input string) string {
	return line("response_item", fmt.Sprintf(`"type":%q,"call_id":"c","name":%q,%q:%q`, kind, name, member, input))
}

func output(text string) string {
	return line("response_item", fmt.Sprintf(`"type":"function_call_output","call_id":"c","output":%q`, text))
}

var (
	began   = event("task_started", `"turn_id":"`+laterTurn+`"`)
	ended   = event("task_complete", `"last_agent_message":"Over."`)
	current = meta("0.177.3", `,"history_mode":"paginated"`)
	greeted = item(`"type":"UserMessage","content":[{"type":"text","text":"Hello"}]`)
)

var layouts = map[string]struct {
	text   string
	billed drivers.Usage
	want   []string
}{
	"current": {
		current + began + line("turn_context", `"model":"gpt-5.5","effort":"high","approval_policy":"never"`) + greeted +
			call("function_call", "exec_command", "arguments", `{"cmd":"make"}`) + usageRecord(1) +
			output("Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\nbuilding\n") + count(900, 1) + ended +
			item(`"type":"CommandExecution","id":"c","command":["sh","-c","make it"],"cwd":"file:///my%20shop","status":"failed","exit_code":2`),
		cost(1),
		[]string{`"model":"gpt-5.5","effort":"high","mode":"never"`, `"command":"make"`, `tool-output {"id":"c","text":"building\n"}`, "turn-ended", `"sh -c 'make it'","dir":"/my shop"`, `"failed":true`},
	},
	"a script that fails by itself": {
		current + began + greeted + call("custom_tool_call", "exec", "input", "boom()") + output("Script failed\nWall time 0 seconds\nOutput:\nno boom"),
		drivers.Usage{},
		[]string{"running boom()", `"name":"exec"`, `"failed":true,"text":"no boom"`},
	},
	"a turn that fails": {
		current + began + greeted + event("task_complete", `"error":{"message":"out of quota"}`),
		drivers.Usage{},
		[]string{`"warning":true,"text":"the turn failed: out of quota"`, "turn-ended"},
	},
	"a fork that points at its history": {
		meta("0.177.3", `,"history_mode":"paginated","forked_from_id":"old","history_base":{"thread_id":"old"}`) + count(800, 5) + began + greeted + usageRecord(2) + count(802, 2),
		cost(2),
		[]string{"forked from the session old", "Hello"},
	},
	"counts that repeat": {
		meta("0.104.0", "") + began + event("user_message", `"message":"Hello"`) + event("token_count", `"info":null`) + count(1, 1) + count(1, 1) +
			call("custom_tool_call", "apply_patch", "input", "*** Begin Patch\n*** Add File: a\n+x\n+y\n*** Update File: b\n*** Move to: c\n@@\n-1\n+2\n*** Delete File: d\n*** End Patch") +
			output(`{"output":"no such file","metadata":{"exit_code":1}}`) + count(3, 2) + count(3, 2) +
			call("function_call", "update_plan", "arguments", `{"plan":[{"step":"fix","status":"in_progress"}]}`) + event("agent_message", `"message":"Hi"`),
		cost(3),
		[]string{`[{"path":"a","new":"x\ny\n"},{"path":"b","moveTo":"c","diff":"@@\n-1\n+2\n"},{"path":"d","delete":true}]`, `"failed":true,"text":"no such file"`, `"active":true`, `"text":"Hi"`},
	},
	"a fork that copies its history and counters": {
		meta("0.130.0", `,"forked_from_id":"old"`) + line("session_meta", `"id":"old"`) +
			event("task_started", `"turn_id":"`+earlierTurn+`"`) + event("user_message", `"message":"Copied"`) + count(8, 8) + ended +
			began + event("user_message", `"message":"Hello"`) + count(8, 8) + count(12, 4),
		cost(4),
		[]string{"forked from", "Hello"},
	},
	"the oldest": {
		`{"id":"` + mainID + `","timestamp":"2025-06-01T10:00:00Z","instructions":null}` + "\n" + `{"record_type":"state"}` + "\n" +
			`{"type":"message","role":"user","content":[{"type":"input_text","text":"<environment_context>Copied"}]}` + "\n" +
			`{"type":"message","role":"user","content":[{"type":"input_text","text":"Hello"}]}` + "\n" +
			`{"type":"function_call","call_id":"c","name":"shell","arguments":"{\"command\":[\"ls\",\"-l\"]}"}` + "\n" +
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Hi"}]}` + "\n",
		drivers.Usage{},
		[]string{"Hello", `"command":"ls -l"`, `"text":"Hi"`},
	},
	"damaged, and in another order": {
		"\ufeff" + strings.ReplaceAll(current+"\nnot JSON\n"+usageRecord(64)[:90]+"\n"+line("novelty", `"a":1`)+greeted, "\n", "\r\n") +
			`{"payload": {"usage": ` + tokens(1) + `}, "type": "token_usage_record"}` + "\n" + strings.TrimSpace(usageRecord(2)),
		cost(1),
		[]string{"Hello"},
	},
}

func write(t testing.TB, dir, name, text string) string {
	path := filepath.Join(dir, name)
	expect.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

const rolloutName = "sessions/2026/05/23/rollout-2026-05-23T18-25-15-" + mainID

func TestLayouts(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			home, path := codex.NewHome(dir), write(t, dir, rolloutName+".jsonl", layout.text)
			h, events := scanAll(t, home), read(home.Read(mainID), []string{path})
			expect.Equal(t, "the digest's tokens", h.billed[mainID], layout.billed)
			expect.Equal(t, "the stream's tokens", events.Spent(drivers.Main), layout.billed)
			expect.Equal(t, "the prompt", h.digests[mainID].Prompt, "Hello")
			expect.Equal(t, "copied text is shown", strings.Contains(events.String(), "Copied"), false)
			inOrder(t, events.String(), layout.want...)
		})
	}
}

func TestARewindIsTheSameSessionAndIsBilledWhole(t *testing.T) {
	dir := t.TempDir()
	home := codex.NewHome(dir)
	write(t, dir, rolloutName+".jsonl", current+began+greeted+usageRecord(1)+count(1, 1)+usageRecord(2)+count(3, 2)+ended)
	write(t, dir, rolloutName+"_"+laterTurn+".jsonl", current+count(1, 1)+began+usageRecord(4)+count(5, 4))
	write(t, dir, "session_index.jsonl", `{"id":"`+mainID+`","thread_name":"First"}`+"\n"+`{"id":"`+mainID+`","thread_name":"Second"}`+"\n")
	h := scanAll(t, home)
	events := read(home.Read(mainID), h.filesOf(mainID))
	expect.Equal(t, "tokens", []drivers.Usage{h.billed[mainID], events.Spent(drivers.Main)}, []drivers.Usage{cost(7), cost(7)})
	expect.Equal(t, "titles", h.titles, map[string]string{mainID: "Second"})
	expect.Equal(t, "its place", []any{h.digests[mainID].Folder, h.digests[mainID].Branch, h.digests[mainID].MidTurn}, []any{"/shop", "dev", true})
	inOrder(t, events.String(), "turn-ended", "rewound", "turn-started")
}

func TestTheLastWordsAreThoseOfThePresentTurn(t *testing.T) {
	says := item(`"type":"AgentMessage","id":"m","content":[{"type":"Text","text":"So far."}]`)
	for name, test := range map[string]struct{ lines, want string }{
		"an item":         {says, "So far."},
		"an older event":  {event("agent_message", `"message":"So far."`), "So far."},
		"an earlier turn": {says + event("task_complete", `"last_agent_message":"So far."`) + began, ""},
	} {
		dir := t.TempDir()
		write(t, dir, rolloutName+".jsonl", current+began+greeted+test.lines)
		expect.Equal(t, name, scanAll(t, codex.NewHome(dir)).digests[mainID].LastText, test.want)
	}
}

func TestAFileThatIsArchivedAndCompressedIsNotReadTwice(t *testing.T) {
	dir, start := t.TempDir(), current+began+greeted+usageRecord(1)
	home, path := codex.NewHome(dir), write(t, dir, rolloutName+".jsonl", start)
	reader := home.Read(mainID)
	read(reader, []string{path})

	expect.NoError(t, os.Remove(path))
	encoder, err := zstd.NewWriter(nil)
	expect.NoError(t, err)
	write(t, dir, "archived_sessions/"+filepath.Base(path)+".zst", string(encoder.EncodeAll([]byte(start+usageRecord(2)), nil)))
	h := scanAll(t, home)
	expect.Equal(t, "the digest's tokens", h.billed[mainID], cost(3))
	expect.Equal(t, "the new tokens", read(reader, h.filesOf(mainID)).Spent(drivers.Main), cost(2))
}

func TestAReviewerIsBilledButNotShown(t *testing.T) {
	dir := t.TempDir()
	home := codex.NewHome(dir)
	write(t, dir, rolloutName+".jsonl", current+began+greeted)
	write(t, dir, "sessions/rollout-"+laterTurn+".jsonl",
		line("session_meta", `"id":"`+laterTurn+`","parent_thread_id":"`+mainID+`","source":{"subagent":"review"}`)+began+usageRecord(2)+ended)
	h := scanAll(t, home)
	events := read(home.Read(mainID), h.filesOf(mainID))
	expect.Equal(t, "hidden", h.digests[laterTurn].Hidden, true)
	expect.Equal(t, "tokens", events.Spent(drivers.Main), cost(2))
	expect.Equal(t, "subagents", dt.All[*drivers.Spawn](events), nil)
}

// However a file is cut into pieces, its digest is the same, and bills what its stream does.
func FuzzRollout(f *testing.F) {
	for _, layout := range layouts {
		f.Add(layout.text, uint(len(layout.text)/2))
	}
	f.Add(current+call("function_call", "request_user_input", "arguments", `{"questions":[{"id":"a"}]}`)+output(`{"answers":{"a":{}}}`)+
		item(`"type":"SubAgentActivity","id":"s","kind":"started","agent_thread_id":"k"`)+item(`"type":"Novelty","id":"n","more":1`), uint(0))
	dir := f.TempDir()
	home := codex.NewHome(dir)
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		var whole, pieces native.Digest
		path := write(t, dir, rolloutName+".jsonl", text[:cut%uint(len(text)+1)])
		expect.NoError(t, home.Scan(path, &pieces))
		write(t, dir, rolloutName+".jsonl", text)
		expect.NoError(t, cmp.Or(home.Scan(path, &pieces), home.Scan(path, &whole)))
		expect.Equal(t, "the calls", pieces.Calls, whole.Calls)
		expect.Equal(t, "the rest", []any{pieces.ID, pieces.Prompt, pieces.MidTurn}, []any{whole.ID, whole.Prompt, whole.MidTurn})

		var streamed native.Digest
		for event := range home.Read(whole.ID).Read([]string{path}) {
			if call, ok := event.Body.(*native.Call); ok {
				streamed.Add(*call)
			}
			jsonx.Encode(event.Body) // which panics on what the journal could not hold
		}
		expect.Equal(t, "the stream's calls", streamed.Calls, whole.Calls)
	})
}

// benchmarkHistory writes a session of 20 MB. Each call's output is there twice, as in real files.
func benchmarkHistory(b *testing.B) (*codex.Home, string) {
	listing := strings.Repeat("internal/fetch/retry.go:14: the retry loop returns \"early\"\n", 40)
	round := line("response_item", `"type":"reasoning","encrypted_content":"`+strings.Repeat("gAAAAB", 250)+`"`) +
		call("function_call", "exec_command", "arguments", `{"cmd":"rg retry"}`) +
		line("token_usage_record", fmt.Sprintf(`"thread_id":%[1]q,"turn_id":%[1]q,"session_id":%[1]q,"response_id":"r","model":"m","usage":%[2]s,"turn_token_usage":%[2]s,"thread_token_usage":%[2]s`, mainID, tokens(900))) +
		item(fmt.Sprintf(`"type":"CommandExecution","id":"c","command":["sh","-c","rg retry"],"status":"completed","exit_code":0,"aggregated_output":%q`, listing)) +
		output(listing) + count(900, 900)
	dir, text := b.TempDir(), current+began+greeted+strings.Repeat(round, 20<<20/len(round))
	b.SetBytes(int64(len(text)))
	return codex.NewHome(dir), write(b, dir, rolloutName+".jsonl", text)
}

func BenchmarkScan(b *testing.B) {
	home, path := benchmarkHistory(b)
	for b.Loop() {
		expect.NoError(b, home.Scan(path, &native.Digest{}))
	}
}

func BenchmarkRead(b *testing.B) {
	home, path := benchmarkHistory(b)
	for b.Loop() {
		for range home.Read(mainID).Read([]string{path}) { //nolint:revive // Reading is the work.
		}
	}
}
