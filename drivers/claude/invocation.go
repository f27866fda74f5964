package claude

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// exitTimeout is how long an idle CLI gets to save its session and leave.
const exitTimeout = 3 * time.Second

// input is the CLI's stdin.
type input interface {
	Send(message any)
	CloseStdin(last string)
}

// An invocation is one process of the CLI, and what is only true of that one.
type invocation struct {
	input
	requests    int
	awaited     map[string]func(reply)
	ready       bool   // the handshake is over
	configuring int    // changes of settings that await their reply
	mode        string // the permission mode that it was started in

	// Older versions report neither their state nor what became of a message.
	reportsState    bool
	reportsMessages bool
	takesVerbatim   bool // nor can they be told that a message is no command

	idle          bool
	inTurn        bool            // the main agent is between init and result
	pending       map[string]bool // messages that were sent and have not run their course
	queued        map[string]bool // those of them that the model has yet to see
	background    []task
	replies       map[string]bool // the ids of the main agent's messages
	command       string          // the slash command that is running
	effortChanged bool            // since the turn began, so the transcript may still show the old one
	compacting    bool
	stoppedBy     string  // the words of a hook that stopped this turn
	result        *result // of the latest turn
	apiError      string  // the category of the latest turn's API failure

	// shellDirs holds, by agent, the folder of each shell that has left the workspace's top.
	shellDirs map[string]string

	response   response
	openHook   *hook
	cost       costRequest
	deferredID string // the call that ends this invocation
}

// ask sends a control request. Its reply is handled like any other line.
func (c *invocation) ask(request control, then func(reply)) {
	c.requests++
	id := "fanloft-" + strconv.Itoa(c.requests)
	c.awaited[id] = then
	c.Send(controlRequest{Type: "control_request", ID: id, Request: request})
}

func (c *invocation) respond(id string, body any) {
	c.Send(controlResponse{Type: "control_response", Response: reply{Subtype: "success", ID: id, Body: jsonx.Encode(body)}})
}

func (c *invocation) refuse(id, why string) {
	c.Send(controlResponse{Type: "control_response", Response: reply{Subtype: "error", ID: id, Error: why}})
}

// launch starts an invocation. The lock is free meanwhile: a host may be slow.
func (s *session) launch(ctx context.Context) (*stdio.Conn, error) {
	s.mu.Lock()
	invoke := command(s.spec, s.launchWith, s.flags, s.id)
	s.mu.Unlock()
	conn, err := stdio.Start(ctx, Driver{}.Describe(), s.spec.Host, invoke, s.sink)
	if err != nil {
		return nil, err
	}
	var cli *invocation
	_ = s.enter(func() { cli = s.attach(conn) })
	whileCurrent := func(step func()) {
		_ = s.enter(func() {
			if s.cli == cli {
				step()
			}
		})
	}
	handle := func(line []byte) { whileCurrent(func() { s.onLine(line) }) }
	conn.OnClipped = refuseOversized(conn, handle)
	conn.Serve(handle, func(_ drivers.Exit, failure *drivers.Failure) { whileCurrent(func() { s.onExit(failure) }) })
	return conn, nil
}

// supervise owns the processes: one at a time, and none once ctx has ended.
func (s *session) supervise(ctx context.Context, conn *stdio.Conn) {
	for {
		select {
		case <-ctx.Done():
			conn.Close(s.exitGrace())
			return
		case <-s.relaunch:
			conn.Close(exitTimeout)
		}
		if ctx.Err() != nil {
			return
		}
		var err error
		if conn, err = s.launch(ctx); err != nil {
			_ = s.enter(func() { s.fail(&drivers.Failure{Reason: err.Error()}) })
			return
		}
	}
}

// exitGrace is zero for a CLI at work, which the end of its input does not stop.
func (s *session) exitGrace() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.working {
		return 0
	}
	return exitTimeout
}

// requestLaunch asks for a new invocation, unless one is on its way.
func (s *session) requestLaunch() {
	if !s.launching {
		s.launching = true
		s.relaunch <- struct{}{}
	}
}

// attach makes in the current invocation and opens its handshake.
func (s *session) attach(in input) *invocation {
	cli := &invocation{
		input: in, mode: s.launchWith.Mode, awaited: map[string]func(reply){}, shellDirs: map[string]string{},
		pending: map[string]bool{}, queued: map[string]bool{}, replies: map[string]bool{},
	}
	s.cli, s.launching = cli, false
	s.clock.reset()
	if s.id != "" || len(withoutSessionFlags(s.spec.Args)) < len(s.spec.Args) {
		s.ledger.restart(nil)
	} else {
		s.ledger.restart(&totals{})
	}
	cli.ask(control{Subtype: "initialize", Hooks: s.hooks()}, s.onInitialized)
	return cli
}

// detach lets go of the current invocation; what it still says is only logged.
func (s *session) detach() {
	s.cli.CloseStdin("")
	s.cli = nil
	s.showBackground(0)
	s.endTimer.stop()
	s.costTimer.stop()
}

func (s *session) onInitialized(r reply) {
	if r.refused() {
		s.fail(&drivers.Failure{Reason: "Claude Code refused the handshake: " + r.Error + "; update it with: " + installCommand})
		return
	}
	var hello handshake
	_ = jsonx.Decode(r.Body, &hello) // at worst the menu is short
	s.cli.takesVerbatim = hello.Version != ""
	if !s.announced {
		s.announced = true
		s.sink.Emit(drivers.Main, &drivers.Ready{Capabilities: capabilities})
		s.showMenu(hello)
		s.showSettings(drivers.Settings{Effort: s.launchWith.Effort})
	}
	if s.ledger.baseline != nil {
		s.begin()
		return
	}
	// A resumed CLI may start from the totals of earlier runs, or from nothing.
	s.cli.ask(usageRequest, func(r reply) {
		if usage, ok := readUsage(r); ok {
			s.ledger.baseline = new(usage.Session.totals())
		} else {
			s.warn(drivers.Main, "this version of Claude Code cannot say what a resumed session costs")
		}
		s.begin()
	})
}

// begin starts the work that the invocation was launched for.
func (s *session) begin() {
	s.cli.ready = true
	s.applySettings()
	switch {
	case s.deferral != nil:
		s.decideHook()
	case s.interrupted:
		s.done()
	default:
		s.deliver()
	}
}

// onExit learns that the CLI ended without being asked to.
func (s *session) onExit(failure *drivers.Failure) {
	refused := slices.IndexFunc(s.flags, func(flag string) bool {
		return strings.Contains(failure.Stderr, "unknown option '"+flag+"'")
	})
	switch {
	case !s.cli.ready && refused >= 0:
		s.warn(drivers.Main, "this version of Claude Code lacks "+s.flags[refused]+", so it will report less")
		s.flags = slices.Delete(s.flags, refused, refused+1)
		s.detach()
		s.requestLaunch()
	case !s.working:
		if len(s.cli.background) > 0 {
			s.warn(drivers.Main, "Claude Code has exited, and its background commands with it")
		}
		s.withdrawAll()
		s.detach() // a follow-up resumes the conversation
	default:
		s.fail(s.explainExit(failure))
	}
}
