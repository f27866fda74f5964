// Package examples_test keeps the examples working.
package examples_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
)

func TestEveryCaseFileLoads(t *testing.T) {
	paths, _ := filepath.Glob("*.yaml")
	if len(paths) == 0 {
		t.Fatal("found no case files")
	}
	for _, path := range paths {
		if plan := load(t, path); len(plan.Warnings) > 0 {
			t.Errorf("%s: %q", path, plan.Warnings)
		}
	}
}

func TestTheAgentActsOnTheAnswer(t *testing.T) {
	drivertest.Require(t, "python3")
	for name, test := range map[string]struct {
		answer drivers.Answer
		greet  string
	}{
		"approved": {drivers.Answer{Outcome: drivers.Approved}, "greet done: approved by operator, passed true"},
		"denied":   {drivers.Answer{Outcome: drivers.Denied}, "greet done: denied by operator, passed false"},
		"edited": {
			drivers.Answer{Outcome: drivers.Approved, Command: "echo bye > greeting.txt"},
			"greet done: approved by operator, passed false",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, c := range run(t, load(t, "fanloft.yaml"), test.answer).Cases {
				for i := range c.Decisions.Len() {
					decision := c.Decisions.At(i)
					got = append(got, fmt.Sprintf("%s %s: %s by %s, passed %t", c.ID, c.Status, decision.Outcome, decision.By, c.Passed()))
				}
			}
			want := []string{"count done: approved by rule, passed true", test.greet, "snoop done: denied by rule, passed true"}
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func load(t *testing.T, path string) *suite.Suite {
	t.Helper()
	plan, err := suite.Load(path, builtin.All(), suite.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// run gives the same answer to every prompt that reaches the operator.
func run(t *testing.T, plan *suite.Suite, answer drivers.Answer) *state.Run {
	t.Helper()
	r, err := runner.Start(plan, runner.Options{RunsDir: t.TempDir(), ConfigDir: t.TempDir(), Local: host.NewLocal, Operator: true})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	c := client.New(r)
	defer c.Close()
	for {
		for _, prompt := range r.Summary().Prompts {
			if _, err := r.Do(t.Context(), api.Answer{Prompt: prompt.N, Answer: answer}); err != nil {
				t.Fatal(err)
			}
		}
		select {
		case <-r.Idle():
			return r.Close()
		case <-c.Changed():
			c.Advance()
		}
	}
}
