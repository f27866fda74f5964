package acp

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// A call is all that is known of an open tool call.
type call struct {
	agent, id         string
	name, title, kind string
	status            string
	input             drivers.JSON
	locations         []string
	diffs             []diff
	// note is the text that came with its description, and output the text
	// that has come since.
	note, output string
	shown        drivers.ToolCall
	// clipped is set if a part of its description was too long to keep.
	clipped bool
	// child is the subagent that it started, if a dialect has tied the two.
	child string
	// onEnd, if set, runs once it has succeeded.
	onEnd func()
}

func (c *call) merge(u *callUpdate) {
	c.name, c.title, c.kind = cmp.Or(u.Name, c.name), cmp.Or(u.Title, c.title), cmp.Or(u.Kind, c.kind)
	if len(u.Input) > 0 && u.Input.Kind() != 'n' {
		c.input = u.Input.Clone()
	}
	if len(u.locations) > 0 {
		c.locations = u.locations
	}
	if len(u.diffs) > 0 {
		c.diffs = u.diffs
	}
	if u.Title != "" && !u.ended() {
		c.note = u.content
	}
}

func (c *call) isRunningCommand() bool { return c.kind == "execute" && c.status == "in_progress" }

// findCall returns an agent's open call, or nil.
func (s *session) findCall(agent, id string) *call {
	for _, c := range s.calls[id] {
		if c.agent == agent {
			return c
		}
	}
	return nil
}

// ownerOf finds whose call a request is about, since a subagent's requests
// come in the main agent's name. It gives none where several would fit.
func (s *session) ownerOf(id string, input drivers.JSON) *call {
	candidates := s.calls[id]
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(c *call) bool { return !bytes.Equal(c.input, input) })
	}
	if len(candidates) != 1 {
		return nil
	}
	return candidates[0]
}

// updateCall starts, describes, feeds or ends a call.
func (s *session) updateCall(agent string, u *callUpdate) *call {
	c := s.findCall(agent, u.ID)
	fresh := c == nil
	if fresh {
		c = &call{agent: agent, id: u.ID}
		s.calls[u.ID] = append(s.calls[u.ID], c)
		s.closeMessage(agent)
		if !u.ended() {
			s.progress(agent)
		}
	}
	c.status = cmp.Or(u.Status, c.status)
	if fresh || u.describes() {
		c.clipped = c.clipped || s.clipped
		c.merge(u)
		s.show(c)
	}
	if output := u.readTerminal(); output != "" {
		s.emit(agent, &drivers.ToolOutput{ID: c.id, Text: output})
	}
	switch {
	case u.ended():
		s.endCall(c, u.Status != "completed" || u.exitCode != 0, u.result())
	case !fresh && u.Title == "":
		s.feed(c, u.content)
	}
	return c
}

// show emits the call if its neutral form has changed.
func (s *session) show(c *call) {
	if neutral := s.neutral(c); c.shown.Name == "" || !reflect.DeepEqual(&neutral, &c.shown) {
		c.shown = neutral
		s.emit(c.agent, &neutral)
	}
}

func (s *session) neutral(c *call) drivers.ToolCall {
	neutral := drivers.ToolCall{ID: c.id, Name: c.name, Action: c.action(s.spec.Dir), Input: c.input}
	s.dialect.describe(c, &neutral)
	if neutral.Name == "" && c.kind != "other" {
		neutral.Name = c.kind
	}
	neutral.Name = cmp.Or(neutral.Name, c.title, "tool")
	return neutral
}

// feed emits what is new in the output so far. If the agent has cut the start
// off, the rest waits for the result.
func (s *session) feed(c *call, output string) {
	if more, grown := strings.CutPrefix(output, c.output); grown && more != "" {
		c.output = output
		s.emit(c.agent, &drivers.ToolOutput{ID: c.id, Text: more})
	} else {
		s.emit(c.agent, &drivers.Alive{})
	}
}

func (s *session) endCall(c *call, failed bool, text string) {
	s.calls[c.id] = slices.DeleteFunc(s.calls[c.id], func(other *call) bool { return other == c })
	if len(s.calls[c.id]) == 0 {
		delete(s.calls, c.id)
	}
	s.cancelPrompts(func(p *prompt) bool { return p.call == c })
	s.emit(c.agent, &drivers.ToolResult{ID: c.id, Name: c.shown.Name, Failed: failed, Text: text})
	if c.onEnd != nil && !failed {
		c.onEnd()
	}
	if s.resting {
		s.reportTasks()
	}
}

// closeCalls fails the matching calls, which the agent will never end.
func (s *session) closeCalls(matches func(*call) bool) {
	for _, c := range s.openCalls() {
		if matches(c) {
			s.endCall(c, true, "")
		}
	}
}

func (s *session) openCalls() []*call {
	var all []*call
	for _, id := range slices.Sorted(maps.Keys(s.calls)) {
		all = append(all, s.calls[id]...)
	}
	return all
}
