package server_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/server"
	"github.com/fanloft/fanloft/runner/socket"
	"github.com/fanloft/fanloft/runner/suite"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A stage is a run whose one agent does what the test emits, behind a socket.
type stage struct {
	t       *testing.T
	runsDir string
	engine  *runner.Runner
	server  *server.Server
	sinks   chan drivers.Sink
	sink    drivers.Sink
	answers chan string
	end     func()
}

func (*stage) Describe() drivers.Description {
	return drivers.Description{Name: "stage", Program: "sh"}
}

func (s *stage) Start(_ context.Context, _ drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	sink.Emit(drivers.Main, &drivers.Ready{})
	s.sinks <- sink
	return session{answers: s.answers}, nil
}

type session struct {
	drivers.Session
	answers chan string
}

func (s session) Answer(id string, answer drivers.Answer) error {
	s.answers <- id + " " + string(answer.Outcome)
	return nil
}

func (session) Close() {}

func begin(t *testing.T, refusal error) *stage {
	t.Helper()
	s := &stage{t: t, runsDir: t.TempDir(), sinks: make(chan drivers.Sink, 1), answers: make(chan string, 1000)}
	plan, err := suite.Source{Dir: t.TempDir(), Agents: []string{"stage"}, Prompts: []string{"go"}}.Plan([]drivers.Driver{s})
	s.must(err)
	s.engine, err = runner.Start(plan, runner.Options{RunsDir: s.runsDir, Operator: true, Local: host.NewLocal})
	s.must(err)
	s.server = server.New(s.engine, server.Options{Version: "v9", Vet: func(int) error { return refusal }})
	s.must(s.server.Listen(socket.OfRun(s.runsDir, s.engine.Summary().ID)))
	s.end = sync.OnceFunc(func() {
		s.engine.Close()
		s.server.Close(api.Ending{})
	})
	t.Cleanup(s.end)
	s.sink = <-s.sinks
	return s
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) ask(id, text string) {
	s.sink.Emit(drivers.Main, &drivers.Prompt{ID: id, Type: drivers.Approve, Text: text})
}

// attach is one more screen.
func (s *stage) attach() *client.Client {
	folder := client.NewFolder(s.runsDir)
	screen := client.New(folder.Source(client.All))
	s.t.Cleanup(folder.Close)
	s.t.Cleanup(screen.Close)
	s.until(screen, "the run", func() bool { return len(screen.Runs()) == 1 })
	return screen
}

