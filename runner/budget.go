package runner

import (
	"cmp"
	"fmt"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
)

// warnShare is the part of a budget at which the operator is warned.
const warnShare = 0.8

// costOverdue is after how many calls an agent that can report its cost is
// taken not to.
const costOverdue = 3

// A meter holds spending against a budget.
type meter struct {
	budget suite.Budget
	last   state.Tally
	warned bool
	// costUnknown is set once it has been said that a dollar budget cannot be kept.
	costUnknown bool
}

// share returns how much of the tightest bound is used, and that in words.
func (m *meter) share() (share float64, words string) {
	if tokens := m.last.Usage.Total(); m.budget.Tokens > 0 {
		if share = float64(tokens) / float64(m.budget.Tokens); share >= warnShare {
			words = fmt.Sprintf("%d of %d tokens", tokens, m.budget.Tokens)
		}
	}
	if m.budget.USD > 0 && m.last.USD/m.budget.USD > max(share, warnShare-1e-9) {
		share, words = m.last.USD/m.budget.USD, fmt.Sprintf("$%.2f of $%.2f", m.last.USD, m.budget.USD)
	}
	return share, words
}

// spent returns the reason to stop, if it is time to.
func (m *meter) spent(whose string) string {
	if share, words := m.share(); share >= 1 {
		return fmt.Sprintf("%s budget is spent: %s", whose, words)
	}
	return ""
}

// warning returns one, once, when the budget runs low.
func (m *meter) warning(whose string) string {
	share, words := m.share()
	if words == "" || m.warned {
		return ""
	}
	m.warned = true
	return fmt.Sprintf("%s budget is %d%% spent: %s", whose, int(share*100+1e-6), words)
}

// spend prices and records a Spend or Totals, and enforces the budgets.
func (a *attempt) spend(record journal.Record) {
	r, final := a.r, false
	switch b := record.Body.(type) {
	case *drivers.Spend:
		model := b.Model
		if agent := a.c.AgentByID(record.Agent); agent != nil {
			model = cmp.Or(model, agent.Model)
		}
		b.Cost = r.priced(b.Cost, cmp.Or(model, a.c.Main().Model), b.Usage)
	case *drivers.Totals:
		if final = b.Final; final && b.Usage != nil && len(a.c.ByModel) <= 1 {
			b.Cost = r.priced(b.Cost, a.c.Main().Model, *b.Usage)
		}
	}
	r.commit(record)

	before, now := a.spending.last, a.c.Tally()
	a.spending.last = now
	r.spending.last.Usage = r.spending.last.Usage.Plus(now.Usage).Since(before.Usage)
	r.spending.last.USD += now.USD - before.USD
	overdue := !a.c.Capabilities.Cost || now.Unpriced >= costOverdue
	if (a.Budget.USD > 0 || r.suite.Budget.USD > 0) && !now.Priced && overdue && !a.spending.costUnknown {
		a.spending.costUnknown = true
		r.warn(a.index, "this agent's cost is unknown, so a budget in dollars cannot stop it; set `prices`, or a budget in tokens")
	}

	// An agent that gives its final account has stopped spending by itself.
	if final {
		a.spending.budget = suite.Budget{}
	}
	if stop := a.spending.spent("the case's"); stop != "" {
		if a.ending == nil {
			r.alert(a.index, &journal.Alert{Event: journal.BudgetLow, Text: r.label(a.job) + ": " + stop})
		}
		a.end(&journal.CaseEnded{Status: journal.Stopped, Reason: stop})
	} else if warning := a.spending.warning("the case's"); warning != "" {
		r.warn(a.index, "%s", warning)
		r.alert(a.index, &journal.Alert{Event: journal.BudgetLow, Text: r.label(a.job) + ": " + warning})
	}
	if stop := r.spending.spent("the run's"); stop != "" {
		r.stopSpending(stop, a, final)
	} else if warning := r.spending.warning("the run's"); warning != "" {
		r.warn(0, "%s", warning)
		r.alert(0, &journal.Alert{Event: journal.BudgetLow, Text: warning})
	}
}

// stopSpending ends the agents, but lets the checks of finished ones go on.
func (r *Runner) stopSpending(reason string, last *attempt, spareLast bool) {
	stopped := &journal.CaseEnded{Status: journal.Stopped, Reason: reason}
	r.dropQueue(stopped)
	for _, j := range r.jobs {
		if a := j.attempt; a != nil && a.ending == nil && (a != last || !spareLast) {
			a.abort(stopped)
		}
	}
}

// priced returns the agent's cost if it is a bill, else one from the suite's or
// the user's prices, else the agent's estimate, which may be nil.
func (r *Runner) priced(own *drivers.Cost, model string, usage drivers.Usage) *drivers.Cost {
	return pricedBy(own, model, usage, r.suite.Prices, r.options.Prices)
}

func pricedBy(own *drivers.Cost, model string, usage drivers.Usage, tables ...suite.Prices) *drivers.Cost {
	if own == nil || own.Estimate {
		for _, prices := range tables {
			if usd, ok := prices.Cost(model, usage.Max(drivers.Usage{})); ok {
				return &drivers.Cost{USD: usd, Estimate: true}
			}
		}
	}
	return own
}
