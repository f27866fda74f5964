// Package prices estimates what tokens cost, from the prices that the user
// gives in a case file or in the settings, or from a built-in list.
package prices

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/wildcard"
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
)

// A Table holds prices by a model's name, or by a pattern of names.
type Table map[string]Price

// A Price is in dollars per million tokens.
type Price struct {
	Input         float64 `json:"input"`
	Output        float64 `json:"output"`
	CacheRead     float64 `json:"cacheRead"`
	CacheCreation float64 `json:"cacheCreation"`
}

// Cost estimates what u costs on a model. Its price is the one under its own
// name, or else under the longest pattern that it matches.
func (t Table) Cost(model string, u drivers.Usage) (usd float64, ok bool) {
	price, ok := t.price(model)
	return price.Of(u), ok
}

func (t Table) price(model string) (Price, bool) {
	price, ok := t[model]
	if !ok {
		best := ""
		for pattern, candidate := range t {
			longer := len(pattern) > len(best) || len(pattern) == len(best) && pattern < best
			if longer && wildcard.Match(pattern, model) {
				best, price, ok = pattern, candidate, true
			}
		}
	}
	return price, ok
}

// Of returns what u costs, in dollars.
func (p Price) Of(u drivers.Usage) float64 {
	perMillion := float64(u.Input)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*p.CacheRead + float64(u.CacheCreation)*p.CacheCreation
	return perMillion / 1e6
}

// Entries are prices as a file has them.
type Entries = yamlfile.Table[priceEntry]

type priceEntry struct {
	Input         yamlfile.Opt[float64] `key:"input" min:"0" help:"Input tokens that were not cached."`
	Output        yamlfile.Opt[float64] `key:"output" min:"0" help:"Output tokens."`
	CacheRead     yamlfile.Opt[float64] `key:"cache_read" min:"0" help:"Tokens read from the cache. Default: as input."`
	CacheCreation yamlfile.Opt[float64] `key:"cache_creation" min:"0" help:"Tokens written to the cache. Default: as input."`
}

// From makes a table of the entries of file, and notes their mistakes there.
func From(entries Entries, file *yamlfile.File) Table {
	table := Table{}
	for _, row := range entries {
		e := row.Value
		if !row.Bad && (!e.Input.Set || !e.Output.Set) {
			file.Add(row.Line, "the price of %s needs both input and output, in dollars per million tokens", yamlfile.Quote(row.Key))
		}
		table[row.Key] = Price{
			Input: e.Input.Value, Output: e.Output.Value,
			CacheRead: e.CacheRead.Or(e.Input).Value, CacheCreation: e.CacheCreation.Or(e.Input).Value,
		}
	}
	return table
}
