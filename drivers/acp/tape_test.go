package acp

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

func tapeOf(c cli, story string) drivertest.Tape {
	return drivertest.Tape{
		Path: filepath.Join("testdata", c.Driver+"-"+story+".tape"),
		Omit: []string{"authMethods", "availableModes", "availableModels", "configOptions", "quotaSnapshots", "executionSummary", "toolCalls"},
		Skip: regexp.MustCompile(`available_commands_update|config_option_update|session_info_update|prompt-suggestion`),
	}
}

// onTape runs a test on the agents that have recordings.
func onTape(t *testing.T, test func(*testing.T, cli)) {
	for _, c := range []cli{copilotCLI, geminiCLI, qwenCLI} {
		t.Run(c.Driver, func(t *testing.T) { test(t, c) })
	}
}

// The main agent writes a file, delegates, and has a command denied.
func TestRecordedWork(t *testing.T) {
	onTape(t, func(t *testing.T, c cli) {
		cost := func(n int64) drivers.Usage { return drivers.Usage{Input: 100 * n, Output: 10 * n, CacheRead: 1000 * n} }
		var file string
		write := c.write("", "")
		write.Compute = func(drivertest.Request) any { return c.write(file, "fresh\n").Input }
		spawn := drivertest.Tool{Name: "invoke_agent", Input: object{"agent_name": "codebase_investigator", "prompt": "@@child"}}
		child := []drivertest.Turn{drivertest.Call(drivertest.Tool{Name: "complete_task", Input: object{"report": object{
			"SummaryOfFindings": "Nothing.", "ExplorationTrace": []string{}, "RelevantLocations": []string{},
		}}})}
		if c.Spawn != nil {
			spawn = c.Spawn("helper", "@@child")
			child = []drivertest.Turn{{Tools: []drivertest.Tool{c.Shell("echo yes | tee yes.txt")}, Usage: cost(16)}, {Text: "Helped.", Usage: cost(32)}}
		}
		r := tapeOf(c, "work").Start(t, c.subject(func(spec *drivers.Spec) { file = spec.Dir + "/new.txt" }), script{
			main: {
				{Thinking: "Hm.", Tools: []drivertest.Tool{write}, Usage: cost(1)},
				{Tools: []drivertest.Tool{spawn}, Usage: cost(2)},
				{Tools: []drivertest.Tool{c.Shell("echo no | tee no.txt")}, Usage: cost(4)},
				{Text: "Went on.", Usage: cost(8)},
			},
			"@@child": child,
		})
		asked := map[string][]drivers.Action{}
		r.Finish(func(agent string, prompt *drivers.Prompt) drivers.Answer {
			asked[agent] = append(asked[agent], prompt.Call.Action)
			if strings.Contains(prompt.Call.Action.Command, "no.txt") {
				return drivers.Answer{Outcome: drivers.Denied}
			}
			return drivers.Answer{Outcome: drivers.Approved}
		})

		own := asked[drivers.Main]
		if own[0].Kind != drivers.Edit || !slices.Equal(own[0].Touched(), []string{file}) || own[len(own)-1].Command != "echo no | tee no.txt" {
			t.Errorf("the main agent asked for %+v", own)
		}
		if r.Said(drivers.Main) != "Went on." || r.Spent(drivers.Main) != cost(15) {
			t.Errorf("the main agent said %q and spent %+v", r.Said(drivers.Main), r.Spent(drivers.Main))
		}
		id, end := drivertest.Await[*drivers.Completed](t, r.Sink)
		if end.Status != drivers.AgentCompleted || len(drivertest.Of[*drivers.Spawn](r.Sink, id)) != 1 {
			t.Errorf("the subagent ended with %+v", end)
		}
		if c.Spawn != nil && (end.Result != "Helped." || r.Said(id) != "Helped." || r.Spent(id) != cost(48) || len(asked[id]) != 1) {
			t.Errorf("the subagent said %q, spent %+v and asked for %+v", r.Said(id), r.Spent(id), asked[id])
		}
	})
}

func TestRecordedRefusalOfAKey(t *testing.T) {
	onTape(t, func(t *testing.T, c cli) {
		r := tapeOf(c, "bad-key").Start(t, c.subject(nil), script{main: {{Status: 401}}})
		if _, failure := drivertest.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, "is not logged in; run: "+c.Program) {
			t.Errorf("the reason is %q", failure.Reason)
		}
	})
}
