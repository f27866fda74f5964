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
	// Hints has the most important first. It is nil while a field or a question has the keys.
	Hints     []view.Hint
	CanGoBack bool
}

const gap = "  "

// hintLine has as many hints as fit, and at its right end the ways out and to help.
func (c Content) hintLine(vc *view.Context, w int) string {
	// Below these widths, a key gives way to those of the view.
	const backFrom, quitFrom = 50, 100
	var always []view.Hint
	if c.CanGoBack && w >= backFrom {
		always = append(always, vc.Hint(keys.Back))
	}
	if always = append(always, vc.Hint(keys.Help)); w >= quitFrom || !c.CanGoBack && w >= backFrom {
		always = append(always, vc.Hint(keys.Quit))
	}
	right := vc.HintLine(always, w)
	return vc.Spread(vc.HintLine(c.Hints, w-1-text.Width(right)-len(gap)), right, w-1)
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
		lines = []string{c.hintLine(vc, w)}
	}
	lines = lines[:min(len(lines), most)]
	// A message leaves the way to help in sight, if there is room beside it.
	if help, last := vc.HintLine([]view.Hint{vc.Hint(keys.Help)}, w), len(lines)-1; f.message != "" && c.Pending == "" && c.Hints != nil &&
		last >= 0 && text.Width(lines[last])+len(gap)+text.Width(help) < w {
		lines[last] = vc.Spread(lines[last], help, w-1)
	}
	for i, line := range lines {
		lines[i] = " " + text.Cut(line, w, th.Glyphs.Ellipsis)
	}
	return lines
}
