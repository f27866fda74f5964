package steer

import (
	"errors"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A message is the field in which the operator writes to one case, whatever is
// selected meanwhile.
type message struct {
	form *view.Form
	// to has no Case for a conversation, whose field opens before it is loaded.
	to    view.NodeID
	paths paths
	// recalled is set once the form has the case's earlier messages.
	recalled bool
}

func openMessage(vc *view.Context) view.Request {
	run, c := vc.Run, selectedCase(vc)
	m := &message{to: view.NodeID{Run: run.Summary.ID}}
	switch {
	case c != nil && c.Status.Ended() && !c.CanContinue():
		return view.Warn(text.Sentence(c.WhyFinal()) + " " + vc.Keys.Key(keys.Rerun) + " runs the case again.")
	case run.Summary.Conversation:
	case c == nil:
		return view.SelectCaseFirst
	default:
		m.to.Case = c.ID
	}
	const titleWidth = 32
	name := "message " + m.to.Run + " " + m.to.Case
	m.form = &view.Form{
		Title: "Message to " + text.Cut(text.Short(run.CaseName(m.to.Case)), titleWidth, vc.Theme.Glyphs.Ellipsis),
		Label: "Say", Verb: "send", Draft: name, History: name, Stays: run.Summary.Conversation,
		Update: m.update, Submit: m.submit,
	}
	return m.form
}

// find returns a nil case until it has been loaded, and a nil run if that has gone.
func (m *message) find(vc *view.Context) (*view.Run, *state.Case) {
	run, c, _ := vc.Find(m.to)
	if run != nil && m.to.Case == "" {
		c = onlyCase(run)
	}
	return run, c
}

func (m *message) update(vc *view.Context, typed string) view.Request {
	f := m.form
	f.Note, f.Status, f.Hints, f.Completion = "", "", nil, view.Completion{}
	run, c := m.find(vc)
	if run != nil {
		m.describe(run, c)
	}
	if c == nil {
		return nil
	}
	if !m.recalled && !run.Loading {
		f.Earlier, m.recalled = earlierMessages(run, c), true
	}
	commands := commandsOf(run, c)
	if !c.Remote {
		f.Hints = append(f.Hints, view.Hint{Key: "@path", Does: "a file"})
	}
	if len(commands) > 0 {
		f.Hints = append(f.Hints, view.Hint{Key: "/name", Does: "a command"})
	}
	word := typed[strings.LastIndexAny(typed, " \n")+1:]
	if strings.HasPrefix(word, "@") && !c.Remote {
		f.Completion = m.paths.complete(word)
		return m.paths.refresh(c.Workspace.Dir, c.Rows.Len())
	}
	f.Completion = completeCommand(commands, typed)
	return nil
}

// describe says what would become of a message that was sent now.
func (m *message) describe(run *view.Run, c *state.Case) {
	f, when := m.form, "It is queued until the agent is ready for another turn."
	switch {
	case run.Summary.NoSend != "":
		f.Note = "It cannot be sent now. " + text.Sentence(text.Short(noSend(run)))
		return
	case run.Summary.Source != "" && !run.Summary.Live:
		f.Note = "The session has ended. A message continues it here, as a conversation of fanloft's."
		return
	case c == nil:
		return
	case c.Status == journal.Idle:
		when = "It is your turn."
	case c.Status.Ended() && c.StartsAfresh():
		when = "The agent starts afresh, with this alone."
	case c.Status.Ended():
		when = "The case continues in its own session."
	case c.Capabilities.Steer:
		when = "It goes into the running turn."
	}
	if f.Stays {
		f.Status = when
	} else {
		f.Note = when
	}
}

func noSend(run *view.Run) string {
	if run.Summary.Where == "" {
		return run.Summary.NoSend
	}
	return run.Summary.NoSend + "; it runs in " + run.Summary.Where
}

func (m *message) submit(vc *view.Context, written string) (view.Request, error) {
	run, c := m.find(vc)
	name, args, isCommand := parseCommand(written)
	switch {
	case strings.TrimSpace(written) == "":
		return nil, errEmpty
	case run == nil:
		return nil, view.ErrRunGone
	case run.Summary.NoSend != "":
		return nil, errors.New("not sent: " + noSend(run))
	case !isCommand:
		return view.Do{Run: m.to.Run, Command: api.Send{Case: m.to.Case, Text: written}}, nil
	case c == nil || run.Loading:
		return nil, errors.New("the agent's commands have not been read yet")
	}
	return runCommand(run, c, name, args)
}

// earlierMessages returns the operator's latest messages, oldest first.
func earlierMessages(run *view.Run, c *state.Case) (messages []string) {
	const mostRead = 500
	read := 0
	for _, row := range slices.Backward(c.Main().Rows) {
		if c.Rows.At(int(row)).Kind != state.MessageRow {
			continue
		}
		if said, ok := c.Entry(int(row), run.Reader).Start.Body.(*journal.UserMessage); ok {
			messages = append(messages, strings.TrimRight(said.Text, " \n"))
		}
		if read++; read == mostRead {
			break
		}
	}
	slices.Reverse(messages)
	return messages
}
