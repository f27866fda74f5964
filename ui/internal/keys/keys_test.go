package keys

import (
	"slices"
	"testing"
)

func TestAUsersKeyBeatsTheDefaultOfALaterAction(t *testing.T) {
	for _, group := range groups {
		for _, later := range group.Bindings {
			if slices.Contains(original, string(later.Action)) {
				continue
			}
			for _, key := range later.Keys {
				m, err := New(map[Action][]string{Deny: {key}})
				if err != nil {
					t.Fatal(err)
				}
				if kept := m.byAction[later.Action].Keys; m.Action(key) != Deny || len(kept) != len(later.Keys)-1 {
					t.Errorf("%s does %q, and %s has %q", key, m.Action(key), later.Action, kept)
				}
			}
		}
	}
	if _, err := New(map[Action][]string{Deny: {"j"}}); err == nil {
		t.Error("the key of an original action was taken in silence")
	}
}
