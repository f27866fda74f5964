package inspect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/view"
)

func TestACallWithAListPriceIsNotCountedAsUnpriced(t *testing.T) {
	run := state.New()
	for _, model := range []string{"claude-opus-4-5", "a-model-of-our-own"} {
		run.Apply(&journal.Record{Case: 1, Body: &drivers.Spend{Model: model, Usage: drivers.Usage{Input: 1e6}}})
	}
	vc := &view.Context{Theme: new(theme.Theme), Run: new(view.Run)}
	if facts := fmt.Sprint(factsOf(vc, run.Cases[0], nil)); !strings.Contains(facts, "$5.00") || !strings.Contains(facts, "with 1 unpriced call") {
		t.Errorf("got %s", facts)
	}
}
