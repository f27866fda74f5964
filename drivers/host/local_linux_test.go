package host_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

func TestAClosedFolderOnThePathHoldsNoProgram(t *testing.T) {
	closed := filepath.Join(t.TempDir(), "closed")
	expect.NoError(t, os.Mkdir(closed, 0))
	failure := make(chan error)
	go func() {
		// Root may search any folder, so this thread gives up its capabilities.
		// It stays locked, and so ends with the goroutine.
		runtime.LockOSThread()
		var none [2]unix.CapUserData
		err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
		if err == nil {
			_, err = host.NewLocal([]string{"PATH=" + closed}).Start(t.Context(), drivers.Command{Program: "agent"})
		}
		failure <- err
	}()
	expect.Error(t, <-failure, exec.ErrNotFound.Error())
}
