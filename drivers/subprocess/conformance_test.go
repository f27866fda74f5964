package subprocess_test

import (
	"testing"

	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

func TestConformance(t *testing.T) {
	drivertest.Conform(t, drivertest.Subject{
		Driver: subprocess.Driver{},
		Agent:  drivertest.StandIn,
		Host:   host.NewLocal(drivertest.Environ()),
	})
}
