package load

import (
	"fmt"
	"io"
	"time"
)

// LastWords end each session, after its number.
const LastWords = "That is all for session"

// SessionID is the id of session n.
func SessionID(n int) string { return fmt.Sprintf("%08x-0000-4000-8000-000000000000", n) }

// WriteSession writes some size bytes of a made-up session, as Claude Code stores
// one: turns of ten calls, where each reply takes a line for each of its blocks
// and each result is there twice.
func WriteSession(out io.Writer, n int, folder string, started time.Time, size int) error {
	s, written, parent := newScript(out, 0), 0, "null"
	entry := func(kind, members string, args ...any) {
		s.lines++
		id := fmt.Sprintf(`"%08x-0000-4000-8000-%012x"`, n, s.lines)
		length, _ := fmt.Fprintf(s.out, `{"parentUuid":%s,"isSidechain":false,%s,"type":%q,"uuid":%s,"timestamp":%q,`+
			`"userType":"external","entrypoint":"cli","cwd":%q,"sessionId":%q,"version":"2.1.358","gitBranch":"main"}`+"\n",
			parent, fmt.Sprintf(members, args...), kind, id, started.Add(time.Duration(s.lines)*time.Second).UTC().Format(time.RFC3339), folder, SessionID(n))
		written, parent = written+length, id
	}
	reply := func(call int, stop, block string) {
		entry("assistant", `"message":{"id":"msg_%[1]d_%[2]d","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[%[3]s],"stop_reason":%[4]q,`+
			`"usage":{"input_tokens":12,"cache_creation_input_tokens":900,"cache_read_input_tokens":41000,"output_tokens":180}},"requestId":"req_%[1]d_%[2]d"`,
			n, call, block, stop)
	}
	call := 0
	for ; call == 0 || written < size; call++ {
		if call%10 == 0 {
			entry("user", `"message":{"role":"user","content":"Go on with session %d."}`, n)
		}
		reply(call, "tool_use", fmt.Sprintf(`{"type":"text","text":"%s"}`, s.text(40, 300)))
		reply(call, "tool_use", fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","name":"Bash","input":{"command":"%s"}}`, n, call, s.text(10, 90)))
		entry("user", `"message":{"role":"user","content":[{"tool_use_id":"toolu_%d_%d","type":"tool_result","content":"%[3]s"}]},"toolUseResult":{"stdout":"%[3]s","stderr":""}`,
			n, call, s.text(100, 4000))
	}
	reply(call, "end_turn", fmt.Sprintf(`{"type":"text","text":"%s %d."}`, LastWords, n))
	return s.out.Flush()
}
