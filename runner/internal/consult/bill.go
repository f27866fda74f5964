package consult

import (
	"cmp"

	"github.com/fanloft/fanloft/drivers"
)

// A bill gathers the usage of a session, however its agent reports it.
type bill struct {
	own, relayed []*drivers.Spend
	usage        drivers.Usage
	cost         *drivers.Cost
}

func (b *bill) note(body drivers.Body) {
	switch body := body.(type) {
	case *drivers.Spend:
		spend := *body
		if spend.Relayed = false; body.Relayed {
			b.relayed = append(b.relayed, &spend)
		} else {
			b.own = append(b.own, &spend)
		}
	case *drivers.Totals:
		if body.Usage != nil {
			b.usage = *body.Usage
		}
		b.cost = cmp.Or(body.Cost, b.cost)
	}
}

// spends returns the model calls, and then what the totals have beyond them.
func (b *bill) spends() []*drivers.Spend {
	spends := b.own
	if b.relayed != nil {
		spends = b.relayed
	}
	rest := &drivers.Spend{Usage: b.usage, Amends: spends != nil}
	unexplained := 0.0
	if b.cost != nil {
		unexplained = b.cost.USD
	}
	for _, spend := range spends {
		rest.Usage, rest.Model = rest.Usage.Since(spend.Usage), spend.Model
		if spend.Cost != nil {
			unexplained -= spend.Cost.USD
		}
	}
	if unexplained > 0 {
		rest.Cost = &drivers.Cost{USD: unexplained, Estimate: b.cost.Estimate}
	}
	if rest.Cost != nil || rest.Usage.Total() > 0 {
		spends = append(spends, rest)
	}
	return spends
}
