package cli

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takesText annotates a command whose last operand is a message.
var takesText = map[string]string{"operand": "text"}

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
