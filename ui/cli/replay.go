package cli

import (
	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/ui"
)

func defineReplay(flags *pflag.FlagSet) action {
	var runs runsFlag
	var theme string
	declareTheme(flags, &theme)
	runs.declare(flags)
	return func(operands []string) error {
		dir, err := runs.find(first(operands))
		if err != nil {
			return err
		}
		settings, err := ui.LoadSettings(configDir(), theme)
		if err != nil {
			return mistake{err}
		}
		if !onTerminal() {
			return mistakef("replay needs a terminal; fanloft show prints a run")
		}
		stored, err := client.Stored(dir)
		if err != nil {
			return mistake{err}
		}
		c := client.New(stored)
		defer c.Close()
		signals := catchSignals()
		defer signals.release()
		if err := ui.Show(signals.first, c, ui.Options{Settings: settings, Run: c.Add(stored).Summary.ID, Replay: true}); signals.caught() == 0 {
			return err
		}
		return statusAfter(signals.caught())
	}
}
