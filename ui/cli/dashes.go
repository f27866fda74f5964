package cli

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takesText annotates a command whose last operand is a message.
var takesText = map[string]string{"operand": "text"}

// maxPipedBytes keeps an endless input from filling the memory.
const maxPipedBytes = 8 << 20

// messageFrom returns the operand or, for a dash, what standard input holds.
func messageFrom(operand string) (string, error) {
	if operand != "-" {
		return operand, nil
	}
	piped, err := io.ReadAll(io.LimitReader(os.Stdin, maxPipedBytes+1))
	message := strings.TrimRight(strings.TrimPrefix(string(piped), "\ufeff"), "\r\n")
	switch {
	case err != nil:
		return "", usageErrorf("cannot read the message from standard input: %v", err)
	case len(piped) > maxPipedBytes:
		return "", usageErrorf("standard input has more than %d MiB, which is too much for a message", maxPipedBytes>>20)
	case strings.TrimSpace(message) == "":
		return "", usageErrorf("standard input is empty, so there is no message")
	case !utf8.ValidString(message) || strings.Contains(message, "\x00"):
		return "", usageErrorf("standard input is not UTF-8 text")
	}
	return message, nil
}

// textLast moves a message that starts with a dash, as a list does, behind a "--".
// It has a space in it, which the name of a flag never has.
func textLast(root *cobra.Command, args []string) []string {
	c, _, err := root.Find(args)
	if err != nil || !maps.Equal(c.Annotations, takesText) || slices.Contains(args, "--") {
		return args
	}
	for i := 0; i < len(args); i++ {
		flag, valueFollows := flagIn(c.Flags(), args[i])
		if valueFollows {
			i++
		} else if flag == nil && strings.HasPrefix(args[i], "-") && strings.ContainsFunc(args[i], unicode.IsSpace) {
			return slices.Concat(args[:i], args[i+1:], []string{"--", args[i]})
		}
	}
	return args
}

// flagIn returns the flag that an argument gives, or nil.
func flagIn(flags *pflag.FlagSet, arg string) (flag *pflag.Flag, valueFollows bool) {
	var hasValue bool
	if name, long := strings.CutPrefix(arg, "--"); long {
		name, _, hasValue = strings.Cut(name, "=")
		flag = flags.Lookup(name)
	} else if len(arg) > 1 && arg[0] == '-' {
		flag, hasValue = flags.ShorthandLookup(arg[1:2]), len(arg) > 2
	}
	return flag, flag != nil && !hasValue && flag.NoOptDefVal == ""
}
