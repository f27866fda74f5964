package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/api"
)

func (a *app) sendCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "send RUN TEXT", Short: "Give an agent a message, also in a run that has ended", Args: operands(2, 2), Annotations: takesText,
		Long: "With - for TEXT, it reads standard input. It returns at once. fanloft wait then waits for the turn that takes the message.", ValidArgsFunction: firstOperand(a.runNames),
	}
	id := declareCase(c)
	a.runs.declare(c.Flags())
	c.RunE = action(func(operands []string) error {
		if strings.TrimSpace(operands[0]) == "" || strings.TrimSpace(operands[1]) == "" {
			return usageErrorf("neither the run's name nor the message can be empty")
		}
		message, err := messageFrom(operands[1])
		if err != nil {
			return err
		}
		run, done, err := a.open(operands[0])
		if err != nil {
			return err
		}
		defer done()
		if cases := run.Summary().Cases; *id == "" && cases > 1 {
			return usageErrorf("the run has %d cases; name one with --case", cases)
		}
		if _, err = run.Do(context.Background(), api.Send{Case: *id, Text: message}); err != nil && a.lacksCase(operands[0], *id) {
			return usageError{err}
		}
		return err
	})
	return c
}

func (a *app) lacksCase(name, id string) bool {
	run, _, _, done, err := a.load(name)
	if err != nil {
		return false
	}
	defer done()
	return run.CaseByID(id) == nil
}

func declareCase(c *cobra.Command) *string {
	return c.Flags().String("case", "", "the `ID` of the case, where the run has several")
}
