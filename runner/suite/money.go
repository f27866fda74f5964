package suite

import "github.com/fanloft/fanloft/drivers"

// Cost estimates what u costs on a model. Its price is the one under its own
// name, or else under the longest pattern that it matches.
func (p Prices) Cost(model string, u drivers.Usage) (usd float64, ok bool) {
	price, ok := p[model]
	if !ok {
		best := ""
		for pattern, candidate := range p {
			longer := len(pattern) > len(best) || len(pattern) == len(best) && pattern < best
			if longer && matches(pattern, model) {
				best, price, ok = pattern, candidate, true
			}
		}
	}
	perMillion := float64(u.Input)*price.Input + float64(u.Output)*price.Output +
		float64(u.CacheRead)*price.CacheRead + float64(u.CacheCreation)*price.CacheCreation
	return perMillion / 1e6, ok
}

func (p *planner) prices(entries table[priceEntry]) Prices {
	prices := Prices{}
	for _, row := range entries {
		e := row.value
		if !row.bad && (!e.Input.set || !e.Output.set) {
			p.add(row.line, "the price of %s needs both input and output, in dollars per million tokens", quote(row.key))
		}
		prices[row.key] = Price{
			Input: e.Input.value, Output: e.Output.value,
			CacheRead: e.CacheRead.or(e.Input).value, CacheCreation: e.CacheCreation.or(e.Input).value,
		}
	}
	return prices
}

func (p *planner) budget(b opt[budgetEntry]) Budget {
	usd := b.value.USD
	// A zero Budget is no bound, the opposite of what "usd: 0" says.
	if usd.usable() && usd.value == 0 {
		p.add(usd.line, "usd must be more than 0; for no budget, leave it out")
	}
	return Budget{Tokens: b.value.Tokens.value, USD: usd.value}
}
