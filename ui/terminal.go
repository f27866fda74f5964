package ui

import (
	"encoding/base64"
	"os"
	"strings"
	"sync"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// A terminal is where frames go, and the sequences that belong in no frame
// because frames can be dropped or repeated. Each write arrives whole.
type terminal struct {
	*os.File
	tmux bool

	mu    sync.Mutex
	title string
}

func (t *terminal) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.File.Write(data)
}

// WriteString keeps io.WriteString from going round the lock.
func (t *terminal) WriteString(s string) (int, error) { return t.Write([]byte(s)) }

func (t *terminal) send(sequence string) { _, _ = t.WriteString(sequence) }

func osc(command string) string { return "\x1b]" + command + "\x1b\\" }

// passedThrough asks tmux to hand a sequence to the terminal around it.
func passedThrough(sequence string) string {
	return "\x1bPtmux;" + strings.ReplaceAll(sequence, "\x1b", "\x1b\x1b") + "\x1b\\"
}

func (t *terminal) saveTitle()    { t.send("\x1b[22;2t") }
func (t *terminal) restoreTitle() { t.send(osc("2;") + "\x1b[23;2t") }

func (t *terminal) setTitle(title string) {
	if title != t.title {
		t.title = title
		t.send(osc("2;" + title))
	}
}

// notify rings once and raises a desktop notification. Some terminals take a
// byte of UTF-8 for the end of the sequence, so only ASCII goes in.
func (t *terminal) notify(message string) {
	sequence := osc("9;fanloft: " + strings.Map(func(r rune) rune {
		if r > '~' {
			return '?'
		}
		return r
	}, text.Cut(text.Line(message), 200, "")))
	if t.tmux {
		sequence = passedThrough(sequence)
	}
	t.send("\a" + sequence)
}

// copyLimit is about the most that terminals take in one sequence, in bytes.
const copyLimit = 512 << 10

func (t *terminal) copy(content string) {
	t.send(osc("52;c;" + base64.StdEncoding.EncodeToString([]byte(content))))
}
