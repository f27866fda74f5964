package tty

import (
	"bytes"
	"context"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/ui/internal/tty/guard"
)

// pasteLag is how far apart the reads of one long paste can be.
const pasteLag = 300 * time.Millisecond

var (
	statusReport = regexp.MustCompile(`\x1b\[\??0n`)
	// Bubble Tea knows a report of the focus only if it comes alone.
	focusReport = regexp.MustCompile(`\x1b\[[IO]`)
	// Bubble Tea knows neither spelling of Shift+Enter, so it is given Ctrl+J.
	shiftEnter = regexp.MustCompile(`\x1b\[(13;2u|27;2;13~)`)
)

// A Receipt is the message that answers [Terminal.AskForReceipt], with its time.
type Receipt time.Time

// Focus is the message that says whether the terminal's window has the keys.
type Focus bool

// A Keyboard is the terminal's input. It notes how keys arrive, because by the
// time they are handled a slow frame can have spaced a paste out like typing.
type Keyboard struct {
	*os.File
	// Send is given each [Receipt] and [Focus], ahead of the keys that came after it.
	Send func(tea.Msg)

	owed    atomic.Int32
	answers atomic.Bool

	mu             sync.Mutex
	latest         guard.Arrival
	continuesUntil time.Time
}

func (k *Keyboard) Read(buffer []byte) (int, error) {
	n, err := k.File.Read(buffer)
	now := time.Now()
	for range statusReport.FindAllIndex(buffer[:n], -1) {
		k.owed.Add(-1)
		k.answers.Store(true)
		k.Send(Receipt(now))
	}
	input := focusReport.ReplaceAllFunc(statusReport.ReplaceAll(buffer[:n], nil), func(report []byte) []byte {
		k.Send(Focus(bytes.HasSuffix(report, []byte("I"))))
		return nil
	})
	input = shiftEnter.ReplaceAll(input, []byte("\n"))
	if len(input) > 0 {
		k.Note(input, now, n == len(buffer))
	}
	return copy(buffer, input), err
}

func (k *Keyboard) hasInput(within time.Duration) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(k.Fd()), Events: unix.POLLIN}}, int(within.Milliseconds()))
	return ready > 0
}

// awaitReceipts reads the receipts that are on their way, which the shell would print.
func (k *Keyboard) awaitReceipts() {
	const longestWait = 500 * time.Millisecond
	owed, deadline := int(k.owed.Swap(0)), time.Now().Add(longestWait)
	for buffer := make([]byte, 256); owed > 0 && k.answers.Load() && time.Now().Before(deadline); {
		if k.hasInput(longestWait) {
			n, err := k.File.Read(buffer)
			if err != nil {
				return
			}
			owed -= len(statusReport.FindAllIndex(buffer[:n], -1))
		}
	}
}

// awaitLine reads a line from a terminal that has been given back.
func (k *Keyboard) awaitLine(ctx context.Context) {
	for ctx.Err() == nil {
		if k.hasInput(200 * time.Millisecond) {
			_, _ = k.File.Read(make([]byte, 4096)) // the end of the input will do as well
			return
		}
	}
}

// Note takes in one read. If that filled its buffer, the next may continue it.
func (k *Keyboard) Note(input []byte, now time.Time, full bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if now.After(k.continuesUntil) {
		// An escape sequence is one key, and whatever follows it has the same time.
		k.latest = guard.Arrival{At: now, Together: utf8.RuneCount(input) > 1 && input[0] != '\x1b'}
	}
	if k.continuesUntil = (time.Time{}); full {
		k.continuesUntil = now.Add(pasteLag)
	} else {
		input = bytes.TrimRight(input, "\r\n")
	}
	k.latest.AmidLines = k.latest.AmidLines || bytes.ContainsAny(input, "\r\n")
}

// Arrival describes the key being handled: Bubble Tea reads again only once it
// has handed over all the keys of a read.
func (k *Keyboard) Arrival() guard.Arrival {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.latest
}
