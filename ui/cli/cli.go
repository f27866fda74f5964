// Package cli is the command line. One table of commands drives dispatch, help
// and completion.
//
// The exit status is a contract: 0 for success, 1 for a run that did not pass
// or a command that failed, 2 for a mistake that was found before anything
// started, and 128 plus the number of a signal that ended a run.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/ui/internal/quietterm"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A command is one row of the table.
type command struct {
	name string
	// operands is how help writes them. There are at most maxOperands, unless
	// that is anyNumber, and suggest completes them.
	operands    string
	maxOperands int
	suggest     suggester
	// Without a summary, a command is fanloft's own business and is not listed.
	summary, details string
	// define declares the flags, and returns what to do once they are parsed.
	define func(*pflag.FlagSet) action
}

type action func(operands []string) error

const anyNumber = -1

func commands() []command {
	return []command{
		{"run", "[FILE] [-- PROGRAM [ARG...]]", anyNumber, nil, "Run the cases of a file, or those given by flags", runDetails, defineRun},
		{"demo", "", 0, nil, "Watch scripted agents at work; needs no account", "", defineDemo},
		{"replay", "[RUN]", 1, runNames, "Open a stored run on the screen, or follow a live one", runOperand, defineReplay},
		{"show", "[RUN]", 1, runNames, "Print a run's summary, JSON, transcript or JUnit report", runOperand, defineShow},
		{"ls", "", 0, nil, "List the stored runs, newest first", "", defineList},
		{"prune", "[RUN...]", anyNumber, runNames, "Delete old runs, after saying which", pruneDetails, definePrune},
		{"init", "[FILE]", 1, nil, "Write a commented case file", "", defineInit},
		{"doctor", "", 0, nil, "Say which agents are installed, and how to get the rest", "", defineDoctor},
		{"schema", "", 0, nil, "Print the JSON Schema of case files", "", flagless(printSchema)},
		{"version", "", 0, nil, "Print the version", "", flagless(printVersion)},
		{"completion", "bash|zsh|fish", 1, shellNames, "Print a shell's completion script", completionDetails, flagless(printCompletion)},
		{"help", "[COMMAND]", 1, commandNames, "Describe a command", "", flagless(printHelp)},

		{name: completeCommand, maxOperands: anyNumber, define: flagless(printSuggestions)},
		{name: watchdogCommand, define: flagless(watch)},
		{name: "demo-agent", maxOperands: anyNumber, define: flagless(playDemoAgent)},
	}
}

func flagless(act action) func(*pflag.FlagSet) action {
	return func(*pflag.FlagSet) action { return act }
}

func (c command) hidden() bool { return c.summary == "" }

func (c command) flags() (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	return flags, c.define(flags)
}

func findCommand(name string) (command, error) {
	all := commands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], nil
	}
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return command{}, mistakef("unknown command %q; to run that case file, use fanloft run FILE", name)
	}
	return command{}, mistakef("unknown command %q; fanloft help lists them", name)
}

// collectorSlack is memory that is never touched, so that the garbage collector
// runs less often while the heap is small. GOGC would also inflate a large one.
const collectorSlack = 16 << 20

// Main runs fanloft with these arguments, and returns its exit status.
func Main(args []string) int {
	quietterm.Restore()
	defer runtime.KeepAlive(make([]byte, collectorSlack))
	var status exitStatus
	switch err := dispatch(args); {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case errors.As(err, new(mistake)):
		complain(err)
		return 2
	default:
		complain(err)
		return 1
	}
}

func dispatch(args []string) error {
	switch {
	case len(args) == 0:
		return runBare()
	case args[0] == "-h", args[0] == "--help":
		args[0] = "help"
	case args[0] == "-V", args[0] == "--version":
		args[0] = "version"
	case strings.HasPrefix(args[0], "-"):
		return mistakef("%s must follow a command, as in fanloft run; fanloft help lists them", args[0])
	}
	c, err := findCommand(args[0])
	if err != nil {
		return err
	}
	flags, act := c.flags()
	if c.hidden() {
		return act(args[1:])
	}
	switch err := flags.Parse(args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
		return printHelp([]string{c.name})
	case err != nil:
		return mistakef("%w; see fanloft help %s", err, c.name)
	case c.maxOperands != anyNumber && flags.NArg() > c.maxOperands:
		return mistakef("unexpected argument %q; see fanloft help %s", flags.Arg(c.maxOperands), c.name)
	}
	return act(flags.Args())
}

// A mistake is in what was asked for, and was found before anything started.
type mistake struct{ error }

func mistakef(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// An exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func complain(err error) { warn("%v", err) }

// warn writes to stderr. Its arguments may hold anything.
func warn(format string, args ...any) {
	for line := range strings.SplitSeq(text.Clean(fmt.Sprintf(format, args...)), "\n") {
		fmt.Fprintln(os.Stderr, "fanloft:", line)
	}
}

func printLines(lines ...string) error {
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}

// onTerminal reports whether the screen can be drawn and keys be read.
func onTerminal() bool {
	return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) && os.Getenv("TERM") != "dumb"
}

func first(operands []string) string {
	if len(operands) == 0 {
		return ""
	}
	return operands[0]
}
