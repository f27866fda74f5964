package claude

import (
	"path/filepath"
	"strings"
	"testing"

	dt "github.com/fanloft/fanloft/drivers/drivertest"
)

func TestARequestSaysWhereTheShellHasMovedTo(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version adjustment) {
		for name, interaction := range map[string]adjustment{"live": option("interaction", "live"), "deferring": deferring} {
			t.Run(name, func(t *testing.T) {
				r := start(t, dt.Script{
					"@@main": {
						dt.Call(agent.Shell("cd src && touch a"), touch("b")), dt.Call(touch("c")), dt.Call(agent.Spawn("helper", "@@helper")),
						dt.Call(agent.Shell("cd .. && touch d")), dt.Call(touch("e")),
					},
					"@@helper": {dt.Call(touch("f"))},
				}, version, interaction, file(t, "src/keep", ""))
				made := map[string]bool{}
				for _, prompt := r.Next(); prompt != nil; _, prompt = r.Next() {
					action := prompt.Call.Action
					if name, plain := strings.CutPrefix(action.Command, "touch "); plain {
						made[strings.TrimPrefix(filepath.Join(action.Dir, name), r.Spec.Dir+"/")] = true
					}
					must(t, r.Answer(prompt.ID, approved))
				}
				if wantFiles(t, r, made); len(made) != 4 || !made["src/b"] || !made["e"] {
					t.Errorf("the requests name the files %v", made)
				}
			})
		}
	})
}
