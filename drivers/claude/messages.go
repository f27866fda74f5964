package claude

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// commandError opens the output of a slash command that failed.
const commandError = "<local-command-stderr>"

// A response is the message that the main agent's model is streaming.
type response struct {
	translate.Message
	calls int
	open  bool
}

// onStreamEvent previews the main agent's message. Subagents' come whole.
func (s *session) onStreamEvent(l *line) {
	if l.origin != (origin{}) {
		s.alive()
		return
	}
	event, response := &l.event, &s.cli.response
	switch event.typ {
	case "message_start":
		response.Message, response.calls, response.open = event.message, 0, true
		s.content.DropPreview()
		s.ledger.Bill(drivers.Main, event.message)
	case "message_delta":
		response.Usage = event.message.Usage
		s.ledger.Bill(drivers.Main, response.Message)
	case "message_stop":
		response.open = false
		s.decideHook()
		s.refreshCost()
	case "content_block_start":
		s.onBlockStart(event.block)
	case "content_block_delta":
		if text := cmp.Or(event.delta.Text, event.delta.Thinking); text != "" {
			s.content.Preview(text, event.delta.Thinking != "")
		} else {
			s.alive()
		}
	case "content_block_stop", "ping":
		s.alive()
	default:
		s.showUnknown("stream_event/"+event.typ, l)
	}
}

// onBlockStart names the blocks that can take long with nothing to preview.
func (s *session) onBlockStart(block translate.Block) {
	switch block.Type {
	case "tool_use":
		s.showActivity("writing a call to " + block.Name)
		s.cli.response.calls++
		s.decideHook()
	case "thinking", "redacted_thinking":
		s.showActivity("thinking")
	default:
		s.alive()
	}
}

// onAssistant handles finished blocks. Their usage is a placeholder, and is ignored.
func (s *session) onAssistant(l *line) {
	agent := s.author(l.origin)
	if agent == drivers.Main {
		s.cli.apiError = l.apiError
		s.cli.replies[l.message.ID], s.hasReplied = true, true
	} else if !l.message.Synthetic() {
		s.refreshCost()
	}
	s.content.Assistant(agent, l.message, l.apiError != "" || l.commandFailed)
	s.announceSpawns(false)
	if l.aborted && !s.interrupted {
		s.warn(agent, "the reply was cut short")
	}
}

// onUser handles tool results. Text in a user line is a prompt, not speech.
func (s *session) onUser(l *line) {
	agent := s.author(l.origin)
	results := s.content.Results(agent, l.message, l.detail)
	for _, result := range results {
		if s.deferral != nil && s.deferral.request.Call.ID == result.ID {
			s.deferral = nil
			s.deliver()
		}
		s.completeUnannounced(result)
	}
	if len(results) > 0 {
		return
	}
	if text, failed := strings.CutPrefix(l.message.Content.Text(), commandError); failed {
		s.warn(agent, strings.TrimSuffix(text, "</local-command-stderr>"))
	}
}

// onMirror reads the transcript. It is the only source of subagents' exact
// usage, of what a workflow's agents do, and of the effort in force.
func (s *session) onMirror(l *line) {
	inWorkflow := strings.Contains(l.path, "/subagents/workflows/")
	for _, e := range l.entries {
		unseen := inWorkflow && e.agent != drivers.Main && !s.tree.tasks[e.agent]
		if e.typ != "assistant" && (e.typ != "user" || !unseen) {
			continue
		}
		var message translate.Message
		if unseen {
			jsonx.Scan(e.message, message.Scan)
			s.onWorkflowEntry(e, message)
		} else {
			jsonx.Scan(e.message, message.ScanBill)
		}
		if e.agent == drivers.Main {
			if !s.cli.replies[message.ID] {
				continue // history, which a forked session copies
			}
			if !s.cli.effortChanged {
				s.showSettings(drivers.Settings{Effort: e.effort})
			}
		}
		if s.ledger.Bill(e.agent, message) {
			s.refreshCost()
		}
	}
}
