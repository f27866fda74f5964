package protocol

import (
	"fmt"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestOnlyAPlainReadOrSearchIsALookup(t *testing.T) {
	for _, c := range []struct {
		command, kind string
		want          drivers.ActionKind
	}{
		{"cat a.txt", "read", drivers.Read},
		{"sed -n 1,9p a.txt", "read", drivers.Read},
		{"rg Retry", "search", drivers.Search},
		{"ls", "listFiles", drivers.Search},
		{"cat a.txt | tee b.txt", "read", drivers.Other},
		{"cat a.txt >b.txt", "read", drivers.Other},
		{"find . -delete", "listFiles", drivers.Other},
		{"cat", "unknown", drivers.Other},
	} {
		item, _ := ReadItem(fmt.Appendf(nil, `{"type":"commandExecution","command":"bash -lc '%s'","commandActions":[{"type":%q,"command":%[1]q,"path":null}]}`, c.command, c.kind))
		call, got := item.Call(), drivers.Other
		if call.Lookup != nil {
			got = call.Lookup.Kind
		}
		if got != c.want || call.Action.Kind != drivers.Run {
			t.Errorf("%s is a %q that looks like a %q, want %q", c.command, call.Action.Kind, got, c.want)
		}
	}
}
