// Package keys is the one table behind dispatch, hints, help and docs/keys.md.
// A key has one meaning everywhere, so the keys that answer a prompt can never
// also mean something else.
package keys

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
)

// An Action is what a key does. Its value is its name in the user's config.
type Action string

// A Binding ties an action to its keys.
type Binding struct {
	Action Action
	Keys   []string
	// Hint is a word for the footer, and Help a line for the manual.
	Hint, Help string
}

// A Kind says how the stray-key guard treats an action.
type Kind int

// The kinds of actions.
const (
	// Plain actions only change what is on the screen.
	Plain Kind = iota
	// Movement is plain too, and its letters are not taken for typing.
	Movement
	// Deliberate actions are refused in a paste and from a held key. What they
	// set off waits a moment, and is cancelled if the typing goes on.
	Deliberate
)

// A Group is a section of the help.
type Group struct {
	Title string
	Kind  Kind
	// Answers is set if its actions answer a prompt, which only their keys may do.
	Answers  bool
	Bindings []Binding
}

func (g *Group) add(action Action, keys, hint, help string) Action {
	g.Bindings = append(g.Bindings, bind(action, keys, hint, help))
	return action
}

func bind(action Action, keys, hint, help string) Binding {
	return Binding{action, strings.Fields(keys), hint, help}
}

// A Map is the table with the user's changes.
type Map struct {
	Groups   []Group
	byKey    map[string]Action
	byAction map[Action]entry
}

type entry struct {
	*Binding
	kind Kind
}

// New returns the table with those actions moved to other keys.
func New(moved map[Action][]string) (*Map, error) {
	m := &Map{byKey: map[string]Action{}, byAction: map[Action]entry{}}
	chosen := slices.Concat(slices.Collect(maps.Values(moved))...)
	for _, group := range groups {
		bindings := slices.Clone(group.Bindings)
		m.Groups = append(m.Groups, Group{group.Title, group.Kind, group.Answers, bindings})
		for i := range bindings {
			binding := &bindings[i]
			if keys, ok := moved[binding.Action]; ok {
				binding.Keys = keys
			} else if !slices.Contains(original, string(binding.Action)) {
				binding.Keys = slices.DeleteFunc(slices.Clone(binding.Keys), func(key string) bool { return slices.Contains(chosen, key) })
			}
			m.byAction[binding.Action] = entry{binding, group.Kind}
			for _, key := range binding.Keys {
				if other, taken := m.byKey[key]; taken {
					return nil, fmt.Errorf("%s is the key of both %s and %s; give one of them another", key, other, binding.Action)
				}
				m.byKey[key] = binding.Action
			}
		}
	}
	return m, nil
}

// Actions lists the names of all actions.
func Actions() []Action {
	m, _ := New(nil)
	return slices.Sorted(maps.Keys(m.byAction))
}

// Check reports why key cannot be given to an action.
func Check(key string) error {
	bare := strings.TrimPrefix(key, "alt+")
	if len(key) == 1 && key[0] >= '0' && key[0] <= '9' {
		return fmt.Errorf("%s cannot be moved: the digits pick choices", key)
	}
	if utf8.RuneCountInString(bare) == 1 || bare == "space" {
		return nil
	}
	for t := tea.KeyF20; t <= tea.KeyBackspace; t++ {
		if t.String() == bare && bare != "" && t != tea.KeyRunes {
			return nil
		}
	}
	return fmt.Errorf("%q is not a key; write it like x, X, ctrl+x, alt+x, f2, space or pgup", key)
}

// Name spells a key press as the table does.
func Name(key tea.KeyMsg) string { return strings.Replace(key.String(), " ", "space", 1) }

// Action returns what a key does, or "".
func (m *Map) Action(key string) Action { return m.byKey[key] }

// Kind returns how an action is guarded.
func (m *Map) Kind(action Action) Kind { return m.byAction[action].kind }

// Key returns the first key of an action, or "" if the user has left it none.
func (m *Map) Key(action Action) string {
	if e, ok := m.byAction[action]; ok && len(e.Keys) > 0 {
		return e.Keys[0]
	}
	return ""
}

// Mention is [Map.Key] for a sentence. An action with no key can still be run from the help.
func (m *Map) Mention(action Action) string {
	return cmp.Or(m.Key(action), fmt.Sprintf("%q in the help", action))
}

// Hint returns the word for an action in the footer.
func (m *Map) Hint(action Action) string {
	if e, ok := m.byAction[action]; ok {
		return e.Hint
	}
	return ""
}
