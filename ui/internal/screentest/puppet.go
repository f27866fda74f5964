package screentest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
)

// The puppet is a shell that takes its commands from the test, through a FIFO.
const puppetScript = `dir="$HOME/puppets/$LUX_CASE_ID"
mkdir -p "$dir" && mkfifo "$dir/strings" && exec sh "$dir/strings"`

// An Object is a piece of lux-jsonl.
type Object = map[string]any

// An Agent is a main agent or a subagent that the test plays.
type Agent struct {
	*puppet
	who Object
}

type puppet struct {
	p       *Project
	strings *os.File
	// heard is the file with all that fanloft has sent.
	heard  string
	lastID int
}

// Agent waits for a case's agent to start, and makes it ready. After a rerun,
// call it again.
func (p *Project) Agent(caseID string) *Agent {
	p.t.Helper()
	fifo := filepath.Join(p.Home, "puppets", caseID, "strings")
	a := &Agent{&puppet{p: p, heard: filepath.Join(p.t.TempDir(), "heard")}, Object{"id": "main", "role": "main"}}
	p.Until("the agent of "+caseID+" to start", func() bool {
		a.strings, _ = os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return a.strings != nil
	})
	p.t.Cleanup(func() { a.strings.Close() })
	// The shell may still be on its way out of open, but it has the FIFO.
	p.must(os.Remove(fifo))
	a.Shell("exec 3<&0; cat <&3 >" + quote(a.heard) + " &")
	return a.sends(Object{"type": "ready", "agentId": "puppet", "model": "marionette"})
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Shell has the agent's process run a line of sh, in its workspace.
func (a *Agent) Shell(line string) *Agent {
	a.p.t.Helper()
	_, err := a.strings.WriteString(line + "\n")
	a.p.must(err)
	return a
}

// sends prints a line of the protocol.
func (a *Agent) sends(message Object) *Agent {
	a.p.t.Helper()
	line, err := json.Marshal(message, json.Deterministic(true))
	a.p.must(err)
	return a.Shell(`printf '%s\n' ` + quote(string(line)))
}

func (a *Agent) newID() string {
	a.lastID++
	return fmt.Sprint("id", a.lastID)
}

func (a *Agent) progress(kind string, payload Object) *Agent {
	a.p.t.Helper()
	return a.sends(Object{"type": "progress", "id": a.newID(), "kind": kind, "agent": a.who, "payload": payload})
}

// Says sends a message.
func (a *Agent) Says(text string) *Agent { return a.progress("agent-message", Object{"text": text}) }

// Thinks sends a thought.
func (a *Agent) Thinks(text string) *Agent { return a.progress("reasoning", Object{"text": text}) }

// Spends reports the tokens of one call to the model.
func (a *Agent) Spends(input, output int) *Agent {
	return a.progress("usage", Object{"input": input, "output": output, "cacheRead": 0, "cacheCreation": 0})
}

// Spawns starts a subagent with a task.
func (a *Agent) Spawns(name, task string) *Agent {
	child := &Agent{a.puppet, Object{"id": name, "role": "subagent", "name": name, "parentId": a.who["id"]}}
	a.progress("agent-spawn", Object{"agent": child.who, "prompt": task})
	return child
}

// Finishes ends a subagent or, for the main agent, the case.
func (a *Agent) Finishes() {
	if a.who["role"] == "main" {
		a.sends(Object{"type": "done"})
	} else {
		a.progress("agent-completed", Object{"agentId": a.who["id"], "status": "completed"})
	}
}

// A Call is a tool call that has no result yet.
type Call struct {
	agent *Agent
	id    string
}

// Calls starts a tool.
func (a *Agent) Calls(tool string, input Object) Call {
	call := Call{a, a.newID()}
	a.progress("tool-call", Object{"name": tool, "toolUseId": call.id, "input": input})
	return call
}

// Runs starts a command, without asking.
func (a *Agent) Runs(command string) Call { return a.Calls("Bash", Object{"command": command}) }

// Returns ends the call well.
func (c Call) Returns(output string) {
	c.agent.progress("tool-result", Object{"toolUseId": c.id, "text": output})
}

// Fails ends the call badly.
func (c Call) Fails(output string) {
	c.agent.progress("tool-result", Object{"toolUseId": c.id, "text": output, "isError": true})
}

// A Request is a prompt that the agent has raised.
type Request struct {
	agent *Agent
	id    string
}

// Interrupts raises a prompt with these fields.
func (a *Agent) Interrupts(fields Object) Request {
	request := Request{a, a.newID()}
	message := Object{"type": "interrupt", "id": request.id, "agent": a.who}
	maps.Copy(message, fields)
	a.sends(message)
	return request
}

// AsksToUse asks for the approval of a tool call.
func (a *Agent) AsksToUse(tool string, input Object) Request {
	return a.Interrupts(Object{"kind": "approve", "request": "", "context": Object{"tool": Object{"name": tool, "input": input}}})
}

// AsksToRun asks for the approval of a command.
func (a *Agent) AsksToRun(command string) Request {
	return a.AsksToUse("Bash", Object{"command": command})
}

// A Question takes free text, or one of its choices, or with Several any of them.
type Question struct {
	Header, Text string
	Choices      []string
	Several      bool
}

// Asks puts questions in one prompt.
func (a *Agent) Asks(questions ...Question) Request {
	var list []Object
	for _, q := range questions {
		var options []Object
		for _, label := range q.Choices {
			options = append(options, Object{"label": label})
		}
		list = append(list, Object{"header": q.Header, "question": q.Text, "options": options, "multiSelect": q.Several})
	}
	return a.Interrupts(Object{"kind": "ask", "question": questions[0].Text, "context": Object{"questions": list}})
}

// Withdraw takes the prompt back.
func (r Request) Withdraw() { r.agent.sends(Object{"type": "withdraw", "id": r.id}) }

// A Reply is what an agent received for a prompt.
type Reply struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Text   string `json:"text"`
	Reason string `json:"reason"`
	Input  struct {
		Command string `json:"command"`
	} `json:"input"`
	Payload any `json:"payload"`
}

