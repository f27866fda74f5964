package native_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers/native"
)

// The calls are made by reflection, so a field that is added and not stored fails this.
func TestCallsAreStoredWholeOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := native.Calls(rapid.SliceOf(rapid.Make[native.Call]()).Draw(t, "calls"))
		data, _ := want.GobEncode()
		var got native.Calls
		if err := got.GobDecode(data); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
		if cut := rapid.IntRange(0, len(data)-1).Draw(t, "cut"); got.GobDecode(data[:cut]) == nil {
			t.Fatalf("%d of %d bytes were taken for %v", cut, len(data), got)
		}
	})
}
