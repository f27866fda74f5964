package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

// Each real agent judges the other's work, in a run and again in fanloft check.
func TestRealAgentsJudgeEachOther(t *testing.T) {
	type object = map[string]any
	work, verdict := drivers.Usage{Input: 1000, Output: 50}, drivers.Usage{Input: 120, Output: 9}
	worker := drivertest.NewModel(t, drivertest.Script{"@@task": {{Text: "I wrote a poem.", Usage: work}}})
	critic := drivertest.NewModel(t, drivertest.Script{
		"@@mild":   {{Text: `{"score": 0.9, "comment": "It rhymes."}`, Toolless: true, Usage: verdict}},
		"@@strict": {{Text: `{"score": 0.3, "comment": "It limps."}`, Toolless: true, Usage: verdict}},
	})
	agents := object{}
	for driver, agent := range map[string]drivertest.Agent{"claude-code": drivertest.ClaudeCode, "codex": drivertest.Codex} {
		for name, model := range map[string]*drivertest.Model{driver: worker, driver + "-judge": critic} {
			config := agent.Offline(t, model.URL, drivertest.TempDir(t))
			entry := object{"driver": driver, "env": config.Env, "args": config.Args}
			if config.Model != "" {
				entry["model"] = config.Model
			}
			for key, value := range config.Options {
				entry[key] = value
			}
			agents[name] = entry
		}
	}
	dir := drivertest.TempDir(t)
	for _, step := range []struct {
		command, criteria, want string
		status                  int
	}{{"run", "@@mild", "It rhymes.", 0}, {"check", "@@strict", "It limps.", 1}} {
		judged := func(agent, judge string) object {
			return object{"agent": agent, "prompt": "@@task", "workspace": "empty", "checks": []object{{"judge": step.criteria, "agent": judge}}}
		}
		file, _ := json.Marshal(object{"agents": agents, "cases": []object{judged("claude-code", "codex-judge"), judged("codex", "claude-code-judge")}})
		if err := os.WriteFile(filepath.Join(dir, defaultFile), file, 0o600); err != nil {
			t.Fatal(err)
		}
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "fanloft", step.command, "--json")
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(drivertest.Environ(), "HOME="+dir), &stderr
		stdout, _ := cmd.Output()
		type spend struct {
			Usage drivers.Usage `json:"usage"`
		}
		var document struct {
			Cases []struct {
				spend
				Judge spend `json:"judge"`
			} `json:"cases"`
		}
		if json.Unmarshal(stdout, &document) != nil || cmd.ProcessState.ExitCode() != step.status || strings.Count(stderr.String(), step.want) < 2 {
			t.Fatalf("%s: %v\n%s", step.command, cmd.ProcessState, &stderr)
		}
		for _, c := range document.Cases {
			if c.Usage != work || c.Judge.Usage != verdict {
				t.Errorf("%s: the agent used %+v, and its judge %+v", step.command, c.Usage, c.Judge.Usage)
			}
		}
	}
	if !critic.Heard("I wrote a poem.") || worker.Billed() != work.Plus(work) {
		t.Errorf("the judges did not hear the work, or it was done again for %+v", worker.Billed())
	}
}
