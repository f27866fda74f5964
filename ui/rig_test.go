package ui

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/dlclark/regexp2/v2"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/screentest/console"
	"github.com/fanloft/fanloft/ui/internal/tty"
)

// The stories in ui/stories cannot say to the millisecond when a key comes. The
// tests here can: they drive the model itself, on synctest's clock.

// A rig does for a model what Bubble Tea does.
type rig struct {
	*model
	tb      testing.TB
	client  *client.Client
	frame   string
	tasks   chan task
	started sync.WaitGroup
	// frames counts the messages, and quit is set once the screen would have closed.
	frames int
	quit   atomic.Bool
	// ranProgram is set once a program would have been given the terminal.
	ranProgram atomic.Bool
}

func newRig(tb testing.TB, run interface {
	api.Run
	api.Source
}, replay bool) *rig {
	tb.Helper()
	c := client.New(run)
	return rigOn(tb, c, Options{Run: c.Add(run).Summary.ID, Replay: replay, Started: !replay})
}

func rigOn(tb testing.TB, c *client.Client, options Options) *rig {
	tb.Helper()
	null := must(os.OpenFile(os.DevNull, os.O_RDWR, 0))
	options.Settings = must(LoadSettings(tb.TempDir(), ""))
	options.Settings.quiet = true
	r := &rig{model: newModel(tb.Context(), c, options, tty.New(null, null)), tb: tb, client: c, tasks: make(chan task)}
	tb.Cleanup(func() {
		r.close()
		r.started.Wait()
		c.Close()
		null.Close()
		regexp2.StopTimeoutClock() // the highlighter starts a goroutine, which would outlive the bubble
	})
	r.start(r.Init())
	r.send(tea.WindowSizeMsg{Width: 100, Height: 30})
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) send(msg tea.Msg) {
	_, cmd := r.Update(msg)
	r.start(cmd)
	r.frame = strings.Join(r.terminal.Lines(), "\n")
	r.frames++
}

func (r *rig) start(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	r.started.Go(func() {
		switch msg := cmd().(type) {
		case tea.BatchMsg:
			for _, cmd := range msg {
				r.start(cmd)
			}
		case tea.QuitMsg:
			r.quit.Store(true)
		case task:
			select {
			case r.tasks <- msg:
			case <-r.ctx.Done():
			}
		case nil:
		default:
			r.ranProgram.Store(true)
		}
	})
}

// wait lets time pass.
func (r *rig) wait(d time.Duration) {
	for over := time.After(d); ; {
		select {
		case next := <-r.tasks:
			r.send(next)
		case <-over:
			synctest.Wait()
			return
		}
	}
}

