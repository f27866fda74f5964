package codex

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
)

type menu struct {
	models []model
	skills []skill
}

// A list is the result of a call that lists something.
type list[T any] struct {
	Data []T `json:"data"`
}

type model struct {
	Name          string `json:"model"`
	DefaultEffort string `json:"defaultReasoningEffort"`
	Efforts       []struct {
		Name string `json:"reasoningEffort"`
	} `json:"supportedReasoningEfforts"`
}

// model returns the zero value for one that Codex does not list.
func (m *menu) model(name string) model {
	if i := slices.IndexFunc(m.models, func(m model) bool { return m.Name == name }); i >= 0 {
		return m.models[i]
	}
	return model{}
}

func (m model) efforts() (names []string) {
	if m.Name == "" {
		return Driver{}.Describe().Efforts
	}
	for _, effort := range m.Efforts {
		names = append(names, effort.Name)
	}
	return names
}

func (s *session) listModels() {
	protocol.Call(&s.peer, "model/list", struct{}{}, func(models list[model], err error) {
		if err != nil {
			s.warn(s.main, "Codex did not list its models: %v", err)
		}
		s.menu.models = models.Data
		offer := &drivers.Menu{Modes: slices.Clone(modes), Efforts: s.menu.model(s.main.model).efforts()}
		for _, m := range models.Data {
			offer.Models = append(offer.Models, m.Name)
		}
		s.emit(s.main, offer)
	})
}

type skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Short       string `json:"shortDescription"`
	Path        string `json:"path"`
	Enabled     bool   `json:"enabled"`
}

type folderSkills struct {
	Skills []skill `json:"skills"`
	Errors []struct {
		Path    string `json:"path"`
		Message string `json:"message"`
	} `json:"errors"`
}

// builtinCommands are those of Codex's own interface for which the protocol has a call.
var builtinCommands = []drivers.SlashCommand{
	{Name: "compact", Description: "Summarise the conversation to free its context"},
	{Name: "review", Description: "Review the uncommitted changes, or what you name; it runs commands without asking"},
}

func (s *session) skillsChanged(*thread, struct{}) {
	if s.phase == working || s.phase == idle {
		s.listSkills()
	}
}

func (s *session) listSkills() {
	params := struct {
		Dirs []string `json:"cwds"`
	}{[]string{s.spec.Dir}}
	protocol.Call(&s.peer, "skills/list", params, func(folders list[folderSkills], err error) {
		if err != nil {
			s.warn(s.main, "Codex did not list its skills: %v", err)
		}
		s.menu.skills = nil
		commands := slices.Clone(builtinCommands)
		for _, folder := range folders.Data {
			for _, broken := range folder.Errors {
				s.warn(s.main, "Codex cannot load the skill %s: %s", broken.Path, broken.Message)
			}
			for _, skill := range folder.Skills {
				if skill.Enabled && !slices.ContainsFunc(commands, func(c drivers.SlashCommand) bool { return c.Name == skill.Name }) {
					s.menu.skills = append(s.menu.skills, skill)
					commands = append(commands, drivers.SlashCommand{Name: skill.Name, Description: cmp.Or(skill.Short, skill.Description)})
				}
			}
		}
		s.emit(s.main, &drivers.Menu{Commands: commands})
	})
}

type reviewParams struct {
	ThreadID string `json:"threadId"`
	Target   struct {
		Type         string `json:"type"`
		Instructions string `json:"instructions,omitzero"`
	} `json:"target"`
}

// RunCommand implements [drivers.CommandRunner].
func (s *session) RunCommand(name, args string) error {
	args = strings.TrimSpace(args)
	return s.whileOpen(func() error {
		i := slices.IndexFunc(s.menu.skills, func(k skill) bool { return k.Name == name })
		switch {
		case s.phase != idle:
			return fmt.Errorf("/%s can only run between turns", name)
		case name == "compact" && args != "":
			return errors.New("/compact takes no instructions in Codex")
		case name == "compact":
			s.startCommand(name, "thread/compact/start", protocol.TurnParams{ThreadID: s.main.id})
		case name == "review":
			s.review(args)
		case i >= 0:
			input := protocol.TextInput(strings.TrimSpace("$" + name + " " + args))
			s.startTurn(protocol.TurnParams{Input: append(input, protocol.Part{Type: "skill", Name: name, Path: s.menu.skills[i].Path})})
		default:
			return fmt.Errorf("there is no command /%s in Codex: %w", name, drivers.ErrUnsupported)
		}
		return nil
	})
}

func (s *session) review(instructions string) {
	params := reviewParams{ThreadID: s.main.id}
	params.Target.Type, params.Target.Instructions = "uncommittedChanges", instructions
	if instructions != "" {
		params.Target.Type = "custom"
	}
	s.startCommand("review", "review/start", params)
	s.emit(s.main, &drivers.Notice{Text: "Codex's reviewer runs commands without asking, and its tokens are not reported"})
	s.emit(s.main, &drivers.Spend{Amends: true, Partial: true})
}

// startCommand starts a turn whose id is only known from its notifications.
func (s *session) startCommand(name, method string, params any) {
	s.phase, s.command, s.main.due = working, name, true
	protocol.Call(&s.peer, method, params, func(_ struct{}, err error) {
		if err != nil {
			s.fail(fmt.Sprintf("Codex did not run /%s: %v", name, err))
		}
	})
}
