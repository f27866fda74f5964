package ui

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/tty/guard"
)

var monkeys = flag.Int("monkeys", 3, "how many seeds the monkey test tries")

// A monkey presses, points and resizes at random, and checks every frame.
type monkey struct {
	*rig
	*rand.Rand
	keys []string
	log  []string
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// newMonkey uses every key but those that would end the test early, and but the
// one that makes rules, after which anything may be approved.
func newMonkey(r *rig, random *rand.Rand) *monkey {
	k := &monkey{rig: r, Rand: random, keys: strings.Fields("0 1 2 3 9 enter enter enter esc esc esc esc tab o backspace ctrl+j é 語 word")}
	for _, action := range keys.Actions() {
		if action != keys.Quit && action != keys.Always {
			k.keys = append(k.keys, r.vc.Keys.Key(action))
		}
	}
	return k
}

func (k *monkey) text() string {
	return pick(k.Rand, "", "word", "make", "two\nlines\n", "\n\n", "日本語🎉⚠️ é", "a\tb\rc\x1b[2J\u202e\x00\xff", "İİİ word",
		"# Title\n\n- `a`\n\n|a|b|\n|-|-|\n|語|2|\n\n```\ncode", strings.Repeat("long ", 200), strings.Repeat("語", 150), strings.Repeat("line\n", 70))
}

// gesture returns the key that it pressed, if it was one.
func (k *monkey) gesture() (key string) {
	var msg tea.Msg
	switch k.IntN(20) {
	case 0:
		msg = tea.WindowSizeMsg{Width: pick(k.Rand, 1+k.IntN(160), minWidth, 80, sideBySide), Height: pick(k.Rand, 1+k.IntN(50), minHeight, 24)}
	case 1:
		button := pick(k.Rand, tea.MouseButtonLeft, tea.MouseButtonWheelUp, tea.MouseButtonWheelDown)
		msg = tea.MouseMsg{X: k.IntN(k.width), Y: k.IntN(k.height), Button: button}
	case 2:
		k.terminal.Keyboard.Note([]byte("paste"), time.Now(), false)
		msg = tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(k.text()), Paste: true}
	default:
		key = pick(k.Rand, k.keys...)
		k.log = append(k.log, key)
		k.press(0, key)
		return key
	}
	k.log = append(k.log, fmt.Sprintf("%+.20v", msg))
	k.send(msg)
	return ""
}

func (k *monkey) fail(format string, args ...any) {
	k.tb.Helper()
	k.tb.Fatalf("%s\nat %dx%d, after %q\n%s", fmt.Sprintf(format, args...), k.width, k.height, k.log[max(len(k.log)-15, 0):], ansi.Strip(k.frame))
}

func (k *monkey) check() {
	k.tb.Helper()
	if len(k.panics) > 0 {
		k.fail("%v", k.panics)
	}
	lines, roomy := strings.Split(k.frame, "\n"), k.width >= minWidth && k.height >= minHeight
	if len(lines) > k.height || roomy && len(lines) != k.height {
		k.fail("the frame has %d lines", len(lines))
	}
	for _, line := range lines {
		if ansi.StringWidth(line) > k.width || strings.ContainsFunc(ansi.Strip(line), unicode.IsControl) || strings.Contains(line, "\x1b[2J") {
			k.fail("this line is too wide, or not only text: %q", line)
		}
	}
	if k.width >= 80 && k.height >= 24 && k.vc.Card != nil && !k.reading.Shows(k.vc.Card.Key()) {
		k.fail("a prompt waits out of sight")
	}
}

// event is anything that an agent might do, in whatever order.
func (k *monkey) event(serial int) drivers.Body {
	id, recent := fmt.Sprint(serial), fmt.Sprint(serial-k.IntN(30))
	change := drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: k.text(), Old: k.text(), New: k.text()}}}
	question := func() drivers.Question {
		choices := slices.Repeat([]drivers.Choice{{Label: k.text(), Description: k.text()}}, pick(k.Rand, 0, 2, 12))
		return drivers.Question{Header: k.text(), Text: k.text(), Choices: choices, Multiple: k.IntN(2) == 0, Secret: k.IntN(5) == 0}
	}
	if k.IntN(60) == 0 {
		return pick[drivers.Body](k.Rand, &drivers.Done{}, &drivers.Failure{Reason: k.text(), Stderr: k.text()})
	}
	return pick[drivers.Body](k.Rand,
		&drivers.Message{Text: k.text(), Thinking: k.IntN(2) == 0}, &drivers.Message{ID: "streamed", Delta: true, Text: k.text()},
		runCall(id, k.text()), &drivers.ToolCall{ID: id, Name: k.text(), Action: change},
		&drivers.ToolOutput{ID: recent, Text: k.text()}, &drivers.ToolResult{ID: recent, Text: k.text(), Failed: k.IntN(2) == 0},
		&drivers.Spawn{Parent: fmt.Sprint("agent-", k.IntN(6)), Name: k.text(), Prompt: k.text()}, &drivers.Completed{Status: drivers.AgentCompleted, Result: k.text()},
		&drivers.Spend{Usage: drivers.Usage{Input: k.Int64N(1e9), CacheRead: k.Int64N(1e3)}, Model: k.text()}, &drivers.Context{Used: k.Int64N(200), Size: 100},
		&drivers.Plan{Steps: []drivers.Step{{Text: k.text()}}}, &drivers.Log{Text: k.text()}, &drivers.Notice{Text: k.text()},
		askToRun(id, k.text()), askToRun(id, "make"), &drivers.Prompt{ID: id, Type: drivers.Approve, Text: k.text(), Call: &drivers.ToolCall{Action: change}, AcceptEdits: true},
		&drivers.Prompt{ID: id, Type: drivers.Ask, Questions: []drivers.Question{question(), question()}[:1+k.IntN(2)]},
		&drivers.Withdrawn{ID: recent}, &drivers.Withdrawn{ID: fmt.Sprint(k.IntN(serial + 1))},
	)
}

