// Package acp drives agents that speak the Agent Client Protocol.
//
// One core translates the standard, and a dialect per agent adds what that
// agent reports its own way: subagents, usage and questions. The driver offers
// agents neither files nor terminals, so it runs on any host.
package acp

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/vendors"
)

// Drivers returns a preset for each known agent, and last the generic driver.
func Drivers() []drivers.Driver {
	var all []drivers.Driver
	for _, preset := range vendors.All() {
		all = append(all, preset)
	}
	return all
}
