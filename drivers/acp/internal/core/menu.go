package core

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

const (
	// unknownRank is above that of every known mode, so that choosing an
	// unknown one counts as granting more.
	unknownRank = 100
	// descriptionLength bounds a command's description, which can be a page long.
	descriptionLength = 120
)

// PlanMode is the mode that grants least, which many agents have.
func PlanMode(id string) drivers.Mode { return drivers.Mode{ID: id, Label: "plans", Rank: 0} }

// modes ranks the modes on offer. Of those that the dialect does not know, the
// one that the session began in comes first.
func (s *Session) modes() []drivers.Mode {
	known := append([]drivers.Mode{PlanMode("plan")}, s.Dialect.Profile().Modes...)
	var modes []drivers.Mode
	for i, value := range s.settings.find(modeCategory).values() {
		mode := drivers.Mode{ID: value.id(), Label: strings.ToLower(cmp.Or(value.Name, value.id())), Rank: unknownRank + 1 + i}
		if k := slices.IndexFunc(known, func(m drivers.Mode) bool { return m.ID == mode.ID }); k >= 0 {
			mode = known[k]
		} else if mode.ID == s.firstMode {
			mode.Rank = unknownRank
		}
		modes = append(modes, mode)
	}
	slices.SortStableFunc(modes, func(a, b drivers.Mode) int { return a.Rank - b.Rank })
	return modes
}

// canAcceptEdits reports whether the agent offers a mode that accepts edits, and
// is in one that grants less.
func (s *Session) canAcceptEdits() bool {
	modes := s.modes()
	place := func(id string) int { return slices.IndexFunc(modes, func(m drivers.Mode) bool { return m.ID == id }) }
	current := place(s.settings.find(modeCategory).current())
	return current >= 0 && current < place(s.Dialect.Profile().AcceptEditsMode)
}

// warnOfMode says so when nobody has chosen the mode of an unknown agent.
func (s *Session) warnOfMode() {
	if mode := s.settings.find(modeCategory); len(mode.values()) > 1 {
		s.Warn(drivers.Main, "the agent is in its mode %q, in which it may act without asking; set `mode` to one of %s", mode.current(), mode.offer())
	}
}

// reportSettings emits the menu and the choices from it, if they have changed.
func (s *Session) reportSettings() {
	if !s.ready {
		return
	}
	model, effort := s.settings.find(modelCategory), s.settings.find(effortCategory)
	menu := drivers.Menu{Modes: s.modes(), Models: model.ids(), Efforts: effort.ids(), Commands: s.commands}
	if !reflect.DeepEqual(menu, s.reportedMenu) {
		s.reportedMenu = menu
		s.Emit(drivers.Main, &drivers.Menu{
			Modes: slices.Clone(menu.Modes), Models: slices.Clone(menu.Models), Efforts: slices.Clone(menu.Efforts), Commands: slices.Clone(menu.Commands),
		})
	}
	now := drivers.Settings{Mode: s.settings.find(modeCategory).current(), Model: model.current(), Effort: effort.current()}
	if now == s.reported {
		return
	}
	// A dialect may have found a better name for the same model.
	if now.Model != s.reported.Model {
		s.Model = now.Model
	}
	s.reported = now
	s.Emit(drivers.Main, &drivers.Identity{Mode: now.Mode, Model: s.Model, Effort: now.Effort})
}

type commandsUpdate struct {
	Commands []drivers.SlashCommand `json:"availableCommands"`
}

func (s *Session) onCommands(agent string, u commandsUpdate) {
	if agent != drivers.Main {
		return
	}
	s.commands = nil
	for _, command := range u.Commands {
		s.commands = append(s.commands, drivers.SlashCommand{
			Name: strings.TrimPrefix(command.Name, "/"), Description: FirstLine(command.Description, descriptionLength),
		})
	}
	s.reportSettings()
}

type modeUpdate struct {
	Mode string `json:"currentModeId"`
}

func (s *Session) onMode(agent string, u modeUpdate) {
	if agent == drivers.Main {
		s.settings.setCurrent(modeCategory, u.Mode)
		s.reportSettings()
	}
}

func (s *Session) onOptions(agent string, u settings) {
	if agent == drivers.Main {
		s.settings.Options = u.Options
		s.reportSettings()
	} else if model := u.find(modelCategory).current(); model != "" && model != s.Agents[agent].model {
		s.Agents[agent].model = model
		s.Emit(agent, &drivers.Identity{Model: model})
	}
}

// Configure implements [drivers.Configurable].
func (s *Session) Configure(settings drivers.Settings) error {
	return s.locked(func() error {
		if !s.ready {
			return errors.New("the agent has not started yet")
		}
		wanted := wantedSettings(settings)
		if slices.ContainsFunc(wanted, func(w wantedSetting) bool { return s.settings.find(w.category) == nil }) {
			return drivers.ErrUnsupported
		}
		s.configure(wanted)
		return nil
	})
}

// configure changes a running session. The next prompt waits until it has.
func (s *Session) configure(wanted []wantedSetting) {
	s.configuring++
	s.choose(wanted, func(err error) {
		s.configuring--
		if err != nil {
			s.Warn(drivers.Main, "%v", err)
		}
		s.reportSettings()
	})
}

// RunCommand implements [drivers.CommandRunner].
func (s *Session) RunCommand(name, args string) error {
	return s.locked(func() error {
		switch {
		case !slices.ContainsFunc(s.commands, func(c drivers.SlashCommand) bool { return c.Name == name }):
			return fmt.Errorf("%s has no command /%s", s.About.Title, name)
		case !s.BetweenTurns:
			return errors.New("a command can only be run between turns")
		}
		// A command may rightly end without a word.
		s.command, s.modelAnswered, s.hasWorked = strings.TrimSpace("/"+name+" "+args), true, true
		s.beginTurn()
		return nil
	})
}

// asPlainText keeps an agent from taking text for a command. The protocol has no
// way to say so, and agents trim spaces, so an invisible word joiner goes first.
func asPlainText(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "/") {
		return "\u2060" + text
	}
	return text
}
