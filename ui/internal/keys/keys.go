// Package keys is the one table behind dispatch, hints, help and docs/keys.md.
// A key has one meaning everywhere, so the keys that answer a prompt can never
// also mean something else.
package keys

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
)

// An Action is what a key does. Its value is its name in the user's config.
type Action string

// The actions.
const (
	Approve        Action = "approve"
	Deny           Action = "deny"
	Reason         Action = "reason"
	Edit           Action = "edit"
	Always         Action = "always"
	ApproveAlike   Action = "approve-alike"
	DenyAlike      Action = "deny-alike"
	NextPrompt     Action = "next-prompt"
	PreviousPrompt Action = "previous-prompt"
	FullCard       Action = "full-card"
	CardDown       Action = "card-down"
	CardUp         Action = "card-up"

	Up       Action = "up"
	Down     Action = "down"
	Left     Action = "left"
	Right    Action = "right"
	PageUp   Action = "page-up"
	PageDown Action = "page-down"
	Top      Action = "top"
	Bottom   Action = "bottom"
	Pane     Action = "pane"
	Open     Action = "open"
	Back     Action = "back"
	FoldAll  Action = "fold-all"

	Search          Action = "search"
	NextHit         Action = "next-hit"
	PreviousHit     Action = "previous-hit"
	FilterTree      Action = "filter-tree"
	FilterStream    Action = "filter-stream"
	NextFailure     Action = "next-failure"
	PreviousFailure Action = "previous-failure"

	Inbox      Action = "inbox"
	Timeline   Action = "timeline"
	Usage      Action = "usage"
	Comparison Action = "comparison"
	Rules      Action = "rules"
	Log        Action = "log"
	Changes    Action = "changes"
	Raw        Action = "raw"
	ZoomIn     Action = "zoom-in"
	ZoomOut    Action = "zoom-out"
	Reverse    Action = "reverse"

	Message     Action = "message"
	NewCase     Action = "new-case"
	Interrupt   Action = "interrupt"
	Stop        Action = "stop"
	StopAll     Action = "stop-all"
	Rerun       Action = "rerun"
	RerunFailed Action = "rerun-failed"
	Apply       Action = "apply"
	Remove      Action = "remove"

	Play        Action = "play"
	Faster      Action = "faster"
	Slower      Action = "slower"
	StepForward Action = "step-forward"
	StepBack    Action = "step-back"
	SeekForward Action = "seek-forward"
	SeekBack    Action = "seek-back"

	Copy       Action = "copy"
	CopyResume Action = "copy-resume"
	Pager      Action = "pager"
	Mouse      Action = "mouse"
	Theme      Action = "theme"
	Help       Action = "help"
	Suspend    Action = "suspend"
	Quit       Action = "quit"
)

// A Binding ties an action to its keys.
type Binding struct {
	Action Action
	Keys   []string
	// Hint is a word for the footer, and Help a line for the manual.
	Hint, Help string
}

// A Group is a section of the help.
type Group struct {
	Title string
	// Deliberate actions do something that a paste must not.
	Deliberate bool
	Bindings   []Binding
}

func bind(action Action, keys, hint, help string) Binding {
	return Binding{action, strings.Fields(keys), hint, help}
}

