package drivertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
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

// OldCodexV2 is [CodexV2] for the oldest Codex that is tested, which has other models.
var OldCodexV2 = func() Agent {
	agent := CodexV2
	agent.Configure, agent.Ask = codexOffline("gpt-5.6-sol"), Codex.Ask
	return agent
}()

// UseOldCodex puts the oldest Codex that is tested first on PATH.
func UseOldCodex(t testing.TB) {
	t.Helper()
	modules := os.Getenv("FANLOFT_OLD_AGENTS")
	if modules == "" {
		Unavailable(t, "FANLOFT_OLD_AGENTS is not set")
	}
	program := Require(t, filepath.Join(modules, "node_modules", ".bin", "codex"))
	t.Setenv("PATH", filepath.Dir(program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

// CodexAtHome prepares a scratch home in which plain `codex` opens at its prompt,
// against the model with that URL. It returns Codex's folder, a project that Codex
// trusts, and the whole environment. The sandbox is read-only, so a patch asks, and
// so does [CodexEscalated]. The daemon that Codex starts ends with the test.
func CodexAtHome(t testing.TB, url string) (codexHome, project string, environ []string) {
	t.Helper()
	home, project := TempDir(t), TempDir(t)
	config := CodexV2.Offline(t, url, home)
	codexHome = config.Env["CODEX_HOME"]
	// Settings on the command line would turn the daemon off.
	settings := fmt.Sprintf("model = %q\napproval_policy = \"on-request\"\ncheck_for_update_on_startup = false\nsuppress_unstable_features_warning = true\nthread_unload_delay_secs = 1\n", config.Model) +
		strings.Replace(fmt.Sprintf(codexSettings, url), "danger-full-access", "read-only", 1) +
		fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", project)
	must(t, os.WriteFile(filepath.Join(codexHome, "config.toml"), []byte(settings), 0o600))

	// Codex will not put its own tools in a home that is under TMPDIR.
	environ = append(Environ(), "TMPDIR="+TempDir(t), "TERM=xterm-256color", "LANG=C.UTF-8")
	for name, value := range config.Env {
		environ = append(environ, name+"="+value)
	}
	t.Cleanup(func() { endCodexDaemon(codexHome) })
	return codexHome, project, environ
}

// endCodexDaemon kills the processes that run the home's own copy of Codex, and
// removes their sockets, which are outside the home.
func endCodexDaemon(codexHome string) {
	for found := true; found; time.Sleep(20 * time.Millisecond) {
		found = false
		programs, _ := filepath.Glob("/proc/[0-9]*/exe")
		for _, link := range programs {
			if program, _ := os.Readlink(link); strings.HasPrefix(program, codexHome+"/") {
				pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
	}
	links, _ := filepath.Glob(filepath.Join(codexHome, "app-server-*", "*.sock"))
	for _, link := range links {
		if socket, err := filepath.EvalSymlinks(link); err == nil {
			_ = os.Remove(socket) // Codex may have been quicker.
		}
	}
}

// CodexEscalated is a command for which [CodexV2] asks to leave its sandbox.
func CodexEscalated(command string) Tool {
	input := Object{"cmd": command, "login": false, "sandbox_permissions": "require_escalated", "justification": "It writes a file."}
	return Tool{Name: "exec", Custom: fmt.Sprintf("text(await tools.exec_command(%s))", jsonx.Encode(input))}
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
