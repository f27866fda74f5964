package claude

import (
	"bytes"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// Defer-resume works through a PreToolUse hook that the CLI calls back over
// stdio. The hook fires while the model is still streaming, and only the driver
// can wait to see whether the call stays alone; a hook command could not.
//
//  1. The hook says "defer". The turn ends, the CLI exits and the prompt opens.
//  2. The answer launches a new invocation, which takes the call up again.
//  3. The hook says "ask", so that no setting lets the call through, and the
//     permission request that follows gets the answer.
const deferHook = "fanloft-defer"

// askingTools matches the tools that normally need approval in manual mode.
const askingTools = "Bash|Edit|MultiEdit|Write|NotebookEdit|WebFetch|WebSearch"

var interruptedAnswer = drivers.Answer{Outcome: drivers.Denied, Reason: "The operator interrupted the turn before this call ran."}

type hookTable struct {
	PreToolUse []hookMatcher `json:"PreToolUse"`
}

type hookMatcher struct {
	Matcher   string   `json:"matcher"`
	Callbacks []string `json:"hookCallbackIds"`
}

type hookReply struct {
	Output hookOutput `json:"hookSpecificOutput,omitzero"`
}

type hookOutput struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
}

func hookSays(decision string) hookReply {
	return hookReply{hookOutput{Event: "PreToolUse", Decision: decision}}
}

// A hook is a callback that waits for its reply.
type hook struct {
	id, callID  string
	resumeState resumeState
}

// resumeState is state that a resumed CLI does not restore. A command must not be
// deferred in one folder and then run in another.
type resumeState struct {
	Dir  string `json:"cwd"`
	Mode string `json:"permission_mode"`
}

// A deferral lasts from the exit of the CLI until the call has its result.
type deferral struct {
	request *translate.Request
	answer  drivers.Answer
	resumed bool // the new invocation has taken the call up
	spent   bool // the answer has been passed on
}

// settles reports whether r is the very call that the operator has answered.
// An approval does not carry over to an input that has changed since.
func (d *deferral) settles(r *translate.Request) bool {
	if d == nil || d.spent || d.request.Call.ID != r.Call.ID {
		return false
	}
	asked, now := d.request.Call.Input.Clone(), r.Call.Input.Clone()
	return d.answer.Outcome == drivers.Denied ||
		d.request.Call.Name == r.Call.Name && asked.Canonicalize() == nil && now.Canonicalize() == nil && bytes.Equal(asked, now)
}

func (d *deferral) take() drivers.Answer {
	d.spent = true
	return d.answer
}

func (s *session) hooks() *hookTable {
	shell := hookMatcher{Matcher: shellTools, Callbacks: []string{shellHook}}
	if interaction.In(s.spec.Config) != deferResume {
		return &hookTable{PreToolUse: []hookMatcher{shell}}
	}
	tools := translate.QuestionTool
	if s.cli.mode == translate.ManualMode {
		tools += "|" + askingTools
	}
	return &hookTable{PreToolUse: []hookMatcher{shell, {Matcher: tools, Callbacks: []string{deferHook}}}}
}

func (s *session) onHook(id string, asked cliRequest, err error) {
	var input struct {
		resumeState
		AgentID string `json:"agent_id"`
	}
	switch {
	case err != nil || jsonx.Decode(asked.Input, &input) != nil:
		s.cli.respond(id, hookSays("ask"))
	case input.AgentID != "": // the CLI would lose a subagent's deferred call
		s.cli.respond(id, hookReply{})
	default:
		if earlier := s.cli.openHook; earlier != nil {
			s.cli.respond(earlier.id, hookSays("ask"))
		}
		s.cli.openHook = &hook{id: id, callID: asked.CallID, resumeState: input.resumeState}
		s.decideHook()
	}
}

// decideHook replies to the open hook as soon as enough is known.
func (s *session) decideHook() {
	cli, hook := s.cli, s.cli.openHook
	if hook == nil || !cli.ready {
		return
	}
	var reply hookReply // no opinion: the call is handled live
	switch {
	case s.deferral != nil && s.deferral.request.Call.ID == hook.callID:
		s.deferral.resumed, reply = true, hookSays("ask")
		s.deliver()
	case cli.response.calls != 1 || hook.resumeState != resumeState{Dir: s.dir, Mode: wireMode(cli.mode)} || !s.canExit():
	case cli.response.open:
		return
	default:
		cli.deferredID, reply = hook.callID, hookSays("defer")
	}
	cli.openHook = nil
	cli.respond(hook.id, reply)
}

// canExit reports whether the CLI could leave now and lose nothing.
func (s *session) canExit() bool {
	cli := s.cli
	return len(cli.background) == 0 && len(s.tree.running) == 0 && len(s.prompts) == 0 && len(cli.queued) == 0 && !s.interrupted
}

// exitForPrompt lets the CLI go and asks the operator about the call that it deferred.
func (s *session) exitForPrompt(call translate.Block) {
	request, err := translate.NewRequest(translate.Permission{Tool: call.Name, Input: call.Input, CallID: call.ID})
	switch {
	case call.ID == "" || call.ID != s.cli.deferredID:
		s.fail(&drivers.Failure{Reason: "a hook in Claude Code's settings deferred a call to " + call.Name + ", which fanloft cannot resume; remove that hook"})
	case err != nil:
		s.fail(&drivers.Failure{Reason: "Claude Code deferred a call that cannot be read (" + err.Error() + "); rerun with `interaction: live`"})
	default:
		s.detach()
		s.deferral = &deferral{request: request, answer: interruptedAnswer}
		if s.interrupted {
			s.done()
		} else {
			s.open(drivers.Main, request.Prompt(call.ID), func(answer drivers.Answer) {
				s.deferral.answer = answer
				s.requestLaunch()
			})
		}
	}
}
