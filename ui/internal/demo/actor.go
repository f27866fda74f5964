package demo

import (
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// An actor plays one agent of a story.
type actor struct {
	*wire
	speed float64
	who   attribution
	// cached is the size of its made-up context, in tokens.
	cached int64
}

type attribution struct {
	ID             string `json:"id"`
	Role           string `json:"role"`
	ParentID       string `json:"parentId,omitempty"`
	SpawnToolUseID string `json:"spawnToolUseId,omitempty"`
	Name           string `json:"name,omitempty"`
	Model          string `json:"model,omitempty"`
}

// beat is the pause before each thing that an actor says or does.
const beat = 400 * time.Millisecond

func (a *actor) pause(d time.Duration) { time.Sleep(time.Duration(float64(d) / a.speed)) }

func (a *actor) progress(kind string, payload any) {
	a.send(object{"type": "progress", "id": a.newID(), "kind": kind, "agent": a.who, "payload": payload})
}

// consider takes the time and the tokens of a model call that writes text. As
// with a real model, each call reads from the cache what the last ones put there.
func (a *actor) consider(text string) {
	a.pause(beat)
	size := int64(len(text))
	usage := drivers.Usage{Input: 40 + size, Output: 90 + 2*size, CacheRead: a.cached, CacheCreation: 300 + 3*size}
	if a.cached == 0 {
		usage.CacheCreation += 5200 // the system prompt
	}
	a.cached += usage.CacheCreation
	a.progress("usage", usage)
}

func (a *actor) think(text string) {
	a.consider(text)
	a.progress("reasoning", object{"text": text})
}

func (a *actor) say(text string) {
	a.consider(text)
	a.progress("agent-message", object{"text": text})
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
		c := a.start("Agent", object{"description": t.name, "prompt": t.prompt})
		child := &actor{wire: a.wire, speed: a.speed, who: attribution{
			ID: "agent-" + c.id, Role: "subagent", ParentID: a.who.ID, SpawnToolUseID: c.id, Name: t.name, Model: "scripted",
		}}
		a.progress("agent-spawn", object{"agent": child.who, "prompt": t.prompt})
		children.Go(func() {
			report := t.play(child)
			child.say(report)
			c.end(report, false)
			a.progress("agent-completed", object{"agentId": child.who.ID, "status": "completed"})
		})
	}
	children.Wait()
}

// ask returns the label that was chosen, or whatever else came back.
func (a *actor) ask(header, question string, choices ...drivers.Choice) string {
	a.consider(question)
	return a.interrupt(object{
		"kind": "ask", "agent": a.who, "question": question,
		"context": object{"questions": []object{{"header": header, "options": choices}}},
	}).Text
}
