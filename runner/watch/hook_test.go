package watch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	ct "github.com/fanloft/fanloft/drivers/claude/claudetest"
	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/watch/hook"
)

var approved = drivers.Answer{Outcome: drivers.Approved}

// hook starts one, and returns a function that waits for what it prints.
func (m *machine) hook(s *ct.Session, agent, command string) (output func() string) {
	printed := make(chan string, 1)
	go func() {
		var out bytes.Buffer
		if err := m.Hook(m.t.Context(), s.Getenv, bytes.NewReader(s.HookInput(agent, command)), &out); err != nil {
			m.t.Error(err)
		}
		printed <- out.String()
	}()
	output = sync.OnceValue(func() string {
		select {
		case text := <-printed:
			return text
		case <-time.After(30 * time.Second):
			return "the hook is still waiting"
		}
	})
	m.t.Cleanup(func() { output() })
	return output
}

// asking returns a session whose agent has a call open, with a screen on it.
func (m *machine) asking(agent string) *ct.Session {
	s := m.session("s")
	if s.Write(main, ct.User("go")); agent != main {
		s.Spawn(agent, "", "")
	}
	s.Write(agent, ct.Runs("c1", 1, "touch a"))
	s.SetStatus("busy")
	m.openScreen()
	m.awaitStatus("s", journal.Running)
	return s
}

func (m *machine) awaitPrompt(readOnly bool) *api.Prompt {
	m.t.Helper()
	m.await("a prompt", func() bool { return len(m.screen.Inbox()) == 1 && (m.screen.Inbox()[0].ReadOnly != "") == readOnly })
	return m.screen.Inbox()[0]
}

func (m *machine) do(command api.Command) error {
	_, err := m.screen.Run("s").Do(m.t.Context(), command)
	return err
}

func (m *machine) awaitDecision(want string) {
	m.t.Helper()
	m.await(want, func() bool {
		decisions := m.screen.Run("s").Player.State().Cases[0].Decisions
		return len(m.screen.Inbox()) == 0 && decisions.Len() == 1 && decisions.At(0).String() == want
	})
}

func TestAnswersReachTheHook(t *testing.T) {
	t.Parallel()
	for want, answer := range map[string]drivers.Answer{
		`{"behavior":"allow"}`:                                 approved,
		`{"behavior":"allow","updatedInput":{"command":"ls"}}`: {Outcome: drivers.Approved, Command: "ls"},
		`{"behavior":"deny","message":"not that"}`:             {Outcome: drivers.Denied, Reason: "not that"},
	} {
		t.Run(want, func(t *testing.T) {
			m := newMachine(t)
			s := m.asking(main)
			output := m.hook(s, main, "touch a")
			prompt := m.awaitPrompt(false)
			if other := m.list()["s"].Prompts; len(other) != 1 || other[0].Key() != prompt.Key() || !prompt.Deadline.IsZero() {
				t.Errorf("the screen has %+v, and a command %+v", prompt, other)
			}
			if m.do(api.Answer{Prompt: prompt.N, Answer: drivers.Answer{Outcome: drivers.Answered}}) == nil {
				t.Error("an answer that does not suit was taken")
			}
			if err := m.do(api.Answer{Prompt: prompt.N, Answer: answer, From: "here"}); err != nil {
				t.Fatal(err)
			}
			if got := output(); got != `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":`+want+"}}\n" {
				t.Errorf("the hook printed %s", got)
			}
			if err := m.do(api.Answer{Prompt: prompt.N, Answer: answer}); !errors.Is(err, api.ErrSettled) {
				t.Errorf("a second answer: %v", err)
			}
			s.Write(main, ct.Decided("c1", map[drivers.Outcome]string{drivers.Approved: "accept", drivers.Denied: "reject"}[answer.Outcome], "hook"))
			m.awaitDecision(string(answer.Outcome) + " by the operator (here)")
		})
	}
}

func TestAPromptBeforeItsCallIsOnDisk(t *testing.T) {
	m := newMachine(t)
	s := m.asking(main)
	output := m.hook(s, main, "touch b")
	first := m.awaitPrompt(false)
	s.Write(main, ct.Runs("c2", 1, "touch b"))
	m.await("the prompt to name its call", func() bool { return m.screen.Inbox()[0].Call.ID == "c2" })
	m.awaitStatus("s", journal.Waiting)
	if err := m.do(api.Answer{Prompt: first.N, Answer: approved, From: "here"}); err != nil || output() == "" {
		t.Fatalf("%v; the hook printed %s", err, output())
	}
	s.Write(main, ct.Decided("c2", "accept", "hook"))
	m.awaitDecision("approved by the operator (here)")
}

