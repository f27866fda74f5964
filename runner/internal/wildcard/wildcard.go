// Package wildcard matches names that are not paths, such as those of cases and models.
package wildcard

import (
	"path"
	"strings"
)

// Match reports whether name is the pattern itself or fits it. A * spans slashes.
func Match(pattern, name string) bool {
	fits, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return fits || pattern == name
}
