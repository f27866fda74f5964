package stories

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSIGTERMEndsTheAgentsBehindAFrozenTerminal(t *testing.T) {
	op, agent := begin(t)
	agent.Shell("echo $$ >pid")
	op.Until("the agent's id", func() bool { return strings.HasSuffix(op.Read("pid"), "\n") })
	terminal, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/1", op.Process().Pid), os.O_WRONLY|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	flow := func(action int) {
		if err := unix.IoctlSetInt(int(terminal.Fd()), unix.TCXONC, action); err != nil {
			t.Fatal(err)
		}
	}

	flow(unix.TCOOFF)
	signal(t, op, syscall.SIGTERM)
	op.Until("the agent to end", func() bool { return !alive(strings.TrimSpace(op.Read("pid"))) })
	flow(unix.TCOON)
	op.Exits(143).Restored()
}
