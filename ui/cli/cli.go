// Package cli is the command line.
//
// The exit status is a contract: 0 for success, 1 for a run that did not pass
// or a command that failed, 2 for a mistake that was found before anything
// started, and 128 plus the number of a signal that ended a run.
package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/runner/playback"
	"github.com/fanloft/fanloft/ui/internal/quietterm"
)

// An app is one invocation of fanloft.
type app struct {
	// extra are the drivers besides the built-in ones.
	extra []drivers.Driver
	// runs is the value of --runs-dir.
	runs runsFlag
}

// collectorSlack is memory that is never touched, so that the garbage collector
// runs less often while the heap is small. GOGC would also inflate a large one.
const collectorSlack = 16 << 20

// Main runs fanloft with these arguments, and returns its exit status. The extra
// drivers can be named in case files like the built-in ones.
//
// fanloft starts its own program again for engines and watchdogs, so a program
// that calls Main must do so whatever its arguments are.
func Main(args []string, extra ...drivers.Driver) int {
	quietterm.Restore()
	defer runtime.KeepAlive(make([]byte, collectorSlack))
	root := (&app{extra: extra}).root()
	if first(args) == cobra.ShellCompRequestCmd {
		printSuggestions(root, args[1:])
		return 0
	}
	root.SetArgs(append([]string{}, textLast(root, args)...)) // for nil, cobra would take os.Args
	var status exitStatus
	switch err := root.Execute(); {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case errors.As(err, new(usageError)):
		printError(err)
		return 2
	default:
		printError(err)
		return 1
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "fanloft", Args: noSuchCommand, SilenceErrors: true, SilenceUsage: true,
		RunE: func(root *cobra.Command, _ []string) error {
			if asked, _ := root.Flags().GetBool("version"); asked {
				return printVersion(nil)
			}
			return a.runBare(root)
		},
	}
	root.Flags().BoolP("version", "V", false, "print the version")
	root.SetFlagErrorFunc(flagError)
	root.SetHelpFunc(func(c *cobra.Command, _ []string) { fmt.Println(helpFor(c)) })
	root.SetHelpCommand(helpCommand(root))
	cobra.EnableCommandSorting = false
	root.AddCommand(
		a.watchCommand(), a.newCommand(), a.runCommand(), a.demoCommand(),
		a.inboxCommand(), a.answerCommand(), a.sendCommand(), a.waitCommand(), a.stopCommand(),
		a.listCommand(), a.showCommand(), a.diffCommand(), a.compareCommand(), a.checkCommand(), a.replayCommand(), a.usageCommand(), a.pruneCommand(),
		a.initCommand(), hooksCommand(), a.doctorCommand(), a.schemaCommand(), versionCommand(), completionCommand(),
		internalCommand(engineCommand, a.serveEngine), internalCommand(watchdogCommand, runWatchdog), internalCommand("hook", runHook),
	)
	for _, c := range root.Commands() {
		c.Flags().SortFlags = false
		a.completeFlags(c)
	}
	return root
}

// drivers lists all that a case file can name.
func (a *app) drivers() []drivers.Driver {
	runsDir, _ := a.runs.dir() // without one, the replay driver finds no run by its id
	return slices.Concat(builtin.All(), a.extra, []drivers.Driver{playback.Driver{RunsDir: runsDir}})
}

// action adapts what a command does with its operands.
func action(act func(operands []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, operands []string) error { return act(operands) }
}

// internalCommand is one that only fanloft itself starts.
func internalCommand(name string, act func(args []string) error) *cobra.Command {
	return &cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: action(act)}
}

func noSuchCommand(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if info, err := os.Stat(args[0]); err == nil && !info.IsDir() {
		return usageErrorf("unknown command %q; to run that case file, use fanloft run FILE", args[0])
	}
	return usageErrorf("unknown command %q; fanloft help lists them", args[0])
}

func flagError(c *cobra.Command, err error) error {
	if !c.HasParent() {
		return usageErrorf("%w; a flag must follow a command, as in fanloft run; fanloft help lists them", err)
	}
	return usageErrorf("%w; see fanloft help %s", err, c.Name())
}

// operands bounds the number of a command's operands.
func operands(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageErrorf("something is missing; the usage is fanloft %s", c.Use)
		case len(args) > most:
			return usageErrorf("unexpected argument %q; see fanloft help %s", args[most], c.Name())
		}
		return nil
	}
}

// errEmptyName keeps a variable that is not set from standing for the latest run.
var errEmptyName = usageErrorf("the name of a run cannot be empty")

// runOperands is operands for a command that gives a verdict on the runs that it is given.
func runOperands(least, most int) cobra.PositionalArgs {
	return cobra.MatchAll(operands(least, most), func(_ *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return errEmptyName
		}
		return nil
	})
}

func first(operands []string) string {
	if len(operands) == 0 {
		return ""
	}
	return operands[0]
}
