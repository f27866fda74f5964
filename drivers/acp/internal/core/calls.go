package core

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// A Call is all that is known of an open tool call.
type Call struct {
	Agent, ID         string
	Name, Title, Kind string
	status            string
	Input             drivers.JSON
	locations         []string
	diffs             []diff
	// Note is the text that came with its description, and output the text
	// that has come since.
	Note, output string
	shown        drivers.ToolCall
	// clipped is set if a part of its description was too long to keep.
	clipped bool
	// Child is the subagent that it started, if a dialect has tied the two.
	Child string
	// onEnd, if set, runs once it has succeeded.
	onEnd func()
}

func (c *Call) merge(u *CallUpdate) {
	c.Name, c.Title, c.Kind = cmp.Or(u.Name, c.Name), cmp.Or(u.Title, c.Title), cmp.Or(u.Kind, c.Kind)
	if len(u.Input) > 0 && u.Input.Kind() != 'n' {
		c.Input = u.Input.Clone()
	}
	if len(u.locations) > 0 {
		c.locations = u.locations
	}
	if len(u.diffs) > 0 {
		c.diffs = u.diffs
	}
	if u.Title != "" && !u.Ended() {
		c.Note = u.Content
	}
}

func (c *Call) isRunningCommand() bool { return c.Kind == "execute" && c.status == "in_progress" }

// FindCall returns an agent's open call, or nil.
func (s *Session) FindCall(agent, id string) *Call {
	for _, c := range s.calls[id] {
		if c.Agent == agent {
			return c
		}
	}
	return nil
}

// OwnerOf finds whose call a request is about, since a subagent's requests
// come in the main agent's name. It gives none where several would fit.
func (s *Session) OwnerOf(id string, input drivers.JSON) *Call {
	candidates := s.calls[id]
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(c *Call) bool { return !bytes.Equal(c.Input, input) })
	}
	if len(candidates) != 1 {
		return nil
	}
	return candidates[0]
}

// UpdateCall starts, describes, extends or ends a call.
func (s *Session) UpdateCall(agent string, u *CallUpdate) *Call {
	c := s.FindCall(agent, u.ID)
	fresh := c == nil
	if fresh {
		c = &Call{Agent: agent, ID: u.ID}
		s.calls[u.ID] = append(s.calls[u.ID], c)
		s.CloseMessage(agent)
		if !u.Ended() {
			s.ModelProgressed(agent)
		}
	}
	c.status = cmp.Or(u.Status, c.status)
	if fresh || u.describes() {
		c.clipped = c.clipped || s.clipped
		c.merge(u)
		s.Show(c)
	}
	if output := u.readTerminal(); output != "" {
		s.Emit(agent, &drivers.ToolOutput{ID: c.ID, Text: output})
	}
	switch {
	case u.Ended():
		s.EndCall(c, u.Status != "completed" || u.ExitCode != 0, u.Result())
	case !fresh && u.Title == "":
		s.ExtendOutput(c, u.Content)
	}
	return c
}

// Show emits the call if its neutral form has changed.
func (s *Session) Show(c *Call) {
	if neutral := s.neutral(c); c.shown.Name == "" || !reflect.DeepEqual(neutral, &c.shown) {
		c.shown = *neutral
		s.Emit(c.Agent, neutral)
	}
}

func (s *Session) neutral(c *Call) *drivers.ToolCall {
	neutral := &drivers.ToolCall{ID: c.ID, Name: c.Name, Action: c.action(s.Spec.Dir), Input: c.Input}
	s.Dialect.DescribeCall(c, neutral)
	if neutral.Name == "" && c.Kind != "other" {
		neutral.Name = c.Kind
	}
	neutral.Name = cmp.Or(neutral.Name, c.Title, "tool")
	return neutral
}

// ExtendOutput emits what is new in the output so far. If the agent has cut the start
// off, the rest waits for the result.
func (s *Session) ExtendOutput(c *Call, output string) {
	if more, grown := strings.CutPrefix(output, c.output); grown && more != "" {
		c.output = output
		s.Emit(c.Agent, &drivers.ToolOutput{ID: c.ID, Text: more})
	} else {
		s.Emit(c.Agent, &drivers.Alive{})
	}
}

func (s *Session) EndCall(c *Call, failed bool, text string) {
	s.calls[c.ID] = slices.DeleteFunc(s.calls[c.ID], func(other *Call) bool { return other == c })
	if len(s.calls[c.ID]) == 0 {
		delete(s.calls, c.ID)
	}
	s.cancelPrompts(func(p *Prompt) bool { return p.OpenCall == c })
	s.Emit(c.Agent, &drivers.ToolResult{ID: c.ID, Name: c.shown.Name, Failed: failed, Text: text})
	if c.onEnd != nil && !failed {
		c.onEnd()
	}
	if s.BetweenTurns {
		s.reportTasks()
	}
}

// closeCalls fails the matching calls, which the agent will never end.
func (s *Session) closeCalls(matches func(*Call) bool) {
	for _, c := range s.OpenCalls() {
		if matches(c) {
			s.EndCall(c, true, "")
		}
	}
}

func (s *Session) OpenCalls() []*Call {
	var all []*Call
	for _, id := range slices.Sorted(maps.Keys(s.calls)) {
		all = append(all, s.calls[id]...)
	}
	return all
}
