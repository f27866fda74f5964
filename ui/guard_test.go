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
	r.send(task(func(*model) {}))
	for _, stroke := range strokes {
		r.wait(stroke.after)
		r.press(frameTime, strings.Fields(stroke.keys)...)
	}
	r.wait(time.Second)
	return r, s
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
		{name: "a double tap", strokes: []stroke{{time.Second, "y"}, {200 * ms, "y"}}, approved: 1},
		{name: "right after turning to another card", strokes: []stroke{{time.Second, "]"}, {300 * ms, "y"}}},

		{name: "held, with an early first repeat", strokes: held("y", 250*ms, 33*ms), approved: 1},
		{name: "held, with a late first repeat", strokes: held("y", 660*ms, 40*ms), approved: 1},
		{name: "held, with slow repeats", strokes: held("y", 500*ms, 100*ms), approved: 1},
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
		{name: "a pause after typing", strokes: []stroke{{time.Second, "w"}, {150 * ms, "h"}, {350 * ms, "y"}}, approved: 1},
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
		{"the key and Enter", []stroke{{time.Second, "X"}, {100 * ms, "enter"}}, true},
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
		if r.form == nil || r.form.field.value() != "one\ntwo\n" {
			t.Errorf("the draft is not the paste:\n%s", r.frame)
		}
	})
}

func TestACardIsReadAfreshOnceItHasBeenOutOfSight(t *testing.T) {
	for name, messages := range map[string][]tea.Msg{
		"a tiny window": {tea.WindowSizeMsg{Width: 5, Height: 5}, tea.WindowSizeMsg{Width: 80, Height: 24}},
		"the shell":     {tea.ResumeMsg{}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, s := withCards(t, 0, nil)
				for _, msg := range messages {
					r.send(msg)
				}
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
			r.keyboard.note([]byte("one\rtwo"), true)
			r.send(keyNamed("one\rtwo"))
			r.wait(after)
			r.press(time.Second, "enter")
			if sent := r.form == nil; sent != sends {
				t.Errorf("after %v, sent: %t", after, sent)
			}
		})
	}
}
