package steer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A command is what a message that starts with a slash runs: one of the agent's
// own, or the change of a setting.
type command struct {
	name, description string
	// values are suggested for its argument.
	values []view.Suggestion
	run    func(args string) (view.Request, error)
}

// commandPattern takes no path, such as /etc/hosts, for a command.
var commandPattern = regexp.MustCompile(`(?s)^/([^\s/]+)(?:\s+(.*))?$`)

func parseCommand(written string) (name, args string, ok bool) {
	parts := commandPattern.FindStringSubmatch(written)
	if parts == nil {
		return "", "", false
	}
	return parts[1], strings.TrimSpace(parts[2]), true
}

// commandsOf lists what a case can run. A setting takes the place of the agent's
// own command of its name, so that the change is recorded and, if need be, confirmed.
func commandsOf(run *view.Run, c *state.Case) []command {
	commands := settingCommands(run, c)
	if !run.Summary.Conversation {
		return commands
	}
	settings := commands
	for _, own := range c.Menu.Commands {
		if slices.ContainsFunc(settings, func(setting command) bool { return setting.name == own.Name }) {
			continue
		}
		commands = append(commands, command{name: own.Name, description: own.Description, run: func(args string) (view.Request, error) {
			if !c.Open {
				return nil, errClosed
			} else if c.Status != journal.Idle {
				return nil, fmt.Errorf("/%s runs between turns, so wait for this one to end or interrupt it", own.Name)
			}
			return view.Do{Run: run.Summary.ID, Command: api.RunCommand{Case: c.ID, Name: own.Name, Args: args}}, nil
		}})
	}
	return commands
}

// runCommand never lets a command that cannot run reach the model as text.
func runCommand(run *view.Run, c *state.Case, name, args string) (view.Request, error) {
	commands := commandsOf(run, c)
	if i := slices.IndexFunc(commands, func(known command) bool { return known.name == name }); i >= 0 {
		return commands[i].run(args)
	}
	why := "this agent has no command /" + name
	switch {
	case run.Summary.Source != "":
		why = "a session that was started elsewhere runs commands only in its own terminal"
	case settingNames[name] != "":
		why = "this agent cannot change its " + settingNames[name]
	case slices.ContainsFunc(c.Menu.Commands, func(own drivers.SlashCommand) bool { return own.Name == name }):
		why = "/" + name + " runs only in a conversation"
	}
	return nil, errors.New(why + "; to send this as text, put a space in front")
}

// completeCommand suggests a command's name, and then its argument.
func completeCommand(commands []command, typed string) view.Completion {
	word, isCommand := strings.CutPrefix(typed, "/")
	if !isCommand {
		return view.Completion{}
	}
	name, argument, named := strings.Cut(word, " ")
	var all []view.Suggestion
	for _, c := range commands {
		if !named {
			all = append(all, view.Suggestion{Text: "/" + c.name, Note: c.description})
		} else if c.name == name {
			return view.Completion{Word: argument, Suggestions: matching(c.values, argument), Required: true}
		}
	}
	return view.Completion{Word: typed, Suggestions: matching(all, name), Required: true}
}

// matching keeps the suggestions that hold a part: first itself, then those that start with it.
func matching(all []view.Suggestion, part string) []view.Suggestion {
	part = strings.ToLower(part)
	rank := func(s view.Suggestion) int {
		name := strings.ToLower(strings.TrimPrefix(s.Text, "/"))
		return slices.Index([]bool{name == part, strings.HasPrefix(name, part), strings.Contains(name, part)}, true)
	}
	found := slices.DeleteFunc(slices.Clone(all), func(s view.Suggestion) bool { return rank(s) < 0 })
	slices.SortStableFunc(found, func(a, b view.Suggestion) int { return cmp.Compare(rank(a), rank(b)) })
	return found
}
