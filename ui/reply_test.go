package ui

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
)

// A chat is a conversation whose commands the test sees, and can refuse.
type chat struct {
	*rig
	run   *spy
	agent *actor
}

// startConversation starts one whose agent has modes, models and commands.
func startConversation(t *testing.T) *stage {
	t.Helper()
	s := startStage(t, 1, func(o *runner.Options) { o.Conversation = true })
	can := allCapabilities
	can.SetMode, can.SetModel = true, true
	for _, event := range []drivers.Body{
		&drivers.Ready{Capabilities: can}, &drivers.Identity{Mode: "ask"}, &drivers.Menu{
			Modes:    []drivers.Mode{{ID: "plan", Label: "plans"}, {ID: "ask", Label: "asks", Rank: 1}, {ID: "all", Label: "allows all", Rank: 2}},
			Models:   []string{"large", "small"},
			Commands: []drivers.SlashCommand{{Name: "compact", Description: "Shorten it"}, {Name: "review"}, {Name: "mode"}},
		},
	} {
		s.playing()[0].Emit(drivers.Main, event)
	}
	return s
}

// startChat returns one in which it is the operator's turn.
func startChat(t *testing.T) chat {
	t.Helper()
	s := startConversation(t)
	agent, run := s.playing()[0], spyOn(s)
	agent.Emit(drivers.Main, &drivers.Done{})
	c := chat{newRig(t, run, false), run, agent}
	c.wait(time.Second)
	return c
}

func (c chat) wantSent(want ...api.Command) {
	c.tb.Helper()
	var got []api.Command
	for len(c.run.commands) > 0 {
		got = append(got, <-c.run.commands)
	}
	if !reflect.DeepEqual(got, want) {
		c.tb.Fatalf("sent %+v, want %+v\n%s", got, want, c.frame)
	}
}

func setting(settings drivers.Settings) api.Command {
	return api.Configure{Case: "case-1", Settings: settings}
}

func TestWhatTheMessageFieldSends(t *testing.T) {
	for _, test := range []struct {
		name, keys string
		sent       api.Command
		shows      string
	}{
		{"text", "hello|enter", api.Send{Text: "hello"}, "esc close"},
		{"a path", "/etc/hosts is empty|enter", api.Send{Text: "/etc/hosts is empty"}, ""},
		{"a slash behind a space", " /compact|enter", api.Send{Text: " /compact"}, ""},
		{"a command", "/compact the tests|enter", api.RunCommand{Case: "case-1", Name: "compact", Args: "the tests"}, ""},
		{"the list", "/", nil, "Shorten it"},
		{"the start of a command", "/co|enter", nil, "Say › /compact"},
		{"a completed command", "/co|tab|enter", api.RunCommand{Case: "case-1", Name: "compact"}, ""},
		{"a chosen command", "/|up|enter|enter", api.RunCommand{Case: "case-1", Name: "review"}, ""},
		{"a hidden list", "/co|esc|enter", nil, "has no command /co"},
		{"an unknown command", "/nonesuch|enter", nil, "Say › /nonesuch"},
		{"a model", "/model s|tab|enter", setting(drivers.Settings{Model: "small"}), "Asked the agent for the model small"},
		{"an unlisted model", "/model other|enter", setting(drivers.Settings{Model: "other"}), ""},
		{"no model", "/model|enter", nil, "takes one of large, small"},
		{"a setting that it lacks", "/effort low|enter", nil, "cannot change its effort"},
		{"a narrower mode", "/mode plan|enter", setting(drivers.Settings{Mode: "plan"}), ""},
		{"a wider mode", "/mode all|enter", nil, "Are you sure?"},
		{"a wider mode, confirmed", "/mode all|enter|enter", setting(drivers.Settings{Mode: "all"}), "Say ›"},
		{"the first prompt again", "up|enter", api.Send{Text: "Act."}, ""},
		{"a look at the history", "new|up|down|enter", api.Send{Text: "new"}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := startChat(t)
				c.tap(strings.Split("m|"+test.keys, "|")...)
				if c.see(test.shows); test.sent == nil {
					c.wantSent()
				} else {
					c.wantSent(test.sent)
				}
			})
		})
	}
}

func TestACardDoesNotTakeWhatIsTypedIntoAFieldThatStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startChat(t)
		c.tap("m", "/review", "enter")
		c.wantSent(api.RunCommand{Case: "case-1", Name: "review"})
		c.agent.Emit(drivers.Main, askToRun("1", "make"))
		c.wait(time.Second)
		c.tap("y", "enter", "up", "up", "enter")
		c.see("$ make", "Press esc to answer this.", "/review runs between turns")
		c.wantSent(api.Send{Text: "y"})

		c.tap("esc", "y", "m")
		c.wantSent(api.Answer{Prompt: 1, Answer: drivers.Answer{Outcome: drivers.Approved}})
		c.see("Say › /review")
	})
}

