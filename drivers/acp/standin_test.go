package acp

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// standInPart holds a standIn's fields when this program is to play the agent.
const standInPart = "FANLOFT_ACP_STAND_IN"

func TestMain(m *testing.M) {
	if part := os.Getenv(standInPart); part != "" {
		core.DecodeOrZero[*standIn](drivers.JSON(part)).serve()
		return
	}
	m.Run()
}

// These agents are known from their documentation alone.
func TestStandInsConform(t *testing.T) {
	self, err := os.Executable()
	acptest.Must(t, err)
	for name, part := range map[string]standIn{
		"cursor": {Args: "acp", AuthMethod: "cursor_login"},
		"fx":     {Args: "acp", CacheKey: "cacheReadTokens", Variable: "FX_PERMISSION_MODE"},
		"dsh":    {Args: "--profile acp"},
		"acp":    {CacheKey: "cachedReadTokens", AsksByForm: true},
	} {
		agent := drivertest.Agent{
			Driver: name, Program: self,
			Shell: func(command string) drivertest.Tool { return drivertest.Tool{Name: "shell", Input: command} },
			Ask:   func(q drivers.Question) drivertest.Tool { return drivertest.Tool{Name: "ask", Input: q} },
			Play: func(s script) drivers.Config {
				return drivers.Config{Command: self, Env: map[string]string{
					standInPart: string(jsonx.Encode(part.following(s[main]))),
					"GORACE":    "atexit_sleep_ms=0", // or the race detector holds each exit for a second
				}}
			},
		}
		t.Run(name, func(t *testing.T) { drivertest.Conform(t, cli{Agent: agent}.subject(nil)) })
	}
}

// A standIn is an ACP agent without a model. It ends its turn at a denial, and
// repeats what it is told as the result of a call.
type standIn struct {
	// It insists on these arguments, this login, and this variable being "ask".
	Args, AuthMethod, Variable string
	// CacheKey is its name for cached tokens. Without one it reports no usage.
	CacheKey   string
	AsksByForm bool
	Turns      []standInTurn

	peer  rpc.Peer
	spent drivers.Usage
}

type standInTurn struct {
	Text, Command string
	Question      *drivers.Question
	Usage         drivers.Usage
	Hang          bool
}

func (s standIn) following(turns []drivertest.Turn) standIn {
	for _, turn := range turns {
		next := standInTurn{Text: turn.Text, Usage: turn.Usage, Hang: turn.Hold != nil}
		for _, tool := range turn.Tools {
			if question, ok := tool.Input.(drivers.Question); ok {
				next.Question = &question
			} else {
				next.Command = tool.Input.(string)
			}
		}
		s.Turns = append(s.Turns, next)
	}
	return s
}

func (*standIn) Send(message any)  { fmt.Printf("%s\n", jsonx.Encode(message)) }
func (*standIn) Stray(line []byte) { panic(string(line)) }

func (s *standIn) serve() {
	if strings.Join(os.Args[1:], " ") != s.Args || s.Variable != "" && os.Getenv(s.Variable) != "ask" {
		panic(fmt.Sprint("started wrongly: ", os.Args))
	}
	s.peer = rpc.Peer{Conn: s, Version: "2.0", OnRequest: s.onRequest, OnNotification: func(string, drivers.JSON) {}}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		s.peer.Handle(lines.Bytes())
	}
}

func (s *standIn) onRequest(request rpc.Request) {
	params := core.DecodeOrZero[core.Arguments](request.Params)
	switch {
	case request.Method == "initialize":
		s.peer.Reply(request.ID, object{"protocolVersion": 1})
	case request.Method == "authenticate" && params.Text("methodId") == s.AuthMethod:
		s.AuthMethod = ""
		s.peer.Reply(request.ID, object{})
	case s.AuthMethod != "":
		s.peer.Fail(request.ID, -32000, "Authentication required")
	case request.Method == "session/new":
		s.peer.Reply(request.ID, object{"sessionId": "s"})
	case request.Method == "session/prompt":
		if told := string(params["prompt"]); !strings.Contains(told, main) {
			s.result("completed", told)
		}
		s.play(request)
	}
}

func (s *standIn) update(update object) {
	s.peer.Notify("session/update", object{"sessionId": "s", "update": update})
}

func (s *standIn) result(status, text string) {
	s.update(object{"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": status, "rawOutput": text})
}

func (s *standIn) play(prompt rpc.Request) {
	turn := s.Turns[0]
	s.Turns, s.spent = s.Turns[1:], s.spent.Plus(turn.Usage)
	switch {
	case turn.Hang:
	case turn.Command != "":
		s.update(object{"sessionUpdate": "tool_call", "toolCallId": "c", "kind": "execute", "rawInput": object{"command": turn.Command}})
		options := []object{{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}}
		s.peer.Call("session/request_permission", object{"sessionId": "s", "toolCall": object{"toolCallId": "c"}, "options": options},
			func(reply drivers.JSON, _ *rpc.Error) {
				if strings.Contains(string(reply), `"optionId":"yes"`) && exec.Command("sh", "-c", turn.Command).Run() == nil {
					s.result("completed", "")
					s.play(prompt)
				} else {
					s.result("failed", "")
					s.end(prompt)
				}
			})
	case turn.Question != nil && s.AsksByForm:
		var labels []string
		for _, choice := range turn.Question.Choices {
			labels = append(labels, choice.Label)
		}
		field := object{"type": "string", "description": turn.Question.Text, "enum": labels}
		s.peer.Call("elicitation/create", object{"mode": "form", "requestedSchema": object{"properties": object{"q": field}}},
			func(reply drivers.JSON, _ *rpc.Error) {
				s.result("completed", string(reply))
				s.play(prompt)
			})
	case turn.Question != nil:
		var options []object
		for i, choice := range turn.Question.Choices {
			options = append(options, object{"id": fmt.Sprint(i), "label": choice.Label})
		}
		s.peer.Call("cursor/ask_question", object{"questions": []object{{"id": "q", "prompt": turn.Question.Text, "options": options}}},
			func(reply drivers.JSON, _ *rpc.Error) {
				s.result("completed", string(reply))
				s.play(prompt)
			})
	default:
		s.update(object{"sessionUpdate": core.MessageChunk, "content": object{"type": "text", "text": turn.Text}})
		s.end(prompt)
	}
}

func (s *standIn) end(prompt rpc.Request) {
	result := object{"stopReason": "end_turn"}
	if u := s.spent; s.CacheKey != "" {
		result["usage"] = object{
			"inputTokens": u.Total() - u.Output, "outputTokens": u.Output, s.CacheKey: u.CacheRead,
			strings.Replace(s.CacheKey, "Read", "Write", 1): u.CacheCreation,
		}
	}
	s.spent = drivers.Usage{}
	s.peer.Reply(prompt.ID, result)
}
