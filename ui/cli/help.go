package cli

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/ui/report"
)

func helpCommand(root *cobra.Command) *cobra.Command {
	names := func([]string) (all []cobra.Completion) {
		for _, c := range root.Commands() {
			if !c.Hidden {
				all = append(all, suggestion(c.Name(), c.Short))
			}
		}
		return all
	}
	return &cobra.Command{
		Use: "help [COMMAND]", Short: "Describe a command", Args: operands(0, 1), ValidArgsFunction: firstOperand(names),
		RunE: action(func(operands []string) error {
			c, rest, _ := root.Find(operands)
			if c.Hidden {
				return usageErrorf("%s is for fanloft's own use", c.Name())
			} else if err := noSuchCommand(c, rest); err != nil {
				return err
			}
			return printLines(helpFor(c))
		}),
	}
}

func helpFor(c *cobra.Command) string {
	if !c.HasParent() {
		return overview(c)
	}
	parts := []string{reflow(c.Short + "."), "Usage: " + c.Parent().CommandPath() + " " + c.Use}
	if c.Long != "" {
		parts = append(parts, reflow(c.Long))
	}
	if table := flagTable(c.Flags()); len(table) > 0 {
		parts = append(parts, "Flags:\n"+strings.Join(table, "\n"))
	}
	return strings.Join(parts, "\n\n")
}

var breakInParagraph = regexp.MustCompile(`(\S)\n(\S)`)

// reflow breaks the paragraphs of a text anew, if the terminal is too narrow for its lines.
func reflow(words string) string {
	if width := widthOf(os.Stdout); report.Wrap(words, width) != words {
		return report.Wrap(breakInParagraph.ReplaceAllString(words, "$1 $2"), width)
	}
	return words
}

func flagTable(flags *pflag.FlagSet) []string {
	var rows [][]string
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, usage := pflag.UnquoteUsage(flag); flag.Name != "help" {
			rows = append(rows, []string{"", spelling(flag), usage})
		}
	})
	return helpTable(rows)
}

// helpTable lines up rows of an indent, a name and what it means.
func helpTable(rows [][]string) []string {
	return slices.Concat(report.WrapTable(rows, 2, widthOf(os.Stdout))...)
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

func overview(root *cobra.Command) string {
	var rows [][]string
	for _, c := range root.Commands() {
		if !c.Hidden {
			rows = append(rows, []string{"", c.Name(), c.Short})
		}
	}
	return fmt.Sprintf(`fanloft shows your coding agents at work, and brings their prompts to one inbox.

Usage: fanloft COMMAND [FLAGS]

%s

With no command, it runs %s, or fanloft watch if there is none.
New here? Try fanloft demo.`, strings.Join(helpTable(rows), "\n"), defaultFile)
}
