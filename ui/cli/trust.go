package cli

import (
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// askIfUnknown shows what a case file would run and allow, and asks, unless the
// user has run or accepted it as it is.
func (a *app) askIfUnknown(source suite.Source) error {
	review, err := a.unaccepted(source)
	if err != nil {
		return usageError{err}
	} else if review.Fingerprint == "" {
		return nil
	}
	name := text.Line(source.File)
	if !onTerminal() {
		return usageErrorf("%s is new to you or has changed; to see what it runs and accept it, give this command on a terminal", name)
	}
	lines := []string{name + " is new to you, or what it runs has changed:", ""}
	for _, line := range review.Lines {
		lines = append(lines, "  "+text.Marked(strings.ReplaceAll(line, "\n", "\n      "), "", ""))
	}
	if err := printLines(append(lines, "")...); err != nil {
		return err
	}
	discardTypeAhead()
	if !confirm("Use it?") {
		return usageErrorf("nothing was started")
	}
	a.remember(source)
	return nil
}

// unaccepted returns the review of a case file that the user has yet to accept,
// or else an empty one.
func (a *app) unaccepted(source suite.Source) (suite.Review, error) {
	if source.File == "" {
		return suite.Review{}, nil
	}
	review, err := source.Review(a.drivers())
	if err != nil || review.Known(configDir()) {
		return suite.Review{}, err
	}
	return review, nil
}

// remember makes a case file known.
func (a *app) remember(source suite.Source) {
	if review, err := source.Review(a.drivers()); err == nil && source.File != "" {
		_ = review.Accept(configDir()) // at worst, the user is asked next time
	}
}

// discardTypeAhead keeps keys that were typed before a question from answering it.
func discardTypeAhead() {
	saved, err := term.MakeRaw(os.Stdin.Fd()) // or half a line could not be read
	if err != nil {
		return
	}
	defer term.Restore(os.Stdin.Fd(), saved) //nolint:errcheck // it has just been changed
	for typed := make([]byte, 4<<10); ; {
		if ready, _ := unix.Poll([]unix.PollFd{{Events: unix.POLLIN}}, 0); ready <= 0 {
			return
		} else if n, _ := os.Stdin.Read(typed); n <= 0 {
			return
		}
	}
}
