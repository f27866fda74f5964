package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A handshake is the reply to initialize.
type handshake struct {
	Version  string         `json:"claude_code_version"`
	Commands []slashCommand `json:"commands"`
	Models   []struct {
		Name     string `json:"value"`
		AutoMode bool   `json:"supportsAutoMode"`
	} `json:"models"`
}

type slashCommand struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Aliases     []string `json:"aliases"`
}

// A menu is what the CLI offers.
type menu struct {
	commands     []slashCommand
	terminalOnly []string // commands that need Claude Code's own screen
}

func (m menu) offers(c slashCommand) bool {
	return !strings.HasPrefix(c.Name, "__") && !slices.Contains(m.terminalOnly, c.Name)
}

func (m menu) list() (list []drivers.SlashCommand) {
	for _, c := range m.commands {
		if m.offers(c) {
			// What follows the first sentence is mostly meant for the model.
			summary, _, _ := strings.Cut(c.Description, ". ")
			list = append(list, drivers.SlashCommand{Name: c.Name, Description: summary})
		}
	}
	return list
}

func (s *session) showMenu(h handshake) {
	s.menu.commands = h.Commands
	offer := &drivers.Menu{Efforts: slices.Clone(efforts), Commands: s.menu.list()}
	auto := false
	for _, model := range h.Models {
		offer.Models, auto = append(offer.Models, model.Name), auto || model.AutoMode
	}
	// The CLI refuses to enter bypassPermissions unless it was started in it.
	offer.Modes = slices.DeleteFunc(translate.Modes(), func(m drivers.Mode) bool {
		return m.ID != permissionMode.In(s.spec.Config) && (m.ID == "bypassPermissions" || m.ID == "auto" && !auto)
	})
	s.sink.Emit(drivers.Main, offer)
}

func (s *session) onCommands(line handshake) { s.updateMenu(menu{line.Commands, s.menu.terminalOnly}) }

func (s *session) updateMenu(next menu) {
	if list := next.list(); !slices.Equal(list, s.menu.list()) {
		s.sink.Emit(drivers.Main, &drivers.Menu{Commands: list})
	}
	s.menu = next
}

// RunCommand implements [drivers.CommandRunner].
func (s *session) RunCommand(name, args string) error {
	refusal := fmt.Errorf("there is no command /%s in this Claude Code session", name)
	err := s.enter(func() {
		at := slices.IndexFunc(s.menu.commands, func(c slashCommand) bool {
			return s.menu.offers(c) && (c.Name == name || slices.Contains(c.Aliases, name))
		})
		// Until the handshake there is no list, and the CLI is left to judge.
		if at >= 0 || !s.announced {
			refusal = nil
			s.queue(outgoing{text: strings.TrimSpace("/" + name + " " + args), isCommand: true})
		}
	})
	return cmp.Or(err, refusal)
}

// settingsOf returns what a command changes. The CLI only confirms that in
// prose, so the driver repeats the change as a request, whose reply it can read.
func settingsOf(command string) drivers.Settings {
	switch name, value, _ := strings.Cut(command, " "); {
	case name == "/model":
		return drivers.Settings{Model: value}
	case name == "/effort" && slices.Contains(efforts, value):
		return drivers.Settings{Effort: value}
	}
	return drivers.Settings{}
}

// Configure implements [drivers.Configurable].
func (s *session) Configure(change drivers.Settings) error {
	if change.Effort != "" && !slices.Contains(efforts, change.Effort) {
		return fmt.Errorf("effort must be one of %s, not %q", strings.Join(efforts, ", "), change.Effort)
	}
	return s.enter(func() {
		s.wanted = overlay(s.wanted, change)
		if s.cli != nil && s.cli.ready {
			s.applySettings()
		} else if s.cli == nil && !s.working {
			s.requestLaunch()
		}
	})
}

func overlay(base, change drivers.Settings) drivers.Settings {
	return drivers.Settings{
		Mode: cmp.Or(change.Mode, base.Mode), Model: cmp.Or(change.Model, base.Model), Effort: cmp.Or(change.Effort, base.Effort),
	}
}

// applySettings asks for the wanted changes. Messages wait for the replies.
func (s *session) applySettings() {
	wanted, cli := s.wanted, s.cli
	s.wanted = drivers.Settings{}
	ask := func(what string, change drivers.Settings, request control) {
		if change == (drivers.Settings{}) {
			return
		}
		cli.configuring++
		cli.ask(request, func(r reply) {
			cli.configuring--
			if s.warnIfRefused("change the " + what)(r); !r.refused() {
				s.launchWith = overlay(s.launchWith, change)
				_ = jsonx.Decode(r.Body, &change) // newer versions give a model's full name
				change.Mode = translate.ModeID(change.Mode)
				cli.effortChanged = cli.effortChanged || change.Effort != ""
				s.showSettings(change)
			}
			s.deliver()
			s.finishIfIdle()
		})
	}
	ask("permission mode", drivers.Settings{Mode: wanted.Mode}, control{Subtype: "set_permission_mode", Mode: wireMode(wanted.Mode)})
	ask("model", drivers.Settings{Model: wanted.Model}, control{Subtype: "set_model", Model: wanted.Model})
	ask("effort", drivers.Settings{Effort: wanted.Effort}, control{Subtype: "apply_flag_settings", Settings: flagSettings{Effort: wanted.Effort}})
}

// showSettings reports what is now in force, if that is news. Empty fields say nothing.
func (s *session) showSettings(now drivers.Settings) {
	s.launchWith.Mode = cmp.Or(now.Mode, s.launchWith.Mode)
	if next := overlay(s.shown, now); next != s.shown {
		s.shown = next
		s.sink.Emit(drivers.Main, &drivers.Identity{Mode: now.Mode, Model: now.Model, Effort: now.Effort})
	}
}

// wireMode spells a permission mode as every version takes and reports it.
func wireMode(id string) string {
	if id == translate.ManualMode {
		return "default"
	}
	return id
}
