package drivers

// Usage counts tokens. The four counts do not overlap: Input excludes the
// cached prefix, and Output includes reasoning.
type Usage struct {
	Input         int64 `json:"input"`
	Output        int64 `json:"output"`
	CacheRead     int64 `json:"cacheRead"`
	CacheCreation int64 `json:"cacheCreation"`
}

// maxTokens is the largest count that every JSON reader holds exactly.
const maxTokens = 1<<53 - 1

// Total is the sum of the four counts.
func (u Usage) Total() int64 {
	return u.Input + u.Output + u.CacheRead + u.CacheCreation
}

// Plus adds v. Negative counts add nothing, and sums stop short of overflow.
func (u Usage) Plus(v Usage) Usage {
	return u.combine(v, func(a, b int64) int64 {
		return min(min(max(a, 0), maxTokens)+min(max(b, 0), maxTokens), maxTokens)
	})
}

// Since turns a running total into its growth over an earlier one.
func (u Usage) Since(earlier Usage) Usage {
	return u.combine(earlier, func(a, b int64) int64 { return max(max(a, 0)-max(b, 0), 0) })
}

// Max keeps the larger of each count.
func (u Usage) Max(v Usage) Usage {
	return u.combine(v, func(a, b int64) int64 { return max(a, b) })
}

func (u Usage) combine(v Usage, f func(a, b int64) int64) Usage {
	return Usage{
		Input:         f(u.Input, v.Input),
		Output:        f(u.Output, v.Output),
		CacheRead:     f(u.CacheRead, v.CacheRead),
		CacheCreation: f(u.CacheCreation, v.CacheCreation),
	}
}

// Spend adds the tokens of one model call to the agent that made it. Each
// token is reported once; what is unknown is not reported, rather than as zero.
type Spend struct {
	Usage Usage  `json:"usage"`
	Model string `json:"model,omitempty"`
	// Amends is set when this adds to a call that was already reported.
	Amends bool `json:"amends,omitzero"`
	// Partial is set when the true figures may be higher.
	Partial bool `json:"partial,omitzero"`
	// Relayed figures were read from the agent's HTTP traffic. Where a case
	// has any, they stand in for the agent's own; the two are never added.
	Relayed bool  `json:"relayed,omitzero"`
	Cost    *Cost `json:"cost,omitempty"`
}

// Cost is an amount of money.
type Cost struct {
	USD float64 `json:"usd"`
	// Estimate is set unless this is what the provider bills.
	Estimate bool `json:"estimate,omitzero"`
}

// Totals is the agent's own running account of the whole session, subagents
// included. Fields that are set replace those of the last Totals.
type Totals struct {
	// Usage raises the case's figures to at least these; tokens that no
	// [Spend] explains stay on the case. If Final, it replaces them.
	Usage *Usage `json:"usage,omitempty"`
	Final bool   `json:"final,omitzero"`
	Cost  *Cost  `json:"cost,omitempty"`
	// Preferred makes an estimated Cost stand even where every call has a price.
	Preferred bool `json:"preferred,omitzero"`
	// Calls counts model calls, and Unpriced those that Cost leaves out.
	Calls    int `json:"calls,omitzero"`
	Unpriced int `json:"unpriced,omitzero"`
	// Metrics is an object of the agent's own measurements.
	Metrics JSON `json:"metrics,omitzero"`
}

// Context says how full an agent's context window is. Zero means unknown.
type Context struct {
	Used int64 `json:"used,omitzero"`
	Size int64 `json:"size,omitzero"`
}
