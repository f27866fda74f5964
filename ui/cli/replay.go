package cli

import (
	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/ui"
)

func (a *app) replayCommand() *cobra.Command {
	var theme string
	c := &cobra.Command{
		Use: "replay [RUN]", Short: "Open a stored run on the screen at any moment, or follow a live one", Long: runOperand,
		Args: operands(0, 1), ValidArgsFunction: firstOperand(a.runNames),
		RunE: action(func(operands []string) error { return a.replay(first(operands), theme) }),
	}
	declareTheme(c.Flags(), &theme)
	a.runs.declare(c.Flags())
	return c
}

func (a *app) replay(name, theme string) error {
	run, source, done, err := a.reach(name)
	if err != nil {
		return err
	}
	defer done()
	look, err := screenSettings(theme)
	if err != nil {
		return err
	} else if !onTerminal() {
		return usageErrorf("replay needs a terminal; fanloft show prints a run")
	}
	signals, runs := catchSignals(), client.New(client.ReadOnlySource(source))
	defer signals.release()
	defer runs.Close()
	runs.Add(client.ReadOnly(run))
	if err := ui.Show(signals.first, runs, ui.Options{Settings: look, Run: run.Summary().ID, Replay: true}); signals.caught() == 0 {
		return err
	}
	return statusAfter(signals.caught())
}
