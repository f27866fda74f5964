// Package builtin lists the drivers that fanloft ships with.
package builtin

import (
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// All returns the drivers in the order in which they are shown.
func All() []drivers.Driver {
	return slices.Concat[[]drivers.Driver]()
}
