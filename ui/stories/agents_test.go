package stories

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/ui/internal/screentest"
	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

// In these stories the agents are the vendors' own programs, and only the model
// is scripted.

// A team is a case file of real agents: a case for each, named after its driver.
type team struct {
	*screentest.Project
	t      *testing.T
	agents object
	cases  []object
}

func newTeam(t *testing.T) *team {
	t.Helper()
	return &team{Project: project(t, ""), t: t, agents: object{}}
}

// hire adds an agent and its case, which works in the folder of its name.
func (tm *team) hire(agent dt.Agent, script dt.Script) *dt.Model {
	tm.t.Helper()
	model := dt.NewModel(tm.t, script)
	config := agent.Offline(tm.t, model.URL, dt.TempDir(tm.t))
	entry := object{"env": config.Env}
	if config.Model != "" {
		entry["model"] = config.Model
	}
	tm.agents[agent.Driver] = entry
	tm.Write(filepath.Join(agent.Driver, "README"), "A project.\n")
	tm.cases = append(tm.cases, object{"id": agent.Driver, "agent": agent.Driver, "cwd": agent.Driver, "prompt": dt.MainMarker, "start_timeout": "5m"})
	return model
}

func (tm *team) start() *screentest.Operator {
	tm.t.Helper()
	// Grok alone asks before it starts a subagent.
	rules := []object{{"allow": object{"tool": "spawn_subagent"}}}
	file, err := json.Marshal(object{"agents": tm.agents, "rules": rules, "cases": tm.cases})
	if err != nil {
		tm.t.Fatal(err)
	}
	tm.Write("fanloft.yaml", string(file))
	return tm.Start("run")
}

// A shownCase is the part of show --json that these stories check.
type shownCase struct {
	ID      string        `json:"id"`
	Usage   drivers.Usage `json:"usage"`
	Persona struct {
		Usage drivers.Usage `json:"usage"`
	} `json:"persona"`
	Agents []struct {
		ID     string        `json:"id"`
		Parent string        `json:"parentId"`
		Usage  drivers.Usage `json:"usage"`
	} `json:"agents"`
	Interrupts []struct {
		ID      string `json:"id"`
		Agent   string `json:"agentId"`
		Outcome string `json:"outcome"`
	} `json:"interrupts"`
}

// finish quits once every case is done, and reads the run back.
func (tm *team) finish(op *screentest.Operator) []shownCase {
	tm.t.Helper()
	op.See(fmt.Sprintf("✓ %d done", len(tm.cases))).Press("q").Exits(0)
	var run struct {
		Cases []shownCase `json:"cases"`
	}
	if err := json.Unmarshal([]byte(tm.Output("fanloft", "show", "--json")), &run); err != nil {
		tm.t.Fatal(err)
	}
	return run.Cases
}

func (tm *team) wantFiles(agent dt.Agent, files map[string]bool) {
	tm.t.Helper()
	for name, want := range files {
		if tm.Exists(filepath.Join(agent.Driver, name)) != want {
			tm.t.Errorf("%s: whether %s exists should be %t", agent.Driver, name, want)
		}
	}
}

var fanOutCard = regexp.MustCompile(`╭ ◆ (?:\d+ of \d+ · )?(\S+) › .* wants to run.*\n(?:│.*\n)*?│ \$ .*?(\w+\.txt)`)

// answerFanOut denies the commands of the alphas and approves the rest, in
// whatever order they come.
func answerFanOut(op *screentest.Operator, prompts int) {
	answered := map[string]bool{}
	for range prompts {
		var card string
		op.Expect("another card", func(s console.Screen) bool {
			match := fanOutCard.FindStringSubmatch(s.Text)
			if match != nil {
				card = match[1] + " " + match[2]
			}
			return match != nil && !answered[card]
		})
		if answered[card] = true; strings.HasSuffix(card, "alpha.txt") {
			op.Answer("n")
		} else {
			op.Answer("y")
		}
	}
}

