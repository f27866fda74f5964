package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
)

// The modes are Codex's approval policies, and one of the driver's own.
const (
	askingMode      = "untrusted"
	acceptEditsMode = "accept-edits"
)

var modes = []drivers.Mode{
	{ID: askingMode, Label: "asks", Rank: 0},
	{ID: acceptEditsMode, Label: "accepts edits", Rank: 1},
	{ID: "on-request", Label: "asks to leave the sandbox", Rank: 2},
	{ID: "never", Label: "never asks", Rank: 3},
}

type settings struct {
	policy, effort string
	acceptEdits    bool
	// wanted waits for the end of the turn, since a running turn keeps its own.
	wanted drivers.Settings
}

func (c *settings) mode() string {
	if c.acceptEdits && c.policy == askingMode {
		return acceptEditsMode
	}
	return c.policy
}

func policyOf(mode string) string {
	if mode == acceptEditsMode {
		return askingMode
	}
	return mode
}

// Configure implements [drivers.Configurable].
func (s *session) Configure(change drivers.Settings) error {
	if change.Mode != "" && !slices.ContainsFunc(modes, func(m drivers.Mode) bool { return m.ID == change.Mode }) {
		return fmt.Errorf("there is no mode %q in Codex", change.Mode)
	}
	return s.whileOpen(func() error {
		wanted := &s.settings.wanted
		wanted.Mode, wanted.Model, wanted.Effort = cmp.Or(change.Mode, wanted.Mode), cmp.Or(change.Model, wanted.Model), cmp.Or(change.Effort, wanted.Effort)
		if s.phase == working && policyOf(change.Mode) == s.settings.policy {
			s.settings.acceptEdits, wanted.Mode = change.Mode == acceptEditsMode, ""
			s.emit(s.main, &drivers.Identity{Mode: s.settings.mode()})
		}
		if s.phase == idle {
			s.applySettings()
		} else if s.phase == working && *wanted != (drivers.Settings{}) {
			s.emit(s.main, &drivers.Notice{Text: "Codex takes the change when this turn ends; interrupt it to have the change now"})
		}
		return nil
	})
}

type settingsParams struct {
	ThreadID string `json:"threadId"`
	Policy   string `json:"approvalPolicy,omitzero"`
	Model    string `json:"model,omitzero"`
	Effort   string `json:"effort,omitzero"`
}

// applySettings is called between turns.
func (s *session) applySettings() {
	wanted := s.settings.wanted
	s.settings.wanted = drivers.Settings{}
	// Codex checks no effort, and the provider would fail the next turn.
	model, effort := s.menu.model(cmp.Or(wanted.Model, s.main.model)), cmp.Or(wanted.Effort, s.settings.effort)
	switch fits := effort == "" || model.Name == "" || slices.Contains(model.efforts(), effort); {
	case !fits && wanted.Effort != "":
		s.warn(s.main, "%s takes no effort %q; choose one of %s", model.Name, effort, strings.Join(model.efforts(), ", "))
		wanted.Model, wanted.Effort = "", ""
	case !fits && wanted.Model != "":
		wanted.Effort = model.DefaultEffort
	}
	if wanted == (drivers.Settings{}) {
		return
	}
	params := settingsParams{ThreadID: s.main.id, Policy: policyOf(wanted.Mode), Model: wanted.Model, Effort: wanted.Effort}
	protocol.Call(&s.peer, "thread/settings/update", params, func(_ struct{}, err error) {
		if err != nil {
			s.warn(s.main, "Codex refused the change: %v", err)
			return
		}
		s.settingsApplied(wanted)
	})
	for _, t := range s.threads {
		if t != s.main && params.Policy != "" {
			s.setPolicy(t, params.Policy)
		}
	}
}

// setPolicy is for a subagent, which would keep the policy that it was spawned with.
func (s *session) setPolicy(t *thread, policy string) {
	protocol.Call(&s.peer, "thread/settings/update", settingsParams{ThreadID: t.id, Policy: policy}, func(_ struct{}, err error) {
		if err != nil {
			s.warn(s.main, "the subagent %s keeps its earlier mode if it is given more work: %v", t.name, err)
		}
	})
}

func (s *session) settingsApplied(change drivers.Settings) {
	s.main.model, s.settings.effort = cmp.Or(change.Model, s.main.model), cmp.Or(change.Effort, s.settings.effort)
	if change.Mode != "" {
		s.settings.policy, s.settings.acceptEdits = policyOf(change.Mode), change.Mode == acceptEditsMode
	}
	if change.Model != "" {
		s.emit(s.main, &drivers.Menu{Efforts: s.menu.model(change.Model).efforts()})
	}
	s.emit(s.main, &drivers.Identity{Mode: change.Mode, Model: change.Model, Effort: change.Effort})
}
