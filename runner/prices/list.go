package prices

import (
	"regexp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// list has the standard prices of the models that Claude Code and Codex use, for
// short prompts and a five-minute cache. docs/cost.md has its sources and
// their dates. It has whole names and no patterns, so a newer model is unknown.
var list = map[string]Price{
	"claude-fable-5-1":  {10, 50, 0.25, 12.5},
	"claude-fable-5":    {10, 50, 1, 12.5},
	"claude-opus-5-6":   {4, 20, 0.2, 5},
	"claude-opus-5-5":   {4, 20, 0.2, 5},
	"claude-opus-5":     {5, 25, 0.5, 6.25},
	"claude-opus-4-8":   {5, 25, 0.5, 6.25},
	"claude-opus-4-7":   {5, 25, 0.5, 6.25},
	"claude-opus-4-6":   {5, 25, 0.5, 6.25},
	"claude-opus-4-5":   {5, 25, 0.5, 6.25},
	"claude-opus-4-1":   {15, 75, 1.5, 18.75},
	"claude-opus-4":     {15, 75, 1.5, 18.75},
	"claude-sonnet-5-5": {2, 10, 0.1, 2.5},
	"claude-sonnet-5":   {2, 10, 0.2, 2.5},
	"claude-sonnet-4-6": {3, 15, 0.3, 3.75},
	"claude-sonnet-4-5": {3, 15, 0.3, 3.75},
	"claude-sonnet-4":   {3, 15, 0.3, 3.75},
	"claude-haiku-5-5":  {0.1, 0.5, 0.01, 0.125},
	"claude-haiku-4-5":  {1, 5, 0.1, 1.25},
	"claude-3-7-sonnet": {3, 15, 0.3, 3.75},
	"claude-3-5-haiku":  {0.8, 4, 0.08, 1},

	// Codex reports no tokens as written to the cache.
	"gpt-6.3-astra":     {8, 40, 0.4, 8},
	"gpt-6.2-astra":     {8, 40, 0.4, 8},
	"gpt-6-sol":         {2, 10, 0.2, 2},
	"gpt-6-astra":       {10, 50, 1, 10},
	"gpt-6-luna":        {0.1, 0.5, 0.01, 0.1},
	"gpt-6.1-sol":       {2, 10, 0.1, 2},
	"gpt-6.1-terra":     {1, 5, 0.05, 1},
	"gpt-5.6-sol":       {4, 20, 0.4, 4},
	"gpt-5.6-terra":     {2, 12, 0.2, 2},
	"gpt-5.6-luna":      {0.2, 1.2, 0.02, 0.2},
	"gpt-5.5":           {5, 30, 0.5, 5},
	"gpt-5.4":           {2.5, 15, 0.25, 2.5},
	"gpt-5.4-mini":      {0.75, 4.5, 0.075, 0.75},
	"gpt-5.3-codex":     {1.75, 14, 0.175, 1.75},
	"gpt-5.2":           {1.75, 14, 0.175, 1.75},
	"gpt-5.2-codex":     {1.75, 14, 0.175, 1.75},
	"gpt-5.1-codex-max": {1.25, 10, 0.125, 1.25},
	"gpt-5.1-codex":     {1.25, 10, 0.125, 1.25},
	"gpt-5-codex":       {1.25, 10, 0.125, 1.25},
	"gpt-5":             {1.25, 10, 0.125, 1.25},
	"gpt-5-mini":        {0.25, 2, 0.025, 0.25},
}

// snapshot is what may follow a model's name without making it another model.
var snapshot = regexp.MustCompile(`(-\d{4}-?\d\d-?\d\d)?(\[1m\])?$`)

// ListCost estimates what u costs at the model's list price. It is for display
// only: no budget and no check may depend on it.
func ListCost(model string, u drivers.Usage) (usd float64, ok bool) {
	price, ok := listPrice(model)
	return price.Of(u), ok
}

func listPrice(model string) (Price, bool) {
	price, ok := list[model]
	if !ok && (strings.HasPrefix(model, "claude-") || strings.HasPrefix(model, "gpt-")) {
		price, ok = list[snapshot.ReplaceAllString(model, "")]
	}
	return price, ok
}

// PriceOrList returns the model's price in t, or else its list price.
func (t Table) PriceOrList(model string) (Price, bool) {
	if price, ok := t.price(model); ok {
		return price, true
	}
	return listPrice(model)
}
