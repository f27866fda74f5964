package cli

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	l := launch{app: a, spec: engineSpec{Demo: true}}
	c := &cobra.Command{
		Use: "demo", Short: "Watch scripted agents at work; needs no account", Args: operands(0, 0),
		RunE: func(c *cobra.Command, _ []string) error {
			if err := l.check(c.Flags()); err != nil {
				return err
			}
			return l.start()
		},
	}
	l.declare(c.Flags())
	return c
}

// demoRuns are what the demo's screen shows below its cases: a conversation, and
// a made-up session that was started elsewhere. They start no process and are
// kept in a temporary folder, so they end with the screen.
type demoRuns struct {
	ids     []string
	sources []api.Source
	closers []func()
}

func (d *demoRuns) start() error {
	dir, err := os.MkdirTemp("", "fanloft-demo-")
	if err != nil {
		return err
	}
	d.closers = append(d.closers, func() { os.RemoveAll(dir) })
	plan, err := demo.Conversation(dir)
	if err != nil {
		return err
	}
	conversation, err := runner.Start(plan, runner.Options{RunsDir: dir, ConfigDir: dir, Local: host.NewLocal, Operator: true, Conversation: true})
	if err != nil {
		return err
	}
	d.add(conversation.Summary().ID, conversation, func() { conversation.Close() })

	home := claude.Home{Dir: filepath.Join(dir, "claude")}
	if err := demo.ClaudeHome(home.Dir); err != nil {
		return err
	}
	watcher := watch.Start(watch.Config{Agents: []native.Agent{home}})
	d.add(demo.SessionID, watcher.Beside(&api.Summary{}), watcher.Close)
	return nil
}

func (d *demoRuns) add(id string, source api.Source, closer func()) {
	d.ids, d.sources, d.closers = append(d.ids, id), append(d.sources, source), append(d.closers, closer)
}

func (d *demoRuns) close() {
	for _, closer := range slices.Backward(d.closers) {
		closer()
	}
}
