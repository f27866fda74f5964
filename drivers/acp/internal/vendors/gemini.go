package vendors

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
)

var geminiApprovals = drivers.Option{
	Name: "approval_mode", Help: "which calls Gemini CLI runs without asking",
	Values: []string{"default", "auto_edit", "yolo", "plan"}, Default: "default",
}

var geminiPreset = core.Preset{
	About: drivers.Description{
		Name: "gemini", Title: "Gemini CLI",
		Program: "gemini", VersionArgs: []string{"--version"},
		Install: "npm install -g @google/gemini-cli", Login: "gemini",
		Env:          []string{"GEMINI_*", "GOOGLE_*"},
		Options:      []drivers.Option{geminiApprovals},
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true, Subagents: true, Usage: true},
	},
	Dialect: func(base core.Standard) core.Dialect { return gemini{base} },
	Reopen:  []string{"--resume"},
}

// gemini gives no input with its calls: the tool's name is in the id, and a
// command is the title. Of a subagent it shows only the call.
type gemini struct{ core.Standard }

const geminiSpawnTool = "invoke_agent"

var (
	geminiAgentName = regexp.MustCompile(`^Delegating to agent '(.+)'$`)
	geminiRetry     = regexp.MustCompile(`^\[Retry \d+/\d+\] `)
	geminiDir       = regexp.MustCompile(`^\[(?:in|current working directory) (.+?)\](?: \(| \[background\]$|$)`)
)

func (g gemini) Command() (drivers.Command, error) {
	mode := flag("--approval-mode", geminiApprovals.In(g.Spec.Config))
	return g.Launch(slices.Concat([]string{"--acp"}, mode, flag("--model", g.Spec.Model))...), nil
}

func (gemini) Profile() core.Profile {
	return core.Profile{
		OwnExtensions: true, ModelFlag: true, AcceptEditsMode: "autoEdit",
		Modes: []drivers.Mode{askMode("default"), editsMode("autoEdit"), bypassMode("yolo")},
	}
}

func geminiTool(callID string) string {
	if end := strings.LastIndex(callID, "__"); end >= 0 {
		return callID[:end]
	}
	return ""
}

func (g gemini) OnUpdate(u *core.Update) {
	if u.Type == core.ThoughtChunk && geminiRetry.MatchString(u.Chunk.String()) {
		g.Warn(drivers.Main, "%s", u.Chunk.String())
		return
	}
	if u.Type == core.ThoughtChunk {
		// Each is a whole thought, under a subject that may be empty.
		u.Chunk.Text = strings.TrimPrefix(u.Chunk.Text, "****\n")
		g.CloseMessage(drivers.Main)
	}
	delegates := geminiTool(u.ID) == geminiSpawnTool
	if delegates && u.Ended() {
		g.Complete(u.ID, core.StatusOf(u.Status), u.Result())
	}
	g.Apply(drivers.Main, u)
	if name := geminiAgentName.FindStringSubmatch(u.Title); delegates && name != nil && u.Status == "in_progress" {
		g.Spawn(u.ID, &drivers.Spawn{CallID: u.ID, Name: name[1]})
	}
}

func (gemini) DescribeCall(c *core.Call, neutral *drivers.ToolCall) {
	neutral.Name = cmp.Or(geminiTool(c.ID), c.Name)
	switch {
	case neutral.Name == geminiSpawnTool:
		neutral.Action = c.Delegation()
	case neutral.Name == "run_shell_command" && c.Title != "":
		neutral.Action = drivers.Action{Kind: drivers.Run, Command: c.Title}
		if dir := geminiDir.FindStringSubmatch(c.Note); dir != nil {
			neutral.Action.Dir = dir[1]
		}
	}
}

// TurnEnded names the model that served the turn, which "auto" does not.
func (g gemini) TurnEnded(result core.PromptResult) {
	models := core.DecodeOrZero[struct {
		Quota struct {
			Models []core.Arguments `json:"model_usage"`
		} `json:"quota"`
	}](result.Meta).Quota.Models
	if result.Usage == nil {
		return
	}
	spend := &drivers.Spend{Usage: result.Usage.Neutral(), Model: g.Model}
	if len(models) == 1 {
		spend.Model = cmp.Or(models[0].Text("model"), g.Model)
	}
	g.Spend(drivers.Main, spend)
}
