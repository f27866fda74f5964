// Package codextest sets up Codex for fanloft's own tests: the oldest version that
// is tested, and a plain `codex` as a user would start it. It is not a stable API.
package codextest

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
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/expect"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// OldV2 is [dt.CodexV2] for the oldest Codex that is tested, which has other models.
var OldV2 = func() dt.Agent {
	agent := dt.CodexV2
	agent.Ask = dt.Codex.Ask
	agent.Configure = func(url, home string) (drivers.Config, map[string]string) {
		config, files := dt.CodexV2.Configure(url, home)
		config.Model = "gpt-5.6-sol"
		return config, files
	}
	return agent
}()

// UseOld puts the oldest Codex that is tested first on PATH.
func UseOld(t testing.TB) {
	t.Helper()
	modules := os.Getenv("FANLOFT_OLD_AGENTS")
	if modules == "" {
		dt.Unavailable(t, "FANLOFT_OLD_AGENTS is not set")
	}
	program := dt.Require(t, filepath.Join(modules, "node_modules", ".bin", "codex"))
	t.Setenv("PATH", filepath.Dir(program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

// AtHome prepares a scratch home in which plain `codex` opens at its prompt,
// against the model with that URL. It returns Codex's folder, a project that Codex
// trusts, and the whole environment. The sandbox is read-only, so a patch asks, and
// so does [Escalated]. The daemon that Codex starts ends with the test.
func AtHome(t testing.TB, url string) (codexHome, project string, environ []string) {
	t.Helper()
	home, project := dt.TempDir(t), dt.TempDir(t)
	config := dt.CodexV2.Offline(t, url, home)
	codexHome = config.Env["CODEX_HOME"]
	path := filepath.Join(codexHome, "config.toml")
	offline, err := os.ReadFile(path)
	expect.NoError(t, err)
	// Settings on the command line would turn the daemon off.
	settings := fmt.Sprintf("model = %q\napproval_policy = \"on-request\"\ncheck_for_update_on_startup = false\nsuppress_unstable_features_warning = true\nthread_unload_delay_secs = 1\n", config.Model) +
		strings.Replace(string(offline), "danger-full-access", "read-only", 1) +
		fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", project)
	expect.NoError(t, os.WriteFile(path, []byte(settings), 0o600))

	// Codex will not put its own tools in a home that is under TMPDIR.
	environ = append(dt.Environ(), "TMPDIR="+dt.TempDir(t), "TERM=xterm-256color", "LANG=C.UTF-8")
	for name, value := range config.Env {
		environ = append(environ, name+"="+value)
	}
	t.Cleanup(func() { endDaemon(codexHome) })
	return codexHome, project, environ
}

// endDaemon kills the processes that run the home's own copy of Codex, and
// removes their sockets, which are outside the home.
func endDaemon(codexHome string) {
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

// Escalated is a command for which [dt.CodexV2] asks to leave its sandbox.
func Escalated(command string) dt.Tool {
	input := dt.Object{"cmd": command, "login": false, "sandbox_permissions": "require_escalated", "justification": "It writes a file."}
	return dt.Tool{Name: "exec", Custom: fmt.Sprintf("text(await tools.exec_command(%s))", jsonx.Encode(input))}
}
