package ui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/tty"
)

const ms = time.Millisecond

// A stroke is keys that arrive in one read, so long after the stroke before.
type stroke struct {
	after time.Duration
	keys  string
}

// held is a key that goes down after a second, and stays down for two.
func held(key string, firstRepeat, repeat time.Duration) []stroke {
	return append([]stroke{{time.Second, key}, {firstRepeat, key}}, slices.Repeat([]stroke{{repeat, key}}, int(2*time.Second/repeat))...)
}

// withCards plays strokes to a screen from the moment that it shows the first
// of five prompts.
func withCards(t *testing.T, frameTime time.Duration, strokes []stroke) (*rig, *stage) {
	r, s := startRun(t, 1)
	for i := range 5 {
		s.playing()[0].Emit(drivers.Main, askToRun(fmt.Sprint(i), fmt.Sprint("echo ", i)))
	}
	for len(r.vc.Inbox) < 5 {
		r.send(<-r.tasks)
	}
	r.play(frameTime, strokes)
	return r, s
}

func (r *rig) play(frameTime time.Duration, strokes []stroke) {
	for _, stroke := range strokes {
		r.wait(stroke.after)
		r.press(frameTime, strings.Fields(stroke.keys)...)
	}
	r.wait(time.Second)
}

// typed is a line and its Enter at an even pace, after a second.
func typed(line string, gap time.Duration) []stroke {
	var strokes []stroke
	for _, r := range line {
		strokes = append(strokes, stroke{gap, strings.Replace(string(r), " ", "space", 1)})
	}
	strokes[0].after = time.Second
	return append(strokes, stroke{gap, "enter"})
}

func TestWhichKeysApprove(t *testing.T) {
	for _, test := range []struct {
		name      string
		strokes   []stroke
		frameTime time.Duration
		approved  int
	}{
		{name: "just before the card is read", strokes: []stroke{{399 * ms, "y"}}},
		{name: "once it is read", strokes: []stroke{{400 * ms, "y"}}, approved: 1},
		{name: "too soon, and again", strokes: []stroke{{100 * ms, "y"}, {400 * ms, "y"}}, approved: 1},
		{name: "taps half a second apart", strokes: slices.Repeat([]stroke{{500 * ms, "y"}}, 5), approved: 5},
		{name: "a double tap", strokes: []stroke{{time.Second, "y"}, {200 * ms, "y"}}},
		{name: "right after turning to another card", strokes: []stroke{{time.Second, "]"}, {300 * ms, "y"}}},

		{name: "held, with an early first repeat", strokes: held("y", 250*ms, 33*ms)},
		{name: "held, with a late first repeat", strokes: held("y", 660*ms, 40*ms), approved: 1},
		{name: "held, with slow repeats", strokes: held("y", 500*ms, 100*ms), approved: 1},
		{name: "held, with very slow repeats", strokes: held("y", 500*ms, 150*ms), approved: 1},
		{name: "held, and then tapped", strokes: append(held("y", 500*ms, 33*ms), stroke{500 * ms, "y"}), approved: 2},
		{name: "held since before the card", strokes: slices.Repeat([]stroke{{33 * ms, "y"}}, 60)},

		{name: "19 ms behind another key", strokes: []stroke{{time.Second, "down"}, {19 * ms, "y"}}},
		{name: "20 ms behind another key", strokes: []stroke{{time.Second, "down"}, {20 * ms, "y"}}, approved: 1},
		{name: "19 ms before another key", strokes: []stroke{{time.Second, "y"}, {19 * ms, "down"}}},
		{name: "21 ms before another key", strokes: []stroke{{time.Second, "y"}, {21 * ms, "down"}}, approved: 1},
		{name: "a pasted word", strokes: []stroke{{time.Second, "yes"}}},
		{name: "a pasted line", strokes: []stroke{{time.Second, "y enter"}}},
		{name: "a pasted line, and slow frames", strokes: []stroke{{time.Second, "y enter"}}, frameTime: 200 * ms},
		{name: "behind an arrow, and slow frames", strokes: []stroke{{time.Second, "down y"}}, frameTime: 200 * ms},
		{name: "a pasted edit, and slow frames", strokes: []stroke{{time.Second, "e enter enter"}}, frameTime: 200 * ms},
		{name: "lines pasted into an edit, and slow frames", strokes: []stroke{{time.Second, "e"}, {time.Second, "enter x"}}, frameTime: 200 * ms},
		{name: "an edit that is sent", strokes: []stroke{{time.Second, "e"}, {time.Second, "enter"}}, approved: 1},

		{name: "exit, typed", strokes: []stroke{{time.Second, "e"}, {150 * ms, "x"}, {150 * ms, "i"}, {150 * ms, "t"}, {150 * ms, "enter"}}},
		{name: "a hasty edit, confirmed", strokes: []stroke{{time.Second, "e"}, {150 * ms, "x"}, {150 * ms, "enter"}, {time.Second, "enter"}}, approved: 1},
		{name: "an unhurried edit", strokes: []stroke{{time.Second, "e"}, {400 * ms, "x"}, {150 * ms, "enter"}}, approved: 1},
		{name: "the end of a typed word", strokes: []stroke{{time.Second, "w"}, {150 * ms, "h"}, {150 * ms, "y"}}},
		{name: "after one letter", strokes: []stroke{{time.Second, "j"}, {150 * ms, "j"}, {150 * ms, "y"}}, approved: 1},
		{name: "a pause after typing", strokes: []stroke{{time.Second, "w"}, {150 * ms, "h"}, {400 * ms, "y"}}, approved: 1},
		{name: "after moving", strokes: []stroke{{time.Second, "j"}, {100 * ms, "k"}, {100 * ms, "y"}}, approved: 1},
		{name: "before a letter", strokes: []stroke{{time.Second, "y"}, {399 * ms, "j"}}},
		{name: "well before a letter", strokes: []stroke{{time.Second, "y"}, {401 * ms, "j"}}, approved: 1},
		{name: "taken back", strokes: []stroke{{time.Second, "y"}, {300 * ms, "esc"}}},
		{name: "taken back, and given again", strokes: []stroke{{time.Second, "y"}, {300 * ms, "esc"}, {500 * ms, "y"}}, approved: 1},
		{name: "two lines into an edit", strokes: slices.Concat(typed("exit", 150*ms), typed("exit", 150*ms))},
		{name: "a line and two Enters", strokes: append(typed("exit", 150*ms), stroke{300 * ms, "enter"})},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, s := withCards(t, test.frameTime, test.strokes)
				approved := slices.Sorted(slices.Values(s.approved()))
				if want := []string{"0", "1", "2", "3", "4"}[:test.approved]; !slices.Equal(approved, want) {
					t.Errorf("approved %v, want %v\n%s", approved, want, r.frame)
				}
			})
		})
	}
}

