package theme

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	colourNames = []string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}
	hexColour   = regexp.MustCompile(`^#([0-9a-f]{3}){1,2}$`)
)

func normal(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// recolour lays the user's colours over a palette's.
func recolour(looks map[string]look, colours map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(colours)) {
		role := normal(key)
		old, known := looks[role]
		if !known {
			return fmt.Errorf("unknown colour role %q: choose from %s", key, strings.Join(Roles(), ", "))
		}
		chosen, ok := parseLook(colours[key])
		if !ok {
			return fmt.Errorf(`%q is no colour for %s: use a name such as bright-blue, a number from 0 to 255, `+
				`"#rrggbb" in quotes, or two of these as in "white on blue"`, colours[key], role)
		}
		// Faint and reverse would show another colour than the one chosen. But
		// with no background of its own, a mark needs reverse to stay a mark.
		chosen.attributes = old.attributes &^ faint
		if chosen.bg != "" {
			chosen.attributes &^= reverse
		} else {
			chosen.bg, chosen.bg256 = old.bg, old.bg256
		}
		looks[role] = chosen
	}
	return nil
}

// parseLook reads "FG", "on BG" or "FG on BG".
func parseLook(s string) (l look, ok bool) {
	words := strings.Fields(normal(s))
	if n := len(words); n >= 2 && words[n-2] == "on" {
		if l.bg, ok = parseColour(words[n-1]); !ok || n == 2 {
			return l, ok
		}
		words = words[:n-2]
	}
	if len(words) != 1 {
		return l, false
	}
	l.fg, ok = parseColour(words[0])
	return l, ok
}

func parseColour(word string) (string, bool) {
	if word == "default" {
		return "", true
	}
	if n, err := strconv.ParseUint(word, 10, 8); err == nil {
		return strconv.Itoa(int(n)), true
	}
	name, bright := strings.CutPrefix(word, "bright-")
	if n := slices.Index(colourNames, name); n >= 0 {
		if bright {
			n += len(colourNames)
		}
		return strconv.Itoa(n), true
	}
	return word, hexColour.MatchString(word)
}
