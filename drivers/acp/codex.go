package acp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/mcpform"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

var codexMode = drivers.Option{Name: "mode", Help: "the adapter's session mode", Default: "read-only"}

var codexPreset = preset{
	about: drivers.Description{
		Name: "codex-acp", Title: "Codex's ACP adapter",
		Program: "codex-acp", VersionArgs: []string{"--version"}, OldestTested: "2.13.0",
		Install: "npm install -g @agentclientprotocol/codex-acp", Login: "codex login",
		Env:     []string{"CODEX_*", "OPENAI_*"},
		Efforts: append([]string{"ultra"}, anyEffort...),
		Options: []drivers.Option{codexMode, genericAuth},
		Capabilities: drivers.Capabilities{
			FollowUp: true, Interrupt: true, StopAgent: true, Resume: true,
			Approvals: true, Questions: true, Subagents: true, Usage: true,
		},
	},
	dialect:    func(base standard) dialect { return &codex{standard: base} },
	reopen:     []string{"resume"},
	reopenWith: "codex",
}

// codex is the adapter for Codex. It reports most failures of the provider as a
// message and a normal end; only the status of the thread tells them apart.
type codex struct {
	standard
	status string
	typed  int
}

type codexInfo struct {
	Status struct {
		Type string `json:"type"`
	} `json:"threadStatus"`
	Error struct {
		Message   string `json:"message"`
		Details   string `json:"additionalDetails"`
		WillRetry bool   `json:"willRetry"`
	} `json:"error"`
}

func (c *codex) command() (drivers.Command, error) { return c.launch(), nil }

func (c *codex) greeting() greeting {
	return greeting{
		// A case file that sets the adapter's own variable has chosen too.
		mode:       cmp.Or(c.spec.Options[codexMode.Name], c.spec.Env["INITIAL_AGENT_MODE"], codexMode.Default),
		authMethod: genericAuth.In(c.spec.Config),
		modes: []drivers.Mode{
			askMode("read-only"), {ID: "workspace-write", Label: "free in workspace", Rank: 2}, autoMode("agent"), bypassMode("agent-full-access"),
		},
	}
}

// opened gives the session a title. Otherwise the adapter has a model write one
// from the prompt, in a hidden thread whose tools neither ask nor show.
func (c *codex) opened(next func()) {
	if c.spec.Resume != "" {
		next()
		return
	}
	title := cmp.Or(firstLine(strings.TrimSpace(c.spec.Prompt), nameLength), "fanloft")
	c.peer.Call("session/set_title", map[string]string{"sessionId": c.id, "title": title}, func(_ drivers.JSON, err *rpc.Error) {
		if err != nil {
			c.warn(drivers.Main, "could not name the session (%v), so the adapter may have a model do that, unseen and with tools", err)
		}
		next()
	})
}

func (c *codex) activity() activity {
	if c.status == "active" {
		return working
	}
	return idle
}

func (c *codex) onNotification(method string, params drivers.JSON) {
	// A missing login also fails the prompt.
	if method != "_auth/status_update" && method != "auth/status_update" {
		c.standard.onNotification(method, params)
	}
}

func (c *codex) onUpdate(u *update) {
	agent := c.subagentOrMain(u.sessionID)
	if u.kind == "session_info_update" {
		c.onInfo(agent, peek[codexInfo](member(u.Meta, "codex")))
	} else if typed := parseArguments(member(u.Meta, "terminal_input")).text("data"); typed != "" {
		c.onTyped(agent, typed)
	}
	c.apply(agent, u)
}

func (c *codex) onInfo(agent string, info codexInfo) {
	if problem := info.Error; problem.Message != "" {
		c.warn(agent, "%s", strings.TrimSpace(problem.Message+" "+problem.Details))
		if problem.WillRetry {
			c.emit(agent, &drivers.Activity{Text: "retrying the model call"})
		}
	}
	if agent != drivers.Main || info.Status.Type == "" {
		return
	}
	if info.Status.Type == "active" && c.status != "active" && c.resting {
		c.wake()
	}
	c.status = info.Status.Type
	c.checkStatus()
}

// checkStatus takes the last message for the error, which may follow the status.
func (c *codex) checkStatus() {
	if c.status == "systemError" {
		c.trouble = cmp.Or(strings.TrimSpace(c.lastMessage(drivers.Main)), "its thread failed")
	}
}

func (c *codex) turnEnded(result promptResult) {
	c.checkStatus()
	if genericUsage.In(c.spec.Config) != "off" {
		c.standard.turnEnded(result)
	}
}

// onTyped shows what the agent types into a running command, for which it never asks.
func (c *codex) onTyped(agent, text string) {
	c.typed++
	id := "typed-" + strconv.Itoa(c.typed)
	c.emit(agent, &drivers.ToolCall{
		ID: id, Name: "write_stdin", Action: drivers.Action{Kind: drivers.Run, Command: strings.TrimRight(text, "\r\n")}, Unasked: true,
	})
	c.emit(agent, &drivers.ToolResult{ID: id})
}

// describe names the tools, which the adapter does only once a call has ended.
func (c *codex) describe(by *call, neutral *drivers.ToolCall) {
	switch {
	case neutral.Action.Kind == drivers.Run:
		neutral.Name = cmp.Or(neutral.Name, "exec_command")
	case by.kind == "edit":
		neutral.Name = cmp.Or(neutral.Name, "apply_patch")
	}
}

// onPermission finds network access that is not HTTP, which only the title names.
func (c *codex) onPermission(p *permission) {
	if args := parseArguments(p.Call.Input); args.text("url") == "" && strings.Contains(p.Call.Title, " network access to ") && p.Call.Title != args.text("command") {
		p.extra = append(p.extra, p.Call.Title)
	}
	c.askPermission(p)
}

// adjustForm undoes how the adapter spells Codex's questions as a form.
func (c *codex) adjustForm(e *elicitation) {
	type fieldInfo struct {
		NoteFor string `json:"questionId"`
		Secret  bool   `json:"isSecret"`
	}
	for _, field := range slices.Clone(e.Schema.Fields) {
		e.mergeFreeText(peek[fieldInfo](member(field.Meta, "codex")).NoteFor, field.Name)
	}
	for i := range e.Schema.Fields {
		field := &e.Schema.Fields[i]
		info := member(field.Meta, "codex")
		if info == nil {
			continue
		}
		e.Message = ""
		field.Title, field.Description, field.Secret = field.Description, field.Title, peek[fieldInfo](info).Secret
		field.OneOf = slices.DeleteFunc(field.OneOf, func(o mcpform.Option) bool { return o.Value == "None of the above" })
	}
}
