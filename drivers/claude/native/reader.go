package native

import (
	"cmp"
	"hash/maphash"
	"iter"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A reader translates the files of one session.
type reader struct {
	home         Home
	session      string
	follower     native.Follower[*row]
	conversation *translate.Conversation
	// files is keyed by the path below the project's folder, so that two copies of
	// that folder, as after a project has moved, are read as one.
	files map[string]*fileState
	tree

	// now is the time of the row being read, and events are those that came of it.
	now    time.Time
	events []native.Event

	identity struct{ model, version, mode, effort string }
	working  bool
	forked   bool
	// promptParents has the rows that a prompt has followed. A second prompt after
	// one of them is all that a rewind leaves behind.
	promptParents map[string]bool
}

type fileState struct {
	transcript
	path string
	// seen has the hashes of its rows.
	seen map[uint64]bool
	// copied counts the rows still to come that a fork has from its parent.
	copied int
	// ignored is set for a warm-up agent.
	ignored bool
	// model is that of the latest call in the record of model calls.
	model string
}

// Read returns a reader for a session.
func (h Home) Read(session string) native.Reader {
	rd := &reader{home: h, session: session, files: map[string]*fileState{}, tree: newTree(), promptParents: map[string]bool{}}
	rd.conversation = translate.NewConversation(rd.emit)
	rd.follower.Parse = func(_ string, line []byte) (*row, time.Time, bool) {
		r := new(row)
		if isBookkeeping(line) || !r.parse(line) {
			return nil, time.Time{}, false
		}
		return r, r.time(), true
	}
	return rd
}

func (rd *reader) Read(paths []string) iter.Seq[native.Event] {
	return func(yield func(native.Event) bool) {
		flush := func(raw []byte) bool {
			for _, event := range rd.events {
				if event.Raw, raw = raw, nil; !yield(event) {
					return false
				}
			}
			rd.events = rd.events[:0]
			return true
		}
		for line := range rd.follower.Read(paths) {
			file := rd.file(line.Path)
			if file.repeats(line) {
				continue
			}
			rd.now = line.At
			if rd.translate(file, line.Row); !flush(line.Raw) {
				return
			}
		}
		rd.endWorkflowAgents()
		flush(nil)
	}
}

func (rd *reader) file(path string) *fileState {
	_, name, _ := strings.Cut(strings.TrimPrefix(path, rd.home.projects()+"/"), "/")
	if rd.files[name] == nil {
		rd.files[name] = &fileState{transcript: rd.home.describe(path), path: path, seen: map[uint64]bool{}}
	}
	return rd.files[name]
}

// repeats reports whether the file has had this very row. One with no time, such
// as a change of mode, may rightly come again.
func (f *fileState) repeats(line native.Line[*row]) bool {
	if line.Row.timestamp == nil {
		return false
	}
	hash := maphash.Bytes(seed, line.Raw)
	seen := f.seen[hash]
	f.seen[hash] = true
	return seen
}

var seed = maphash.MakeSeed()

func (rd *reader) emit(agent string, body drivers.Body) {
	rd.events = append(rd.events, native.Event{At: rd.now, Agent: agent, Body: body})
}

func (rd *reader) translate(file *fileState, r *row) {
	isMessage := r.kind.is("assistant") || r.kind.is("user")
	switch {
	case file.ignored:
	case file.helper:
		rd.helper(file, r)
	case r.kind.is("fork-context-ref"):
		file.copied = 2 // the call that started it, and a made-up result
	case isMessage && file.copied > 0:
		file.copied--
		rd.author(file, r)
	case file.agent != "" && file.session == "" && r.content.is(warmup):
		file.ignored = true
	case r.kind.is("assistant"):
		rd.assistant(rd.author(file, r), r)
	case r.kind.is("user"):
		rd.user(rd.author(file, r), r)
	case r.subtype.is("compact_boundary"):
		rd.emit(file.agent, &drivers.Notice{Text: "the conversation was compacted"})
	case file.agent == drivers.Main:
		rd.bookkeeping(r)
	}
}

// helper takes the tokens of a compaction, and the results in a workflow's log.
func (rd *reader) helper(file *fileState, r *row) {
	if file.workflow && r.kind.is("result") {
		rd.workflowResults = append(rd.workflowResults, r.agent.String())
	}
	file.model = cmp.Or(r.modelOfCall(), r.model.String(), file.model)
	if call, ok := r.call(); ok {
		call.Model = file.model
		rd.emit(drivers.Main, &call)
	}
}

// bookkeeping handles the rows of the main file that are no messages.
func (rd *reader) bookkeeping(r *row) {
	switch {
	case r.subtype.is("turn_duration") && r.pendingAgents.number() == 0:
		rd.endTurn(false)
	case r.kind.is("queue-operation") && r.operation.is("enqueue"):
		rd.notified(r.text.String())
	case r.kind.is("call-started"):
		rd.decided(r.callID.String(), &native.Decided{Answer: drivers.Answer{Outcome: drivers.Approved}, IfAsked: true}, nil)
	case r.kind.is("permission-mode"):
		rd.identify(r)
	case r.kind.is("cost-state"): // the process has ended, and its subagents with it
		rd.cancelSubagents()
	case r.kind.is("attachment") && r.attachment.member("type").is("queued_command"):
		queued := row{origin: r.attachment.member("origin"), meta: r.attachment.member("isMeta")}
		rd.mainInput(queued.input(contentOf(r.attachment.member("prompt"))))
	}
}

func (rd *reader) assistant(agent string, r *row) {
	message := r.message()
	if agent == drivers.Main && !message.Synthetic() {
		rd.identify(r)
		rd.startTurn()
	} else if !message.Synthetic() {
		rd.revive(agent)
	}
	if r.copied() && !rd.forked {
		rd.forked = true
		rd.emit(drivers.Main, &drivers.Notice{Text: "this session is a fork of " + r.requestSession.String() + ", which is billed for the history that they share"})
	}
	rd.conversation.Assistant(agent, message, r.apiError.isTrue())
	rd.noteDelegations(message)
	if call, ok := r.call(); ok {
		call.Model = message.Model
		rd.emit(agent, &call)
		rd.emit(agent, &drivers.Context{Used: call.Usage.Total()})
	}
	switch {
	case !r.endsTurn():
	case agent == drivers.Main && rd.running == 0:
		rd.endTurn(false)
	case agent != drivers.Main && rd.agents[agent].workflow && r.stopReason.is("end_turn"):
		rd.complete(agent, drivers.AgentCompleted, "")
	}
}

// identify reports what has changed about the main agent.
func (rd *reader) identify(r *row) {
	last, now := rd.identity, &rd.identity
	now.model, now.version = cmp.Or(r.model.String(), now.model), cmp.Or(r.version.String(), now.version)
	now.mode, now.effort = cmp.Or(translate.ModeID(r.mode.String()), now.mode), cmp.Or(r.effort.String(), now.effort)
	if last.mode == "" && now.mode != "" {
		rd.emit(drivers.Main, &drivers.Menu{Modes: translate.Modes()}) // for their labels
	}
	if *now != last {
		rd.emit(drivers.Main, &drivers.Identity{
			Model: now.model, Version: now.version, Mode: now.mode, Effort: now.effort,
			Session: rd.session, ResumeCommand: []string{"claude", "--resume", rd.session},
		})
	}
}

func (rd *reader) user(agent string, r *row) {
	message := r.message()
	for _, block := range message.Content {
		if block.Type == "tool_result" {
			rd.outcome(block, r)
			rd.returned(block, r.detail)
		}
	}
	rd.conversation.Results(agent, message, drivers.JSON(r.detail))
	if agent != drivers.Main {
		return
	}
	text, kind := r.input(message.Content)
	if kind == prompt {
		if rd.identify(r); rd.promptParents[string(r.parent)] && r.parent.String() != "" {
			rd.emit(drivers.Main, &drivers.Notice{Text: "the conversation was rewound to an earlier message"})
		}
		rd.promptParents[string(r.parent)] = true
	}
	rd.mainInput(text, kind)
}

func (rd *reader) mainInput(text string, kind inputKind) {
	switch kind {
	case prompt:
		rd.working = true
		rd.emit(drivers.Main, &native.UserMessage{Text: text})
	case command:
		rd.emit(drivers.Main, &drivers.Notice{Text: text})
	case interruption:
		rd.emit(drivers.Main, &drivers.Notice{Text: "interrupted in its own terminal"})
		rd.endTurn(true)
	case notification:
		rd.notified(text)
	}
}

func (rd *reader) startTurn() {
	if !rd.working {
		rd.working = true
		rd.emit(drivers.Main, &native.TurnStarted{})
	}
}

func (rd *reader) endTurn(interrupted bool) {
	if rd.working {
		rd.working = false
		rd.emit(drivers.Main, &native.TurnEnded{Interrupted: interrupted})
	}
}

// outcome reports how the prompt for a call was answered, if its result tells.
func (rd *reader) outcome(result translate.Block, r *row) {
	source := r.decision.member("source").String()
	decided := &native.Decided{
		Answer:     drivers.Answer{Outcome: drivers.Approved},
		InTerminal: strings.HasPrefix(source, "user") || r.byPerson.isTrue(),
	}
	switch {
	case r.decision == nil && !decided.InTerminal:
		return
	case source != "hook" && !decided.InTerminal:
		decided.IfAsked = true
	}
	if !r.decision.member("decision").is("accept") {
		if decided.Answer.Outcome = drivers.Denied; !decided.InTerminal {
			decided.Answer.Reason = result.Content.Text()
		}
	}
	rd.decided(result.CallID, decided, r.detail)
}

// decided completes an outcome from its call and the detail of its result.
func (rd *reader) decided(callID string, decided *native.Decided, detail field) {
	call := rd.conversation.OpenCall(callID)
	request, err := translate.NewRequest(translate.Permission{Tool: call.Name, Input: call.Input, CallID: callID})
	if err != nil {
		return
	}
	decided.Prompt = request.Prompt(callID)
	if decided.Prompt.Call = request.Call; decided.Prompt.Type == drivers.Ask && decided.Answer.Outcome == drivers.Approved {
		var answers map[string]string
		_ = jsonx.Decode(detail.member("answers"), &answers) // the result's text has them too
		decided.Answer.Outcome = drivers.Answered
		for _, question := range decided.Prompt.Questions {
			decided.Answer.Replies = append(decided.Answer.Replies, []string{answers[question.Text]})
		}
	}
	rd.emit(call.Agent, decided)
}