func (k *monkey) pause() {
	k.wait(pick(k.Rand, 0, 30*ms, 200*ms, 600*ms, 600*ms))
	k.check()
}

// supervise plays on a live run, whose agents are monkeys too.
func (k *monkey) supervise(s *stage, steps int) {
	allowed := map[string]bool{}
	for step := range steps {
		if actors := s.playing(); len(actors) > 0 && k.IntN(2) == 0 {
			pick(k.Rand, actors...).Emit(pick(k.Rand, drivers.Main, fmt.Sprint("agent-", k.IntN(6))), k.event(step))
		}
		k.pause()

		card, inbox := k.vc.Card, k.vc.Inbox
		read := card != nil && k.reading.Refusal(card.Key(), guard.Press{Arrival: guard.Arrival{At: time.Now()}}) == ""
		if key := k.gesture(); read && (key == "y" || key == "Y" || key == "e" || key == "E") {
			allowed[card.ID] = true
			for _, other := range inbox {
				allowed[other.ID] = allowed[other.ID] || key == "Y" && other.Case == card.Case && reflect.DeepEqual(other.Call, card.Call)
			}
		}
		k.check()
		for _, id := range s.approved() {
			if !allowed[id] {
				k.fail("prompt %s was approved, though no key for that was pressed on its card", id)
			}
		}
	}
}

func TestAMonkeyBreaksNothingAndApprovesOnlyByTheKey(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()) // for the files of pagers that never run
	for seed := range *monkeys {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				defer time.Sleep(time.Minute) // Highlighting leaves a clock running for a moment.
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				live, s := startRun(t, 3)
				newMonkey(live, random).supervise(s, 600)

				k := newMonkey(newRig(t, s.run, true), random)
				for range 300 {
					k.gesture()
					k.check()
					k.pause()
				}
			})
		})
	}
}

func TestAMonkeyBreaksNothingOverAllRuns(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	for seed := range *monkeys {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				defer time.Sleep(time.Minute) // as above
				s, h := startStage(t, 1+seed%3), pastSessions(8)
				k := newMonkey(rigOn(t, client.New(s.run, h), Options{Starter: &fakeStarter{}}), rand.New(rand.NewPCG(uint64(seed), 1)))
				for _, session := range pastSessions(3).sessions {
					summary := &session.summary
					summary.ID, summary.Title, summary.Folder, summary.Problem = "odd"+summary.ID, k.text(), k.text(), k.text()
					summary.Live, summary.Turns = true, []api.Turn{{Run: summary.ID, Text: k.text(), Unread: true}}
					k.client.Add(session)
				}
				k.supervise(s, 600)
			})
		})
	}
}

func TestNoNamePutsAnEscapeSequenceOnTheScreen(t *testing.T) {
	const odd = "a\x1b[2J\x1b]0;b\a\u009b\r\nc"
	t.Setenv("TMPDIR", t.TempDir())
	for _, source := range []string{"", "claude-code"} {
		synctest.Test(t, func(t *testing.T) {
			s := startConversation(t)
			agent := s.playing()[0]
			agent.Emit(drivers.Main, &drivers.Identity{Name: odd, Version: odd, Model: odd, Session: odd, ResumeCommand: []string{odd}, Effort: odd, Mode: odd})
			agent.Emit(drivers.Main, &drivers.Menu{
				Modes: []drivers.Mode{{ID: odd, Label: odd}, {ID: "more" + odd, Label: odd, Rank: 1}}, Models: []string{odd},
				Commands: []drivers.SlashCommand{{Name: odd, Description: odd}},
			})
			agent.Emit(drivers.Main, &drivers.Activity{Text: odd})
			agent.Emit(odd, &drivers.Spawn{Name: odd, Model: odd, Prompt: odd})
			agent.Emit(odd, &drivers.Spend{Model: odd, Usage: drivers.Usage{Input: 1}})
			agent.Emit(odd, askToRun("1", odd))
			run := spyOn(s)
			run.refusal, run.disguise = errors.New(odd), func(s *api.Summary) {
				s.Title, s.Folder, s.Repo, s.Branch, s.File, s.Agent, s.Model, s.Where, s.Problem = odd, odd, odd, odd, odd, odd, odd, odd, odd
				if s.Source = source; source != "" {
					s.NoSend = odd
				}
			}
			k := newMonkey(rigOn(t, client.New(run), Options{Starter: &fakeStarter{}}), nil)
			k.send(tea.WindowSizeMsg{Width: 200, Height: 50})
			gestures := []string{"m /", "m /model space", "p down enter", "u tab tab", "s tab down tab tab down", "down down x", "down down o"}
			for _, gesture := range append(gestures, k.keys...) {
				for _, key := range append(strings.Fields(gesture), "ctrl+u", "esc", "esc", "g") {
					k.log = append(k.log, key)
					k.tap(key)
					k.check()
				}
			}
		})
	}
}
