package steer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// settingNames has what each command of [settingCommands] changes.
var settingNames = map[string]string{"model": "model", "effort": "effort", "mode": "permission mode"}

var errClosed = errors.New("the agent is not open; a message starts it again")

// settingCommands has one for each setting that the agent can change.
func settingCommands(run *view.Run, c *state.Case) (commands []command) {
	add := func(name, now string, values []view.Suggestion, change func(value string) (view.Request, error)) {
		var names []string
		for i, value := range values {
			if names = append(names, value.Text); value.Text == now {
				values[i].Note = strings.TrimSpace(value.Note + " (now)")
			}
		}
		description := "Change the " + settingNames[name]
		if now != "" {
			description += ", now " + now
		}
		commands = append(commands, command{name, description, values, func(value string) (view.Request, error) {
			// An agent takes more models than it lists.
			unlisted := name != "model" && len(names) > 0 && !slices.Contains(names, value)
			switch {
			case len(names) > 0 && (value == "" || unlisted):
				return nil, fmt.Errorf("/%s takes one of %s", name, strings.Join(names, ", "))
			case len(strings.Fields(value)) != 1:
				return nil, fmt.Errorf("/%s takes one word", name)
			}
			return change(value)
		}})
	}
	if c.Capabilities.SetModel {
		add("model", c.Main().Model, suggest(c.Menu.Models), func(model string) (view.Request, error) {
			return configure(run, c, drivers.Settings{Model: model}, "the model "+model), nil
		})
	}
	if c.Capabilities.SetEffort {
		add("effort", c.Effort, suggest(c.Menu.Efforts), func(effort string) (view.Request, error) {
			return configure(run, c, drivers.Settings{Effort: effort}, "the effort "+effort), nil
		})
	}
	if hasModes(c) {
		var modes []view.Suggestion
		for _, mode := range c.Menu.Modes {
			modes = append(modes, view.Suggestion{Text: mode.ID, Note: mode.Label})
		}
		add("mode", c.Mode, modes, func(id string) (view.Request, error) { return changeMode(run, c, id) })
	}
	return commands
}

func suggest(texts []string) (all []view.Suggestion) {
	for _, each := range texts {
		all = append(all, view.Suggestion{Text: each})
	}
	return all
}

// configure claims no success, since the agent answers later and may refuse.
func configure(run *view.Run, c *state.Case, settings drivers.Settings, what string) view.Request {
	outcome := view.Tell("Asked the agent for " + what + ".")
	if !c.Open {
		outcome = view.Tell("The next message starts the agent with " + what + ".")
	}
	return view.Do{
		Run: run.Summary.ID, Command: api.Configure{Case: c.ID, Settings: settings},
		Then: func(*view.Context, api.Result) view.Request { return outcome },
	}
}

func hasModes(c *state.Case) bool { return c.Capabilities.SetMode && len(c.Menu.Modes) > 0 }

func modeHints(vc *view.Context, c *state.Case) []view.Hint {
	if hasModes(c) && c.Open {
		return []view.Hint{vc.Hint(keys.Mode)}
	}
	return nil
}

func modeIndex(c *state.Case, id string) int {
	return slices.IndexFunc(c.Menu.Modes, func(mode drivers.Mode) bool { return mode.ID == id })
}

func chooseMode(vc *view.Context, c *state.Case) view.Request {
	switch {
	case vc.Run.Summary.Source != "":
		return view.Tell("A session that was started elsewhere changes its permission mode in its own terminal.")
	case !hasModes(c):
		return view.Tell("This agent cannot change its permission mode.")
	case !c.Open:
		return view.Tell(text.Sentence(errClosed.Error()))
	}
	id, modes := vc.Run.ID(c, nil), c.Menu.Modes
	f := &view.Form{
		Title: "Permission mode of " + text.Short(vc.Run.CaseName(c.ID)), Verb: "change", NoField: true, Grants: true, Chosen: max(modeIndex(c, c.Mode), 0),
	}
	for _, mode := range modes {
		label := mode.Label
		if mode.ID != label {
			label += " (" + mode.ID + ")"
		}
		if mode.ID == c.Mode {
			label += ", as now"
		}
		f.Choices = append(f.Choices, label)
	}
	f.Submit = func(vc *view.Context, _ string) (view.Request, error) {
		run, c, _ := vc.Find(id)
		if c == nil {
			return nil, view.ErrRunGone
		}
		return changeMode(run, c, modes[f.Chosen].ID)
	}
	return f
}

// changeMode asks first, unless the new mode is known to allow less.
func changeMode(run *view.Run, c *state.Case, id string) (view.Request, error) {
	from, to := modeIndex(c, c.Mode), modeIndex(c, id)
	if !c.Open {
		return nil, errClosed
	} else if to < 0 {
		return nil, errors.New("the agent no longer offers that mode")
	}
	wanted := c.Menu.Modes[to]
	label := cmp.Or(wanted.Label, wanted.ID)
	change := configure(run, c, drivers.Settings{Mode: id}, fmt.Sprintf("the mode %q", label))
	if from == to || from >= 0 && wanted.Rank < c.Menu.Modes[from].Rank {
		return change, nil
	}
	return view.Confirm{Action: keys.Mode, Verb: "change the mode", Grants: true, Then: change, Lines: []string{
		fmt.Sprintf("Change the permission mode of %s to %q?", run.CaseName(c.ID), label),
		"What the agent then does without asking, neither you nor a rule can stop.",
	}}, nil
}