func TestWhichKeysConfirm(t *testing.T) {
	for _, test := range []struct {
		name    string
		strokes []stroke
		stops   bool
	}{
		{"the key twice", []stroke{{time.Second, "X"}, {300 * ms, "X"}}, true},
		{"the key and Enter", []stroke{{time.Second, "X"}, {400 * ms, "enter"}}, true},
		{"Ctrl+C and Enter, as in a shell", []stroke{{time.Second, "ctrl+c"}, {200 * ms, "enter"}}, false},
		{"the key as a line", typed("X", 300*ms), false},
		{"the key as a line, and Enter", append(typed("X", 300*ms), stroke{time.Second, "enter"}), true},
		{"the key and y", []stroke{{time.Second, "X"}, {time.Second, "y"}}, false},
		{"the key, held", held("X", 500*ms, 33*ms), false},
		{"a paste that starts with a line break", []stroke{{time.Second, "X"}, {time.Second, "enter"}, {ms, "text"}}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, s := withCards(t, 0, test.strokes)
				if stopped := len(s.playing()) == 0; stopped != test.stops || len(s.approved()) > 0 {
					t.Errorf("stopped: %t\n%s", stopped, r.frame)
				}
			})
		})
	}
}

func TestLinesPastedBetweenSlowFramesStayADraft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := withCards(t, 200*ms, []stroke{{time.Second, "m"}, {time.Second, "one enter two enter"}})
		if r.form == nil || r.form.Value() != "one\ntwo\n" {
			t.Errorf("the draft is not the paste:\n%s", r.frame)
		}
	})
}

func TestACardIsReadAfreshOnceItHasBeenOutOfSight(t *testing.T) {
	for name, hide := range map[string]func(*rig){
		"a tiny window": func(r *rig) {
			r.send(tea.WindowSizeMsg{Width: 5, Height: 5})
			r.send(tea.WindowSizeMsg{Width: 80, Height: 24})
		},
		"the shell": func(r *rig) { r.send(r.resume(nil, func() {})) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, s := withCards(t, 0, nil)
				hide(r)
				r.wait(300 * ms)
				r.press(time.Second, "y")
				if len(s.approved()) > 0 || !r.shows("only just appeared") {
					t.Errorf("the key counted:\n%s", r.frame)
				}
			})
		})
	}
}

func TestEnterAfterAPasteThatFillsARead(t *testing.T) {
	for after, sends := range map[time.Duration]bool{100 * ms: false, time.Second: true} {
		synctest.Test(t, func(t *testing.T) {
			r, _ := withCards(t, 0, []stroke{{time.Second, "m"}})
			r.terminal.Keyboard.Note([]byte("one\rtwo"), time.Now(), true)
			r.send(keyNamed("one\rtwo"))
			r.wait(after)
			r.press(time.Second, "enter")
			if sent := r.form == nil; sent != sends {
				t.Errorf("after %v, sent: %t", after, sent)
			}
		})
	}
}

func TestReadingTimeCountsFromTheTerminalsReceipt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, s := withCards(t, 0, nil)
		receive := func() { r.send(tty.Receipt(time.Now())) }
		for i, step := range []struct {
			before   func()
			wait     time.Duration
			approved int
		}{
			{receive, 500 * ms, 1},
			{func() {}, time.Second, 1}, // the second card is still on its way
			{receive, 300 * ms, 1},
			{func() {}, 0, 2},
			{func() {}, 10 * time.Second, 2}, // the receipt is given up on, and the card is read afresh
			{func() {}, 0, 3},
		} {
			step.before()
			if r.play(0, []stroke{{step.wait, "y"}}); len(s.approved()) != step.approved {
				t.Fatalf("step %d approved %v:\n%s", i, s.approved(), r.frame)
			}
		}
	})
}

func TestAQuitKeyOfDLeavesAWayToDetach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := spyOn(startStage(t, 1))
		r := newRig(t, run, false)
		r.vc.Keys = must(keys.New(map[keys.Action][]string{keys.Quit: {"d"}, keys.Changes: {"f5"}}))
		r.wait(time.Second)
		r.tap("d")
		r.see("enter or d stop and quit", "l leave it running")
		if r.tap("l"); len(run.commands) != 1 || <-run.commands != (api.Detach{}) {
			t.Errorf("it did not detach:\n%s", r.frame)
		}
	})
}
