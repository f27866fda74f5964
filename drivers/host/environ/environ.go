// Package environ adjusts the NAME=value lists that processes start with. It is
// shared by fanloft's hosts and its engine, and is not a stable API.
package environ

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Get returns a variable's value. Of several entries, the last one counts.
func Get(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns a copy of env that lacks the named variables.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// terminalHandles let a program draw on a terminal, or type into it, through
// the multiplexer, emulator or editor that shows it.
var terminalHandles = []string{
	"GPG_TTY", "SSH_TTY", "SUDO_TTY", "WINDOWID", "TMUX", "TMUX_PANE", "STY",
	"ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME", "KITTY_LISTEN_ON", "KITTY_PUBLIC_KEY", "KITTY_WINDOW_ID",
	"WEZTERM_PANE", "WEZTERM_UNIX_SOCKET", "ALACRITTY_SOCKET", "ITERM_SESSION_ID",
	"KONSOLE_DBUS_SERVICE", "KONSOLE_DBUS_SESSION", "KONSOLE_DBUS_WINDOW", "NVIM", "NVIM_LISTEN_ADDRESS",
}

// terminalDevice leaves out serial ports, such as /dev/ttyUSB0.
var terminalDevice = regexp.MustCompile(`^[^=]*=/dev/(pts/\d+|ttys?\d+|console)$`)

// WithoutTerminal returns a copy of env with nothing that leads to the user's terminal.
func WithoutTerminal(env []string) []string {
	return WithoutTerminalDevices(Without(env, terminalHandles...))
}

// WithoutTerminalDevices returns a copy of env in which no value is a terminal's path.
func WithoutTerminalDevices(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), terminalDevice.MatchString)
}

// Loopback is the part of a no_proxy list that stands for this machine. It has
// no ports, since many clients would then match nothing.
const Loopback = "127.0.0.1,localhost"

// LoopbackUnproxied returns the entries that add [Loopback] to env's no_proxy.
// Programs differ in which spelling they read first, so both are set.
func LoopbackUnproxied(env []string) []string {
	extend := func(list string) string {
		if list == "*" { // which means everything only when it stands alone
			return list
		}
		return strings.TrimPrefix(list+","+Loopback, ",")
	}
	lower, upper := Get(env, "no_proxy"), Get(env, "NO_PROXY")
	return []string{"no_proxy=" + extend(cmp.Or(lower, upper)), "NO_PROXY=" + extend(cmp.Or(upper, lower))}
}
