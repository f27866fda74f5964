package ui

import (
	"bytes"
	"os"
	"sync"
	"time"
	"unicode/utf8"
)

// pasteLag is how far apart the reads of one long paste can be.
const pasteLag = 300 * time.Millisecond

// An arrival is how a key reached us.
type arrival struct {
	at time.Time
	// together is set if it came in one read with other keys, and amidLines if
	// those go on past a line break.
	together, amidLines bool
}

// A keyboard is the terminal's input. It notes how keys arrive, because by the
// time they are handled a slow frame can have spaced a paste out like typing.
type keyboard struct {
	*os.File

	mu             sync.Mutex
	latest         arrival
	continuesUntil time.Time
}

func (k *keyboard) Read(buffer []byte) (int, error) {
	n, err := k.File.Read(buffer)
	if n > 0 {
		k.note(buffer[:n], n == len(buffer))
	}
	return n, err
}

// note takes in one read. If that filled its buffer, the next may continue it.
func (k *keyboard) note(input []byte, full bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now()
	if now.After(k.continuesUntil) {
		// An escape sequence is one key, and whatever follows it has the same time.
		k.latest = arrival{at: now, together: utf8.RuneCount(input) > 1 && input[0] != '\x1b'}
	}
	if k.continuesUntil = (time.Time{}); full {
		k.continuesUntil = now.Add(pasteLag)
	} else {
		input = bytes.TrimRight(input, "\r\n")
	}
	k.latest.amidLines = k.latest.amidLines || bytes.ContainsAny(input, "\r\n")
}

// arrival describes the key being handled: Bubble Tea reads again only once it
// has handed over all the keys of a read.
func (k *keyboard) arrival() arrival {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.latest
}
