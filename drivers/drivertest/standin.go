package drivertest

import (
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// StandIn speaks lux-jsonl and has no model: its script is compiled to POSIX
// sh, so it runs on any host with nothing installed and no port forwarded.
// Subagents run one after another, and a held turn is never released.
var StandIn = Agent{
	Driver:  "subprocess",
	Program: "sh",
	Play: func(script Script) drivers.Config {
		p := program{script: script}
		p.line(`say() { printf '%s\n' "$1"; }`)
		p.line(`hear() { IFS= read -r answer || exit 1; heard=$(say "$answer" | tr -d '"\\'); }`)
		p.say(Object{"type": "ready", "agentId": "stand-in"})
		p.follow(MainMarker, Object{"id": "main", "role": "main"})
		p.say(Object{"type": "done"})
		return drivers.Config{Command: "sh", Args: []string{"-c", p.text.String()}}
	},
	Shell: func(command string) Tool { return Tool{Name: "Bash", Input: shellInput{command}} },
	Spawn: func(name, prompt string) Tool { return Tool{Name: "Agent", Input: spawnInput{name, prompt}} },
	Ask:   func(question drivers.Question) Tool { return Tool{Name: "Ask", Input: question} },
	Nests: true,
}

type shellInput struct {
	Command string `json:"command"`
}

type spawnInput struct {
	Name   string `json:"name"`
	Prompt string `json:"prompt"`
}

// A program is a shell script in the making.
type program struct {
	script Script
	text   strings.Builder
	serial int
}

// heardSlot stands in a message for the last answer, less its quotes.
const heardSlot = "<heard>"

func (p *program) line(text string) { p.text.WriteString(text + "\n") }

func (p *program) say(message Object) {
	p.line("say " + strings.ReplaceAll(quote(string(jsonx.Encode(message))), heardSlot, `'"$heard"'`))
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (p *program) id() string {
	p.serial++
	return fmt.Sprint("id", p.serial)
}

func (p *program) progress(agent Object, kind string, payload any) {
	p.say(Object{"type": "progress", "id": p.id(), "agent": agent, "kind": kind, "payload": payload})
}

func (p *program) follow(marker string, agent Object) {
	for _, turn := range p.script[marker] {
		if turn.Hold != nil {
			p.line("sleep 86400")
		}
		if turn.Thinking != "" {
			p.progress(agent, "reasoning", Object{"text": turn.Thinking})
		}
		if turn.Text != "" {
			p.progress(agent, "agent-message", Object{"text": turn.Text})
		}
		p.progress(agent, "usage", turn.Usage)
		for _, tool := range turn.Tools {
			p.call(tool, agent)
		}
	}
}

func (p *program) call(tool Tool, agent Object) {
	id := p.id()
	call := Object{"name": tool.Name, "toolUseId": id, "input": tool.Input}
	result := func(failed bool, text string) {
		p.progress(agent, "tool-result", Object{"name": tool.Name, "toolUseId": id, "isError": failed, "content": text, "text": text})
	}
	interrupt := func(fields Object) {
		p.say(with(fields, Object{"type": "interrupt", "id": id, "agent": agent}))
		p.line("hear")
	}
	p.progress(agent, "tool-call", call)
	switch input := tool.Input.(type) {
	case shellInput:
		interrupt(Object{"kind": "approve", "request": "Run " + input.Command, "context": Object{"tool": call}})
		p.line(`if say "$answer" | grep -q '"type":"approve"' && sh -c ` + quote(input.Command) + ` </dev/null >&2; then`)
		result(false, heardSlot)
		p.line("else")
		result(true, heardSlot)
		p.line("fi")
	case drivers.Question:
		interrupt(Object{"kind": "ask", "question": input.Text, "context": Object{"questions": []Object{
			{"question": input.Text, "header": input.Header, "multiSelect": input.Multiple, "options": choices(input)},
		}}})
		result(false, heardSlot)
	case spawnInput:
		child := Object{"id": p.id(), "role": "subagent", "parentId": agent["id"], "spawnToolUseId": id, "name": input.Name}
		p.progress(agent, "agent-spawn", Object{"agent": child, "prompt": input.Prompt})
		p.follow(markerPattern.FindString(input.Prompt), child)
		result(false, input.Name+" is back")
		p.progress(agent, "agent-completed", Object{"agentId": child["id"], "status": "completed"})
	default:
		result(true, "no such tool")
	}
}
