package drivertest

import (
	"fmt"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const grokSettings = `[features]
remote_fetch = false

[models]
default = "scripted"
max_retries = 1

[model.scripted]
model = "scripted"
base_url = "%s/v1"
env_key = "XAI_API_KEY"
context_window = 200000
`

// Both send no statistics, and give up on a refused call within seconds.
const (
	geminiSettings = `{"privacy": {"usageStatisticsEnabled": false}, "general": {"maxAttempts": 2}}`
	qwenSettings   = `{"privacy": {"usageStatisticsEnabled": false}, "model": {"generationConfig": {"maxRetries": 0}}}`
)

// Grok runs Grok Build against a [Model].
var Grok = Agent{
	Driver:  "grok",
	Program: "grok",
	Configure: func(url, _ string) (drivers.Config, map[string]string) {
		return drivers.Config{Env: map[string]string{"XAI_API_KEY": "dummy"}},
			map[string]string{".grok/config.toml": fmt.Sprintf(grokSettings, url)}
	},
	Shell: shellTool("run_terminal_command"),
	Spawn: func(name, prompt string) Tool {
		return Tool{Name: "spawn_subagent", Input: Object{"description": name, "prompt": prompt, "background": false}}
	},
	Ask: func(q drivers.Question) Tool {
		return Tool{Name: "ask_user_question", Input: Object{"questions": []Object{
			{"question": q.Text, "multi_select": q.Multiple, "options": choices(q)},
		}}}
	},
}

// OpenCode runs OpenCode against a [Model].
var OpenCode = Agent{
	Driver:  "opencode",
	Program: "opencode",
	Configure: func(url, _ string) (drivers.Config, map[string]string) {
		settings := Object{"model": "scripted/scripted", "provider": Object{"scripted": Object{
			"npm":     "@ai-sdk/openai-compatible",
			"options": Object{"baseURL": url + "/v1", "apiKey": "dummy"},
			"models":  Object{"scripted": Object{"reasoning": true, "limit": Object{"context": 200_000, "output": 8000}}},
		}}}
		env := map[string]string{"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
		return drivers.Config{Env: env}, map[string]string{".config/opencode/opencode.json": string(jsonx.Encode(settings))}
	},
	Shell: shellTool("bash"),
	Spawn: func(name, prompt string) Tool {
		return Tool{Name: "task", Input: Object{"description": name, "prompt": prompt, "subagent_type": "general"}}
	},
	Ask: questionTool("question"),
}

// Copilot runs GitHub Copilot CLI against a [Model].
var Copilot = Agent{
	Driver:  "copilot",
	Program: "copilot",
	Configure: func(url, _ string) (drivers.Config, map[string]string) {
		return drivers.Config{Env: map[string]string{
			"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "scripted",
			"COPILOT_PROVIDER_BASE_URL": url + "/v1", "COPILOT_PROVIDER_API_KEY": "dummy",
		}}, nil
	},
	Shell: shellTool("bash"),
	Spawn: func(name, prompt string) Tool {
		return Tool{Name: "task", Input: Object{
			"name": name, "description": name, "prompt": prompt, "agent_type": "general-purpose", "mode": "sync",
		}}
	},
}

// Gemini runs Gemini CLI against a [Model]. It has no Spawn, since it reports
// neither the prompts nor the tokens of its subagents as theirs.
var Gemini = Agent{
	Driver:  "gemini",
	Program: "gemini",
	Configure: func(url, _ string) (drivers.Config, map[string]string) {
		env := map[string]string{"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", "GEMINI_MODEL": "gemini-2.5-pro"}
		return drivers.Config{Env: env}, map[string]string{".gemini/settings.json": geminiSettings}
	},
	Shell: shellTool("run_shell_command"),
}

// Qwen runs Qwen Code against a [Model].
var Qwen = Agent{
	Driver:  "qwen",
	Program: "qwen",
	Configure: func(url, _ string) (drivers.Config, map[string]string) {
		env := map[string]string{"OPENAI_BASE_URL": url + "/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "scripted"}
		return drivers.Config{Env: env}, map[string]string{".qwen/settings.json": qwenSettings}
	},
	Shell: shellTool("run_shell_command"),
	Spawn: func(name, prompt string) Tool {
		return Tool{Name: "agent", Input: Object{
			"description": name, "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false,
		}}
	},
	Ask: questionTool("ask_user_question"),
}

func shellTool(name string) func(string) Tool {
	return func(command string) Tool {
		return Tool{Name: name, Input: Object{"command": command, "description": "Run a command"}}
	}
}

func questionTool(name string) func(drivers.Question) Tool {
	return func(q drivers.Question) Tool {
		return Tool{Name: name, Input: Object{"questions": []Object{
			{"question": q.Text, "header": q.Header, "options": choices(q)},
		}}}
	}
}

// ClaudeACP runs Claude Code's ACP adapter against a [Model].
var ClaudeACP = adapted(ClaudeCode, "claude-agent-acp")

// CodexACP runs Codex's ACP adapter against a [Model]. Its asking mode has a
// read-only sandbox, which a command must ask to leave. It has no Join: a denial
// ends a subagent's turn, and Codex would wait for that one until its timeout.
var CodexACP = func() Agent {
	agent := adapted(Codex, "codex-acp")
	agent.Join = nil
	agent.Shell = func(command string) Tool {
		return Tool{Name: "exec_command", Input: Object{
			"cmd": command, "login": false, "sandbox_permissions": "require_escalated", "justification": "It writes a file.",
		}}
	}
	return agent
}()

// adapted puts an agent behind an adapter, as a case file does with the
// generic driver.
func adapted(agent Agent, program string) Agent {
	configure := agent.Configure
	agent.Driver, agent.Program = "acp", program
	agent.PooledTokens = true
	agent.Configure = func(url, home string) (drivers.Config, map[string]string) {
		config, files := configure(url, home)
		config.Command = program
		return config, files
	}
	return agent
}
