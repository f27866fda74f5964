package check

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
)

// A unit writes a number for people.
type unit func(float64) string

func plain(n float64) string   { return strconv.FormatFloat(n, 'f', -1, 64) }
func dollars(n float64) string { return "$" + plain(n) }

func seconds(n float64) string {
	return time.Duration(n * float64(time.Second)).Round(time.Millisecond).String()
}

func calls(n float64) string {
	if n == 1 {
		return "1 call"
	}
	return plain(n) + " calls"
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

func (c Check) compare(name string, n float64, show unit) Result {
	within := (c.Min == nil || n >= *c.Min) && (c.Max == nil || n <= *c.Max)
	return c.bounded(name, show).verdict(within, "%s", show(n))
}

func (c Check) tool(facts Facts) Result {
	if c.Min == nil && c.Max == nil {
		c.Min = new(1.0)
	}
	named := 0
	for name, count := range facts.Tools {
		if strings.EqualFold(name, c.Tool) {
			named += count
		}
	}
	// A call of the tool Read is also one of the kind read, and counts once.
	return c.compare("tool "+c.Tool, float64(max(named, facts.Actions[drivers.ActionKind(c.Tool)])), calls)
}

func (c Check) measure(facts Facts) Result {
	switch c.Measure {
	case "tokens":
		if facts.Tokens == nil {
			return c.bounded(c.Measure, plain).fault("unknown: the agent reported no usage")
		}
		return c.compare(c.Measure, float64(*facts.Tokens), plain)
	case "cost":
		return c.cost(facts)
	case "time":
		return c.compare(c.Measure, facts.Time.Seconds(), seconds)
	case "subagents":
		return c.compare(c.Measure, float64(facts.Subagents), plain)
	case "prompts":
		return c.compare(c.Measure, float64(facts.Prompts), plain)
	default:
		return Result{Name: c.Measure}.fault("there is no measure %q", c.Measure)
	}
}

func (c Check) cost(facts Facts) Result {
	if facts.CostUSD == nil {
		return c.bounded(c.Measure, dollars).fault("unknown: the agent reported no cost, and prices has none for its model")
	}
	// Ten cents and twenty cents must not be more than thirty.
	usd := math.Round(*facts.CostUSD*1e9) / 1e9
	r := c.compare(c.Measure, usd, dollars)
	certain := c.Max == nil && r.Passed || c.Max != nil && usd > *c.Max
	if facts.CostPartial && !certain {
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
	if json.Unmarshal(object, &members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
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
