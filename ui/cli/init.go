package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

func (a *app) initCommand() *cobra.Command {
	c := &cobra.Command{Use: "init [FILE]", Short: "Write a commented case file", Args: operands(0, 1)}
	flags := c.Flags()
	agent := flags.StringP("agent", "a", "", "write it for this `AGENT` (default the first that is installed)")
	force := flags.Bool("force", false, "overwrite the file if it exists")
	c.RunE = action(func(operands []string) error {
		about, err := a.agentForInit(*agent)
		if err != nil {
			return err
		}
		path := cmp.Or(first(operands), defaultFile)
		if err := create(path, suite.Template(about), *force); errors.Is(err, fs.ErrExist) {
			return usageErrorf("%s exists already; --force overwrites it", path)
		} else if err != nil {
			return err
		}
		if about.Program != "" && !installed(about) {
			warn("%s is not installed yet: %s", about.Program, cmp.Or(about.Install, "see its own documentation"))
		}
		next := report.ShellLine(append([]string{"fanloft", "run"}, operands...)...)
		return printLines("Wrote " + text.Line(path) + " for " + about.Title + ". Next: " + next)
	})
	return c
}

func (a *app) agentForInit(name string) (drivers.Description, error) {
	if name == "" {
		all := a.agentsWithPrograms()
		return all[max(slices.IndexFunc(all, installed), 0)], nil
	}
	var names []string
	for _, driver := range append(builtin.All(), a.extra...) {
		about := driver.Describe()
		if lower := strings.ToLower(name); lower == about.Name || slices.Contains(about.Aliases, lower) {
			return about, nil
		}
		names = append(names, about.Name)
	}
	return drivers.Description{}, usageErrorf("unknown agent %q; the agents are %s", name, strings.Join(names, ", "))
}

func create(path string, content []byte, overwrite bool) error {
	mode := os.O_EXCL
	if overwrite {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of case files", Args: operands(0, 0),
		RunE: action(func([]string) error {
			_, err := os.Stdout.Write(suite.Schema(a.drivers()))
			return err
		}),
	}
}
