package host

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/fanloft/fanloft/drivers"
)

// sshCommand returns the ssh that gives a shell there. Of two settings ssh takes
// the first, so ours come before the user's where we depend on them, and after
// where they are only defaults. With a control socket, it takes [forwardPorts].
func sshCommand(config Config, control string) drivers.Command {
	// The user's own forwardings would collide between cases.
	args := []string{"-T", "-o", "BatchMode=yes", "-o", "RemoteCommand=none", "-o", "PermitLocalCommand=no", "-o", "ClearAllForwardings=yes"}
	defaults := []string{"-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=15", "-o", "ServerAliveCountMax=3"}
	if control == "" {
		// A master that we started would end with its process tree, and take the
		// sessions of other cases along. One of the user's own is still used.
		args = append(args, "-o", "ControlMaster=no")
	} else {
		// The user's master would keep the ports after the command has ended.
		args = append(args, "-o", "ControlMaster=yes", "-o", "ControlPersist=no")
		defaults = append(defaults, "-S", control)
	}
	// Every login shell reads these two words alike.
	return drivers.Command{Program: "ssh", Args: slices.Concat(args, config.Args, defaults, []string{"--", config.Target, "exec sh"})}
}

// forwardPorts adds command's ports to the connection behind a control socket.
// They cannot be among its arguments, since ssh clears those with the user's.
func forwardPorts(ctx context.Context, local drivers.Host, control string, command drivers.Command) error {
	for option, ports := range map[string][]int{"-L": command.Listens, "-R": command.Dials} {
		for _, port := range ports {
			args := []string{"-F", "/dev/null", "-S", control, "-O", "forward", option, fmt.Sprintf("127.0.0.1:%d:127.0.0.1:%[1]d", port), "any"}
			if _, err := capture(ctx, local, drivers.Command{Program: "ssh", Args: args}); err != nil {
				return fmt.Errorf("the loopback port %d cannot be forwarded: %w", port, err)
			}
		}
	}
	return nil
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
