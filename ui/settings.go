package ui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/settings"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

// Settings are the user's own choices for the screen.
type Settings struct {
	Theme *theme.Theme

	themeName string
	colours   map[string]string
	keys      *keys.Map
	mouse     bool
	quiet     bool
}

// LoadSettings reads the config file in configDir, if there is one. A
// themeName beats the file's.
func LoadSettings(configDir, themeName string) (Settings, error) {
	user, err := settings.Load(configDir)
	if err != nil {
		return Settings{}, err
	}
	var mistakes []error
	note := func(line int, err error) {
		if err != nil {
			mistakes = append(mistakes, fmt.Errorf("%s:%d: %w", user.Path, line, err))
		}
	}
	_, err = theme.Named(user.Theme.Value, nil)
	note(user.Theme.Line, err)
	colours, moved := map[string]string{}, map[keys.Action][]string{}
	for _, colour := range user.Colours {
		colours[colour.Name] = colour.Value
		_, err = theme.Named("", map[string]string{colour.Name: colour.Value})
		note(colour.Line, err)
	}
	for _, binding := range user.Keys {
		moved[keys.Action(binding.Action)], err = keysOf(binding)
		note(binding.Line, err)
	}
	if mistakes != nil {
		return Settings{}, errors.Join(mistakes...)
	}
	s := Settings{themeName: user.Theme.Value, colours: colours, mouse: user.Mouse, quiet: user.Quiet}
	if s.keys, err = keys.New(moved); err != nil {
		return s, fmt.Errorf("%s: %w", user.Path, err)
	}
	s.Theme, err = theme.Named(cmp.Or(themeName, user.Theme.Value), colours)
	return s, err
}

func keysOf(binding settings.Binding) ([]string, error) {
	if !slices.Contains(keys.Actions(), keys.Action(binding.Action)) {
		return nil, fmt.Errorf("unknown action %q; docs/keys.md lists them", binding.Action)
	}
	var all []string
	for _, key := range binding.Keys {
		if len(key) > 2 && !strings.HasPrefix(key, "alt+") {
			key = strings.ToLower(key)
		}
		if err := keys.Check(key); err != nil {
			return nil, err
		}
		all = append(all, key)
	}
	return all, nil
}
