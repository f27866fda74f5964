package ui

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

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
	guest := exec.Command("sh", "-c", program+` "$1"`, "sh", file.Name())
	guest.Stdout = m.terminal.File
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