// Replies returns what has come for this prompt so far.
func (r Request) Replies() (replies []Reply) {
	for line := range strings.Lines(r.agent.p.Read(r.agent.heard)) {
		var reply Reply
		if json.Unmarshal([]byte(line), &reply) == nil && reply.ID == r.id {
			replies = append(replies, reply)
		}
	}
	return replies
}

// Reply waits for the prompt's one reply.
func (r Request) Reply() Reply {
	p := r.agent.p
	p.t.Helper()
	p.Until("a reply to "+r.id, func() bool { return len(r.Replies()) > 0 })
	replies := r.Replies()
	if len(replies) > 1 {
		p.t.Fatalf("one prompt got several replies: %+v", replies)
	}
	return replies[0]
}

func (r Request) gets(kind, words string) {
	r.agent.p.t.Helper()
	if got := r.Reply(); got.Type != kind || got.Text+got.Reason+got.Input.Command != words {
		r.agent.p.t.Fatalf("the agent received %+v, want %s %q", got, kind, words)
	}
}

// Approved waits for an approval of the call as it was asked for.
func (r Request) Approved() { r.agent.p.t.Helper(); r.gets("approve", "") }

// ApprovedAs waits for an approval of another command.
func (r Request) ApprovedAs(command string) { r.agent.p.t.Helper(); r.gets("approve", command) }

// Denied waits for a denial with that reason, which may be empty.
func (r Request) Denied(reason string) { r.agent.p.t.Helper(); r.gets("deny", reason) }

// Answered waits for that answer to a question.
func (r Request) Answered(text string) { r.agent.p.t.Helper(); r.gets("answer", text) }
