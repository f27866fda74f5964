// Package footer draws the last line: the keys that apply, or a passing message.
package footer

import (
	"time"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// How long a message stays, unless a key clears it.
const messageTime, warningTime = 4 * time.Second, 20 * time.Second

// A Footer holds the passing message, if there is one.
type Footer struct {
	message string
	warning bool
	// refusal marks a message that says why a key did nothing.
	refusal bool
	until   time.Time
}

// Tell shows raw text for a moment, or for longer if there is much of it.
func (f *Footer) Tell(message string) {
	const perByte = 50 * time.Millisecond
	*f = Footer{message: message, until: time.Now().Add(min(max(messageTime, perByte*time.Duration(len(message))), warningTime))}
}

// Warn shows raw text for longer, and in a colour of its own.
func (f *Footer) Warn(message string) {
	*f = Footer{message: message, warning: true, until: time.Now().Add(warningTime)}
}

// Refuse says why a key did nothing.
func (f *Footer) Refuse(why string) {
	f.Tell(why)
	f.refusal = true
}

// Dismiss clears the message. While the typing goes on, a refusal stays.
func (f *Footer) Dismiss(typing bool) {
	if !typing || !f.refusal {
		*f = Footer{}
	}
}

// Update drops a message whose time is up, and returns how long another has left.
func (f *Footer) Update() (left time.Duration, shows bool) {
	if left = time.Until(f.until); left <= 0 {
		*f = Footer{}
	}
	return left, f.message != ""
}

// Content is what the footer shows when there is no message.
type Content struct {
	// Pending is the verb of a decision that can still be cancelled.
	Pending  string
	Quitting bool
	// Hints is nil while a field or a question has the keys.
	Hints []view.Hint
}

// Draw returns one line, or up to most for a message.
func (f *Footer) Draw(vc *view.Context, c Content, width, most int) []string {
	th, w := vc.Theme, width-1
	var lines []string
	switch {
	case c.Pending != "":
		lines = []string{th.Waiting.Paint("About to "+c.Pending+th.Glyphs.Ellipsis) + "  " + vc.HintLine([]view.Hint{{Key: "esc", Does: "cancels"}}, w)}
	case f.warning:
		lines = text.Wrap(th.Warning.Paint(th.Glyphs.Warning+" "+text.Line(f.message)), w)
	case f.message != "":
		lines = text.Wrap(text.Line(f.message), w)
	case c.Quitting:
		lines = []string{th.Warning.Paint("Stopping the agents and tearing down" + th.Glyphs.Ellipsis)}
	case c.Hints == nil:
		lines = []string{""}
	default:
		always := vc.HintLine([]view.Hint{vc.Hint(keys.Help), vc.Hint(keys.Quit)}, w)
		lines = []string{vc.HintLine(c.Hints, w-text.Width(always)-2) + "  " + always}
	}
	lines = lines[:min(len(lines), most)]
	for i, line := range lines {
		lines[i] = " " + text.Cut(line, w, th.Glyphs.Ellipsis)
	}
	return lines
}
