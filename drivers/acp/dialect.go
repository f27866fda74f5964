package acp

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// A dialect is where an agent may depart from the standard. Each embeds
// [standard], adds its command and overrides what it must. Once the agent runs,
// every method is called with the session's lock held.
type dialect interface {
	// command says how to launch the agent, and greeting how to address it.
	command() (drivers.Command, error)
	greeting() greeting
	// opened learns that the session exists, and calls next to go on.
	opened(next func())

	// onNotification and onRequest receive the methods outside the standard.
	onNotification(method string, params drivers.JSON)
	onRequest(rpc.Request)
	// onUpdate and onPermission receive two of those within it.
	onUpdate(*update)
	onPermission(*permission)
	// adjustForm may change a form before it becomes questions.
	adjustForm(*elicitation)
	// describe adjusts the neutral form of a call.
	describe(c *call, neutral *drivers.ToolCall)

	// turnStarted precedes each prompt, and turnEnded receives its result.
	turnStarted()
	turnEnded(promptResult)
	// activity says what the agent does besides answering a prompt.
	activity() activity
	// rested learns that the whole tree has finished.
	rested()

	// steer is called only if the capabilities allow.
	steer(text string)
	stopAgent(id string)
}

// A greeting is what the handshake needs to know about an agent.
type greeting struct {
	// capabilities and session are the _meta of the client's capabilities and
	// of the request for a session.
	capabilities, session drivers.JSON
	// authMethod is tried if the agent refuses a session for want of one.
	authMethod string
	// ownExtensions is set for an agent that has its own forms of subagents and
	// questions. It is not offered the standard's, which would repeat them.
	ownExtensions bool

	// mode is the one to start in. unknownMode warns if there is none.
	mode        string
	unknownMode bool
	// modes ranks the agent's modes, and acceptEditsMode is the one that
	// grants edits in the workspace and nothing more.
	modes           []drivers.Mode
	acceptEditsMode string

	// modelFlag and effortFlag are set when the command line has made that
	// choice, so that the agent need not offer it again.
	modelFlag, effortFlag bool
}

type activity int

const (
	idle activity = iota
	working
	// expecting is waiting for work that was announced but may never start.
	expecting
)

// standard is the dialect of an agent that keeps to the protocol.
type standard struct{ *session }

func (standard) greeting() greeting { return greeting{} }
func (standard) opened(next func()) { next() }

func (s standard) onNotification(method string, params drivers.JSON) { s.reportUnknown(method, params) }

func (s standard) onRequest(request rpc.Request) {
	s.peer.Refuse(request)
	s.reportUnknown(request.Method, request.Params)
}

func (s standard) onUpdate(u *update)              { s.apply(s.subagentOrMain(u.sessionID), u) }
func (standard) adjustForm(*elicitation)           {}
func (s standard) onPermission(p *permission)      { s.askPermission(p) }
func (standard) describe(*call, *drivers.ToolCall) {}

func (standard) turnStarted()          {}
func (standard) activity() activity    { return idle }
func (standard) rested()               {}
func (standard) steer(string)          {}
func (s standard) stopAgent(id string) { s.cancelSession(id) }

func (s standard) turnEnded(result promptResult) {
	if result.Usage != nil {
		s.spend(drivers.Main, &drivers.Spend{Usage: result.Usage.neutral(), Model: s.model})
	}
}

// launch returns the agent's command, with args ahead of the user's own.
func (s standard) launch(args ...string) drivers.Command {
	return stdio.Command(s.about, s.spec, args...)
}

// flag returns a flag with its value, or nothing if there is no value.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name + "=" + value}
}
