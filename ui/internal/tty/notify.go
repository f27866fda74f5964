package tty

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// Notify rings once and raises a desktop notification. It may ask tmux, so it
// is called in the background.
func (t *Terminal) Notify(ctx context.Context, message string) {
	// Some terminals take a byte of UTF-8 for the end of the sequence.
	message = strings.Map(func(r rune) rune {
		if r > '~' {
			return '?'
		}
		return r
	}, text.Cut(text.Line(message), 200, ""))
	t.send("\a")
	sequence := notification(os.Getenv("TERM")+os.Getenv("TERM_PROGRAM"), message)
	switch {
	case os.Getenv("TMUX") == "":
		t.send(sequence)
	case !notifyTmuxClients(ctx, message):
		t.send(ansi.TmuxPassthrough(sequence))
	}
}

// notification uses all three sequences that terminals have for it, each of which
// the others ignore. Those that are known to take several are sent one.
func notification(terminal, message string) string {
	osc9, osc99, osc777 := osc("9;fanloft: "+message), osc("99;;fanloft: "+message), osc("777;notify;fanloft;"+message)
	is := func(name string) bool { return strings.Contains(strings.ToLower(terminal), name) }
	switch {
	case is("kitty"):
		return osc99
	case is("foot"), is("ghostty"), is("wezterm"), is("warp"):
		return osc777
	case is("iterm"):
		return osc9
	}
	return osc9 + osc777 + osc99
}

// notifyTmuxClients writes to the terminals that are attached to our session,
// since tmux passes nothing on from a window that is hidden.
func notifyTmuxClients(ctx context.Context, message string) (sent bool) {
	pane := os.Getenv("TMUX_PANE")
	if pane == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	clients, _ := exec.CommandContext(ctx, "tmux", "list-clients", "-t", pane, "-F", "#{client_tty} #{client_termname} #{client_termtype}").Output()
	for client := range strings.Lines(string(clients)) {
		device, terminal, _ := strings.Cut(client, " ")
		if fd, err := unix.Open(device, unix.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
			_, err = unix.Write(fd, []byte(notification(terminal, message)))
			sent = sent || err == nil
			_ = unix.Close(fd)
		}
	}
	return sent
}
