package keys

import (
	"slices"
	"testing"
)

func TestAUsersKeyBeatsTheDefaultOfALaterAction(t *testing.T) {
	later := &Group{}
	action := later.add("later", "b f5", "", "")
	m, err := build(append(slices.Clone(groups), later), map[Action][]string{Deny: {"b"}})
	if err != nil {
		t.Fatal(err)
	}
	if m.Action("b") != Deny || m.Key(action) != "f5" {
		t.Errorf("b does %q, and the later action has %q", m.Action("b"), m.Key(action))
	}
	if _, err := New(map[Action][]string{Deny: {"j"}}); err == nil {
		t.Error("the key of an original action was taken in silence")
	}
}
