package demo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

const (
	// scripted names the driver and its agent. The models have prices in demo.yaml.
	scripted               = journal.DemoDriver
	largeModel, smallModel = "demo-large", "demo-small"
	// speedVariable names the factor by which the stories are sped up.
	speedVariable = "FANLOFT_DEMO_SPEED"

	asks, acceptsEdits = "asks", "accept-edits"
)

// Driver plays the story of a case in place of an agent. It starts no process.
type Driver struct{}

// Describe implements [drivers.Driver].
func (Driver) Describe() drivers.Description {
	self, _ := os.Executable() // the agent is part of this program
	return drivers.Description{
		Name: scripted, Title: "the demo's agent", Program: cmp.Or(self, "fanloft"),
		Capabilities: drivers.Capabilities{
			DenyReason: true, EditCommand: true, FollowUp: true, Interrupt: true, Resume: true, SetMode: true, SetModel: true,
			Approvals: true, Questions: true, Subagents: true, Usage: true,
		},
	}
}

// Start implements [drivers.Driver].
func (d Driver) Start(_ context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	speed, err := strconv.ParseFloat(cmp.Or(os.Getenv(speedVariable), "1"), 64)
	if err != nil || speed <= 0 {
		return nil, fmt.Errorf("%s must be a number above 0", speedVariable)
	}
	s := &session{
		sink: sink, dir: spec.Dir, speed: speed, onMessage: offScript, waiting: map[string]chan drivers.Answer{},
		settings: drivers.Settings{Mode: asks, Model: cmp.Or(spec.Model, largeModel)},
	}
	sink.Emit(drivers.Main, &drivers.Ready{Capabilities: d.Describe().Capabilities})
	sink.Emit(drivers.Main, &drivers.Identity{Session: spec.CaseID, Mode: asks, Model: s.settings.Model})
	sink.Emit(drivers.Main, &drivers.Menu{
		Modes:    []drivers.Mode{{ID: asks, Label: "asks"}, {ID: acceptsEdits, Label: "accepts edits", Rank: 1}},
		Models:   []string{largeModel, smallModel},
		Commands: []drivers.SlashCommand{{Name: "compact", Description: "Summarise the conversation, to free its context"}},
	})
	name, _, _ := strings.Cut(spec.CaseID, "#") // a repeat is id#N
	switch first, ok := stories[name]; {
	case spec.Resume == "" && ok:
		s.play(first)
	case spec.Resume == "" && spec.Prompt == conversationPrompt:
		s.onMessage = lockCache
		s.play(findRace)
	default:
		s.play(offScript)
	}
	return s, nil
}

// A story is one turn of an agent. An error is how it crashes.
type story func(*actor) error

// A session plays one story at a time.
type session struct {
	sink  drivers.Sink
	dir   string
	speed float64
	// contextUsed is the size of the main agent's made-up context, in tokens.
	contextUsed int64
	lastID      atomic.Int64
	playing     sync.WaitGroup

	mu       sync.Mutex
	settings drivers.Settings
	// onMessage is what the next message starts.
	onMessage story
	waiting   map[string]chan drivers.Answer
	endTurn   context.CancelFunc
	closed    bool
}

func (s *session) play(turn story) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.endTurn = cancel
	s.playing.Go(func() {
		defer cancel()
		main := &actor{session: s, turn: ctx, cached: s.contextUsed}
		err := turn(main)
		s.contextUsed = main.cached
		if interrupted := ctx.Err() != nil; err == nil || interrupted {
			s.sink.Emit(drivers.Main, &drivers.Done{Interrupted: interrupted})
		} else {
			s.sink.Emit(drivers.Main, &drivers.Log{Stderr: true, Text: err.Error()})
			s.sink.Emit(drivers.Main, &drivers.Failure{Reason: "it crashed", Stderr: err.Error()})
		}
	})
}

func (s *session) newID() string { return strconv.FormatInt(s.lastID.Add(1), 10) }

func (s *session) current() drivers.Settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings
}

// expect returns where the answer to a prompt will arrive.
func (s *session) expect(promptID string) <-chan drivers.Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting[promptID] = make(chan drivers.Answer, 1)
	return s.waiting[promptID]
}

func (s *session) Answer(promptID string, answer drivers.Answer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if asker, ok := s.waiting[promptID]; ok {
		asker <- answer
		delete(s.waiting, promptID)
	}
	return nil
}

func (s *session) Send(string) error {
	s.mu.Lock()
	next := s.onMessage
	s.onMessage = offScript
	s.mu.Unlock()
	s.play(next)
	return nil
}

// RunCommand implements [drivers.CommandRunner] for the one command of the menu.
func (s *session) RunCommand(_, _ string) error {
	s.play(compact)
	return nil
}

// Configure implements [drivers.Configurable].
func (s *session) Configure(wanted drivers.Settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = drivers.Settings{Mode: cmp.Or(wanted.Mode, s.settings.Mode), Model: cmp.Or(wanted.Model, s.settings.Model)}
	s.sink.Emit(drivers.Main, &drivers.Identity{Mode: wanted.Mode, Model: wanted.Model})
	return nil
}

func (s *session) Interrupt() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endTurn()
	return nil
}

func (*session) StopAgent(string) error { return drivers.ErrUnsupported }

func (s *session) Close() {
	s.mu.Lock()
	s.closed = true
	s.endTurn()
	s.mu.Unlock()
	s.playing.Wait()
}