// wantBilled compares the tokens of a case, and of each of its agents, with the
// model's ledger. No two markers of a fan-out cost the same.
func wantBilled(t *testing.T, c shownCase, model *dt.Model, script dt.Script) (markers map[string]string) {
	t.Helper()
	if c.Usage != model.Billed() {
		t.Errorf("%s shows %+v, and was billed %+v", c.ID, c.Usage, model.Billed())
	}
	markers, unclaimed := map[string]string{}, slices.Sorted(maps.Keys(script))
	for _, agent := range c.Agents {
		i := slices.IndexFunc(unclaimed, func(marker string) bool { return model.Billed(marker) == agent.Usage })
		if i < 0 {
			t.Errorf("%s: agent %s shows %+v, which nobody was billed", c.ID, agent.ID, agent.Usage)
			continue
		}
		markers[agent.ID] = unclaimed[i]
		unclaimed = slices.Delete(unclaimed, i, i+1)
	}
	if len(unclaimed) > 0 || markers[c.Agents[0].ID] != dt.MainMarker {
		t.Errorf("%s: the agents show the bills of %v, and none those of %v", c.ID, markers, unclaimed)
	}
	for _, prompt := range c.Interrupts {
		if (prompt.Outcome == "denied") != (markers[prompt.Agent] == "@@alpha") {
			t.Errorf("%s: the agent with the bill of %s was %s", c.ID, markers[prompt.Agent], prompt.Outcome)
		}
	}
	return markers
}

func TestClaudeCodeFansOut(t *testing.T) {
	tm, script := newTeam(t), dt.FanOut(dt.ClaudeCode)
	model := tm.hire(dt.ClaudeCode, script)
	op := tm.start()

	op.See("2 need you", "◆ alpha", "▾ ◇ beta", "└ ◆ gamma", "─ * asks · ctx *%")
	answerFanOut(op, 3)
	c := tm.finish(op)[0]
	tm.wantFiles(dt.ClaudeCode, map[string]bool{"alpha.txt": false, "beta.txt": true, "gamma.txt": true})
	markers, parents := wantBilled(t, c, model, script), map[string]string{}
	for _, agent := range c.Agents[1:] {
		parents[markers[agent.ID]] = markers[agent.Parent]
	}
	if want := map[string]string{"@@alpha": "@@main", "@@beta": "@@main", "@@gamma": "@@beta"}; !maps.Equal(parents, want) {
		t.Errorf("the tree is %v, want %v", parents, want)
	}
}

var vendors = []dt.Agent{dt.ClaudeCode, dt.Codex, dt.Grok, dt.OpenCode}

func TestFourVendorsShareOneInbox(t *testing.T) {
	tm, prompts := newTeam(t), 0
	var models []*dt.Model
	for _, agent := range vendors {
		models = append(models, tm.hire(agent, dt.FanOut(agent)))
		prompts += len(dt.FanOut(agent)) - 1
	}
	op := tm.start()

	op.See("4 running").Press("i").See("Inbox")
	for _, agent := range vendors {
		op.See("│ *:* " + agent.Driver + " › * .txt")
	}
	answerFanOut(op, prompts)
	for i, c := range tm.finish(op) {
		tm.wantFiles(vendors[i], map[string]bool{"alpha.txt": false, "beta.txt": true, "gamma.txt": vendors[i].Nests})
		wantBilled(t, c, models[i], dt.FanOut(vendors[i]))
	}
}

func TestRealSiblingsAreAnsweredTogether(t *testing.T) {
	t.Parallel()
	// Grok puts its requests one at a time.
	for _, agent := range []dt.Agent{dt.ClaudeCode, dt.Codex, dt.OpenCode} {
		t.Run(agent.Driver, func(t *testing.T) {
			tm, script := newTeam(t), dt.FanOut(agent)
			work := []dt.Turn{dt.Call(agent.Shell("echo once >>count")), {Text: "Counted."}}
			script["@@alpha"], script["@@beta"] = work, work
			tm.hire(agent, script)
			op := tm.start()

			op.See("2 need you", "$ echo once >>count", "Y/N all 2").Answer("Y")
			tm.finish(op)
			if got := tm.Read(agent.Driver + "/count"); got != "once\nonce\n" {
				t.Errorf("the two commands left %q", got)
			}
		})
	}
}

