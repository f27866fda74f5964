package cli

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui/internal/text"
)

const hooksDetails = `The hook lets you answer the prompts of a plain claude from fanloft. It waits
only while a fanloft screen is open. install and remove show their change to
Claude Code's settings.json and ask first. status exits 1 unless the hook works.`

func hooksCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "hooks install|remove|status", Short: "Let fanloft answer the Claude Code sessions that you start yourself", Long: hooksDetails,
		Args: operands(1, 1), ValidArgs: []string{"install", "remove", "status"},
	}
	yes := c.Flags().BoolP("yes", "y", false, "do not ask")
	c.RunE = action(func(operands []string) error {
		home := watch.ClaudeHome(os.Getenv)
		switch verb := operands[0]; {
		case !slices.Contains(c.ValidArgs, verb):
			return usageErrorf("unknown action %q; the usage is fanloft %s", verb, c.Use)
		case home.Dir == "":
			return usageErrorf("neither HOME nor CLAUDE_CONFIG_DIR is set, so Claude Code's settings cannot be found")
		case verb == "install":
			return installHook(home, *yes)
		case verb == "remove":
			change, err := home.RemoveHook()
			if err != nil {
				return err
			}
			return applyChange(change, *yes, "The hook is removed.", "The hook is not installed.")
		}
		status := home.HookStatus()
		if err := printLines(text.Line(status.Text)); err != nil || !status.Limited {
			return err
		}
		return exitStatus(1)
	})
	return c
}

func installHook(home claude.Home, yes bool) error {
	program, err := lastingPath()
	if err != nil {
		return err
	}
	change, err := home.InstallHook(program)
	if err != nil {
		return err
	}
	err = applyChange(change, yes, "The hook is installed. Sessions that are open take it up by themselves.", "The hook is installed already.")
	if status := home.HookStatus(); err == nil && status.Limited {
		warn("%s", status.Text)
	}
	return err
}

// lastingPath prefers this program's name on PATH, which is often a link that
// outlasts an upgrade.
func lastingPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	onPath, _ := exec.LookPath("fanloft")
	theirs, _ := os.Stat(onPath)
	if ours, err := os.Stat(self); err == nil && filepath.IsAbs(onPath) && os.SameFile(ours, theirs) {
		return onPath, nil
	}
	return self, nil
}

func applyChange(change *claude.Change, yes bool, changed, unchanged string) error {
	if bytes.Equal(change.Old, change.New) {
		return printLines(unchanged)
	}
	// The lines around the change are left out, since settings may hold keys.
	edits := udiff.Strings(string(change.Old), string(change.New))
	diff, err := udiff.ToUnified(change.Path, change.Path, string(change.Old), edits, 0)
	if err != nil {
		return err
	}
	if err := printLines(text.Clean(strings.TrimSpace(diff))); err != nil {
		return err
	}
	if !yes && !confirm("Make this change?") {
		return errors.New("nothing was changed; --yes does not ask")
	}
	if err := change.Save(); err != nil {
		return err
	}
	return printLines(changed)
}

// runHook is the hook itself. Whatever goes wrong, it prints nothing and succeeds,
// and Claude Code asks in its own terminal.
func runHook([]string) error {
	signals := catchSignals()
	defer signals.release()
	config, err := watchConfig()
	if err == nil {
		err = config.Hook(signals.first, os.Getenv, os.Stdin, os.Stdout)
	}
	if err != nil {
		warn("left to Claude Code: %v", err)
	}
	return nil
}