func defaults() []Group {
	return []Group{
		{"Answer", true, []Binding{
			bind(Approve, "y", "approve", "approve this one request"),
			bind(Deny, "n", "deny", "deny the request, or decline the question"),
			bind(Reason, "r", "deny with reason", "deny with a reason; up recalls earlier ones"),
			bind(Edit, "e", "edit", "edit the command before approving it"),
			bind(Always, "a", "always", "make a rule that covers this request"),
			bind(ApproveAlike, "Y", "approve all", "approve it with the identical requests of its case"),
			bind(DenyAlike, "N", "deny all", "deny it with the identical requests of its case"),
		}},
		{"Read the card", false, []Binding{
			bind(NextPrompt, "]", "next", "next prompt"),
			bind(PreviousPrompt, "[", "previous", "previous prompt"),
			bind(FullCard, "f", "full", "give the card the whole screen, or take it back"),
			bind(CardDown, "J shift+down", "scroll", "scroll the card down"),
			bind(CardUp, "K shift+up", "scroll up", "scroll the card up"),
		}},
		{"Move", false, []Binding{
			bind(Up, "up k", "up", "up"),
			bind(Down, "down j", "down", "down"),
			bind(Left, "left h", "left", "collapse; earlier; previous column"),
			bind(Right, "right l", "right", "expand; later; next column"),
			bind(PageUp, "pgup ctrl+u", "page up", "a page up"),
			bind(PageDown, "pgdown ctrl+d", "page down", "a page down"),
			bind(Top, "g home", "top", "to the top"),
			bind(Bottom, "G end", "follow", "to the end, and follow the stream again"),
			bind(Pane, "tab shift+tab", "pane", "the other pane; the next table"),
			bind(Open, "o enter", "open", "open the selected row"),
			bind(Back, "esc", "back", "close the view; clear the search and the filters"),
			bind(FoldAll, "z", "fold", "collapse or expand every case"),
		}},
		{"Find", false, []Binding{
			bind(Search, "/", "search", "search all text of the run"),
			bind(NextHit, ". ctrl+n", "next hit", "next hit"),
			bind(PreviousHit, ", ctrl+p", "previous hit", "previous hit"),
			bind(FilterTree, "F", "filter", "filter the tree by name or state"),
			bind(FilterStream, "v", "filter", "show only errors, tools or messages"),
			bind(NextFailure, "!", "next failure", "next failure"),
			bind(PreviousFailure, "@", "previous failure", "previous failure"),
		}},
		{"Look", false, []Binding{
			bind(Inbox, "i", "inbox", "everything that waits"),
			bind(Timeline, "t", "timeline", "a lane for each agent on one clock"),
			bind(Usage, "u", "usage", "tokens and cost by case, agent and model"),
			bind(Comparison, "C", "compare", "compare the agents"),
			bind(Rules, "A", "rules", "the rules in force, with their hits"),
			bind(Log, "L", "log", "the case's stderr and stray output"),
			bind(Changes, "d", "changes", "what the case changed, as a diff"),
			bind(Raw, "w", "raw", "the wire messages behind an open row"),
			bind(ZoomIn, "+ =", "zoom in", "zoom the timeline in"),
			bind(ZoomOut, "-", "zoom out", "zoom the timeline out"),
			bind(Reverse, "O", "reverse", "reverse the order of the usage table"),
		}},
		{"Steer", true, []Binding{
			bind(Message, "m", "message", "send a message; continue a finished case"),
			bind(NewCase, "s", "new case", "start a new case"),
			bind(Interrupt, "I", "interrupt", "interrupt the turn, and keep the case"),
			bind(Stop, "x", "stop", "stop the selected case or subagent"),
			bind(StopAll, "X", "stop all", "stop every case"),
			bind(Rerun, "R", "rerun", "run the selected case again"),
			bind(RerunFailed, "ctrl+r", "rerun failed", "run again what did not pass"),
			bind(Apply, "W", "apply", "write the changes on show to your checkout"),
			bind(Remove, "D", "remove", "revoke the selected rule; remove the workspace on show"),
		}},
		{"Replay", false, []Binding{
			bind(Play, "space", "play", "play or pause"),
			bind(Faster, ">", "faster", "play faster"),
			bind(Slower, "<", "slower", "play slower"),
			bind(StepForward, ")", "step", "one event on"),
			bind(StepBack, "(", "step back", "one event back"),
			bind(SeekForward, "}", "seek", "a twentieth of the run on"),
			bind(SeekBack, "{", "seek back", "a twentieth of the run back"),
		}},
		{"Program", true, []Binding{
			bind(Copy, "c", "copy", "copy the open or selected row"),
			bind(CopyResume, "$", "resume command", "copy the agent's own command to resume the case"),
			bind(Pager, "P", "pager", "open the row in $PAGER"),
			bind(Mouse, "M", "mouse", "mouse on or off; off leaves text selection to the terminal"),
			bind(Theme, "T", "theme", "next theme"),
			bind(Help, "?", "help", "these keys"),
			bind(Suspend, "ctrl+z", "suspend", "suspend to the shell"),
			bind(Quit, "q ctrl+c", "quit", "quit"),
		}},
	}
}

