package drivertest

import (
	"fmt"
	"path/filepath"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const codexSettings = `model_provider = "scripted"
sandbox_mode = "danger-full-access"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 1

[features]
plugins = false
default_mode_request_user_input = true

[agents]
max_depth = 2
max_threads = 8
`

// Codex runs Codex against a [Model], with the first version of its
// multi-agent tools.
var Codex = Agent{
	Driver:    "codex",
	Program:   "codex",
	Configure: codexOffline("gpt-5.5"),
	Shell: func(command string) Tool {
		return Tool{Name: "exec_command", Input: Object{"cmd": command, "login": false}}
	},
	Spawn: func(_, prompt string) Tool {
		return Tool{Namespace: "multi_agent_v1", Name: "spawn_agent", Input: Object{"message": prompt}}
	},
	Ask: codexQuestion(""),
	Join: func(n int) []Turn {
		turns := make([]Turn, n)
		for i := range turns {
			turns[i] = Call(Tool{Namespace: "multi_agent_v1", Name: "wait_agent", Compute: func(r Request) any {
				children := r.Find(`agent_id[\\": ]+([0-9a-f-]{36})`)
				return Object{"targets": children[min(i, len(children)):min(i+1, len(children))], "timeout_ms": 600_000}
			}})
		}
		return turns
	},
	Nests: true,
}

// CodexV2 runs Codex as its newest models do: with the second version of the
// multi-agent tools, and commands that are run from JavaScript. It has no Join,
// since that version cannot wait for a particular subagent; they outlive their
// parents instead.
var CodexV2 = Agent{
	Driver:    "codex",
	Program:   "codex",
	Configure: codexOffline("gpt-6.3-astra"),
	Shell: func(command string) Tool {
		return Tool{Name: "exec", Custom: fmt.Sprintf("text(await tools.exec_command(%s))", jsonx.Encode(Codex.Shell(command).Input))}
	},
	Spawn: func(name, prompt string) Tool {
		return Tool{Namespace: "collaboration", Name: "spawn_agent", Input: Object{"task_name": name, "message": prompt, "fork_turns": "none"}}
	},
	Ask:   codexQuestion("message_user"),
	Nests: true,
}

func codexOffline(model string) func(url, home string) (drivers.Config, map[string]string) {
	return func(url, home string) (drivers.Config, map[string]string) {
		env := map[string]string{"CODEX_HOME": filepath.Join(home, ".codex"), "SCRIPTED_KEY": "dummy"}
		return drivers.Config{Model: model, Env: env}, map[string]string{".codex/config.toml": fmt.Sprintf(codexSettings, url)}
	}
}

func codexQuestion(namespace string) func(drivers.Question) Tool {
	return func(q drivers.Question) Tool {
		return Tool{Namespace: namespace, Name: "request_user_input", Input: Object{"questions": []Object{
			{"id": "only", "question": q.Text, "header": q.Header, "options": choices(q)},
		}}}
	}
}
