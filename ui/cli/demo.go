package cli

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/ui/internal/demo"
)

func defineDemo(flags *pflag.FlagSet) action {
	var l launch
	l.declare(flags)
	return func([]string) error {
		if err := l.check(flags); err != nil {
			return err
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		plan, cleanUp, err := demo.Suite(builtin.All(), self, l.overrides)
		if err != nil {
			return mistake{err}
		}
		defer cleanUp()
		l.rulesDir = plan.Dir // they would outlive the project that they are for
		return l.start(plan)
	}
}

func playDemoAgent(args []string) error { return demo.Agent(args, os.Stdin, os.Stdout) }
