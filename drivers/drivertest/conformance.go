package drivertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

// Conform runs subject through the stories that every driver must get right,
// each as a subtest. Those that the driver's capabilities or the agent's tools
// rule out are left out.
func Conform(t *testing.T, subject Subject) {
	can, agent := subject.Driver.Describe().Capabilities, subject.Agent
	approves := can.Approvals && agent.Shell != nil
	for _, story := range []struct {
		name    string
		applies bool
		tell    func(*testing.T, Subject)
	}{
		{"reply", true, replyStory},
		{"approve", approves, approveStory},
		{"deny", approves, denyStory},
		{"question", can.Questions && agent.Ask != nil, questionStory},
		{"fan-out", approves && can.Subagents && agent.Spawn != nil, fanOutStory},
		{"stop", approves, stopStory},
		{"crash", true, crashStory},
	} {
		if story.applies {
			t.Run(story.name, func(t *testing.T) { story.tell(t, subject) })
		}
	}
}

const lastWords = "That is all from me."

// create is a command that no agent takes to be safe, as some do `touch`.
func create(name string) string { return "echo made | tee " + name }

// priced gives every turn a different cost, so that no figure that is counted
// twice, lost or put on the wrong agent can come out right.
func priced(script Script) Script {
	scale := int64(1)
	for _, turns := range script {
		for i := range turns {
			turns[i].Usage = drivers.Usage{Input: 11 * scale, Output: 2 * scale, CacheRead: 5 * scale, CacheCreation: 3 * scale}
			scale *= 2
		}
	}
	return script
}

func replyStory(t *testing.T, subject Subject) {
	r := Start(t, subject, priced(Script{MainMarker: {{Text: lastWords}}}))
	if _, prompt := r.Next(); prompt != nil {
		t.Fatal("a plain reply raised a prompt")
	}
	r.checkEnding(subject)
}

func approveStory(t *testing.T, subject Subject) {
	r := Start(t, subject, priced(Script{MainMarker: {Call(subject.Agent.Shell(create("yes.txt"))), {Text: lastWords}}}))
	prompt := r.awaitApproval("yes.txt")
	must(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	r.awaitDone()
	if !r.Exists("yes.txt") {
		t.Error("the approved command did not run")
	}
	calls, results := Of[*drivers.ToolCall](r.Sink, drivers.Main), Of[*drivers.ToolResult](r.Sink, drivers.Main)
	if len(calls) == 0 || len(results) != 1 || results[0].ID != calls[0].ID || results[0].Failed {
		t.Error("want a call, and one result of it that is no failure")
	}
	r.checkEnding(subject)
}

func denyStory(t *testing.T, subject Subject) {
	const reason = "the lighthouse keeper objects"
	r := Start(t, subject, priced(Script{MainMarker: {Call(subject.Agent.Shell(create("no.txt"))), {Text: lastWords}}}))
	prompt := r.awaitApproval("no.txt")
	must(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Denied, Reason: reason}))
	r.awaitDone()
	if r.Exists("no.txt") {
		t.Error("the denied command ran")
	}
	if !r.heard(reason) {
		t.Error("the reason did not reach the model")
	}
	r.checkEnding(subject)
}

func questionStory(t *testing.T, subject Subject) {
	// The reply is none of the choices, or the question itself would hold it.
	const reply = "ultramarine"
	asked := drivers.Question{Header: "Colour", Text: "Which colour?", Choices: []drivers.Choice{
		{Label: "Red", Description: "Warm"}, {Label: "Green", Description: "Cool"},
	}}
	r := Start(t, subject, priced(Script{MainMarker: {Call(subject.Agent.Ask(asked)), Call(subject.Agent.Ask(asked)), {Text: lastWords}}}))
	for _, answer := range []drivers.Answer{{Outcome: drivers.Answered, Replies: [][]string{{reply}}}, {Outcome: drivers.Denied}} {
		_, prompt := r.Next()
		if prompt == nil || prompt.Type != drivers.Ask || len(prompt.Questions) != 1 {
			t.Fatalf("got %+v, want one question", prompt)
		}
		shown := prompt.Questions[0]
		if shown.Text != asked.Text || !slices.EqualFunc(shown.Choices, asked.Choices, func(a, b drivers.Choice) bool { return a.Label == b.Label }) {
			t.Errorf("the question reads %+v, want %+v", shown, asked)
		}
		must(t, r.Answer(prompt.ID, answer))
	}
	r.awaitDone()
	if !r.heard(reply) {
		t.Error("the answer did not reach the model")
	}
	r.checkEnding(subject)
}

// FanOut is a script in which the main agent spawns alpha and beta, and beta
// spawns gamma if the agent nests. Each subagent follows the marker of its
// name and asks to create NAME.txt. No two turns cost the same.
func FanOut(agent Agent) Script {
	delegate := func(names ...string) []Turn {
		var spawns Turn
		for _, name := range names {
			spawns.Tools = append(spawns.Tools, agent.Spawn(name, "@@"+name))
		}
		if agent.Join == nil {
			return []Turn{spawns}
		}
		return append([]Turn{spawns}, agent.Join(len(names))...)
	}
	work := func(name string) []Turn {
		return []Turn{Call(agent.Shell(create(name + ".txt"))), {Text: name + " has finished."}}
	}
	script := Script{
		MainMarker: append(delegate("alpha", "beta"), Turn{Text: lastWords}),
		"@@alpha":  work("alpha"),
		"@@beta":   work("beta"),
	}
	if agent.Nests {
		script["@@beta"], script["@@gamma"] = append(delegate("gamma"), work("beta")...), work("gamma")
	}
	return priced(script)
}

