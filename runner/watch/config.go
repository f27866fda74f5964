package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	claude "github.com/fanloft/fanloft/drivers/claude/native"
	codex "github.com/fanloft/fanloft/drivers/codex/native"
	"github.com/fanloft/fanloft/drivers/host/proc"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/settings"
	"github.com/fanloft/fanloft/runner/watch/hook"
)

// A Config says what is watched, and for whom.
type Config struct {
	// Agents may include some that the settings turn off.
	Agents   []native.Agent
	Settings settings.Settings
	// CacheDir holds the index. RunsDir has fanloft's own runs, whose sessions are
	// not shown a second time.
	CacheDir, RunsDir string

	// Continue gives a message to the stored conversation in a folder, and Drivers
	// are those that can run it. Without them, a session that has ended stays so.
	Continue func(ctx context.Context, dir string, message api.Send) (api.Result, error)
	Drivers  []drivers.Driver
}

// Agents returns those that can be watched, in the folders that the environment names.
func Agents(getenv func(string) string) []native.Agent {
	var agents []native.Agent
	if home := ClaudeHome(getenv); home.Dir != "" {
		agents = append(agents, home)
	}
	if dir := folderOf(getenv, "CODEX_HOME", ".codex"); dir != "" {
		agents = append(agents, codex.NewHome(dir))
	}
	return agents
}

// ClaudeHome has an empty Dir if the environment names no home.
func ClaudeHome(getenv func(string) string) claude.Home {
	return claude.Home{Dir: folderOf(getenv, "CLAUDE_CONFIG_DIR", ".claude")}
}

func folderOf(getenv func(string) string, variable, inHome string) string {
	if getenv(variable) == "" && getenv("HOME") == "" {
		return ""
	}
	dir, _ := filepath.Abs(cmp.Or(getenv(variable), filepath.Join(getenv("HOME"), inHome)))
	return dir
}

// Watches reports whether the settings leave an agent on.
func (c Config) Watches(agent native.Agent) bool {
	return !slices.Contains(c.Settings.Watch.Off, agent.Name())
}

// ignores reports whether the settings leave a folder alone. Agents record the
// real path, and the settings may name a link.
func (c Config) ignores(folder string) bool {
	return slices.ContainsFunc(c.Settings.Watch.Ignore, func(ignored string) bool {
		resolved, err := filepath.EvalSymlinks(ignored)
		return within(folder, ignored) || err == nil && within(folder, resolved)
	})
}

func within(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// startedByAgent reports whether a process descends from the agent of an open
// session that was started elsewhere.
func startedByAgent(agents []native.Agent, pid int) bool {
	return slices.ContainsFunc(agents, func(agent native.Agent) bool { return agent.Started(pid) })
}

// errAgent refuses a process that would let an agent approve itself.
var errAgent = errors.New("this command was started by an agent, and agents may not answer for you; use a terminal of your own, or set agents_may_answer in the settings")

// Vet returns errAgent for a descendant of any agent that fanloft runs or can
// watch, unless the settings allow those to answer.
func (c Config) Vet(pid int) error {
	if !c.Settings.AgentsMayAnswer && (proc.StartedByAgent(pid) || startedByAgent(c.Agents, pid)) {
		return errAgent
	}
	return nil
}

// CheckClosed fails for a session that Claude Code has open outside fanloft. It would
// resume one all the same, and lose one side's turns. Codex refuses by itself.
func (c Config) CheckClosed(session string) error {
	for _, agent := range c.Agents {
		if home, ok := agent.(claude.Home); ok {
			if pids := slices.DeleteFunc(home.Holders(session), proc.StartedByAgent); len(pids) > 0 {
				return fmt.Errorf("the session is open in %s; write there, or close it first", native.TerminalOf(pids[0]))
			}
		}
	}
	return nil
}

// maxHookInput is far more than any request that a person could review.
const maxHookInput = 32 << 20

// Hook is Claude Code's PermissionRequest hook. It writes the operator's answer to
// out, or nothing, and its error only says why it passed.
func (c Config) Hook(ctx context.Context, getenv func(string) string, in io.Reader, out io.Writer) error {
	home := ClaudeHome(getenv)
	input, err := io.ReadAll(io.LimitReader(in, maxHookInput))
	if _, open := hook.Screens(home, claude.HookSession(input)); err != nil || !open || !c.Watches(home) {
		return err
	}
	request, err := home.ParseHook(input, getenv)
	if err != nil || c.ignores(request.Folder) || proc.StartedByAgent(request.PID) {
		return err
	}
	return (&hook.Holder{Home: home, Vet: c.Vet}).Hold(ctx, request, out)
}
