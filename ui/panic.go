package ui

import (
	"fmt"
	"os"
	"runtime/debug"
)

// recovering keeps a bug in the screen from ending the agents behind it.
func (m *model) recovering(step func()) {
	defer func() {
		if cause := recover(); cause != nil {
			m.reportPanic(cause, debug.Stack())
		}
	}()
	step()
}

func (m *model) reportPanic(cause any, stack []byte) {
	what := fmt.Sprint(cause)
	if m.panics[what] == "" {
		if file, err := os.CreateTemp("", "fanloft-panic-*.txt"); err != nil {
			m.panics[what] = "its stack could not be saved"
		} else {
			fmt.Fprintf(file, "panic: %s\n\n%s", what, stack)
			file.Close()
			m.panics[what] = "its stack is in " + file.Name()
		}
	}
	m.views = nil
	m.footer.Warn("a bug in fanloft's screen: " + what + "; the run goes on, and " + m.panics[what])
}
