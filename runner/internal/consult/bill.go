package consult

import "github.com/fanloft/fanloft/drivers"

// A bill gathers the usage of a session, however its agent reports it.
type bill struct {
	own, relayed []*drivers.Spend
	usage        drivers.Usage
	cost         *drivers.Cost
	// partial is set if cost leaves some calls out.
	partial bool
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
		if body.Cost != nil {
			b.cost, b.partial = body.Cost, body.Unpriced > 0
		}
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
		cost := drivers.Cost{USD: unexplained, Estimate: b.cost.Estimate}
		if shared := !b.partial && share(cost, append(spends, rest)); !shared {
			rest.Cost = &cost
		}
	}
	if rest.Usage.Total() > 0 || rest.Cost != nil && rest.Cost.USD > 0 {
		spends = append(spends, rest)
	}
	return spends
}

// share divides a cost by tokens among the spends that have none, which would
// otherwise count as unpriced. It reports whether there were any tokens to go by.
func share(cost drivers.Cost, spends []*drivers.Spend) bool {
	var tokens int64
	for _, spend := range spends {
		if spend.Cost == nil {
			tokens += spend.Usage.Total()
		}
	}
	for _, spend := range spends {
		if spend.Cost == nil && tokens > 0 {
			spend.Cost = &drivers.Cost{USD: cost.USD * (float64(spend.Usage.Total()) / float64(tokens)), Estimate: cost.Estimate}
		}
	}
	return tokens > 0
}
