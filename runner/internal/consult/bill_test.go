package consult

import (
	"slices"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestATotalCostPricesTheCallsThatItCovers(t *testing.T) {
	const unpriced = -1
	call := func(tokens int64) *drivers.Spend { return &drivers.Spend{Usage: drivers.Usage{Input: tokens}} }
	cost := &drivers.Cost{USD: 4}
	for name, test := range map[string]struct {
		reports []drivers.Body
		want    []float64
	}{
		"all of them":  {[]drivers.Body{call(10), call(30), &drivers.Totals{Cost: cost}}, []float64{1, 3}},
		"more tokens":  {[]drivers.Body{call(10), &drivers.Totals{Cost: cost, Usage: &drivers.Usage{Input: 40}}}, []float64{1, 3}},
		"some of them": {[]drivers.Body{call(10), &drivers.Totals{Cost: cost, Unpriced: 1}}, []float64{unpriced, 4}},
		"no calls":     {[]drivers.Body{&drivers.Totals{Cost: cost}}, []float64{4}},
		"no cost":      {[]drivers.Body{call(10)}, []float64{unpriced}},
	} {
		var b bill
		for _, report := range test.reports {
			b.note(report)
		}
		var got []float64
		for _, spend := range b.spends() {
			if spend.Cost == nil {
				got = append(got, unpriced)
			} else {
				got = append(got, spend.Cost.USD)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the spends cost %v, not %v", name, got, test.want)
		}
	}
}
