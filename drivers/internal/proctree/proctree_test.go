package proctree_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers/internal/proctree"
)

// The ways in which one descendant may hide are tested with the local host.
func TestKillCatchesATreeThatKeepsForking(t *testing.T) {
	table := proctree.NewTable()
	tag, mark := table.NewTag()
	_, sibling := table.NewTag()
	_, stranger := proctree.NewTable().NewTag()

	// Orphans come as fast as the shell can make them, and each holds stdout.
	_, stdout := start(t, mark, `i=0; while [ $((i += 1)) -le 300 ]; do (sleep 120 &); echo forked; done; read end`)
	siblingIn, siblingOut := start(t, sibling, "exec cat")
	strangerIn, strangerOut := start(t, stranger, "exec cat")
	if _, err := stdout.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	table.Kill(func(p proctree.Process) bool { return p.Tag == tag })

	if _, err := io.ReadAll(stdout); err != nil {
		t.Errorf("a process still holds stdout: %v", err)
	}
	for in, out := range map[io.Writer]*bufio.Reader{siblingIn: siblingOut, strangerIn: strangerOut} {
		_, _ = io.WriteString(in, "alive\n")
		if _, err := out.ReadString('\n'); err != nil {
			t.Errorf("another tree was hit: %v", err)
		}
	}
}

func start(t *testing.T, mark, script string) (io.Writer, *bufio.Reader) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), mark}
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	_ = stdout.(*os.File).SetReadDeadline(time.Now().Add(time.Minute))
	return stdin, bufio.NewReader(stdout)
}
