package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Slots in args take the case's prompt and model.
const (
	promptSlot = "{prompt}"
	modelSlot  = "{model}"
)

// maxArgument is the length of the longest argument that Linux passes, in bytes.
const maxArgument = 128<<10 - 1

// slotted matches the two places where a value is sure to stay text. Amid other
// words it could be in a script for `sh -c`.
var slotted = regexp.MustCompile(`^(--?[\w.-]+=)?(\{\w+\})$`)

func holds(slot string) func(arg string) bool {
	return func(arg string) bool { return strings.Contains(arg, slot) }
}

// fill returns args with each slot replaced by its value.
func fill(args []string, values map[string]string) ([]string, error) {
	filled := slices.Clone(args)
	for i, arg := range args {
		for slot, value := range values {
			if !holds(slot)(arg) {
				continue
			}
			name, match := strings.Trim(slot, "{}"), slotted.FindStringSubmatch(arg)
			switch {
			case match == nil:
				return nil, fmt.Errorf("in args, %s must stand alone or as --flag=%[1]s; a script can take it as \"$1\"", slot)
			case slot == modelSlot && value == "":
				return nil, fmt.Errorf("args has %s, but no `model` is set", slot)
			case strings.HasPrefix(value, "-") && match[1] == "" && !slices.Contains(args[:i], "--"):
				return nil, fmt.Errorf("the %s begins with a dash and would be read as a flag; put -- before %s in args, or use --flag=%[2]s", name, slot)
			case len(match[1])+len(value) > maxArgument || strings.ContainsRune(value, 0):
				return nil, fmt.Errorf("the %s cannot be an argument, which holds under 128 KiB and no NUL; without %s in args, the prompt goes to standard input", name, promptSlot)
			}
			filled[i] = match[1] + value
		}
	}
	return filled, nil
}
