package acp

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

var qwenApprovals = drivers.Option{
	Name: "approval_mode", Help: "which calls Qwen Code runs without asking",
	Values: []string{"default", "auto-edit", "auto", "yolo", "plan"}, Default: "default",
}

var qwenPreset = preset{
	about: drivers.Description{
		Name: "qwen", Title: "Qwen Code",
		Program: "qwen", VersionArgs: []string{"--version"},
		Install: "npm install -g @qwen-code/qwen-code", Login: "qwen",
		Env:     []string{"QWEN_*", "OPENAI_*", "DASHSCOPE_*"},
		Efforts: []string{"none", "default", "low", "medium", "high", "xhigh", "max"},
		Options: []drivers.Option{qwenApprovals},
		Capabilities: drivers.Capabilities{
			FollowUp: true, Interrupt: true, Resume: true, Approvals: true, Questions: true, Subagents: true, Usage: true,
		},
	},
	dialect: func(base standard) dialect { return &qwen{standard: base} },
	reopen:  []string{"--resume"},
}

// qwen puts subagents, usage and questions in the _meta of standard messages.
// A subagent goes by the id of the call that started it.
type qwen struct {
	standard
	// ownTurn is set while the main agent runs a turn that no prompt began,
	// and wakeDue when a background subagent's end should bring one.
	ownTurn, wakeDue bool
}

const qwenSpawnTool = "agent"

// qwenModel finds the model in an id such as $runtime|openai|NAME(openai).
var qwenModel = regexp.MustCompile(`^(?:\$runtime\|[^|]*\|)?(.+)\([\w-]+\)$`)

type qwenMeta struct {
	Tool       string     `json:"toolName"`
	Agent      string     `json:"parentToolCallId"`
	Progress   bool       `json:"subagentProgress"`
	Usage      *tokens    `json:"usage"`
	Questions  []question `json:"qwenQuestions"`
	Source     string     `json:"source"`
	Background struct {
		CallID string `json:"toolUseId"`
		Status string `json:"status"`
	} `json:"backgroundTask"`
}

func (q *qwen) command() (drivers.Command, error) {
	args := slices.Concat([]string{"--acp"}, flag("--approval-mode", qwenApprovals.In(q.spec.Config)), flag("--model", q.spec.Model))
	if q.spec.NoTools {
		// An empty list would mean every tool.
		args = append(args, "--core-tools=none", "--exclude-tools=agent,skill,ask_user_question,enter_plan_mode,exit_plan_mode")
	}
	return q.launch(args...), nil
}

func (q *qwen) greeting() greeting {
	return greeting{
		ownExtensions: true, modelFlag: true, acceptEditsMode: "auto-edit",
		modes: []drivers.Mode{askMode("default"), editsMode("auto-edit"), autoMode("auto"), bypassMode("yolo")},
	}
}

func (q *qwen) turnStarted() {
	if name := qwenModel.FindStringSubmatch(q.model); name != nil {
		q.nameModel(name[1])
	}
}

func (q *qwen) turnEnded(promptResult) {}
func (q *qwen) rested()                { q.wakeDue = false }

func (q *qwen) activity() activity {
	switch {
	case q.ownTurn, !q.interrupted && len(q.runningAgents()) > 0:
		return working
	case q.wakeDue:
		return expecting
	}
	return idle
}

func (q *qwen) onUpdate(u *update) {
	meta := peek[qwenMeta](u.Meta)
	u.Name = cmp.Or(meta.Tool, u.Name)
	switch {
	case meta.Progress:
	case meta.Usage != nil:
		q.apply(meta.Agent, u)
		q.spend(meta.Agent, &drivers.Spend{Usage: meta.Usage.neutral(), Model: q.model})
		q.filled(meta.Agent, meta.Usage.neutral())
	case meta.Source == "background_notification" || meta.Source == "background_task_completed":
		q.wakeDue = q.wakeDue || !q.ownTurn
		q.complete(meta.Background.CallID, statusOf(meta.Background.Status), u.chunk.String())
	case meta.Tool == qwenSpawnTool:
		q.onDelegation(meta.Agent, u)
	default:
		u.exitCode = peek[int](peek[arguments](u.Output)["exitCode"])
		q.apply(meta.Agent, u)
	}
}

func (q *qwen) onDelegation(agent string, u *update) {
	status := peek[arguments](u.Output).text("status")
	if u.ended() && status != "background" {
		q.complete(u.ID, statusOf(cmp.Or(status, u.Status)), u.result())
	}
	c := q.updateCall(agent, &u.callUpdate)
	if (u.Status == "in_progress" || status == "background") && !q.running(u.ID) {
		q.spawn(u.ID, c.spawn())
	}
}

func (q *qwen) describe(c *call, neutral *drivers.ToolCall) {
	switch c.name {
	case qwenSpawnTool:
		neutral.Action = c.delegation()
	case "exit_plan_mode":
		neutral.Action = drivers.Action{Kind: drivers.Propose, Text: c.arguments().text("plan")}
	}
}

func (q *qwen) onNotification(method string, params drivers.JSON) {
	switch method {
	case "_qwencode/start_turn":
		q.ownTurn, q.wakeDue = true, false
		q.wake()
	case "_qwencode/end_turn":
		q.ownTurn = false
	case "qwen/notify/session/prompt-suggestion":
		// It is for Qwen Code's own input field.
	default:
		q.standard.onNotification(method, params)
	}
}

func (q *qwen) onRequest(request rpc.Request) {
	switch request.Method {
	case "_qwencode/start_turn":
		q.peer.Reply(request.ID, map[string]bool{"accepted": true})
		q.onNotification(request.Method, request.Params)
	case "craft/drainMidTurnQueue":
		// It asks for messages to join the turn, and goes on without.
		q.peer.Refuse(request)
	default:
		q.standard.onRequest(request)
	}
}

// onPermission finds the questions, which come as requests for permission.
func (q *qwen) onPermission(p *permission) {
	var meta qwenMeta
	if len(p.Call.Meta) > 0 {
		if err := jsonx.Decode(p.Call.Meta, &meta); err != nil {
			q.refuse(p.request, err)
			return
		}
	}
	if p.Call.Name = cmp.Or(meta.Tool, p.Call.Name); len(meta.Questions) == 0 {
		q.askPermission(p)
		return
	}
	ask := q.promptFor(p)
	ask.Prompt = askOf(meta.Questions)
	ask.reply = func(answer drivers.Answer) bool {
		reply := q.choosePermission(ask.agent, p, answer.Outcome == drivers.Answered)
		reply.Answers = map[string]string{}
		for i, texts := range answer.Replies {
			reply.Answers[strconv.Itoa(i)] = strings.Join(texts, ", ")
		}
		q.peer.Reply(p.request.ID, reply)
		return false
	}
	q.ask(ask)
}
