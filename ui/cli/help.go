package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/ui/report"
)

func printHelp(operands []string) error {
	if len(operands) == 0 {
		return writeOverview(os.Stdout)
	}
	c, err := findCommand(operands[0])
	if err != nil {
		return err
	}
	if c.hidden() {
		return mistakef("%s is for fanloft's own use", c.name)
	}
	parts := []string{c.summary + ".", "Usage: " + c.usage()}
	if c.details != "" {
		parts = append(parts, c.details)
	}
	if flags, _ := c.flags(); flags.HasFlags() {
		parts = append(parts, "Flags:\n"+strings.Join(flagTable(flags), "\n"))
	}
	return printLines(strings.Join(parts, "\n\n"))
}

func flagTable(flags *pflag.FlagSet) []string {
	var rows [][]string
	flags.VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		rows = append(rows, []string{"", spelling(flag), usage})
	})
	return report.Table(rows)
}

// spelling is how a flag is typed: -j, --concurrency N.
func spelling(flag *pflag.Flag) string {
	name := "--" + flag.Name
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	switch value, _ := pflag.UnquoteUsage(flag); {
	case flag.Value.Type() == "bool":
		return name
	case flag.NoOptDefVal != "":
		return name + "[=" + value + "]"
	default:
		return name + " " + value
	}
}

func (c command) usage() string { return strings.TrimSpace("fanloft " + c.name + " " + c.operands) }

func writeOverview(w io.Writer) error {
	var rows [][]string
	for _, c := range commands() {
		if !c.hidden() {
			rows = append(rows, []string{"", c.name, c.summary})
		}
	}
	_, err := fmt.Fprintf(w, `fanloft runs coding agents side by side, and brings their prompts to one inbox.

Usage: fanloft COMMAND [FLAGS]

%s

With no command, it runs %s or, if there is none, opens an empty screen to start cases from.
New here? Try fanloft demo.
`, strings.Join(report.Table(rows), "\n"), defaultFile)
	return err
}
