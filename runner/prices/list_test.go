package prices

import (
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestListKnowsSnapshotsButNoNewerModels(t *testing.T) {
	for model, want := range map[string]float64{
		"claude-opus-4-5-20251101": 5, "claude-opus-4-20250514": 15, "claude-opus-4-6[1m]": 5, "gpt-5-2025-08-07": 1.25,
		"claude-opus-4-9": 0, "gpt-5.9": 0, "gpt-5-pro": 0, "": 0,
	} {
		if usd, ok := ListCost(model, drivers.Usage{Input: 1e6}); usd != want || ok != (want > 0) {
			t.Errorf("%q costs %v, %t", model, usd, ok)
		}
	}
}
