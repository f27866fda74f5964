package vendors

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

var qwenApprovals = drivers.Option{
	Name: "approval_mode", Help: "which calls Qwen Code runs without asking",
	Values: []string{"default", "auto-edit", "auto", "yolo", "plan"}, Default: "default",
}

var qwenPreset = core.Preset{
	About: drivers.Description{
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
	Dialect: func(base core.Standard) core.Dialect { return &qwen{Standard: base} },
	Reopen:  []string{"--resume"},
}

// qwen puts subagents, usage and questions in the _meta of standard messages.
// A subagent goes by the id of the call that started it.
type qwen struct {
	core.Standard
	// ownTurn is set while the main agent runs a turn that no prompt began,
	// and wakeDue when a background subagent's end should bring one.
	ownTurn, wakeDue bool
}

const qwenSpawnTool = "agent"

// qwenModel finds the model in an id such as $runtime|openai|NAME(openai).
var qwenModel = regexp.MustCompile(`^(?:\$runtime\|[^|]*\|)?(.+)\([\w-]+\)$`)

type qwenMeta struct {
	Tool       string       `json:"toolName"`
	Agent      string       `json:"parentToolCallId"`
	Progress   bool         `json:"subagentProgress"`
	Usage      *core.Tokens `json:"usage"`
	Questions  []question   `json:"qwenQuestions"`
	Source     string       `json:"source"`
	Background struct {
		CallID string `json:"toolUseId"`
		Status string `json:"status"`
	} `json:"backgroundTask"`
}

func (q *qwen) Command() (drivers.Command, error) {
	args := slices.Concat([]string{"--acp"}, flag("--approval-mode", qwenApprovals.In(q.Spec.Config)), flag("--model", q.Spec.Model))
	if q.Spec.NoTools {
		// An empty list would mean every tool.
		args = append(args, "--core-tools=none", "--exclude-tools=agent,skill,ask_user_question,enter_plan_mode,exit_plan_mode")
	}
	return q.Launch(args...), nil
}

func (q *qwen) Profile() core.Profile {
	return core.Profile{
		OwnExtensions: true, ModelFlag: true, AcceptEditsMode: "auto-edit",
		Modes: []drivers.Mode{askMode("default"), editsMode("auto-edit"), autoMode("auto"), bypassMode("yolo")},
	}
}

func (q *qwen) TurnStarted() {
	if name := qwenModel.FindStringSubmatch(q.Model); name != nil {
		q.NameModel(name[1])
	}
}

func (q *qwen) TurnEnded(core.PromptResult) {}
func (q *qwen) TurnFinished()               { q.wakeDue = false }

func (q *qwen) WorkState() core.WorkState {
	switch {
	case q.ownTurn, !q.Interrupted && len(q.RunningAgents()) > 0:
		return core.Working
	case q.wakeDue:
		return core.Announced
	}
	return core.Idle
}

func (q *qwen) OnUpdate(u *core.Update) {
	meta := core.DecodeOrZero[qwenMeta](u.Meta)
	u.Name = cmp.Or(meta.Tool, u.Name)
	switch {
	case meta.Progress:
	case meta.Usage != nil:
		q.Apply(meta.Agent, u)
		q.Spend(meta.Agent, &drivers.Spend{Usage: meta.Usage.Neutral(), Model: q.Model})
		q.ReportContext(meta.Agent, meta.Usage.Neutral())
	case meta.Source == "background_notification" || meta.Source == "background_task_completed":
		q.wakeDue = q.wakeDue || !q.ownTurn
		q.Complete(meta.Background.CallID, core.StatusOf(meta.Background.Status), u.Chunk.String())
	case meta.Tool == qwenSpawnTool:
		q.onDelegation(meta.Agent, u)
	default:
		u.ExitCode = core.DecodeOrZero[int](core.DecodeOrZero[core.Arguments](u.Output)["exitCode"])
		q.Apply(meta.Agent, u)
	}
}

func (q *qwen) onDelegation(agent string, u *core.Update) {
	status := core.DecodeOrZero[core.Arguments](u.Output).Text("status")
	if u.Ended() && status != "background" {
		q.Complete(u.ID, core.StatusOf(cmp.Or(status, u.Status)), u.Result())
	}
	c := q.UpdateCall(agent, &u.CallUpdate)
	if (u.Status == "in_progress" || status == "background") && !q.Running(u.ID) {
		q.Spawn(u.ID, c.Spawn())
	}
}

func (q *qwen) DescribeCall(c *core.Call, neutral *drivers.ToolCall) {
	switch c.Name {
	case qwenSpawnTool:
		neutral.Action = c.Delegation()
	case "exit_plan_mode":
		neutral.Action = drivers.Action{Kind: drivers.Propose, Text: c.Arguments().Text("plan")}
	}
}

func (q *qwen) OnNotification(method string, params drivers.JSON) {
	switch method {
	case "_qwencode/start_turn":
		q.ownTurn, q.wakeDue = true, false
		q.BeginOwnTurn()
	case "_qwencode/end_turn":
		q.ownTurn = false
	case "qwen/notify/session/prompt-suggestion":
		// It is for Qwen Code's own input field.
	default:
		q.Standard.OnNotification(method, params)
	}
}

func (q *qwen) OnRequest(request rpc.Request) {
	switch request.Method {
	case "_qwencode/start_turn":
		q.Peer.Reply(request.ID, map[string]bool{"accepted": true})
		q.OnNotification(request.Method, request.Params)
	case "craft/drainMidTurnQueue":
		// It asks for messages to join the turn, and goes on without.
		q.Peer.Refuse(request)
	default:
		q.Standard.OnRequest(request)
	}
}

// OnPermission finds the questions, which come as requests for permission.
func (q *qwen) OnPermission(p *core.Permission) {
	var meta qwenMeta
	if len(p.Call.Meta) > 0 {
		if err := jsonx.Decode(p.Call.Meta, &meta); err != nil {
			q.Refuse(p.Request, err)
			return
		}
	}
	if p.Call.Name = cmp.Or(meta.Tool, p.Call.Name); len(meta.Questions) == 0 {
		q.AskPermission(p)
		return
	}
	ask := q.PromptFor(p)
	ask.Prompt = askOf(meta.Questions)
	ask.Reply = func(answer drivers.Answer) bool {
		reply := q.ChoosePermission(ask.Agent, p, answer.Outcome == drivers.Answered)
		reply.Answers = map[string]string{}
		for i, texts := range answer.Replies {
			reply.Answers[strconv.Itoa(i)] = strings.Join(texts, ", ")
		}
		q.Peer.Reply(p.Request.ID, reply)
		return false
	}
	q.Ask(ask)
}
