package codex_test

// These tests play recordings of the real CLI, so they run without it.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

func tape(name string) dt.Tape {
	return dt.Tape{
		Path: "testdata/" + name + ".tape",
		Skip: regexp.MustCompile(`^{"method":"(account/|remoteControl/|configWarning|warning|thread/(started|status|settings|readState)|turn/diff)|"type":"userMessage"`),
		Omit: strings.Fields(`config origins environments emittedAtMs startedAtMs completedAtMs startedAt completedAt
			availableDecisions proposedExecpolicyAmendment commandActions items itemsView rootTurnId clientTurnId agentsStates
			pluginId scriptPath processId moderation memoryCitation reasoningOutputTokens totalTokens data`),
	}
}

// unconfined names the sandbox, since a tape leaves out Codex's settings.
func unconfined(spec *drivers.Spec) {
	spec.Options = map[string]string{"sandbox": "danger-full-access"}
}

func TestRecordedFanOut(t *testing.T) {
	for name, agent := range map[string]dt.Agent{"fan-out-v1": dt.Codex, "fan-out-v2": dt.CodexV2} {
		t.Run(name, func(t *testing.T) {
			cost := func(n int64) drivers.Usage { return drivers.Usage{Input: 10 * n, Output: n, CacheRead: 3 * n} }
			r := tape(name).Start(t, subject(agent, unconfined), dt.Script{
				main:      {{Tools: []dt.Tool{agent.Spawn("alpha", "alpha\n@@alpha")}, Usage: cost(1)}, {Text: "Delegated.", Usage: cost(2)}},
				"@@alpha": {{Tools: []dt.Tool{agent.Spawn("beta", "beta\n@@beta")}, Usage: cost(4)}, {Text: "Likewise.", Usage: cost(8)}},
				"@@beta":  {{Tools: []dt.Tool{agent.Shell("touch b")}, Usage: cost(16)}, {Text: "Touched.", Usage: cost(32)}},
			})
			asker, prompt := r.Next()
			// The grandchild's prompt must keep the session open after both of its elders have ended.
			r.Until(t, "the elders' ends", func() bool { return strings.Count(strings.Join(r.Traffic(), ""), `"turn/completed"`) == 2 })
			expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
			r.Finish(dt.ApproveAll)

			beta := dt.Of[*drivers.Spawn](r.Sink, asker)[0]
			alpha := dt.Of[*drivers.Spawn](r.Sink, beta.Parent)[0]
			expect.Equal(t, "the line of descent", []string{alpha.Parent, alpha.Name, beta.Name}, []string{drivers.Main, "alpha", "beta"})
			expect.Equal(t, "the call that spawned alpha", dt.Of[*drivers.ToolCall](r.Sink, drivers.Main)[0].ID, alpha.CallID)
			expect.Equal(t, "beta's end", dt.Of[*drivers.Completed](r.Sink, asker), []*drivers.Completed{{Status: drivers.AgentCompleted, Result: "Touched."}})
			expect.Equal(t, "tokens", []drivers.Usage{r.Spent(drivers.Main), r.Spent(beta.Parent), r.Spent(asker)}, []drivers.Usage{cost(3), cost(12), cost(48)})
		})
	}
}

func TestRecordedPrompts(t *testing.T) {
	add := dt.Tool{Name: "exec", Custom: `text(await tools.apply_patch("*** Begin Patch\n*** Add File: a.txt\n+hi\n*** End Patch\n"))`}
	r := tape("prompts").Start(t, subject(dt.CodexV2, unconfined), dt.Script{main: {
		{Thinking: "Hm.", Tools: []dt.Tool{dt.CodexV2.Shell("echo 'a b'")}},
		dt.Call(add),
		dt.Call(dt.CodexV2.Ask(drivers.Question{Header: "Hue", Text: "Which?", Choices: []drivers.Choice{{Label: "Red", Description: "Warm"}}})),
		askAsync,
		{Text: "Waiting."},
		{Text: "Thanks."},
	}})
	answered := drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{"Red"}}}
	for i, answer := range []drivers.Answer{{Outcome: drivers.Approved}, {Outcome: drivers.Denied, Reason: "not yet"}, answered, answered} {
		_, prompt := r.Next()
		if i == 3 {
			r.Until(t, "the end of the turn", func() bool { return strings.Contains(strings.Join(r.Traffic(), ""), `"turn/completed"`) })
		}
		expect.NoError(t, r.Answer(prompt.ID, answer))
	}
	r.Finish(dt.ApproveAll)

	prompts := dt.All[*drivers.Prompt](r.Sink)
	expect.Contains(t, "the command", prompts[0].Call.Action.Command, ` -c "echo 'a b'"`)
	expect.Equal(t, "its folder", prompts[0].Call.Action.Dir, r.Spec.Dir)
	expect.Equal(t, "the edit", prompts[1].Call.Action.Changes, []drivers.Change{{Path: r.Spec.Dir + "/a.txt", New: "hi\n"}})
	expect.Equal(t, "the questions", slices.Concat(prompts[2].Questions, prompts[3].Questions), []drivers.Question{
		{Header: "Hue", Text: "Which?", Choices: []drivers.Choice{{Label: "Red", Description: "Warm"}}},
		{Text: "Which size?", Choices: []drivers.Choice{{Label: "Small"}, {Label: "Large"}}},
	})
	var results []string
	for _, result := range dt.All[*drivers.ToolResult](r.Sink) {
		results = append(results, fmt.Sprint(result.Failed, " ", result.Text))
	}
	expect.Equal(t, "results", results, []string{"false a b\n", "true declined"})
	expect.Contains(t, "the speech", r.Said(drivers.Main), "Thanks.")
}
