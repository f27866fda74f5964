package cli

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/sidebyside"
	"github.com/fanloft/fanloft/ui/internal/text"
)

func (a *app) diffCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "diff [ATTEMPT [ATTEMPT]]", Short: "Print two attempts side by side, with where they part ways",
		Long: `ATTEMPT is RUN:CASE@N. Without RUN it is in the latest run, without CASE the run's only one, and
without @N the last attempt. One alone is set beside the attempt before it. The status is 1 if they differ.

  fanloft diff :fix                       the last two attempts of fix
  fanloft diff :fix/codex :fix/claude     two cases
  fanloft diff 20260301-0915:fix :fix     two runs`,
		Args: operands(0, 2), ValidArgsFunction: suggester(a.runNames).complete, RunE: action(a.diff),
	}
	a.runs.declare(c.Flags())
	return c
}

func (a *app) diff(operands []string) error {
	look, err := screenSettings("")
	if err != nil {
		return err
	}
	if len(operands) == 0 {
		operands = []string{""}
	}
	var sides []compare.Attempt
	var lastCase string
	for _, operand := range operands {
		runName, rest, _ := strings.Cut(operand, ":")
		run, reader, _, done, err := a.load(runName)
		if err != nil {
			return err
		}
		defer done()
		attempt, err := findAttempt(run, rest, lastCase)
		if err != nil {
			return err
		}
		sides, lastCase = append(sides, compare.Attempt{Run: run, Case: attempt, Journal: reader}), attempt.ID
	}
	if len(sides) == 1 {
		before := sides[0]
		if before.Case = before.Run.Case(before.Case.Index).Attempt(before.Case.Number() - 1); before.Case == nil {
			return usageErrorf("%s has no attempt before that in run %s; name a second one, as RUN:CASE", lastCase, before.Run.ID)
		}
		sides = []compare.Attempt{before, sides[0]}
	}
	table := sidebyside.NewTable(context.Background(), sides[0], sides[1])
	const pipedWidth = 160
	width, _, noTerminal := term.GetSize(os.Stdout.Fd())
	lines := table.Lines(look.Theme, cmp.Or(width, pipedWidth))
	for i, line := range lines {
		if noTerminal != nil {
			lines[i] = strings.TrimRight(ansi.Strip(line), " ")
		}
	}
	if err := printLines(lines...); err != nil || !table.Differs() {
		return err
	}
	return exitStatus(1)
}

// findAttempt takes CASE@N. With no CASE in a run of several, it takes the fallback.
func findAttempt(run *state.Run, name, fallback string) (*state.Case, error) {
	id, number, numbered := name, "", false
	if at := strings.LastIndexByte(name, '@'); at >= 0 && run.CaseByID(name) == nil {
		id, number, numbered = name[:at], name[at+1:], true
	}
	if len(run.Cases) > 1 {
		id = cmp.Or(id, fallback)
	}
	c := run.CaseByID(id)
	switch {
	case c == nil && id == "":
		return nil, usageErrorf("run %s has %s, so name one, as RUN:CASE", run.ID, text.Count(len(run.Cases), "case"))
	case c == nil:
		return nil, usageErrorf("run %s has no case %q; fanloft show lists them", run.ID, id)
	case !numbered:
		return c, nil
	}
	if n, _ := strconv.Atoi(number); c.Attempt(n) != nil {
		return c.Attempt(n), nil
	}
	return nil, usageErrorf("%s has no attempt %q; it has %d, counted from 1", c.ID, number, c.Number())
}
