package api

// What a screen needs for sessions that were started elsewhere. Those have a
// Source in their summary, and take Answer, Send, Interrupt, MarkRead and the
// two commands here.

// HandBack leaves a prompt unanswered to the session's own terminal. It matters
// for a prompt with a Deadline, which that terminal does not show meanwhile.
type HandBack struct{ Prompt int }

// GoTo brings the session's tmux pane to the front, if this process runs in the
// same tmux. Either way it sets Text, which says where the session runs.
type GoTo struct{}

func (HandBack) command() {}
func (GoTo) command()     {}

// An AttendedSource holds some prompts only while someone is using a screen.
type AttendedSource interface {
	Source
	// SetInUse is called with true for each key, click or paste, and with false when
	// the terminal loses the focus. It does not wait, and is safe for concurrent use.
	SetInUse(inUse bool)
}
