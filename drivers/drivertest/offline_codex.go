package drivertest

import (
	"fmt"
	"path/filepath"

	"github.com/fanloft/fanloft/drivers"
)

const codexSettings = `model_provider = "scripted"
sandbox_mode = "danger-full-access"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"

[features]
plugins = false
default_mode_request_user_input = true

[agents]
max_depth = 2
`

// Codex runs Codex against a [Model], with the first version of its
// multi-agent tools.
var Codex = Agent{
	Driver:  "codex",
	Program: "codex",
	Configure: func(url, home string) (drivers.Config, map[string]string) {
		env := map[string]string{"CODEX_HOME": filepath.Join(home, ".codex"), "SCRIPTED_KEY": "dummy"}
		return drivers.Config{Model: "gpt-5.5", Env: env}, map[string]string{".codex/config.toml": fmt.Sprintf(codexSettings, url)}
	},
	Shell: func(command string) Tool {
		return Tool{Name: "exec_command", Input: Object{"cmd": command, "login": false}}
	},
	Spawn: func(_, prompt string) Tool {
		return Tool{Namespace: "multi_agent_v1", Name: "spawn_agent", Input: Object{"message": prompt}}
	},
	Ask: func(q drivers.Question) Tool {
		return Tool{Name: "request_user_input", Input: Object{"questions": []Object{
			{"id": "only", "question": q.Text, "header": q.Header, "options": choices(q)},
		}}}
	},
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
