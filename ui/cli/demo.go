package cli

import (
	"os"

	"github.com/spf13/cobra"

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

func playDemoAgent(args []string) error { return demo.Agent(args, os.Stdin, os.Stdout) }
