package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

// A usageError is a mistake in what was asked for, found before anything started.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func printError(err error) { warn("%v", err) }

// warn writes to stderr. Its arguments may hold anything.
func warn(format string, args ...any) {
	for line := range strings.SplitSeq(text.Clean(fmt.Sprintf(format, args...)), "\n") {
		fmt.Fprintln(os.Stderr, "fanloft:", line)
	}
}

func printLines(lines ...string) error {
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}

// widthOf returns the width of the terminal behind out, or AnyWidth if that is not known.
func widthOf(out io.Writer) int {
	if file, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(file.Fd()); err == nil && width > 0 {
			return width
		}
	}
	return report.AnyWidth
}

// onTerminal reports whether the screen can be drawn and keys be read.
func onTerminal() bool {
	return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) && os.Getenv("TERM") != "dumb"
}

var replies = bufio.NewReader(os.Stdin)

// confirm takes anything but a yes for a no.
func confirm(question string) bool {
	fmt.Print(question, " [y/N] ")
	reply, err := replies.ReadString('\n')
	if err != nil {
		fmt.Println()
	}
	reply = strings.ToLower(strings.TrimSpace(reply))
	return reply == "y" || reply == "yes"
}
