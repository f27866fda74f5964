package native

import (
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// readPatch reads the format in which the model writes its edits.
func readPatch(patch string) (changes []drivers.Change) {
	for section := range strings.SplitSeq(patch, "\n*** ") {
		title, body, _ := strings.Cut(section, "\n")
		verb, path, _ := strings.Cut(strings.TrimSpace(title), ": ")
		if body != "" {
			body += "\n"
		}
		switch {
		case verb == "Add File":
			changes = append(changes, drivers.Change{Path: path, New: strings.ReplaceAll(strings.TrimPrefix(body, "+"), "\n+", "\n")})
		case verb == "Delete File":
			changes = append(changes, drivers.Change{Path: path, Delete: true})
		case verb == "Update File":
			changes = append(changes, drivers.Change{Path: path, Diff: body})
		case verb == "Move to" && len(changes) > 0:
			last := &changes[len(changes)-1]
			last.MoveTo, last.Diff = path, last.Diff+body
		}
	}
	return changes
}