func fanOutStory(t *testing.T, subject Subject) {
	parents := map[string]string{"alpha": "main", "beta": "main"}
	if subject.Agent.Nests {
		parents["gamma"] = "beta"
	}
	r := Start(t, subject, FanOut(subject.Agent))
	ids := map[string]string{"main": drivers.Main}
	r.Finish(func(agentID string, prompt *drivers.Prompt) drivers.Answer {
		for name := range parents {
			if asksFor(prompt, name+".txt") {
				ids[name] = agentID
			}
		}
		if asksFor(prompt, "alpha.txt") {
			return drivers.Answer{Outcome: drivers.Denied}
		}
		return drivers.Answer{Outcome: drivers.Approved}
	})
	for name, parent := range parents {
		id := ids[name]
		if id == drivers.Main {
			t.Errorf("no subagent asked for %s.txt", name)
			continue
		}
		if spawns := Of[*drivers.Spawn](r.Sink, id); len(spawns) == 0 || spawns[0].Parent != ids[parent] {
			t.Errorf("%s (%s) was not announced as a child of %s", name, id, parent)
		}
		if len(Of[*drivers.Completed](r.Sink, id)) == 0 {
			t.Errorf("%s (%s) never completed", name, id)
		}
		if ran, approved := r.Exists(name+".txt"), name != "alpha"; ran != approved {
			t.Errorf("the command of %s: ran is %t, approved is %t", name, ran, approved)
		}
		if !subject.Agent.PooledTokens {
			r.checkTokens(subject, id, "@@"+name)
		}
	}
	if subject.Agent.PooledTokens {
		r.checkPooledTokens()
	}
	r.checkEnding(subject)
}

func stopStory(t *testing.T, subject Subject) {
	r := Start(t, subject, Script{MainMarker: {Call(subject.Agent.Shell(create("never.txt"))), {Text: lastWords}}})
	r.awaitApproval("never.txt")
	r.Close()
	emitted := len(r.Events())
	r.checkNothingLeft()
	r.Close()
	if r.Exists("never.txt") {
		t.Error("stopping let the command run")
	}
	if late := r.Events()[emitted:]; len(late) > 0 {
		t.Errorf("emitted after Close: %v", late)
	}
}

func crashStory(t *testing.T, subject Subject) {
	r := Start(t, subject, Script{MainMarker: {{Text: lastWords, Hold: make(chan struct{})}}})
	Await[*drivers.Ready](t, r.Sink)
	r.Until(t, "a call to the model", func() bool { return r.Model == nil || r.Model.Heard(MainMarker) })
	r.Kill()
	if _, failure := Await[*drivers.Failure](t, r.Sink); failure.Reason == "" {
		t.Error("the failure gives no reason")
	}
	r.Close()
	r.checkNothingLeft()
	if len(All[*drivers.Done](r.Sink)) > 0 {
		t.Error("a killed agent was reported as done")
	}
}

func asksFor(prompt *drivers.Prompt, file string) bool {
	return prompt.Type == drivers.Approve && prompt.Call != nil &&
		prompt.Call.Action.Kind == drivers.Run && strings.Contains(prompt.Call.Action.Command, create(file))
}

func (r *Run) awaitApproval(file string) *drivers.Prompt {
	r.t.Helper()
	agentID, prompt := r.Next()
	if prompt == nil || agentID != drivers.Main || !asksFor(prompt, file) {
		r.t.Fatalf("got %+v from %q, want the main agent to ask for %q", prompt, agentID, create(file))
	}
	if r.Exists(file) {
		r.t.Fatal("the command ran before it was approved")
	}
	return prompt
}

func (r *Run) awaitDone() {
	r.t.Helper()
	if _, prompt := r.Next(); prompt != nil {
		r.t.Fatalf("one prompt too many: %+v", prompt)
	}
}

// checkEnding holds for every session that has run to its end.
func (r *Run) checkEnding(subject Subject) {
	r.t.Helper()
	if said := r.Said(drivers.Main); !strings.Contains(said, lastWords) {
		r.t.Errorf("the main agent said %q, want it to get as far as %q", said, lastWords)
	}
	r.checkTokens(subject, drivers.Main, MainMarker)
	r.Close()
	r.checkNothingLeft()

	var milestones []string
	for _, event := range r.Events() {
		switch event.Body.(type) {
		case *drivers.Ready, *drivers.Prompt, *drivers.Done, *drivers.Failure:
			milestones = append(milestones, event.Body.Kind())
		}
	}
	if milestones[0] != "ready" || slices.Index(milestones, "done") != len(milestones)-1 || slices.Contains(milestones, "failure") {
		r.t.Errorf("got %v, want ready first, one done last and no failure", milestones)
	}
}

func (r *Run) checkTokens(subject Subject, agentID, marker string) {
	r.t.Helper()
	if spent, billed := r.Spent(agentID), r.billed(marker); subject.Driver.Describe().Capabilities.Usage && spent != billed {
		r.t.Errorf("agent %q spent %+v, but %s was billed %+v", agentID, spent, marker, billed)
	}
}

func (r *Run) checkPooledTokens() {
	r.t.Helper()
	var billed, total drivers.Usage
	for marker := range r.script {
		billed = billed.Plus(r.billed(marker))
	}
	for _, totals := range All[*drivers.Totals](r.Sink) {
		if totals.Usage != nil {
			total = *totals.Usage
		}
	}
	if total != billed && !slices.ContainsFunc(All[*drivers.Spend](r.Sink), func(s *drivers.Spend) bool { return s.Partial }) {
		r.t.Errorf("the totals are %+v and claim to be whole, but %+v was billed", total, billed)
	}
}

func (r *Run) checkNothingLeft() {
	r.t.Helper()
	if left := r.workspaceProcesses(); len(left) > 0 {
		r.t.Errorf("processes are left in the workspace: %v", left)
	}
}
