package drivertest

import "github.com/fanloft/fanloft/drivers"

// ClaudeCode runs Claude Code against a [Model].
var ClaudeCode = Agent{
	Driver:  "claude-code",
	Program: "claude",
	Configure: func(url, _ string) (drivers.Config, map[string]string) {
		return drivers.Config{Env: map[string]string{
			"ANTHROPIC_BASE_URL":                       url,
			"ANTHROPIC_API_KEY":                        "dummy",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		}}, nil
	},
	Shell: func(command string) Tool {
		return Tool{Name: "Bash", Input: Object{"command": command}}
	},
	Spawn: func(name, prompt string) Tool {
		return Tool{Name: "Agent", Input: Object{
			"description": name, "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false,
		}}
	},
	Ask: func(q drivers.Question) Tool {
		return Tool{Name: "AskUserQuestion", Input: Object{"questions": []Object{
			{"question": q.Text, "header": q.Header, "multiSelect": q.Multiple, "options": choices(q)},
		}}}
	},
	Nests: true,
}
