package suite

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/playback"
)

// onEachRow checks the first table under a heading of docs/agents.md, which
// must have a row for each driver that a case file can name, in their order.
func onEachRow(t *testing.T, heading string, check func(about drivers.Description, cells map[string]string)) {
	t.Helper()
	_, section, _ := strings.Cut(string(readDocs(t, "agents.md")), "\n## "+heading+"\n\n")
	table, _, _ := strings.Cut(section, "\n\n")
	var rows [][]string
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
	}
	all := append(builtin.All(), playback.Driver{})
	if len(rows) != 2+len(all) {
		t.Fatalf("%q has %d lines, want a header and %d drivers", heading, len(rows), len(all))
	}
	for i, row := range rows[2:] {
		about := all[i].Describe()
		if !strings.Contains(row[0], "`"+about.Name+"`") || len(row) != len(rows[0]) {
			t.Fatalf("%q has the row %q, want a full one for %s", heading, row, about.Name)
		}
		cells := map[string]string{}
		for column, name := range rows[0] {
			cells[name] = row[column]
		}
		check(about, cells)
	}
}

func TestTheCapabilityTableAgreesWithTheDrivers(t *testing.T) {
	onEachRow(t, "What each can do", func(about drivers.Description, cells map[string]string) {
		has := func(column string) bool { return !slices.Contains([]string{"–", "no", ""}, cells[column]) }
		runtest.Equal(t, about.Name, drivers.Capabilities{
			Approvals: has("Approvals"), Questions: has("Questions"), Subagents: has("Subagents"), Usage: has("Tokens"), Cost: has("Cost"),
			DenyReason: has("Reason"), EditCommand: has("Edit"), Steer: has("Steer"), FollowUp: has("Follow up"),
			Interrupt: has("Interrupt"), StopAgent: has("Stop one"), Resume: has("Resume"),
			// These depend on the session, so each agent's page has them.
			SetMode: about.Capabilities.SetMode, SetModel: about.Capabilities.SetModel, SetEffort: about.Capabilities.SetEffort,
		}, about.Capabilities)
	})
}

func TestTheTestedVersionsAreThoseThatCIInstalls(t *testing.T) {
	installed := map[string]string{}
	for _, pin := range regexp.MustCompile(`(?m)^\s+(\S+)@([\d.]+)$`).FindAllStringSubmatch(string(readDocs(t, "../.ci/tools")), -1) {
		installed["npm install -g "+pin[1]] = pin[2]
	}
	onEachRow(t, "What was tested", func(about drivers.Description, cells map[string]string) {
		claimed := ""
		if cells["Tested"] == "for real, in CI" {
			claimed = cells["Version"]
		}
		runtest.Equal(t, "the version of "+about.Name+" in CI", claimed, installed[about.Install])
	})
}
