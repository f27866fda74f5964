package codex

import (
	"maps"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
)

type openCall struct {
	drivers.ToolCall
	turn      string
	abandoned bool
	clipped   bool
	// typedLine is the unfinished line that has been typed into a command.
	typedLine string
}

func (s *session) itemStarted(t *thread, n *protocol.Notification) bool {
	it, ok := protocol.ReadItem(n.Item)
	if !ok {
		return false
	}
	if it.Type != "userMessage" && it.Type != "hookPrompt" {
		t.halt = ""
	}
	if call := it.Call(); call != nil {
		s.open(t, call)
	} else {
		s.emit(t, it.Started())
	}
	return true
}

func (s *session) open(t *thread, call *drivers.ToolCall) {
	call.Unasked = s.command == "review" && t == s.main
	t.calls[call.ID] = &openCall{ToolCall: *call, turn: t.turn, clipped: s.clipped}
	s.emit(t, call)
}

func (s *session) itemCompleted(t *thread, n *protocol.Notification) bool {
	it, ok := protocol.ReadItem(n.Item)
	if !ok {
		return false
	}
	call := it.Call()
	if call == nil {
		s.nonCallCompleted(t, &it)
		return true
	}
	known := t.calls[it.ID]
	delete(t.calls, it.ID)
	if known == nil || !known.abandoned && known.Action.Text != call.Action.Text {
		s.emit(t, call) // a search learns its query only at the end
	}
	switch it.Type {
	case "subAgentActivity":
		s.subagentActivity(t, &it)
	case "collabAgentToolCall":
		s.collabCallEnded(t, &it)
	}
	if known == nil || !known.abandoned {
		s.emit(t, it.Outcome())
	}
	return true
}

func (s *session) nonCallCompleted(t *thread, it *protocol.Item) {
	if event := it.Completed(); event != nil {
		s.emit(t, event)
	}
	switch withheld := it.Withheld(); {
	case withheld != "":
		s.warn(t, "%s", withheld)
		t.halt = withheld
	case len(it.Questions) > 0:
		s.askAsync(t, it.Questions)
	case it.Type == "agentMessage" || it.Type == "plan":
		t.report = it.Text
	case it.Type == "contextCompaction":
		s.emit(t, &drivers.Activity{})
	}
}

type patchNews struct {
	ItemID  string                `json:"itemId"`
	Changes []protocol.FileChange `json:"changes"`
}

func (s *session) patchUpdated(t *thread, news patchNews) {
	s.open(t, (&protocol.Item{Type: "fileChange", ID: news.ItemID, Changes: news.Changes}).Call())
}

type typedNews struct {
	ItemID string `json:"itemId"`
	Text   string `json:"stdin"`
}

// typed shows input to a running command as a call. A line that comes in pieces
// is shown from its start each time, so that a rule can recognise it.
func (s *session) typed(t *thread, news typedNews) {
	if news.Text == "" { // the agent only looks for more output
		s.emit(t, &drivers.Alive{})
		return
	}
	text, dir := news.Text, ""
	if command := t.calls[news.ItemID]; command != nil {
		text, dir = command.typedLine+text, command.Action.Dir
		command.typedLine = text[strings.LastIndexAny(text, "\r\n\x03\x04")+1:]
	}
	id := news.ItemID + "/stdin"
	s.emit(t, protocol.Typed(id, text, dir))
	s.emit(t, &drivers.ToolResult{ID: id})
}

// abandonCalls fails the calls that a turn left open, which Codex may never do.
// Its commands can run on, unless they are about to be ended.
func (s *session) abandonCalls(t *thread, commandsToo bool) {
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		switch call := t.calls[id]; {
		case call.abandoned:
		case call.Action.Kind != drivers.Run:
			call.abandoned = true
			s.emit(t, &drivers.ToolResult{ID: id, Failed: true, Text: "the turn ended first"})
		case commandsToo && call.turn == t.turn:
			call.abandoned = true
			s.emit(t, &drivers.ToolResult{ID: id, Failed: true}) // a text would replace its output
		}
	}
}

// reportBackground counts the commands that run on between a conversation's turns.
func (s *session) reportBackground() {
	if !s.spec.KeepOpen {
		return
	}
	count := 0
	for _, t := range s.threads {
		for _, call := range t.calls {
			if !call.abandoned {
				count++
			}
		}
	}
	if count != s.background {
		s.background = count
		s.emit(s.main, &drivers.Background{Tasks: count})
	}
}

// endCommands ends those of an interrupted turn, which would outlive it. In a
// conversation, what earlier turns started, such as a dev server, runs on.
func (s *session) endCommands(t *thread) {
	if !s.spec.KeepOpen {
		s.peer.Call("thread/backgroundTerminals/clean", protocol.TurnParams{ThreadID: t.id}, nil)
		return
	}
	type terminal struct {
		ThreadID  string `json:"threadId"`
		ItemID    string `json:"itemId,omitzero"`
		ProcessID string `json:"processId"`
	}
	turn := t.turn // a subagent may start another before the reply
	s.inFlight++
	protocol.Call(&s.peer, "thread/backgroundTerminals/list", protocol.TurnParams{ThreadID: t.id}, func(running list[terminal], err error) {
		if s.inFlight--; err != nil {
			s.warn(t, "the commands of the interrupted turn may still run: %v", err)
		}
		for _, command := range running.Data {
			if call := t.calls[command.ItemID]; call == nil || call.turn == turn {
				s.peer.Call("thread/backgroundTerminals/terminate", terminal{ThreadID: t.id, ProcessID: command.ProcessID}, nil)
			}
		}
	})
}