// Fixed lists the keys that belong to questions and text fields, and cannot be moved.
func Fixed() []Group {
	return []Group{
		{Title: "Answer a question", Bindings: []Binding{
			bind("", "1-9", "", "pick a choice, or drop it again"),
			bind("", "0", "", "the next choices, if not all fit"),
			bind("", "enter", "", "send what is picked, or open the text field"),
			bind("", "esc", "", "drop what is picked; the question still waits"),
		}},
		{Title: "In a text field", Bindings: []Binding{
			bind("", "enter", "", "send"),
			bind("", "esc", "", "close it; a message or a reason is kept as a draft"),
			bind("", "ctrl+j", "", "a new line"),
			bind("", "ctrl+g", "", "edit in $EDITOR"),
			bind("", "tab", "", "the next agent, or the next scope of a rule"),
			bind("", "up down", "", "earlier reasons and searches"),
		}},
	}
}

// A Map is the table with the user's changes.
type Map struct {
	Groups   []Group
	byKey    map[string]Action
	byAction map[Action]entry
}

type entry struct {
	*Binding
	deliberate bool
}

// New returns the table with those actions moved to other keys.
func New(moved map[Action][]string) (*Map, error) {
	m := &Map{Groups: defaults(), byKey: map[string]Action{}, byAction: map[Action]entry{}}
	for _, group := range m.Groups {
		for i := range group.Bindings {
			binding := &group.Bindings[i]
			if keys, ok := moved[binding.Action]; ok {
				binding.Keys = keys
			}
			m.byAction[binding.Action] = entry{binding, group.Deliberate}
			for _, key := range binding.Keys {
				if other, taken := m.byKey[key]; taken {
					return nil, fmt.Errorf("%s is the key of both %s and %s; give one of them another", key, other, binding.Action)
				}
				m.byKey[key] = binding.Action
			}
		}
	}
	return m, nil
}

// Actions lists the names of all actions.
func Actions() []Action {
	m, _ := New(nil)
	return slices.Sorted(maps.Keys(m.byAction))
}

// Check reports why key cannot be given to an action.
func Check(key string) error {
	bare := strings.TrimPrefix(key, "alt+")
	if len(key) == 1 && key[0] >= '0' && key[0] <= '9' {
		return fmt.Errorf("%s cannot be moved: the digits pick choices", key)
	}
	if utf8.RuneCountInString(bare) == 1 || bare == "space" {
		return nil
	}
	for t := tea.KeyF20; t <= tea.KeyBackspace; t++ {
		if t.String() == bare && bare != "" && t != tea.KeyRunes {
			return nil
		}
	}
	return fmt.Errorf("%q is not a key; write it like x, X, ctrl+x, alt+x, f2, space or pgup", key)
}

// Name spells a key press as the table does.
func Name(key tea.KeyMsg) string { return strings.Replace(key.String(), " ", "space", 1) }

// Action returns what a key does, or "".
func (m *Map) Action(key string) Action { return m.byKey[key] }

// Deliberate reports whether an action must be typed, rather than pasted.
func (m *Map) Deliberate(action Action) bool { return m.byAction[action].deliberate }

// Key returns the first key of an action, or "" if the user has left it none.
func (m *Map) Key(action Action) string {
	if keys := m.byAction[action].Keys; len(keys) > 0 {
		return keys[0]
	}
	return ""
}

// Hint returns the word for an action in the footer.
func (m *Map) Hint(action Action) string { return m.byAction[action].Hint }
