package answerer

import (
	"cmp"
	"context"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/redact"
	"github.com/fanloft/fanloft/runner/internal/consult"
)

const defaultTimeout = 2 * time.Minute

// consult puts the prompt to a fresh session of the persona's agent.
func (c Config) consult(ctx context.Context, q Query) drivers.Answer {
	if redact.AsksForSecret(q.Prompt) {
		return denial("A persona has no secrets to give.")
	}
	brief, err := briefing(c.Persona, q)
	if err != nil {
		return denial("The persona was not asked: %v.", err)
	}
	reply, err := consult.Agent{Name: c.AgentName, Driver: c.Driver, Config: c.Agent}.Ask(ctx, consult.Request{
		CaseID: q.Case, Prompt: brief, Host: q.Host, Scratch: q.Scratch, Timeout: cmp.Or(c.Timeout, defaultTimeout), OnSpend: q.OnSpend,
	})
	if err != nil {
		return denial("The persona gave no verdict: %v.", err)
	}
	answer, err := readVerdict(reply, q.Prompt)
	if err != nil {
		return denial("The persona gave no valid verdict: %v.", err)
	}
	return answer
}
