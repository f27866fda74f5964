package state

import (
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

func TestAListPriceShowsButIsNoPartOfTheCasesCost(t *testing.T) {
	run := New()
	run.Apply(&journal.Record{Case: 1, Agent: "child", Body: &drivers.Spend{Model: "claude-opus-4-5", Usage: drivers.Usage{Input: 1e6}}})
	if c := run.Cases[0]; c.AgentByID("child").Tally.USD != 5 || c.Tally().Shown().USD != 5 || c.Tally().Priced || run.Tally().Priced {
		t.Errorf("the agent has %+v, and the case %+v", c.AgentByID("child").Tally, c.Tally())
	}
}
