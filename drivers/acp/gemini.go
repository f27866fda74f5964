package acp

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

var geminiApprovals = drivers.Option{
	Name: "approval_mode", Help: "which calls Gemini CLI runs without asking",
	Values: []string{"default", "auto_edit", "yolo", "plan"}, Default: "default",
}

var geminiPreset = preset{
	about: drivers.Description{
		Name: "gemini", Title: "Gemini CLI",
		Program: "gemini", VersionArgs: []string{"--version"},
		Install: "npm install -g @google/gemini-cli", Login: "gemini",
		Env:          []string{"GEMINI_*", "GOOGLE_*"},
		Options:      []drivers.Option{geminiApprovals},
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true, Subagents: true, Usage: true},
	},
	dialect: func(base standard) dialect { return gemini{base} },
	reopen:  []string{"--resume"},
}

// gemini gives no input with its calls: the tool's name is in the id, and a
// command is the title. Of a subagent it shows only the call.
type gemini struct{ standard }

const geminiSpawnTool = "invoke_agent"

var (
	geminiAgentName = regexp.MustCompile(`^Delegating to agent '(.+)'$`)
	geminiRetry     = regexp.MustCompile(`^\[Retry \d+/\d+\] `)
	geminiDir       = regexp.MustCompile(`^\[(?:in|current working directory) (.+?)\](?: \(| \[background\]$|$)`)
)

func (g gemini) command() (drivers.Command, error) {
	mode := flag("--approval-mode", geminiApprovals.In(g.spec.Config))
	return g.launch(slices.Concat([]string{"--acp"}, mode, flag("--model", g.spec.Model))...), nil
}

func (gemini) greeting() greeting {
	return greeting{
		ownExtensions: true, modelFlag: true, acceptEditsMode: "autoEdit",
		modes: []drivers.Mode{askMode("default"), editsMode("autoEdit"), bypassMode("yolo")},
	}
}

func geminiTool(callID string) string {
	if end := strings.LastIndex(callID, "__"); end >= 0 {
		return callID[:end]
	}
	return ""
}

func (g gemini) onUpdate(u *update) {
	if u.kind == thoughtChunk && geminiRetry.MatchString(u.chunk.String()) {
		g.warn(drivers.Main, "%s", u.chunk.String())
		return
	}
	if u.kind == thoughtChunk {
		// Each is a whole thought, under a subject that may be empty.
		u.chunk.Text = strings.TrimPrefix(u.chunk.Text, "****\n")
		g.closeMessage(drivers.Main)
	}
	delegates := geminiTool(u.ID) == geminiSpawnTool
	if delegates && u.ended() {
		g.complete(u.ID, statusOf(u.Status), u.result())
	}
	g.apply(drivers.Main, u)
	if name := geminiAgentName.FindStringSubmatch(u.Title); delegates && name != nil && u.Status == "in_progress" {
		g.spawn(u.ID, &drivers.Spawn{CallID: u.ID, Name: name[1]})
	}
}

func (gemini) describe(c *call, neutral *drivers.ToolCall) {
	neutral.Name = cmp.Or(geminiTool(c.id), c.name)
	switch {
	case neutral.Name == geminiSpawnTool:
		neutral.Action = c.delegation()
	case neutral.Name == "run_shell_command" && c.title != "":
		neutral.Action = drivers.Action{Kind: drivers.Run, Command: c.title}
		if dir := geminiDir.FindStringSubmatch(c.note); dir != nil {
			neutral.Action.Dir = dir[1]
		}
	}
}

// turnEnded names the model that served the turn, which "auto" does not.
func (g gemini) turnEnded(result promptResult) {
	models := peek[struct {
		Quota struct {
			Models []arguments `json:"model_usage"`
		} `json:"quota"`
	}](result.Meta).Quota.Models
	if result.Usage == nil {
		return
	}
	spend := &drivers.Spend{Usage: result.Usage.neutral(), Model: g.model}
	if len(models) == 1 {
		spend.Model = cmp.Or(models[0].text("model"), g.model)
	}
	g.spend(drivers.Main, spend)
}
