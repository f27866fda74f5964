package load

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

// A script writes the lines. Its dice are seeded, so a load is always the same.
type script struct {
	out    *bufio.Writer
	dice   *rand.Rand
	agents []agent
	lines  int
	prose  []byte
}

type agent struct {
	// who is its attribution, and under the member that names its spawning call.
	who, under string
	// call is the line of its last call, which was of this tool.
	call int
	tool string
}

// parentOf gives each agent four children, so that a fifth subagent nests.
func parentOf(i int) int { return (i - 1) / 4 }

func newScript(out io.Writer, subagents int) *script {
	s := &script{out: bufio.NewWriterSize(out, 64<<10), dice: rand.New(rand.NewPCG(1, 2))}
	s.agents = []agent{{who: `{"id":"a0","role":"main"}`}}
	for i := 1; i <= subagents; i++ {
		s.agents = append(s.agents, agent{
			who:   fmt.Sprintf(`{"id":"a%d","role":"subagent","parentId":"a%d","spawnToolUseId":"s%[1]d","name":"helper-%[1]d"}`, i, parentOf(i)),
			under: fmt.Sprintf(`,"parentToolUseId":"s%d"`, i),
		})
	}
	return s
}

// progress writes an event. A failure to write sticks, so any later one reports it.
func (s *script) progress(a *agent, kind, members string, args ...any) error {
	s.lines++
	fmt.Fprintf(s.out, `{"type":"progress","id":"p%d","kind":"%s","payload":{`, s.lines, kind)
	fmt.Fprintf(s.out, members, args...)
	_, err := fmt.Fprintf(s.out, `},"agent":%s}`+"\n", a.who)
	return err
}

func (s *script) begin() {
	fmt.Fprintln(s.out, `{"type":"ready","agentId":"load","model":"made-up"}`)
	for i := 1; i < len(s.agents); i++ {
		parent := &s.agents[parentOf(i)]
		_ = s.progress(parent, "tool-call", `"name":"Agent","toolUseId":"s%d","input":{"prompt":"Take share %[1]d"}%s`, i, parent.under)
		_ = s.progress(parent, "agent-spawn", `"agent":%s,"prompt":"Take share %d"`, s.agents[i].who, i)
	}
}

var tools = []struct{ name, argument string }{{"Bash", "command"}, {"Read", "file_path"}, {"Edit", "new_string"}, {"Grep", "pattern"}}

// work writes event i of n. The agents take turns, and each goes round: a
// message, two calls with their results, and what that used.
func (s *script) work(i, n int) error {
	a, lastTurn := &s.agents[i%len(s.agents)], i+len(s.agents) >= n
	switch step := i / len(s.agents) % 6; {
	case step == 5:
		return s.progress(a, "usage", `"input":%d,"output":%d,"cacheRead":%d,"cacheCreation":0,"label":"after %s"`,
			s.between(20, 420), s.between(30, 630), s.between(2000, 22000), a.tool)
	case step == 2 || step == 4:
		return s.progress(a, "tool-result", `"name":"%s","toolUseId":"c%d","isError":%t,"content":[],"text":"%s"%s`,
			a.tool, a.call, s.dice.IntN(25) == 0, s.text(20, 360), a.under)
	case step == 0 || lastTurn:
		return s.progress(a, "agent-message", `"text":"%s"%s`, s.text(40, 300), a.under)
	}
	tool := tools[s.dice.IntN(len(tools))]
	a.tool, a.call = tool.name, s.lines
	return s.progress(a, "tool-call", `"name":"%s","toolUseId":"c%d","input":{"%s":"%s"}%s`, a.tool, a.call, tool.argument, s.text(10, 90), a.under)
}

func (s *script) between(least, most int) int { return least + s.dice.IntN(most-least) }

// phrases are escaped for JSON. Like real output they have code, tabs, quotes,
// line breaks, accents and wide characters.
var phrases = []string{
	"the cache entry ", "is evicted before ", "its last reader has left. ", `\n`, "for _, key := range c.stale() { ",
	`\tdelete(c.entries, key) // old\n`, "ok  pkg/store 1.207s ", `wanted \"2\" readers `, "déjà vu à Köln ", "結果を保存 ", "→ cached ",
}

func (s *script) text(least, most int) []byte {
	s.prose = s.prose[:0]
	for length := s.between(least, most); len(s.prose) < length; {
		s.prose = append(s.prose, phrases[s.dice.IntN(len(phrases))]...)
	}
	return s.prose
}

// ask sends prompt n, and returns when it did.
func (s *script) ask(n int) time.Time {
	now := time.Now()
	fmt.Fprintf(s.out, `{"type":"interrupt","kind":"approve","id":"q%d","request":"Run the tests?",`+
		`"context":{"tool":{"name":"Bash","input":{"command":"go test ./... %s%d"}}}}`+"\n", n, Stamp, now.UnixMicro())
	s.out.Flush()
	return now
}

func (s *script) withdraw(n int) {
	fmt.Fprintf(s.out, `{"type":"withdraw","id":"q%d"}`+"\n", n)
	s.out.Flush()
}

func (s *script) end() error {
	for i := len(s.agents) - 1; i > 0; i-- {
		parent := &s.agents[parentOf(i)]
		_ = s.progress(parent, "tool-result", `"name":"Agent","toolUseId":"s%d","isError":false,"content":[],"text":"Done."%s`, i, parent.under)
		_ = s.progress(parent, "agent-completed", `"agentId":"a%d","status":"completed"`, i)
	}
	fmt.Fprintln(s.out, `{"type":"done"}`)
	return s.out.Flush()
}
