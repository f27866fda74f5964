package ui

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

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

const (
	settingsFile  = "config.yaml"
	settingsLimit = 1 << 20
)

// LoadSettings reads the config file in configDir, if there is one. A
// themeName beats the file's.
func LoadSettings(configDir, themeName string) (Settings, error) {
	path := filepath.Join(configDir, settingsFile)
	s, moved := Settings{colours: map[string]string{}}, map[keys.Action][]string{}
	root, err := readSettings(path)
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if err := eachEntry(root, func(name string, value *yaml.Node) error { return s.set(name, value, moved) }); err != nil {
		return s, fmt.Errorf("%s:%w", path, err)
	}
	if s.keys, err = keys.New(moved); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	s.Theme, err = theme.Named(cmp.Or(themeName, s.themeName), s.colours)
	return s, err
}

func readSettings(path string) (*yaml.Node, error) {
	empty := &yaml.Node{Kind: yaml.MappingNode}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return empty, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, settingsLimit+1))
	if err != nil || len(data) > settingsLimit {
		return nil, cmp.Or(err, errors.New("the file is larger than the limit of 1 MiB"))
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil || len(document.Content) == 0 {
		return empty, err
	}
	return document.Content[0], nil
}

// A lineError already says where in the file it is.
type lineError struct{ error }

// eachEntry visits a mapping, and puts the line before any error.
func eachEntry(node *yaml.Node, visit func(name string, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		return lineError{fmt.Errorf("%d: expected `name: value` lines here", node.Line)}
	}
	for entry := range slices.Chunk(node.Content, 2) {
		err := visit(strings.ToLower(entry[0].Value), entry[1])
		if _, placed := errors.AsType[lineError](err); placed {
			return err
		} else if err != nil {
			return lineError{fmt.Errorf("%d: %w", entry[0].Line, err)}
		}
	}
	return nil
}

func (s *Settings) set(name string, value *yaml.Node, moved map[keys.Action][]string) error {
	switch name {
	case "theme":
		s.themeName = strings.ToLower(value.Value)
		_, err := theme.Named(s.themeName, nil)
		return err
	case "colours", "colors":
		return eachEntry(value, func(role string, colour *yaml.Node) error {
			s.colours[role] = colour.Value
			_, err := theme.Named("", map[string]string{role: colour.Value})
			return err
		})
	case "keys":
		return eachEntry(value, func(action string, list *yaml.Node) error { return moveKeys(keys.Action(action), list, moved) })
	case "mouse", "quiet":
		if value.Decode(map[string]*bool{"mouse": &s.mouse, "quiet": &s.quiet}[name]) != nil {
			return fmt.Errorf("%s must be true or false", name)
		}
		return nil
	}
	return fmt.Errorf("unknown key %q; there are theme, colours, keys, mouse and quiet", name)
}

func moveKeys(action keys.Action, list *yaml.Node, moved map[keys.Action][]string) error {
	if !slices.Contains(keys.Actions(), action) {
		return fmt.Errorf("unknown action %q; docs/keys.md lists them", action)
	}
	items := list.Content
	if list.Kind == yaml.ScalarNode {
		items = []*yaml.Node{list}
	}
	moved[action] = nil
	for _, item := range items {
		key := item.Value
		if len(key) > 2 && !strings.HasPrefix(key, "alt+") {
			key = strings.ToLower(key)
		}
		if err := keys.Check(key); err != nil {
			return err
		}
		moved[action] = append(moved[action], key)
	}
	return nil
}
