package stories

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

func TestHelpLeavesTheCardInSight(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("make")

	op.See("$ make").Press("?").See("Keys", "y approve this one request", "$ make").Press("G").See("q ctrl+c quit").Answer("y")
	request.Approved()
	op.SeeNo("$ make").Press("?").See("Agents")
}

func TestRemappedKeys(t *testing.T) {
	p := project(t, oneCase)
	p.Configure("\ufeffkeys:\r\n  approve: Ctrl+Y\r\n  deny: [n, b]\r\n")
	op, agent := start(p)
	first, second := agent.AsksToRun("echo first"), agent.AsksToRun("echo second")

	op.See("$ echo first", "ctrl+y approve").Answer("y").Press("t").See("Timeline").Answer("b")
	first.Denied("")
	op.See("$ echo second").Answer("ctrl+y")
	second.Approved()
	op.SeeNo("$ echo").Press("?").See("ctrl+y approve this one request", "n b deny the request")
}

func TestAQuietConfigKeepsOnlyTheTitle(t *testing.T) {
	p := project(t, oneCase)
	p.Configure("quiet: true")
	op, agent := start(p)

	agent.AsksToRun("make")
	titled(op, "(1) fanloft")
	op.See("$ make").Answer("y").SeeNo("$ make")
	if s := op.Screen(); s.Bells+len(s.Notifications) > 0 {
		t.Errorf("%d bells and the notifications %q", s.Bells, s.Notifications)
	}
}

func TestABadConfigStartsNothing(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ config, complaint string }{
		"key":    {"mouse: true\nthem: dark", `config.yaml:2: unknown key "them"`},
		"action": {"keys:\n  aprove: b", `config.yaml:2: unknown action "aprove"`},
		"clash":  {"keys: {approve: j}", "j is the key of both approve and down"},
		"digit":  {"keys: {approve: 1}", "the digits pick choices"},
		"theme":  {"theme: neon", `config.yaml:1: unknown theme "neon"`},
		"colour": {"colours:\n  waiting: mauve", "config.yaml:2: * mauve"},
		"syntax": {"keys: [", "config.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, oneCase)
			p.Terminal.Width = 300
			p.Configure(test.config)

			p.Start("run").Exits(2).See(test.complaint).Restored()
			if p.Exists(p.Home + "/runs") {
				t.Error("a run was started")
			}
		})
	}
}

var colour = regexp.MustCompile(`\x1b\[(\d+;)*([34][0-8]|9[0-7]|10[0-7])(;\d+)*m`)

func TestThemes(t *testing.T) {
	t.Parallel()
	ascii := func(s string) bool {
		return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
	}
	for name, test := range map[string]struct {
		env, config string
		holds       func(written string) bool
	}{
		"the terminal's palette": {holds: func(s string) bool { return colour.MatchString(s) && !strings.Contains(s, "38;") }},
		"dark":                   {config: "theme: dark", holds: func(s string) bool { return strings.Contains(s, "38;5;") }},
		"the user's colours":     {config: "colours: {waiting: 199}", holds: func(s string) bool { return strings.Contains(s, "38;5;199") }},
		"NO_COLOR":               {env: "NO_COLOR=1", config: "theme: dark", holds: func(s string) bool { return !colour.MatchString(s) }},
		"ASCII":                  {config: "theme: ascii", holds: ascii},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, oneCase)
			p.Env = append(p.Env, strings.Fields(test.env)...)
			p.Configure(test.config)
			op, agent := start(p)
			agent.Spawns("helper", "").Spends(5, 5).Thinks("Hm.").Says("# Title\n\n- `code`\n\n> quote").Runs("make").Fails(numbered("error %d", 9))
			agent.AsksToUse("Edit", object{"file_path": "../a.go", "old_string": "old", "new_string": "new"})

			op.See("1 needs you", "+ new").Press("t").See("Timeline").Press("u").See("Usage").Press("?").See("Keys")
			if !test.holds(op.Written()) {
				t.Errorf("fanloft wrote %q", op.Written())
			}
		})
	}
}

func TestGoThroughTheThemes(t *testing.T) {
	op, _ := begin(t)
	for _, name := range []string{"dark", "light", "high-contrast", "ascii"} {
		op.Press("T").See("Theme: " + name)
	}
	op.See("+ Agents ---").Press("T").See("╭ Agents")
}

func TestTheMouseScrollsAndSelectsButNeverAnswers(t *testing.T) {
	op, agent := begin(t)
	scout := agent.Spawns("scout", "")
	for i := range 60 {
		scout.Says(fmt.Sprintf("note-%02d", i))
	}
	request := agent.AsksToRun("make")
	reported := func(on bool) {
		op.Expect(fmt.Sprint("mouse reports to be ", on), func(s console.Screen) bool { return s.ReportsMouse() == on })
	}
	op.See("$ make")
	reported(false)

	op.Press("M")
	reported(true)
	op.Point(console.Click, "● scout").See("╭ fix › scout", "note-59")
	op.Point(console.WheelUp, "note-59").See("paused").SeeNo("note-59")
	op.Point(console.WheelDown, "note-50").See("following", "note-59")
	op.Point(console.Click, "y approve").Press("t").See("Timeline").Answer("n")
	request.Denied("")
	op.SeeNo("$ make").Press("M")
	reported(false)
}

func TestADraftSurvivesAnyResize(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("make")
	op.See("$ make").Answer("r").See("Reason ›").Type("half a thought")

	op.ResizeTo(1, 1).Until("a frame of one cell", func() bool { return strings.Contains(op.Written(), "\r◆") })
	op.ResizeTo(200, 2).See("1 waiting. Enlarge the window.")
	op.ResizeTo(30, 9).See("Reason › half a thought")
	op.ResizeTo(3, 50).See("Enl")
	op.ResizeTo(80, 24).See("Agents", "Reason › half a thought").Submit(", finished")
	request.Denied("half a thought, finished")
}

func TestACardThatCannotBeSeenCannotBeAnswered(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("make")

	op.See("$ make").ResizeTo(40, 3).See("Enlarge the window.").Answer("y").Press("t")
	op.ResizeTo(80, 24).See("Timeline", "$ make").Answer("n")
	request.Denied("")
}

func TestAConfirmationThatIsDeclinedSaysSo(t *testing.T) {
	op, _ := begin(t)

	op.Press("x").See("Are you sure?").Press("y").See("Cancelled", "1 running")
}

func TestAWarningAboutTheRunShowsInTheTree(t *testing.T) {
	project(t, "cases: [{id: a, workspace: here}, {id: b, workspace: here}]").Start("run").See("run ▲ ")
}
