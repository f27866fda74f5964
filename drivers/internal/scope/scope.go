// Package scope works out how far a call reaches where its input does not say
// so plainly. An action that understated it could be approved by a rule.
package scope

import (
	"cmp"
	"path"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// Beyond returns where a glob looks if that may be outside its folder, or "".
func Beyond(dir, glob string) string {
	switch {
	case path.IsAbs(glob) || strings.HasPrefix(glob, "~"):
		return glob
	case strings.Contains(glob, ".."):
		return cmp.Or(dir, ".") + "/" + glob
	}
	return ""
}

// Search is the action of a tool whose pattern may be a glob: any but a grep.
func Search(tool, pattern string, paths []string) drivers.Action {
	var dir string
	if len(paths) > 0 {
		dir = paths[0]
	}
	if beyond := Beyond(dir, pattern); beyond != "" && !strings.Contains(strings.ToLower(tool), "grep") {
		paths = append(paths, beyond)
	}
	return drivers.Action{Kind: drivers.Search, Text: pattern, Paths: paths}
}

// Words is the action of a command that comes in pieces, each a string or a
// list of them. How the agent joins them is unknown, so no rule can allow it
// by its command, though one can deny it.
func Words(pieces ...drivers.JSON) drivers.Action {
	var words []string
	for _, piece := range pieces {
		var list []string
		if text := jsonx.String(piece); text != "" {
			words = append(words, text)
		} else if jsonx.Decode(piece, &list) == nil {
			words = append(words, list...)
		}
	}
	return drivers.Action{Command: strings.Join(words, " ")}
}
