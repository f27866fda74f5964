package ui

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/client"
)

func TestAStackedTreeLeavesTheStreamMostOfTheScreen(t *testing.T) {
	for name, test := range map[string]struct {
		cases, earlier int
		keys           []string
		treeLines      int
	}{
		"one case":                  {cases: 1, treeLines: 2},
		"earlier runs take no room": {cases: 1, earlier: 30, treeLines: 2},
		"until one is selected":     {cases: 1, earlier: 30, keys: []string{"down"}, treeLines: 5},
		"many cases":                {cases: 4, treeLines: 5},
		"the stream has the keys":   {cases: 4, keys: []string{"tab"}, treeLines: 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rigOn(t, client.New(startStage(t, test.cases).run, pastSessions(test.earlier)), Options{})
				r.send(tea.WindowSizeMsg{Width: 80, Height: 24})
				r.wait(2 * time.Second)
				if r.tap(test.keys...); r.panes.streamY-2 != test.treeLines {
					t.Errorf("want %d lines of the tree:\n%s", test.treeLines, r.frame)
				}
			})
		})
	}
}

func TestACardLeavesTheTreeAFewRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, s := startRun(t, 6)
		s.playing()[0].Emit(drivers.Main, askToRun("1", strings.Repeat("make\n", 5)))
		r.send(tea.WindowSizeMsg{Width: 80, Height: 24})
		r.wait(time.Second)
		r.see("$ make", "case-4  stage")
	})
}
