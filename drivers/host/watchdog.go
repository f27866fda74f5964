package host

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host/proc"
	"github.com/fanloft/fanloft/drivers/internal/proctree"
)

// A Watchdog is a process that kills every local tree if we die without doing
// so. It learns of that from the end of a pipe which only we hold.
type Watchdog struct {
	table *proctree.Table
	cmd   *exec.Cmd
	pipe  io.WriteCloser
}

// StartWatchdog runs our own program with args, which must lead to [Watch].
func StartWatchdog(args ...string) (*Watchdog, error) {
	cmd, err := proc.Self(args...)
	if err != nil {
		return nil, err
	}
	w := &Watchdog{table: proctree.NewTable(), cmd: cmd}
	// Its own session spares it the signals that are meant for our terminal.
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	w.cmd.Dir = "/"
	if w.pipe, err = w.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := w.cmd.Start(); err != nil {
		return nil, err
	}
	fmt.Fprintln(w.pipe, uint64(w.table.Family()))
	return w, nil
}

// Local is [NewLocal] under the watchdog's guard.
func (w *Watchdog) Local(env []string) drivers.Host {
	return &local{env: env, table: w.table, watchdog: w}
}

// Operator is [Watchdog.Local] for the user's own commands.
func (w *Watchdog) Operator(env []string) drivers.Host {
	return &local{env: env, table: w.table, watchdog: w, operator: true}
}

// Guard makes [Guarded] true of a folder until the watchdog has ended.
func (w *Watchdog) Guard(dir string) { fmt.Fprintf(w.pipe, "%q\n", dir) }

// Guarded reports whether the watchdog of a folder is still there. If the process
// that started it has died, it is killing what that has left.
func Guarded(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	return errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// GuardUntilExit has [Guarded] hold for a folder for as long as this process lives.
func GuardUntilExit(dir string) {
	if folder, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil {
		_ = syscall.Flock(folder, syscall.LOCK_SH) // without locks, nobody waits for us
	}
}

// Close has the watchdog kill whatever is left, and waits for it.
func (w *Watchdog) Close() {
	w.pipe.Close()
	_ = w.cmd.Wait()
}

// report adds a session to the watch with '+', or removes it with '-'.
func (w *Watchdog) report(sign rune, session int) {
	if w != nil {
		fmt.Fprintf(w.pipe, "%c%d\n", sign, session)
	}
}

// Watch is the watchdog's side: it reads reports to their end, and then kills.
func Watch(reports io.Reader) {
	proc.SetName("agent-watchdog") // to outlive killall -9 fanloft
	lines := bufio.NewScanner(reports)
	lines.Scan()
	family, err := strconv.ParseUint(lines.Text(), 10, 64)
	if err != nil || family == 0 {
		return
	}
	sessions := map[int]bool{}
	for lines.Scan() {
		if dir, err := strconv.Unquote(lines.Text()); err == nil {
			if folder, err := os.Open(dir); err == nil {
				defer folder.Close()
				_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH) // without locks, nobody waits for us
			}
		} else if session, _ := strconv.Atoi(lines.Text()); session > 0 {
			sessions[session] = true
		} else {
			delete(sessions, -session)
		}
	}
	proctree.TableOf(proctree.Tag(family)).Kill(func(p proctree.Process) bool { return p.Tag != 0 || sessions[p.Session] })
}