func TestEditSteerAndContinueClaudeCode(t *testing.T) {
	tm, claude := newTeam(t), dt.ClaudeCode
	model := tm.hire(claude, dt.Script{
		dt.MainMarker: {dt.Call(claude.Shell("touch asked")), {Text: "Shall I do more?"}},
		"@@more":      {{Text: "Gladly."}},
	})
	op := tm.start()

	op.See("$ touch asked").Press("m").See("It goes into the running turn.").Submit("mind the gap").See("» mind the gap")
	op.Answer("e").See("Command ›").Submit("-and-edited").See("Shall I do more?", "1 done", "wants a reply")
	op.Press("m").See("continues in its own session").Submit("@@more").See("Gladly.", "1 done")
	op.Press("$").Expect("the resume command on the clipboard", func(s console.Screen) bool {
		return len(s.Copied) == 1 && strings.Contains(s.Copied[0], "claude --resume ")
	})
	tm.finish(op)
	tm.wantFiles(claude, map[string]bool{"asked": false, "asked-and-edited": true})
	if !model.Heard("mind the gap") {
		t.Error("the message did not reach the model")
	}
}

func TestAReasonReachesTheModel(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		agent          dt.Agent
		note, inStream string
	}{
		{dt.ClaudeCode, "enter deny", "reason: use pnpm"},
		{dt.Codex, "it goes as a follow-up", "sent as a follow-up: use pnpm"},
	} {
		t.Run(test.agent.Driver, func(t *testing.T) {
			tm := newTeam(t)
			model := tm.hire(test.agent, dt.Script{dt.MainMarker: {dt.Call(test.agent.Shell("touch denied")), {Text: "As you wish."}}})
			op := tm.start()

			op.See("$ touch denied").Answer("r").See("Reason ›", test.note).Submit("use pnpm").See(test.inStream)
			tm.finish(op)
			tm.wantFiles(test.agent, map[string]bool{"denied": false})
			if !model.Heard("use pnpm") {
				t.Error("the reason did not reach the model")
			}
		})
	}
}

func TestStopASubagentAndInterruptClaudeCode(t *testing.T) {
	tm, claude := newTeam(t), dt.ClaudeCode
	tm.hire(claude, dt.Script{
		dt.MainMarker: {dt.Call(claude.Spawn("stray", "@@stray")), dt.Call(claude.Shell("touch main"))},
		"@@stray":     {dt.Call(claude.Shell("touch stray"))},
		"@@more":      {{Text: "Back at work."}},
	})
	op := tm.start()

	op.See("$ touch stray").Press("down", "down").See("╭ claude-code › stray").Press("x").See("Stop the subagent stray?").Press("enter")
	op.See("■ stray", "$ touch main").Press("g").SeeNo("╭ claude-code › stray").Press("I").SeeNo("wants to run")
	op.Press("m").See("Say ›").Submit("@@more").See("Back at work.")
	tm.finish(op)
	tm.wantFiles(claude, map[string]bool{"stray": false, "main": false})
}

func TestAPersonaAnswersInTheOperatorsPlace(t *testing.T) {
	tm, claude := newTeam(t), dt.ClaudeCode
	verdict := func(text string) []dt.Turn {
		return []dt.Turn{{Text: text, Toolless: true, Usage: drivers.Usage{Input: 100, Output: 7}}}
	}
	// The persona is shown the command, and so follows the marker in it.
	model := tm.hire(claude, dt.Script{
		dt.MainMarker: {dt.Call(claude.Shell("touch @@good")), dt.Call(claude.Shell("touch @@bad")), {Text: "Finished.", Usage: drivers.Usage{Input: 5, Output: 5}}},
		"@@good":      verdict(`{"approved": true}`),
		"@@bad":       verdict(`{"approved": false, "reason": "one is enough"}`),
	})
	tm.cases[0]["answerer"] = object{"kind": "persona", "agent": claude.Driver, "persona": "A careful maintainer."}
	op := tm.start()

	op.SeeInOrder("✓ Bash touch @@good * by persona", "denied by persona * reason: one is enough", "Finished.")
	op.Press("u").See("claude-code (persona) 200 14")
	c := tm.finish(op)[0]
	tm.wantFiles(claude, map[string]bool{"@@good": true, "@@bad": false})
	if c.Usage != model.Billed(dt.MainMarker) || c.Persona.Usage != model.Billed("@@good", "@@bad") {
		t.Errorf("the case shows %+v and its persona %+v", c.Usage, c.Persona.Usage)
	}
}
