// Package floodtest measures what an agent's output costs a driver, for benchmarks.
package floodtest

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

// A Drain is a sink that forgets all events but the one that ends or spoils the session.
type Drain chan drivers.Body

// Wire implements [drivers.Sink].
func (Drain) Wire(drivers.Direction, []byte) {}

// Emit implements [drivers.Sink].
func (d Drain) Emit(_ string, body drivers.Body) {
	switch body.(type) {
	case *drivers.Done, *drivers.Failure, *drivers.Log, *drivers.Unknown:
		select {
		case d <- body:
		default:
		}
	}
}

// WantDone waits for that event, and fails unless it is a good end.
func (d Drain) WantDone(b *testing.B) {
	if body := <-d; body.Kind() != "done" {
		b.Fatal(drivertest.Event{Body: body})
	}
}

// Run has a process print output to the driver, and reports the CPU that a MB costs.
func Run(b *testing.B, driver drivers.Driver, output string) {
	dir := b.TempDir()
	expect.NoError(b, os.WriteFile(filepath.Join(dir, "stdout"), []byte(output+"\n"), 0o600))
	expect.NoError(b, os.WriteFile(filepath.Join(dir, "agent"), []byte("#!/bin/sh\ncat stdout; cat >/dev/null"), 0o700))
	spec := drivers.Spec{Config: drivers.Config{Command: filepath.Join(dir, "agent")}, Dir: dir, Host: host.NewLocal(drivertest.Environ())}
	before := cpuTime(b)
	for b.Loop() {
		sink := make(Drain, 1)
		session, err := driver.Start(b.Context(), spec, sink)
		expect.NoError(b, err)
		sink.WantDone(b)
		session.Close()
	}
	b.ReportMetric((cpuTime(b)-before).Seconds()*1e3/(float64(b.N*len(output))/1e6), "cpu-ms/MB")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	expect.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
