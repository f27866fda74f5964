// Package builtin lists the drivers that fanloft ships with.
package builtin

import (
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp"
	"github.com/fanloft/fanloft/drivers/claude"
	"github.com/fanloft/fanloft/drivers/codex"
	"github.com/fanloft/fanloft/drivers/relay"
	"github.com/fanloft/fanloft/drivers/subprocess"
	"github.com/fanloft/fanloft/drivers/text"
)

// All returns the drivers in the order in which they are shown. Each can have
// the usage relay put in front of it.
func All() []drivers.Driver {
	all := slices.Concat(
		[]drivers.Driver{claude.Driver{}, codex.Driver{}},
		acp.Drivers(),
		[]drivers.Driver{subprocess.Driver{}, text.Driver{}},
	)
	for i, driver := range all {
		all[i] = relay.Wrap(driver)
	}
	return all
}
