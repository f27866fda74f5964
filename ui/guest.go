package ui

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// guests counts the programs that have the process's terminal. One that a
// Ctrl+C has ended counts for signalLag more, until our copy of the signal is in.
var guests atomic.Int32

const signalLag = 500 * time.Millisecond

// TerminalLent reports whether a pager or an editor has the terminal. A SIGINT
// is then meant for that program, though it reaches us too.
func TerminalLent() bool { return guests.Load() > 0 }

// lend hands the terminal to one of the user's own programs, with content in
// a file. The program is a shell line, and the file an argument that no shell reads.
func (m *model) lend(program, content string, then func(after string)) {
	file, err := os.CreateTemp("", "fanloft-*.txt")
	if err != nil {
		m.warn(err.Error())
		return
	}
	_, err = file.WriteString(content)
	if err = cmp.Or(err, file.Close()); err != nil {
		os.Remove(file.Name())
		m.warn(err.Error())
		return
	}
	// A shell in between would take the signals that are meant for the program.
	line := "exec env " + program
	if strings.ContainsAny(program, ";&|") {
		line = "trap : INT; " + program
	}
	guest := exec.CommandContext(m.ctx, "sh", "-c", line+` "$1"`, "sh", file.Name())
	guest.Cancel, guest.WaitDelay = func() error { return guest.Process.Signal(unix.SIGTERM) }, time.Second
	guest.Stdin, guest.Stdout = m.keyboard.File, m.terminal.File
	guests.Add(1)
	m.command(tea.ExecProcess(guest, func(err error) tea.Msg {
		time.AfterFunc(signalLag, func() { guests.Add(-1) })
		after, readErr := os.ReadFile(file.Name())
		os.Remove(file.Name())
		return task(func(m *model) {
			m.resumed()
			if err = cmp.Or(err, readErr); err != nil {
				m.warn(program + ": " + err.Error())
			} else {
				then(string(after))
			}
		})
	}))
}

// suspend needs a shell with job control. Without one, no signal would stop
// fanloft or continue it, and the screen would never come back.
func (m *model) suspend() {
	if session, _ := unix.Getsid(0); session == unix.Getpgrp() {
		m.tell("There is no shell here to suspend to.")
		return
	}
	m.command(tea.Suspend)
}

func (m *model) editOutside(content string, then func(edited string)) {
	m.lend(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi"), content+"\n", func(after string) {
		then(strings.TrimSuffix(after, "\n"))
	})
}

func (m *model) page(content string) {
	m.lend(cmp.Or(os.Getenv("PAGER"), "less"), text.Clean(content)+"\n", func(string) {})
}

// copy never claims success: a terminal may ignore the request, and does not say.
func (m *model) copy(content string) {
	if len(content) > copyLimit {
		m.warn("That is more than a terminal's clipboard takes. Open it in the pager instead.")
		return
	}
	m.terminal.copy(content)
	m.tell("Sent " + text.Count(len(content), "byte") + " to the terminal's clipboard.")
}
