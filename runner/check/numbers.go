package check

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/state"
)

// A unit writes a number for people.
type unit func(float64) string

func plain(n float64) string   { return strconv.FormatFloat(n, 'f', -1, 64) }
func dollars(n float64) string { return "$" + plain(n) }

func seconds(n float64) string {
	return time.Duration(n * float64(time.Second)).Round(time.Millisecond).String()
}

func calls(n float64) string { return counted(int(n), "call") }

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// bounded starts the result of a check with Min and Max.
func (c Check) bounded(name string, show unit) Result {
	r := Result{Name: name}
	switch {
	case c.Min != nil && c.Max != nil && *c.Min == *c.Max:
		r.Expected = show(*c.Min)
	case c.Min != nil && c.Max != nil:
		r.Expected = "from " + show(*c.Min) + " to " + show(*c.Max)
	case c.Min != nil:
		r.Expected = "at least " + show(*c.Min)
	case c.Max != nil:
		r.Expected = "at most " + show(*c.Max)
	}
	return r
}

func (c Check) within(n float64) bool {
	return (c.Min == nil || n >= *c.Min) && (c.Max == nil || n <= *c.Max)
}

func (c Check) compare(name string, n float64, show unit) Result {
	return c.bounded(name, show).verdict(c.within(n), "%s", show(n))
}

func (c Check) measure(facts Facts) Result {
	switch tally := facts.Case.Tally(); c.Measure {
	case "tokens":
		if !tally.Known {
			return c.bounded(c.Measure, plain).fault("unknown: the agent reported no usage")
		}
		return c.compare(c.Measure, float64(tally.Usage.Total()), plain)
	case "cost":
		return c.cost(tally)
	case "time":
		return c.compare(c.Measure, facts.Time.Seconds(), seconds)
	case "subagents":
		return c.compare(c.Measure, float64(len(facts.Case.Agents)-1), plain)
	case "prompts":
		return c.compare(c.Measure, float64(facts.Case.Decisions.Len()), plain)
	case "failed_calls":
		return c.failedCalls(facts)
	default:
		return Result{Name: c.Measure}.fault("there is no measure %q", c.Measure)
	}
}

func (c Check) cost(tally state.Tally) Result {
	if !tally.Priced {
		return c.bounded(c.Measure, dollars).fault("unknown: the agent reported no cost, and prices has none for its model")
	}
	// Ten cents and twenty cents must not be more than thirty.
	usd := math.Round(tally.USD*1e9) / 1e9
	r := c.compare(c.Measure, usd, dollars)
	certain := c.Max == nil && r.Passed || c.Max != nil && usd > *c.Max
	if tally.PartlyPriced() && !certain {
		return r.fault("%s, and more for calls that have no price", r.Actual)
	}
	return r
}

func (c Check) metric(metrics drivers.JSON) Result {
	name := "metric " + c.Metric
	value := member(metrics, c.Metric)
	switch value.Kind() {
	case 't':
		return c.compare(name, 1, plain)
	case 'f':
		return c.compare(name, 0, plain)
	case 0, 'n':
		return c.bounded(name, plain).verdict(false, "not reported")
	}
	n, err := strconv.ParseFloat(string(value), 64)
	if err != nil {
		return c.bounded(name, plain).verdict(false, "not a number: %s", excerpt(string(value)))
	}
	return c.compare(name, n, plain)
}

// member finds name in an object, as a key or else as a path of keys with dots.
func member(object drivers.JSON, name string) drivers.JSON {
	var members map[string]drivers.JSON
	if jsonx.Decode(object, &members) != nil {
		return nil
	}
	if value, ok := members[name]; ok {
		return value
	}
	if outer, inner, nested := strings.Cut(name, "."); nested {
		return member(members[outer], inner)
	}
	return nil
}
