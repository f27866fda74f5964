// Package homedir reads the ~ in a path as a shell would.
package homedir

import (
	"os"
	"strings"
)

// Expand puts the home folder in place of a leading ~. The path stays as it is
// if there is no home folder, or if it names another user's.
func Expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	return path
}