// keyNamed is the opposite of [keys.Name].
func keyNamed(name string) tea.KeyMsg {
	for t := tea.KeyF20; t <= tea.KeyBackspace; t++ {
		if msg := (tea.KeyMsg{Type: t, Runes: []rune{' '}}); t != tea.KeyRunes && keys.Name(msg) == name {
			return msg
		}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// press has keys arrive in one read, and takes so long over the frame of each.
func (r *rig) press(frameTime time.Duration, names ...string) {
	var input string
	for _, name := range names {
		input += console.Key(name)
	}
	r.terminal.Keyboard.Note([]byte(input), time.Now(), false)
	for _, name := range names {
		r.send(keyNamed(name))
		r.wait(frameTime)
	}
}

func (r *rig) shows(words string) bool { return strings.Contains(ansi.Strip(r.frame), words) }

// tap presses keys, a second apart. What is no key's name is text.
func (r *rig) tap(names ...string) {
	for _, name := range names {
		r.press(time.Second, name)
	}
}

func (r *rig) see(texts ...string) {
	r.tb.Helper()
	for _, words := range texts {
		if !r.shows(words) {
			r.tb.Fatalf("no %q in\n%s", words, r.frame)
		}
	}
}

// A spy is a run that keeps the commands which would change something, and carries none out.
type spy struct {
	*runner.Runner
	commands chan api.Command
	refusal  error
	// disguise, if set, changes a copy of each summary.
	disguise func(*api.Summary)
}

func spyOn(s *stage) *spy { return &spy{Runner: s.run, commands: make(chan api.Command, 100)} }

// asSessionElsewhere is a disguise. Such a session's prompts do not know their rows.
func asSessionElsewhere(summary *api.Summary) {
	summary.Source, summary.Prompts = "claude-code", slices.Clone(summary.Prompts)
	for i, prompt := range summary.Prompts {
		summary.Prompts[i] = new(*prompt)
		summary.Prompts[i].Row, summary.Prompts[i].Deadline = 0, time.Now().Add(time.Minute)
	}
}

func (s *spy) Summary() *api.Summary {
	summary := new(*s.Runner.Summary())
	if s.disguise != nil {
		s.disguise(summary)
	}
	return summary
}

func (s *spy) Watch(ctx context.Context, report func(api.Run)) {
	s.Runner.Watch(ctx, func(api.Run) { report(s) })
}

func (s *spy) Do(ctx context.Context, command api.Command) (api.Result, error) {
	switch c := command.(type) {
	case api.ListAgents:
		return s.Runner.Do(ctx, command)
	case api.MarkRead:
	case api.Answer:
		s.commands <- api.Answer{Prompt: c.Prompt, Answer: c.Answer}
	default:
		s.commands <- command
	}
	return api.Result{}, s.refusal
}

// A stage is a driver whose agents do what the test makes them.
type stage struct {
	run *runner.Runner

	mu     sync.Mutex
	actors []*actor
	// answers are by the id of the prompt.
	answers map[string]drivers.Answer
}

type actor struct {
	drivers.Sink
	stage  *stage
	closed bool
}

var allCapabilities = drivers.Capabilities{
	DenyReason: true, EditCommand: true, Steer: true, FollowUp: true, Interrupt: true, StopAgent: true, Resume: true,
	Approvals: true, Questions: true, Subagents: true, Usage: true,
}

func (s *stage) Describe() drivers.Description {
	return drivers.Description{Name: "stage", Program: "stage", Capabilities: allCapabilities}
}

func (s *stage) Start(_ context.Context, _ drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	sink.Emit(drivers.Main, &drivers.Identity{Session: "session"})
	sink.Emit(drivers.Main, &drivers.Ready{Capabilities: allCapabilities})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.actors = append(s.actors, &actor{Sink: sink, stage: s})
	return s.actors[len(s.actors)-1], nil
}

// playing returns the agents that have not been closed.
func (s *stage) playing() (actors []*actor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.actors {
		if !a.closed {
			actors = append(actors, a)
		}
	}
	return actors
}

// approved returns the ids of the prompts that were.
func (s *stage) approved() (ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, answer := range s.answers {
		if answer.Outcome == drivers.Approved {
			ids = append(ids, id)
		}
	}
	return ids
}

func (a *actor) Answer(id string, answer drivers.Answer) error {
	a.stage.mu.Lock()
	defer a.stage.mu.Unlock()
	a.stage.answers[id] = answer
	return nil
}

func (a *actor) Close() {
	a.stage.mu.Lock()
	defer a.stage.mu.Unlock()
	a.closed = true
}

func (a *actor) Send(string) error      { return nil }
func (a *actor) Interrupt() error       { return nil }
func (a *actor) StopAgent(string) error { return nil }

func askToRun(id, command string) *drivers.Prompt {
	return &drivers.Prompt{ID: id, Type: drivers.Approve, Editable: true, Call: runCall("", command)}
}

func runCall(id, command string) *drivers.ToolCall {
	return &drivers.ToolCall{ID: id, Name: "Bash", Action: drivers.Action{Kind: drivers.Run, Command: command}}
}

// startRun starts so many cases on a stage, and a screen on them.
func startRun(tb testing.TB, cases int) (*rig, *stage) {
	tb.Helper()
	s := startStage(tb, cases)
	return newRig(tb, s.run, false), s
}

func startStage(tb testing.TB, cases int, adjust ...func(*runner.Options)) *stage {
	tb.Helper()
	return startStageIn(tb, tb.TempDir(), "here", cases, adjust...)
}

func startStageIn(tb testing.TB, dir, workspace string, cases int, adjust ...func(*runner.Options)) *stage {
	tb.Helper()
	s, file := &stage{answers: map[string]drivers.Answer{}}, filepath.Join(dir, "fanloft.yaml")
	line := "- {agent: stage, prompt: Act., idle_timeout: 0, workspace: " + workspace + "}\n"
	if err := os.WriteFile(file, []byte("cases:\n"+strings.Repeat(line, cases)), 0o600); err != nil {
		tb.Fatal(err)
	}
	plan := must(suite.Load(file, []drivers.Driver{s}, suite.Overrides{}))
	options := runner.Options{RunsDir: tb.TempDir(), ConfigDir: tb.TempDir(), Operator: true, Local: host.NewLocal}
	for _, change := range adjust {
		change(&options)
	}
	run := must(runner.Start(plan, options))
	s.run = run
	tb.Cleanup(func() { run.Close() })
	for len(s.playing()) < cases {
		time.Sleep(time.Millisecond)
	}
	return s
}
