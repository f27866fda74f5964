package demo

import (
	"context"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

const (
	// thinkingTime is the pause before each thing that an actor says or does.
	thinkingTime = 400 * time.Millisecond
	// The sizes of the made-up model's context and of its system prompt, in tokens.
	contextSize, systemPrompt = 64_000, 5200
)

// An actor plays one agent for one turn. Once that has been interrupted, the actor
// waits for nothing, begins nothing and is denied everything, so its story runs out.
type actor struct {
	*session
	turn context.Context
	id   string
	// cached is the size of its made-up context, in tokens.
	cached int64
}

func (a *actor) pause(d time.Duration) {
	select {
	case <-time.After(time.Duration(float64(d) / a.speed)):
	case <-a.turn.Done():
	}
}

// emit reports whether the turn was still going on.
func (a *actor) emit(body drivers.Body) bool {
	if a.turn.Err() != nil {
		return false
	}
	a.sink.Emit(a.id, body)
	return true
}

// finish ends what the actor began, also if its turn has been interrupted since.
func (a *actor) finish(usual, interrupted drivers.Body) {
	if !a.emit(usual) {
		a.sink.Emit(a.id, interrupted)
	}
}

// consider takes the time and the tokens of a model call that writes text. As
// with a real model, each call reads from the cache what the last ones put there.
func (a *actor) consider(text string) {
	a.pause(thinkingTime)
	size := int64(len(text))
	usage := drivers.Usage{Input: 40 + size, Output: 90 + 2*size, CacheRead: a.cached, CacheCreation: 300 + 3*size}
	if a.cached == 0 {
		usage.CacheCreation += systemPrompt
	}
	a.cached += usage.CacheCreation
	a.emit(&drivers.Spend{Usage: usage, Model: a.current().Model})
	a.emit(&drivers.Context{Used: a.cached, Size: contextSize})
}

func (a *actor) think(text string) {
	a.consider(text)
	a.emit(&drivers.Message{Thinking: true, Text: text})
}

func (a *actor) say(text string) {
	a.consider(text)
	a.emit(&drivers.Message{Text: text})
}

// plan shows a to-do list of which the first steps are done.
func (a *actor) plan(done int, texts []string) {
	steps := make([]drivers.Step, len(texts))
	for i, text := range texts {
		steps[i] = drivers.Step{Text: text, Done: i < done, Active: i == done}
	}
	a.emit(&drivers.Plan{Steps: steps})
}

// A task is work for a subagent. Its play returns the subagent's report.
type task struct {
	name, prompt string
	play         func(*actor) string
}

// delegate plays the tasks side by side, and waits for all of them.
func (a *actor) delegate(tasks ...task) {
	a.consider(tasks[0].prompt)
	var children sync.WaitGroup
	for _, t := range tasks {
		c := a.start("Agent", drivers.Action{Kind: drivers.Delegate, Text: t.prompt})
		child := &actor{session: a.session, turn: a.turn, id: "agent-" + c.ID}
		if !child.emit(&drivers.Spawn{Parent: a.id, CallID: c.ID, Name: t.name, Model: a.current().Model, Prompt: t.prompt}) {
			c.end("", true)
			break
		}
		children.Go(func() {
			report := t.play(child)
			child.say(report)
			child.finish(&drivers.Completed{Status: drivers.AgentCompleted, Result: report}, &drivers.Completed{Status: drivers.AgentCancelled})
			c.end(report, false)
		})
	}
	children.Wait()
}

// prompt waits for the answer.
func (a *actor) prompt(p drivers.Prompt) drivers.Answer {
	p.ID = a.newID()
	answered := a.expect(p.ID)
	a.emit(&p)
	select {
	case answer := <-answered:
		return answer
	case <-a.turn.Done():
		return drivers.Answer{Outcome: drivers.Denied}
	}
}

// ask returns the label that was chosen or what was typed, or "" if the question was declined.
func (a *actor) ask(header, question string, choices ...drivers.Choice) string {
	a.consider(question)
	answer := a.prompt(drivers.Prompt{Type: drivers.Ask, Questions: []drivers.Question{{Header: header, Text: question, Choices: choices}}})
	if len(answer.Replies) == 0 || len(answer.Replies[0]) == 0 {
		return ""
	}
	return answer.Replies[0][0]
}
