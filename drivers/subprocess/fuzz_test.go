package subprocess_test

import (
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// FuzzTranslator checks what the runner relies on, whatever an agent prints.
func FuzzTranslator(f *testing.F) {
	for _, table := range []map[string]translation{lifecycle, progressKinds, trees, interrupts} {
		for _, test := range table {
			f.Add(strings.Join(test.lines, "\n"))
		}
	}
	for line := range refused {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, stdout string) {
		sink := translate(strings.Split(stdout, "\n")...)
		open, readies, ended := map[string]int{}, 0, false
		for _, event := range sink.Events() {
			// This panics if the event holds broken JSON, or a part of its line.
			jsonx.Encode(event.Body)
			sound := !ended
			switch b := event.Body.(type) {
			case *drivers.Ready:
				readies++
				sound = sound && readies == 1
			case *drivers.Done, *drivers.Failure:
				ended = true
			case *drivers.Prompt:
				open[b.ID]++
				sound = sound && (b.Type == drivers.Ask) == (len(b.Questions) > 0) && (!b.Editable || b.Call.Action.Command != "")
			case *drivers.Withdrawn:
				open[b.ID]--
				sound = sound && open[b.ID] >= 0
			case *drivers.Spend:
				sound = sound && b.Usage == drivers.Usage{}.Plus(b.Usage)
			case *drivers.Spawn, *drivers.Completed:
				sound = sound && event.Agent != drivers.Main
			}
			if !sound {
				t.Fatalf("%s is amiss in:\n%s", event, sink)
			}
		}
	})
}
