package host

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host/environ"
)

//go:embed supervisor.sh
var supervisor string

var (
	commentLine  = regexp.MustCompile(`(?m)^\s*#.*\n`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// A launch is a command on its way to a far shell. The shell reads it from
// stdin, so no login shell parses it and no argument list shows it.
type launch struct {
	drivers.Command
	// bulk hands the connection itself to the command as its stdin. That is
	// fast but carries no orders, so it suits only one that ends with its input.
	bulk bool

	// forward, if set, is called once the connection stands and before the command runs.
	forward func(context.Context) error

	token string        // starts each report
	lease time.Duration // of silence, after which the far side ends the command
	unset []string      // local variables that a wrapper hands on
}

// script returns one compound command, which a shell reads whole before it
// runs any of it. What follows on stdin is thus left for the supervisor.
func (l launch) script() (string, error) {
	if slices.ContainsFunc(slices.Concat([]string{l.Program, l.Dir}, l.Args, l.Env), hasNUL) {
		return "", errors.New("an argument or a variable holds a NUL byte, which no program can be given")
	}
	var s strings.Builder
	s.WriteString("{\n" + commentLine.ReplaceAllString(supervisor, ""))
	// The mark doubles as a memory limit, so it is huge and in whole KiB.
	mark := (1<<50 + rand.Uint64N(1<<50)) << 10
	fmt.Fprintf(&s, "fl_token=%s fl_mark=%d fl_lease=%.0f\n", l.token, mark, l.lease.Seconds())
	fmt.Fprintf(&s, "fl_installs=%s\n", quote(strings.Join(installFolders, " ")))
	fmt.Fprintf(&s, "fl_dir=%s fl_program=%s\nfl_export() {\n:\n", quote(l.Dir), quote(l.Program))
	for _, name := range l.unset {
		fmt.Fprintf(&s, "command unset %s\n", name)
	}
	for _, entry := range environ.WithoutTerminalDevices(l.Env) {
		name, value, _ := strings.Cut(entry, "=")
		if !variableName.MatchString(name) {
			return "", fmt.Errorf("the variable %q cannot go to a remote host; use letters, digits and _ in its name", name)
		}
		fmt.Fprintf(&s, "export %s=%s\n", name, quote(value))
	}
	if usesPorts(l.Command) {
		s.WriteString("fl_unproxy " + environ.Loopback + "\n")
	}
	s.WriteString("}\nfl_exec() {\nexec \"$@\"")
	for _, arg := range l.Args {
		s.WriteString(" " + quote(arg))
	}
	s.WriteString(" 2>&5 3<&- 4>&- 5>&-\n}\nfl_main")
	if l.bulk {
		s.WriteString(" bulk")
	}
	s.WriteString("\nexit 0\n}\n")
	return s.String(), nil
}

func hasNUL(text string) bool { return strings.Contains(text, "\x00") }

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// escape returns data as one line of plain ASCII for printf's %b, since shells
// drop NULs and each reads other bytes by its own idea of the locale.
func escape(data []byte) string {
	line := make([]byte, 0, len(data)+len(data)/8)
	for _, b := range data {
		if b < ' ' || b > '~' || b == '\\' {
			line = append(line, '\\', '0', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		} else {
			line = append(line, b)
		}
	}
	return string(line)
}