func TestTheHookPasses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		agent string
		event func(m *machine, s *ct.Session, prompt *api.Prompt)
	}{
		"when the screen closes": {main, func(m *machine, _ *ct.Session, _ *api.Prompt) { m.screen.Close() }},
		"when Claude is killed":  {main, func(_ *machine, s *ct.Session, _ *api.Prompt) { s.Kill() }},
		"when the call starts": {main, func(_ *machine, s *ct.Session, _ *api.Prompt) {
			s.Write(main, ct.Object{"type": "call-started", "toolUseId": "c1"})
		}},
		"after an answer in the terminal": {main, func(m *machine, s *ct.Session, prompt *api.Prompt) {
			s.Write(main, ct.Decided("c1", "reject", "user_reject"))
			if err := m.do(api.Answer{Prompt: prompt.N, Answer: approved}); !errors.Is(err, api.ErrSettled) {
				m.t.Errorf("a late answer: %v", err)
			}
			m.awaitDecision("denied by the operator (its own terminal)")
		}},
		"when nobody uses the screen": {"a", func(m *machine, _ *ct.Session, _ *api.Prompt) { m.watcher.SetInUse(false) }},
		"when it is handed back": {"a", func(m *machine, s *ct.Session, prompt *api.Prompt) {
			if err := m.do(api.HandBack{Prompt: prompt.N}); err != nil {
				m.t.Error(err)
			}
			s.SetStatus("waiting")
			if shown := m.awaitPrompt(true); shown.Call.Action.Command != "touch a" || strings.Join(shown.Path, "/") != "a" {
				m.t.Errorf("the terminal's dialog shows as %+v", shown)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			s := m.asking(c.agent)
			output := m.hook(s, c.agent, "touch a")
			prompt := m.awaitPrompt(false)
			if hidden := c.agent != main; prompt.Deadline.IsZero() == hidden {
				t.Errorf("the deadline is %v", prompt.Deadline)
			}
			if c.event(m, s, prompt); output() != "" {
				t.Errorf("the hook printed %s", output())
			}
		})
	}
}

func TestAScreenOnOneSessionHoldsNoOthers(t *testing.T) {
	m := newMachine(t)
	s, other := m.session("s"), m.session("other")
	s.SetStatus("busy")
	other.SetStatus("busy")
	m.watcher = Start(m.Config)
	defer m.watcher.Close()
	m.screen = client.New(m.watcher.Beside(m.list()["s"]))
	defer m.screen.Close()
	m.awaitStatus("s", journal.Running)
	if output := m.hook(other, "a", "touch b")(); output != "" {
		t.Errorf("the other's hook printed %s", output)
	}
	m.hook(s, "a", "touch a")
	m.awaitPrompt(false)
}

func TestTheHookKeepsItsDeadlineWhenTheScreenHangs(t *testing.T) {
	m := newMachine(t)
	s := m.session("s")
	s.SetStatus("busy")
	presence, err := hook.Attend(claude.Home{Dir: m.home}, hook.AllSessions)
	if err != nil {
		t.Fatal(err)
	}
	defer presence.Close()
	presence.SetUsed(time.Now().Add(time.Second - hook.HoldTime))
	if output := m.hook(s, "a", "touch a")(); output != "" {
		t.Errorf("the hook printed %s", output)
	}
}

func TestAPromptThatNoHookHolds(t *testing.T) {
	m := newMachine(t)
	s := m.session("s")
	s.Write(main, ct.User("go"), ct.Runs("c1", 1, "touch a"))
	s.SetStatus("waiting")
	if output := m.hook(s, main, "touch a")(); output != "" {
		t.Errorf("with no screen, the hook printed %s", output)
	}
	m.openScreen()
	prompt := m.awaitPrompt(true)
	if err := m.do(api.Answer{Prompt: prompt.N, Answer: approved}); err == nil || !strings.Contains(err.Error(), "fanloft hooks install") {
		t.Errorf("the answer got %v", err)
	}
	if alerts := m.screen.TakeAlerts(); len(alerts) != 1 || alerts[0].Prompt != prompt.N {
		t.Errorf("the alerts are %+v", alerts)
	}
	m.awaitStatus("s", journal.Waiting)
	s.Write(main, ct.Decided("c1", "accept", "user_temporary"))
	s.SetStatus("busy")
	m.awaitDecision("approved by the operator (its own terminal)")
}

func TestTheHookRefusesAnAgent(t *testing.T) {
	m := newMachine(t)
	s := m.asking(main)
	output := m.hook(s, main, "touch a")
	m.awaitPrompt(false)
	// This process becomes the agent of a session. It goes to the hook directly, as
	// one that skips the check on its own side would.
	s.Append(m.home+"/sessions/parent.json", fmt.Sprintf(`{"pid":%d,"sessionId":"parent"}`, os.Getpid()))
	live := m.watcher.Live(t.Context())
	request := live[slices.IndexFunc(live, func(s *Session) bool { return s.id == "s" })].view.Load().requests[0]
	if err := request.offer.Answer(t.Context(), &approved); err == nil || err.Error() != errAgent.Error() {
		t.Errorf("the answer got %v", err)
	}
	if s.Kill(); output() != "" {
		t.Errorf("the hook printed %s", output())
	}
}
