package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/ui"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

// versionTimeout allows for several Node programs that start at once.
const versionTimeout = 30 * time.Second

var git = drivers.Description{
	Name: "git", Program: "git", VersionArgs: []string{"--version"},
	Install: "use your package manager; worktrees and diffs need it",
}

func (a *app) doctorCommand() *cobra.Command {
	c := &cobra.Command{Use: "doctor", Short: "Say which agents are installed, and how to get the rest", Args: operands(0, 0)}
	a.runs.declare(c.Flags())
	c.RunE = action(func([]string) error {
		signals := catchSignals()
		defer signals.release()
		watchdog, err := startWatchdog()
		if err != nil {
			return err
		}
		defer watchdog.Close()
		lines := examineAll(signals.first, watchdog.Local(os.Environ()), append(a.agentsWithPrograms(), git))
		if signals.caught() != 0 {
			return statusAfter(signals.caught())
		}
		runsDir, runsErr := a.runs.dir()
		if runsErr == nil {
			runsErr = checkWritable(runsDir, 0o700)
		}
		_, settingsErr := ui.LoadSettings(configDir(), "")
		if config, err := watchConfig(); err == nil {
			lines = append(append(lines, ""), describeWatching(signals.first, config)...)
		}
		lines = append(lines, "", "Runs folder:   "+text.Line(runsDir), "Config folder: "+text.Line(configDir()))
		return errors.Join(printLines(lines...), runsErr, settingsErr)
	})
	return c
}

func (a *app) agentsWithPrograms() []drivers.Description {
	var all []drivers.Description
	for _, driver := range append(builtin.All(), a.extra...) {
		if about := driver.Describe(); about.Program != "" {
			all = append(all, about)
		}
	}
	return all
}

func installed(about drivers.Description) bool {
	_, err := host.LookPath(about.Program, os.Environ())
	return err == nil
}

func examineAll(ctx context.Context, local drivers.Host, programs []drivers.Description) []string {
	findings := make([][]string, len(programs))
	var examiners sync.WaitGroup
	for i, about := range programs {
		examiners.Go(func() { findings[i] = examine(ctx, local, about) })
	}
	examiners.Wait()

	var lines []string
	for i, line := range report.Table(findings) {
		about := programs[i]
		note := func(label, what string) {
			if what != "" {
				lines = append(lines, "    "+label+what)
			}
		}
		lines = append(lines, line)
		if findings[i][1] == found && older(findings[i][2], about.OldestTested) {
			note("version: ", "this is older than "+about.OldestTested+", the oldest that fanloft is tested with")
		}
		note("reports: ", abilities(about.Capabilities))
		if findings[i][1] != found {
			note("install: ", about.Install)
		} else {
			note("log in:  ", about.Login)
		}
	}
	return lines
}

const found = "found"

var versionLine = regexp.MustCompile(`(?m)^.*\d\.\d.*$`)

var versionNumber = regexp.MustCompile(`\d+(\.\d+)+`)

// older reports whether the version in a program's words is below another.
func older(words, than string) bool {
	parts := func(text string) (numbers []int) {
		for part := range strings.SplitSeq(versionNumber.FindString(text), ".") {
			if n, err := strconv.Atoi(part); err == nil {
				numbers = append(numbers, n)
			}
		}
		return numbers
	}
	return parts(words) != nil && slices.Compare(parts(words), parts(than)) < 0
}

// examine returns a program's name, its condition, its version and its path.
func examine(ctx context.Context, local drivers.Host, about drivers.Description) []string {
	path, err := host.LookPath(about.Program, os.Environ())
	if err != nil {
		return []string{about.Name, "missing", "no " + about.Program + " on PATH"}
	}
	if len(about.VersionArgs) == 0 {
		return []string{about.Name, found, "version unknown", text.Line(path)}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, versionTimeout, errors.New("it did not print its version in time"))
	defer cancel()
	var output firstBytes
	exit, err := host.Run(ctx, local, drivers.Command{Program: about.Program, Args: about.VersionArgs}, nil, &output, &output)
	condition, said := found, cmp.Or(versionLine.FindString(output.kept.String()), output.kept.String(), "version unknown")
	if err != nil {
		condition, said = "broken", err.Error()
	} else if !exit.Success() {
		condition, said = "broken", exit.String()+": "+output.kept.String()
	}
	return []string{about.Name, condition, text.Cut(text.Line(said), 100, "…"), text.Line(path)}
}

// A firstBytes keeps the first few kilobytes that are written to it.
type firstBytes struct{ kept bytes.Buffer }

func (o *firstBytes) Write(data []byte) (int, error) {
	o.kept.Write(data[:min(len(data), 4<<10-o.kept.Len())])
	return len(data), nil
}

func abilities(c drivers.Capabilities) string {
	var names []string
	for _, ability := range []struct {
		name string
		has  bool
	}{{"approvals", c.Approvals}, {"questions", c.Questions}, {"subagents", c.Subagents}, {"usage", c.Usage}, {"cost", c.Cost}} {
		if ability.has {
			names = append(names, ability.name)
		}
	}
	return strings.Join(names, ", ")
}
