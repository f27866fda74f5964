package suite

func (p *planner) budget(b opt[budgetEntry]) Budget {
	usd := b.Value.USD
	// A zero Budget is no bound, the opposite of what "usd: 0" says.
	if usd.Usable() && usd.Value == 0 {
		p.Add(usd.Line, "usd must be more than 0; for no budget, leave it out")
	}
	return Budget{Tokens: b.Value.Tokens.Value, USD: usd.Value}
}
