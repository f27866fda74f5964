package api

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// A Summary is all that a list of runs and an inbox need, so that a run costs
// nothing more until someone looks into it.
type Summary struct {
	// RunStarted comes without its Spec.
	journal.RunStarted
	Title string `json:"title,omitempty"`
	// Dir is the run's folder, and Size the length of its journal.
	Dir  string `json:"dir,omitempty"`
	Size int64  `json:"size"`
	// Updated is when the latest thing happened in it.
	Updated time.Time `json:"updated"`

	// Live is set while an engine has the run, or a session that was started
	// elsewhere is open. Owned is set while it ends with the screen that started it.
	Live  bool `json:"live,omitzero"`
	Owned bool `json:"owned,omitzero"`
	// Ended is set when nothing is left to do, and Closing once the engine has
	// been told to end.
	Ended    bool `json:"ended,omitzero"`
	Closing  bool `json:"closing,omitzero"`
	Archived bool `json:"archived,omitzero"`
	// ReportsDue is set if the engine exits when the run has ended, and writes reports first.
	ReportsDue bool `json:"reportsDue,omitzero"`
	// Gone is set once the run has been deleted. Of one that is Unreadable, little else is known.
	Gone       bool `json:"gone,omitzero"`
	Unreadable bool `json:"unreadable,omitzero"`
	// Problem says what is wrong with the run as a whole, such as an engine that
	// was killed. RecordingErr says why its journal is no longer written.
	Problem      string `json:"problem,omitempty"`
	RecordingErr string `json:"recordingErr,omitempty"`

	// Counts has the cases by their status. Passed includes the idle ones. Neither
	// has the outcomes of removed cases.
	Cases  int                    `json:"cases"`
	Passed int                    `json:"passed"`
	Counts map[journal.Status]int `json:"counts"`
	Tally  state.Tally            `json:"tally"`
	// Real is the Tally without the simulated cases, if there are any.
	Real *state.Tally `json:"real,omitzero"`
	// MetPassRates is set if the run has pass rates, and has succeeded by them.
	MetPassRates bool `json:"metPassRates,omitzero"`
	// Agent, Model and Subagents are those of its first case.
	Agent     string `json:"agent,omitempty"`
	Model     string `json:"model,omitempty"`
	Subagents int    `json:"subagents,omitzero"`
	// Sessions are the agents' own names for all those that it has started.
	Sessions []string `json:"sessions,omitempty"`
	// Where completes "it runs in", for an open session that was started elsewhere.
	// NoSend says why it takes no message now, if it takes none.
	Where  string `json:"where,omitempty"`
	NoSend string `json:"noSend,omitempty"`

	// Prompts wait for the operator, oldest first.
	Prompts []*Prompt `json:"prompts,omitempty"`
	Turns   []Turn    `json:"turns,omitempty"`
	// Alerts has the latest few of AlertCount.
	Alerts     []journal.Alert `json:"alerts,omitempty"`
	AlertCount int             `json:"alertCount,omitzero"`
}

// A Turn is a case whose agent waits for a message.
type Turn struct {
	Run   string    `json:"run"`
	Case  string    `json:"case"`
	Since time.Time `json:"since"`
	// Text is the end of what the agent last said.
	Text   string `json:"text,omitempty"`
	Unread bool   `json:"unread,omitzero"`
}

// Summarize returns what the journal alone tells of a run. It shares nothing
// with run that later records change.
func Summarize(run *state.Run) *Summary {
	s := &Summary{
		RunStarted: run.RunStarted, Title: Title(run), Size: run.Offset, Updated: run.Started.Add(run.Now),
		Ended: run.Ended, Archived: run.Archived, Cases: len(run.Cases), Counts: run.Counts(), Tally: run.Tally(),
		Sessions: run.Sessions, Alerts: run.Alerts, AlertCount: run.AlertCount,
	}
	if s.Spec = nil; s.Folder == "" && s.File != "" { // the first release recorded no folder
		s.Folder = filepath.Dir(s.File)
	}
	for i, c := range run.Cases {
		if i == 0 {
			s.Agent, s.Model, s.Subagents = c.Agent, c.Main().Model, len(c.Agents)-1
		}
		if run.IsRemoved(c) && c.Status.Ended() {
			s.Counts[c.Status]--
		} else if c.Passed() {
			s.Passed++
		}
		if c.YourTurn() && !run.Archived {
			s.Turns = append(s.Turns, Turn{run.ID, c.ID, run.Started.Add(c.Clock.Last), native.Tail(c.FinalMessage()), c.Unread})
		}
	}
	if slices.ContainsFunc(run.Cases, (*state.Case).Simulated) {
		s.Real = new(run.Only(func(c *state.Case) bool { return !c.Simulated() }).Tally())
	}
	s.MetPassRates = len(run.PassRates) > 0 && run.Ended && run.Succeeded()
	for _, prompt := range run.Inbox {
		s.Prompts = append(s.Prompts, promptOf(run, prompt))
	}
	return s
}

// Spent is what the run adds to a day's total.
func (s *Summary) Spent() state.Tally { return *cmp.Or(s.Real, &s.Tally) }

// Took is how long the run had lasted when it was last updated.
func (s *Summary) Took() time.Duration { return s.Updated.Sub(s.Started) }

// Counted is the number of cases that decide the run's outcome.
func (s *Summary) Counted() int { return s.Cases - len(s.Removed) }

// Unfinished counts the cases that are queued or at work.
func (s *Summary) Unfinished() int {
	return s.Counts[journal.Queued] + s.Counts[journal.Running] + s.Counts[journal.Waiting]
}

// Outcome is the run's state in one word.
func (s *Summary) Outcome() string {
	switch {
	case s.Unreadable:
		return "unreadable"
	case s.Counts[journal.Waiting] > 0:
		return "waiting"
	case s.Counts[journal.Idle] > 0 && s.Unfinished() == 0:
		return "idle"
	case s.Live && (!s.Ended || s.Owned):
		return "running"
	case s.Cases == 0:
		return "empty"
	case s.Passed == s.Cases && s.Source != "":
		return "done"
	case s.Passed == s.Counted(), s.MetPassRates:
		return "passed"
	case s.Counts[journal.Interrupted] > 0:
		return "interrupted"
	case s.Passed+s.Counts[journal.Stopped] == s.Counted():
		return "stopped"
	}
	return "failed"
}

// Title is the one that the operator gave, else the case file's name or the start of the prompt.
func Title(run *state.Run) string {
	switch {
	case run.Title != "":
		return run.Title
	case run.File != "" && !run.Conversation:
		return filepath.Base(run.File)
	case len(run.Cases) == 0:
		return "no cases"
	}
	return cmp.Or(native.Head(run.Cases[0].Prompt), "new conversation")
}
