package cli

import (
	"os"

	"github.com/spf13/cobra"

	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/drivers/native"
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

// demoSession watches a made-up session in a temporary folder. If that cannot be
// written, the demo goes without.
func demoSession() (source api.Source, done func()) {
	var config watch.Config
	dir, err := os.MkdirTemp("", "fanloft-demo-")
	if err == nil && demo.ClaudeHome(dir) == nil {
		config.Agents = []native.Agent{claude.Home{Dir: dir}}
	}
	watcher := watch.Start(config)
	return watcher.Beside(&api.Summary{}), func() {
		watcher.Close()
		os.RemoveAll(dir)
	}
}

func playDemoAgent(args []string) error { return demo.Agent(args, os.Stdin, os.Stdout) }