func (s *stage) until(screen *client.Client, what string, holds func() bool) {
	s.t.Helper()
	patience := time.After(time.Minute)
	for screen.Advance(); !holds(); screen.Advance() {
		select {
		case <-screen.Changed():
		case <-patience:
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// raw connects without a client, and sends some lines.
func (s *stage) raw(lines string) *bufio.Reader {
	conn, err := socket.Dial(socket.Find(socket.OfRuns(s.runsDir))[0])
	s.must(err)
	s.t.Cleanup(func() { conn.Close() })
	_, _ = io.WriteString(conn, lines) // the engine may hang up before it has all
	return bufio.NewReader(conn)
}

func approve(n int, from string) api.Answer {
	return api.Answer{Prompt: n, From: from, Answer: drivers.Answer{Outcome: drivers.Approved}}
}

func TestTheFirstAnswerWinsAndTheOthersLearnWhoseItWas(t *testing.T) {
	s := begin(t, nil)
	screens := []*client.Client{s.attach(), s.attach(), s.attach()}
	for n := 1; n <= 20; n++ {
		s.ask(fmt.Sprint(n), "")
		outcomes := make([]error, len(screens))
		var answering sync.WaitGroup
		for _, screen := range screens {
			s.until(screen, "the prompt", func() bool { return len(screen.Inbox()) == 1 && screen.Inbox()[0].N == n })
		}
		for i, screen := range screens {
			run := screen.Runs()[0]
			answering.Go(func() { _, outcomes[i] = run.Do(t.Context(), approve(n, fmt.Sprint("screen ", i))) })
		}
		answering.Wait()
		winner := slices.Index(outcomes, nil)
		for _, err := range outcomes {
			if err != nil && (!errors.Is(err, api.ErrSettled) || !strings.Contains(err.Error(), fmt.Sprint("screen ", winner))) {
				t.Fatalf("screen %d won, and another was told: %v", winner, err)
			}
		}
		if got := <-s.answers; got != fmt.Sprint(n, " approved") {
			t.Fatalf("the agent heard %s", got)
		}
	}
	for _, screen := range screens {
		run := screen.Runs()[0]
		run.Load()
		s.until(screen, "the same state", func() bool {
			return !run.Loading && run.Player.State().Offset == s.engine.Summary().Size && len(screen.Inbox()) == 0
		})
		if alerts := len(screen.TakeAlerts()); alerts != 20 {
			t.Errorf("a screen had %d alerts of 20", alerts)
		}
	}
}

func TestAScreenThatDoesNotReadHoldsNothingUp(t *testing.T) {
	s := begin(t, nil)
	s.raw(`{"version":1,"watch":true}` + "\n")
	screen := s.attach()
	for n := 1; n <= 30; n++ {
		s.ask(fmt.Sprint(n), strings.Repeat("x", 100<<10))
	}
	s.until(screen, "every prompt", func() bool { return len(screen.Inbox()) == 30 })
	s.end()
	s.until(screen, "the end", func() bool { return !screen.Runs()[0].Summary.Live })
}

// A dying process lets go of its socket and its lock in either order.
func TestAScreenNoticesAnEngineThatHangsUpBeforeItEnds(t *testing.T) {
	s := begin(t, nil)
	s.ask("p", "")
	screen := s.attach()
	s.until(screen, "the prompt", func() bool { return len(screen.Inbox()) == 1 })
	s.server.Close(api.Ending{})
	s.until(screen, "a prompt that cannot be answered", func() bool { return screen.Inbox()[0].ReadOnly != "" })
	s.engine.Close()
	s.until(screen, "the end", func() bool { return !screen.Runs()[0].Summary.Live })
}

func TestBadInputEndsThatConnectionAlone(t *testing.T) {
	s := begin(t, nil)
	screen := s.attach()
	s.ask("p", "")
	for _, input := range []string{"yes\n", "\x00\xff\n", `{"id":"1"}` + "\n", strings.Repeat("[", 17<<20)} {
		if rest, _ := io.ReadAll(s.raw(input)); bytes.Count(rest, []byte("\n")) > 1 {
			t.Errorf("%.20q got more than the greeting: %s", input, rest)
		}
	}
	_, err := screen.Runs()[0].Do(t.Context(), approve(1, ""))
	s.must(err)
}

func TestNoCommandWithOddArgumentsEndsTheEngine(t *testing.T) {
	s := begin(t, nil)
	s.ask("p", "")
	requests := []string{`"read":{"offset":-1,"size":-1}`, `"read":{"offset":9223372036854775807,"size":9223372036854775807}`, `"command":"Novel"`}
	for _, command := range api.Commands {
		for _, args := range []string{
			`null`, `7`, `{"Prompt":1}`, `{"Prompt":-1,"ID":-1,"Case":"\u0000","Agent":"..","Rules":[{}],"Scope":"none"}`,
			`{"Prompt":1,"Answer":{"outcome":"answered","replies":[null,[]]},"Rules":[],"Scope":"case"}`,
		} {
			if !api.Harmless(command) {
				requests = append(requests, fmt.Sprintf(`"command":%q,"args":%s`, reflect.TypeOf(command).Name(), args))
			}
		}
	}
	for _, request := range requests {
		for replies := s.raw(`{"version":1,"id":7,` + request + "}\n"); ; {
			reply, err := replies.ReadString('\n')
			if s.must(err); strings.HasPrefix(reply, `{"id":7`) {
				break
			}
		}
	}
	if summary := s.engine.Summary(); len(summary.Prompts) != 1 || len(s.answers) > 0 {
		t.Errorf("the prompt no longer waits: %+v", summary)
	}
}

func TestAnEngineOfAnotherVersionIsShownAndStopped(t *testing.T) {
	s := begin(t, nil)
	s.ask("p", "")
	s.server.Unlisten()
	run := s.engine.Summary()
	listener, err := socket.Listen(socket.OfRun(s.runsDir, run.ID))
	s.must(err)
	defer listener.Close()
	// This engine shares nothing with ours but what the protocol promises to keep.
	serve := func(conn net.Conn) {
		defer conn.Close()
		fmt.Fprintf(conn, `{"version":99,"fanloft":"v99","run":%q,"dir":%q,"novel":[]}`+"\n", run.ID, run.Dir)
		for requests := bufio.NewScanner(conn); requests.Scan(); {
			if strings.Contains(requests.Text(), `"command":"Shutdown"`) {
				s.end()
				return
			}
			t.Errorf("it was sent %s", requests.Text())
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()

	folder := client.NewFolder(s.runsDir)
	defer folder.Close()
	link := folder.Live()[0]
	_, err = link.Do(t.Context(), approve(1, ""))
	for _, words := range []string{fmt.Sprint(err), link.Summary().Problem, link.Summary().Prompts[0].ReadOnly} {
		if !strings.Contains(words, "another version of fanloft (v99)") {
			t.Errorf("the operator is told %q", words)
		}
	}
	if s.must(link.Stop(t.Context(), "upgrade")); s.engine.Summary().Live {
		t.Error("the run is still live")
	}
}

func TestAClientOfAnotherVersionCanOnlyStopTheRun(t *testing.T) {
	s := begin(t, nil)
	s.ask("p", "")
	replies := s.raw(`{"version":2,"id":1,"command":"Answer","args":{"Prompt":1,"Answer":{"outcome":"approved"}}}` + "\n")
	_, _ = replies.ReadString('\n')
	if reply, _ := replies.ReadString('\n'); !strings.Contains(reply, "another version of fanloft (v9)") || len(s.answers) > 0 {
		t.Errorf("the reply is %s", reply)
	}
	s.raw(`{"version":2,"id":1,"command":"Shutdown","args":{"Reason":"upgrade","Novel":1}}` + "\n")
	<-s.engine.Closing()
}

func TestAnAgentCanLookAndStopButNotAnswer(t *testing.T) {
	refusal := errors.New("not for agents")
	s := begin(t, refusal)
	s.ask("p", "")
	run := s.attach().Runs()[0]
	for _, command := range api.Commands {
		if api.Harmless(command) {
			continue
		} else if _, err := run.Do(t.Context(), command); err == nil || err.Error() != refusal.Error() {
			t.Errorf("%T: %v", command, err)
		}
	}
	_, err := run.Do(t.Context(), api.StopAll{})
	s.must(err)
}

func TestAFolderThatOthersCanEnterIsRefused(t *testing.T) {
	t.Setenv("FANLOFT_SOCKET_DIR", t.TempDir())
	dir, err := socket.Dir()
	if err == nil {
		err = os.Chmod(dir, 0o755)
	}
	if _, refused := socket.Listen(socket.Name{"x"}); err != nil || refused == nil {
		t.Errorf("the errors are %v and %v", err, refused)
	}
}
