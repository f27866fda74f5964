package stories

import (
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/ui/internal/screentest"
)

// In these stories a conversation with a vendor's own program outlives its
// terminals and its engine. Only the model is scripted.

func withEachVendor(t *testing.T, story func(*testing.T, dt.Agent)) {
	t.Helper()
	t.Parallel()
	for _, agent := range []dt.Agent{dt.ClaudeCode, dt.Codex} {
		t.Run(agent.Driver, func(t *testing.T) { story(t, agent) })
	}
}

// installed returns a machine on which the agent follows a script, and a case
// file that has no cases and denies rm.
func installed(t *testing.T, agent dt.Agent, script dt.Script) (*machine, *dt.Model) {
	t.Helper()
	p, model := project(t, ""), dt.NewModel(t, script)
	config := agent.Offline(t, model.URL, dt.TempDir(t))
	entry := object{"env": config.Env}
	if config.Model != "" {
		entry["model"] = config.Model
	}
	file, err := json.Marshal(object{
		"agents": object{agent.Driver: entry}, "defaults": object{"agent": agent.Driver, "start_timeout": "5m"},
		"rules": []object{{"deny": object{"command": "rm *", "reason": "nothing is deleted here"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	p.Write("fanloft.yaml", string(file))
	return newMachine(t, p), model
}

// converse starts a conversation in a terminal, and accepts the case file.
func (m *machine) converse() *screentest.Operator {
	m.t.Helper()
	return m.Start("new", dt.MainMarker).See("Use it?").Burst("y\r")
}

// priced gives each turn of a script a cost of its own.
func priced(script dt.Script) dt.Script {
	n := int64(1)
	for _, turns := range script {
		for i := range turns {
			turns[i].Usage, n = drivers.Usage{Input: 10 * n, Output: n}, 2*n
		}
	}
	return script
}

func TestAWorkingDay(t *testing.T) {
	t.Parallel()
	for name, endEngine := range map[string]func(*machine, string, *screentest.Operator){
		"stop": func(m *machine, run string, _ *screentest.Operator) { m.fanloft("stop", run) },
		"kill": func(m *machine, _ string, op *screentest.Operator) {
			m.kill(m.engine(), syscall.SIGKILL)
			op.See("engine was killed")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withEachVendor(t, func(t *testing.T, agent dt.Agent) { workingDay(t, agent, endEngine) })
		})
	}
}

func workingDay(t *testing.T, agent dt.Agent, endEngine func(*machine, string, *screentest.Operator)) {
	delegate := []dt.Turn{dt.Call(agent.Spawn("scout", "@@scout"))}
	if agent.Join != nil {
		delegate = append(delegate, agent.Join(1)...)
	}
	m, model := installed(t, agent, priced(dt.Script{
		dt.MainMarker: append(delegate, dt.Call(agent.Shell("touch first")), dt.Turn{Text: "That is all for today."}),
		"@@scout":     {dt.Call(agent.Shell("echo once >>count")), {Text: "Counted."}},
		"@@tomorrow":  {dt.Call(agent.Shell("rm first")), dt.Call(agent.Shell("touch first")), dt.Call(agent.Shell("mkdir second")), {Text: "Good morning."}},
	}))

	// The terminal closes while a subagent asks.
	op := m.converse().See("$ *echo once")
	op.HangUp()
	op.Exits(129)
	id := m.prompt("echo once")
	run, _, _ := strings.Cut(id, ".")
	m.lists(run, "waiting")

	// Two others answer at once, and differently.
	desk, phone := m.Start("watch", run), m.Start("attach", run)
	desk.See("$ *echo once")
	phone.See("$ *echo once")
	engine := m.engine()
	m.kill(engine, syscall.SIGSTOP) // so that neither screen hears of the other's answer in time
	desk.Answer("y").SeeNo("wants to run", "About to")
	phone.Answer("n").SeeNo("wants to run", "About to")
	m.kill(engine, syscall.SIGCONT)
	var outcome string
	m.Until("the later screen to learn of the earlier", func() bool {
		if phone.Shows("was approved by you (pts/") {
			outcome = "approved"
		} else if desk.Shows("was denied by you (pts/") {
			outcome = "denied"
		}
		return outcome != ""
	})
	m.prompt("touch first")
	if got := m.Read("count"); got != map[string]string{"approved": "once\n"}[outcome] {
		t.Errorf("the command was %s, and left %q", outcome, got)
	}
	m.refuses("it was "+outcome, "answer", id, "--approve")

	// A rule for this conversation, and then the end of the day.
	desk.See("$ *touch first").Answer("a").See("touch").Press("enter")
	phone.See("That is all for today.", "your turn").Press("q").Exits(0).See("Still running")
	m.lists(run, "idle")
	endEngine(m, run, desk)
	desk.Press("q").Exits(0)
	m.awaitNothingLeft()

	op = m.Start("watch", run).See("That is all for today.").Press("m").Submit("@@tomorrow")
	m.fanloft("answer", m.prompt("mkdir second"), "--approve")
	op.See("Good morning.")
	c := document[shownRun](m, "wait", run).Cases[0]
	m.lists(run, "idle")
	var outcomes []string
	for _, prompt := range c.Interrupts {
		outcomes = append(outcomes, prompt.Outcome)
	}
	if want := []string{outcome, "approved", "denied", "approved", "approved"}; !slices.Equal(outcomes, want) || !m.Exists("second") {
		t.Errorf("the prompts were %v, want %v", outcomes, want)
	}
	if c.Usage != model.Billed() {
		t.Errorf("the conversation shows %+v, and was billed %+v", c.Usage, model.Billed())
	}
	requests := model.Requests()
	if !strings.Contains(requests[len(requests)-1].Body, "That is all for today.") {
		t.Error("the model has forgotten yesterday")
	}
}

func TestAConversationGoesOnAfterAKillInMidTurn(t *testing.T) {
	withEachVendor(t, func(t *testing.T, agent dt.Agent) {
		m, model := installed(t, agent, priced(dt.Script{
			dt.MainMarker: {dt.Call(agent.Shell("touch before")), dt.Call(agent.Shell("touch unanswered"))},
			"@@again":     {dt.Call(agent.Shell("touch after")), {Text: "Recovered."}},
		}))
		op := m.converse().See("$ *touch before").Answer("y").See("$ *touch unanswered")
		lost := m.prompt("touch unanswered")
		run, _, _ := strings.Cut(lost, ".")
		m.kill(m.engine(), syscall.SIGKILL)
		op.See("engine was killed").SeeNo("wants to run")
		m.lists(run, "interrupted")

		m.fanloft("send", run, "@@again")
		op.See("$ *touch after")
		m.refuses("no longer waiting", "answer", lost, "--approve")
		op.Answer("y").See("Recovered.")
		c := document[shownRun](m, "wait", run).Cases[0]
		if m.Exists("unanswered") || !m.Exists("after") {
			t.Errorf("the prompts were %v", c.Interrupts)
		}
		if got, billed := c.Usage.Total(), model.Billed().Total(); got > billed || got <= model.Billed("@@again").Total() {
			t.Errorf("the conversation shows %d tokens, and was billed %d", got, billed)
		}
	})
}

func TestMessagesAtOnceAllReachAStoppedConversation(t *testing.T) {
	withEachVendor(t, func(t *testing.T, agent dt.Agent) {
		m, model := installed(t, agent, dt.Script{dt.MainMarker: {{Text: "Ready."}}})
		m.converse().See("Ready.", "your turn").HangUp()
		run := document[[]listedRun](m, "ls")[0].ID
		m.fanloft("stop", run)

		messages := []string{"add a cache", "add a test", "add a flag"}
		var senders sync.WaitGroup
		for _, message := range messages {
			senders.Go(func() {
				if output, err := m.Command("fanloft", "send", run, message).CombinedOutput(); err != nil {
					t.Errorf("%s: %v: %s", message, err, output)
				}
			})
		}
		senders.Wait()
		m.fanloft("wait", run)
		requests := model.Requests()
		for _, message := range messages {
			if !strings.Contains(requests[len(requests)-1].Body, message) {
				t.Errorf("the model was not told to %s", message)
			}
		}
		m.fanloft("stop", run)
	})
}

func TestADevServerLivesUntilTheConversationIsStopped(t *testing.T) {
	withEachVendor(t, func(t *testing.T, agent dt.Agent) {
		serve := agent.Shell("sh server.sh")
		if input := serve.Input.(dt.Object); agent.Driver == dt.Codex.Driver {
			input["yield_time_ms"] = 250
		} else {
			input["run_in_background"] = true
		}
		m, _ := installed(t, agent, dt.Script{dt.MainMarker: {dt.Call(serve), {Text: "It is up."}}, "@@more": {{Text: "Still here."}}})
		m.Write("server.sh", "exec sleep 601")
		op := m.converse().See("$ *sh server.sh").Answer("y").See("It is up.", "your turn")
		op.HangUp()
		var server []int
		m.Until("the server", func() bool { server = m.running("sleep 601"); return len(server) == 1 })

		run := document[[]listedRun](m, "ls")[0].ID
		m.fanloft("send", run, "@@more")
		m.fanloft("wait", run)
		m.fanloft("prune", "--keep", "0", "--yes")
		m.refuses("still running", "prune", "--yes", run)
		if now := m.running("sleep 601"); !slices.Equal(now, server) || !strings.Contains(m.fanloft("show", "--markdown", run), "Still here.") {
			t.Fatalf("the server was %v, and after another turn is %v", server, now)
		}
		m.fanloft("stop", run)
		if len(m.running("sleep 601")) > 0 {
			t.Error("the server outlived stop")
		}
	})
}
