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

// A callUpdate tells of a tool call. Fields that are present replace what was known.
type callUpdate struct {
	ID        string       `json:"toolCallId"`
	Title     string       `json:"title"`
	Kind      string       `json:"kind"`
	Status    string       `json:"status"`
	Content   drivers.JSON `json:"content"`
	Locations []location   `json:"locations"`
	Input     drivers.JSON `json:"rawInput"`
	Output    drivers.JSON `json:"rawOutput"`
	Meta      drivers.JSON `json:"_meta"`

	// name is the tool's own, and exitCode its command's, if a dialect knows.
	name     string
	exitCode int
}

type location struct {
	Path string `json:"path"`
}

// callContent is text or a diff.
type callContent struct {
	Type    string    `json:"type"`
	Content textBlock `json:"content"`
	Path    string    `json:"path"`
	OldText string    `json:"oldText"`
	NewText string    `json:"newText"`
}

func (u *callUpdate) ended() bool { return u.Status == "completed" || u.Status == "failed" }

// split returns the text and the diffs in the update's content.
func (u *callUpdate) split() (text string, diffs []callContent) {
	var texts []string
	for _, item := range peek[[]callContent](u.Content) {
		if item.Type == "diff" {
			diffs = append(diffs, item)
		} else if item.Content.Text != "" {
			texts = append(texts, item.Content.Text)
		}
	}
	return strings.Join(texts, "\n"), diffs
}

// result returns what a call that has ended gave back.
func (u *callUpdate) result() string {
	text, _ := u.split()
	output := peek[struct {
		Message string `json:"message"`
		Error   string `json:"error"`
	}](u.Output)
	return cmp.Or(text, output.Message, output.Error, peek[string](u.Output))
}

// A call is all that is known of an open tool call.
type call struct {
	agent, id         string
	name, title, kind string
	input             drivers.JSON
	locations         []location
	diffs             []callContent
	// note is the text that came with its description, and output the text
	// that has come since.
	note, output string
	shown        drivers.ToolCall
	// child is the subagent that it started, if a dialect has tied the two.
	child string
}

func (c *call) merge(u *callUpdate) {
	c.name, c.title, c.kind = cmp.Or(u.name, c.name), cmp.Or(u.Title, c.title), cmp.Or(u.Kind, c.kind)
	if len(u.Input) > 0 && u.Input.Kind() != 'n' {
		c.input = u.Input
	}
	if len(u.Locations) > 0 {
		c.locations = u.Locations
	}
	text, diffs := u.split()
	if len(diffs) > 0 {
		c.diffs = diffs
	}
	if u.Title != "" && !u.ended() {
		c.note = text
	}
}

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
	c.merge(u)
	s.show(c)
	switch text, _ := u.split(); {
	case u.ended():
		s.endCall(c, u.Status == "failed" || u.exitCode != 0, u.result())
	case !fresh && u.Title == "":
		s.feed(c, text)
	}
	return c
}

// show emits the call if its neutral form has changed.
func (s *session) show(c *call) {
	if neutral := s.neutral(c); !reflect.DeepEqual(neutral, c.shown) {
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