func TestTheStreamScrollsBehindTheField(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startChat(t)
		c.agent.Emit(drivers.Main, &drivers.Message{Text: "The start.\n\n" + strings.Repeat("More.\n\n", 15) + "The end."})
		if c.tap("m", "so"); c.shows("The start.") {
			t.Fatalf("there is nothing to scroll:\n%s", c.frame)
		}
		c.tap("pgup", "pgup")
		c.see("The start.", "Say › so")
		c.tap("pgdown", "pgdown", "pgdown")
		c.see("The end.")
	})
}

func TestARefusedMessageComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startChat(t)
		c.run.refusal = errors.New("its workspace is gone")
		c.tap("m", "a long thought", "enter")
		c.see("its workspace is gone", "Say › a long thought")
		c.tap("esc", "m")
		c.see("Say › a long thought")
	})
}

func TestASessionThatTakesNoMessageSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := &summaryOnly{summary: api.Summary{
			RunStarted: journal.RunStarted{ID: "a", Conversation: true, Source: "claude-code"}, Cases: 1, Live: true, NoSend: "it is open elsewhere", Where: "pts/3",
		}}
		r := newRig(t, run, false)
		r.tap("m")
		r.see("It cannot be sent now. It is open elsewhere; it runs in pts/3.")
		r.tap("hello", "enter")
		if r.see("not sent: it is open elsewhere", "Say › hello"); run.commands.Load() > 0 {
			t.Error("it was sent")
		}
	})
}

func TestAMonkeyBreaksNoConversation(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	for seed := range *monkeys {
		synctest.Test(t, func(t *testing.T) {
			c := startChat(t)
			c.run.commands = make(chan api.Command, 1000)
			k := newMonkey(c.rig, rand.New(rand.NewPCG(uint64(seed), 1)))
			k.keys = append(k.keys, slices.Repeat([]string{"m", "p", "/", "@", "up", "ctrl+w"}, 10)...)
			k.supervise(c.agent.stage, 400)
		})
	}
}

func TestWideningPermissionTakesASecondStep(t *testing.T) {
	accepted := api.Answer{Prompt: 1, Answer: drivers.Answer{Outcome: drivers.Approved, AcceptEdits: true}}
	const s = time.Second
	for _, test := range []struct {
		name    string
		strokes []stroke
		sent    api.Command
	}{
		{"accepting edits", []stroke{{s, "E"}, {s, "enter"}}, accepted},
		{"its key alone", []stroke{{s, "E"}}, nil},
		{"its key, tapped twice", []stroke{{s, "E"}, {200 * ms, "E"}}, nil},
		{"its key again", []stroke{{s, "E"}, {s, "E"}}, nil},
		{"its key and y", []stroke{{s, "E"}, {s, "y"}}, nil},
		{"its key as a line", typed("E", 300*ms), nil},
		{"a word", typed("EOF", 150*ms), nil},
		{"a narrower mode", []stroke{{s, "p"}, {s, "up"}, {s, "enter"}}, setting(drivers.Settings{Mode: "plan"})},
		{"a wider mode", []stroke{{s, "p"}, {s, "down"}, {s, "enter"}}, nil},
		{"a wider mode, confirmed", []stroke{{s, "p"}, {s, "down"}, {s, "enter"}, {s, "enter"}}, setting(drivers.Settings{Mode: "all"})},
		{"a wider mode, and Enter held", append([]stroke{{s, "p"}, {s, "down"}}, held("enter", 500*ms, 33*ms)...), nil},
		{"a word that chooses", typed("pkg", 150*ms), nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := startChat(t)
				c.agent.Emit(drivers.Main, &drivers.Prompt{ID: "1", Type: drivers.Approve, Text: "A plan.", AcceptEdits: true})
				if c.play(0, test.strokes); test.sent == nil {
					c.wantSent()
				} else {
					c.wantSent(test.sent)
				}
			})
		})
	}
}

func TestTheStreamHasTheRoomWhileAMessageIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startChat(t)
		c.agent.Emit(drivers.Main, &drivers.Message{Text: "Shall I go on?"})
		c.send(tea.WindowSizeMsg{Width: 80, Height: 14})
		c.wait(time.Second)
		c.tap("m")
		c.see("Say ›", "Shall I go on?")
	})
}
