package host

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/fanloft/fanloft/drivers"
)

// sshCommand returns the ssh that gives a shell there, with command's ports
// forwarded. Of two settings ssh takes the first, so ours come before the
// user's where we depend on them, and after where they are only defaults.
func sshCommand(config Config, command drivers.Command) drivers.Command {
	// A master that we started would end with its process tree, and take the
	// sessions of other cases along. One of the user's own is still used.
	args := []string{"-T", "-o", "BatchMode=yes", "-o", "ControlMaster=no", "-o", "RemoteCommand=none"}
	if len(command.Listens)+len(command.Dials) == 0 {
		args = append(args, "-o", "ClearAllForwardings=yes")
	} else {
		// A master would keep the ports after the command has ended.
		args = append(args, "-o", "ControlPath=none", "-o", "ClearAllForwardings=no", "-o", "ExitOnForwardFailure=yes")
	}
	for _, port := range command.Listens {
		args = append(args, "-L", fmt.Sprintf("127.0.0.1:%d:127.0.0.1:%[1]d", port))
	}
	for _, port := range command.Dials {
		args = append(args, "-R", fmt.Sprintf("127.0.0.1:%d:127.0.0.1:%[1]d", port))
	}
	defaults := []string{"-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=15", "-o", "ServerAliveCountMax=3"}
	// Every login shell reads these two words alike.
	return drivers.Command{Program: "ssh", Args: slices.Concat(args, config.Args, defaults, []string{"--", config.Target, "exec sh"})}
}

// maxLogins stays under the ten unfinished logins past which a stock sshd
// drops connections at random.
const maxLogins = 8

// logins holds a semaphore for each target, shared by all cases.
var logins sync.Map

func awaitLogin(ctx context.Context, target string) (done func(), err error) {
	entry, _ := logins.LoadOrStore(target, make(chan struct{}, maxLogins))
	slots := entry.(chan struct{})
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
