// Package compose is the form that starts a conversation.
package compose

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Composer opens the form.
type Composer struct {
	starter api.Starter
	// draft is a form that was left, or whose conversation did not start.
	draft *fieldset
}

// New returns a composer that starts conversations with starter, or none if that is nil.
func New(starter api.Starter) *Composer { return &Composer{starter: starter} }

// Act takes the key for something new, except on a screen whose one run can take a case.
func (c *Composer) Act(vc *view.Context, action keys.Action) view.Request {
	if action != keys.NewCase || c.starter == nil || !vc.StartsConversations() {
		return nil
	}
	return c.Open(vc, api.Conversation{})
}

// Open shows the form at once, so that what is typed goes into it. Whatever
// given leaves open is filled in from the last choice, as soon as that is known.
func (c *Composer) Open(vc *view.Context, given api.Conversation) view.Request {
	if c.draft == nil {
		c.draft = &fieldset{starter: c.starter, wanted: given, focus: promptRow}
	}
	s := c.draft
	s.noteRecent(vc)
	form := &view.Form{Title: "New conversation", Start: s.wanted.Prompt, Fieldset: s, Submit: func(_ *view.Context, typed string) (view.Request, error) {
		switch *s.typed() = typed; {
		case strings.TrimSpace(s.wanted.Prompt) == "":
			return nil, errors.New("write the first message")
		case s.problem != nil:
			return nil, s.problem
		}
		return c.submit(s), nil
	}}
	return view.All{form, s.askForOffer()}
}

// submit starts the conversation, unless its folder's case file has to be asked about first.
func (c *Composer) submit(s *fieldset) view.Request {
	wanted := s.wanted
	c.draft, s.focus = nil, promptRow
	return view.All{view.Tell("Starting the conversation."), view.Background(func(context.Context) view.Step {
		offer, err := c.starter.Offer(wanted.Folder)
		if err == nil && offer.Fingerprint == "" {
			return c.start(s, wanted)
		}
		return func(vc *view.Context) view.Request {
			if err != nil {
				return c.fail(vc, s, err)
			}
			c.draft, wanted.Accepted = cmp.Or(c.draft, s), offer.Fingerprint
			return view.All{view.Tell(""), view.Confirm{
				Grants: true, Verb: "accept it and start", Quoted: offer.Unknown,
				Lines: []string{offer.File + " is new to you, or what it runs has changed:"},
				Then:  view.Background(func(context.Context) view.Step { return c.start(s, wanted) }),
			}}
		}
	})}
}

// start runs in the background.
func (c *Composer) start(s *fieldset, wanted api.Conversation) view.Step {
	id, err := c.starter.Start(wanted)
	return func(vc *view.Context) view.Request {
		if err != nil {
			return c.fail(vc, s, err)
		} else if c.draft == s {
			c.draft = nil
		}
		return view.All{view.Tell(""), view.Reveal{Run: id}}
	}
}

func (c *Composer) fail(vc *view.Context, s *fieldset, err error) view.Request {
	c.draft = cmp.Or(c.draft, s)
	return view.Warn("Nothing was started: " + err.Error() + ". " + vc.Keys.Key(keys.NewCase) + " brings the form back.")
}

// askForOffer finds out what there is to choose from in the form's folder.
func (s *fieldset) askForOffer() view.Request {
	folder := s.wanted.Folder
	s.problem, s.asked = nil, s.asked+1
	asked := s.asked
	return view.Background(func(context.Context) view.Step {
		last := s.starter.Last()
		here, _ := os.Getwd() // without one, it is not offered
		offer, err := s.starter.Offer(cmp.Or(folder, last.Folder))
		if err != nil && folder == "" {
			offer, err = s.starter.Offer(here)
		}
		return func(*view.Context) view.Request {
			if asked == s.asked {
				s.folders = distinct(slices.Concat([]string{last.Folder, here}, s.folders))
				s.applyOffer(offer, last, err)
			}
			return nil
		}
	})
}

// applyOffer fits the choices to an offer.
func (s *fieldset) applyOffer(offer api.Offer, last api.Conversation, err error) {
	w, first := &s.wanted, !s.offered
	if s.offer, s.problem = offer, err; err != nil {
		return
	} else if len(offer.Agents) == 0 {
		s.problem = errors.New("no agent is installed; fanloft doctor says how to get one")
	}
	if s.offered = true; s.focus != folderRow {
		w.Folder = offer.Folder
	}
	if first && w.Agent == "" && last.Folder == offer.Folder {
		w.Agent = last.Agent
	}
	if !slices.Contains(offer.Agents, w.Agent) {
		w.Agent = offer.Default
	}
	if first && w.Agent == last.Agent && s.focus != modelRow {
		w.Model, w.Effort = cmp.Or(w.Model, last.Model), cmp.Or(w.Effort, last.Effort)
	}
	if first {
		w.Workspace = cmp.Or(w.Workspace, last.Workspace)
	}
}

// noteRecent collects the folders and the models of the runs on the screen.
func (s *fieldset) noteRecent(vc *view.Context) {
	const runsLookedAt = 200
	s.folders, s.models = nil, map[string][]string{}
	for _, run := range vc.Runs[:min(len(vc.Runs), runsLookedAt)] {
		s.folders = append(s.folders, run.Summary.Folder)
		s.models[run.Summary.Agent] = distinct(append(s.models[run.Summary.Agent], run.Summary.Model))
	}
	s.folders = distinct(s.folders)
}

// distinct keeps the first of each name, and no empty one.
func distinct(names []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
