package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// goBench runs one of the module's own benchmarks, for what cannot be timed from
// outside. It returns a function that finds the median of a figure.
func (b *bench) goBench(pkg, name, length string) func(sub, unit string) float64 {
	text := output(exec.CommandContext(b.ctx, "go", "test", module+pkg, "-run=^$", "-bench=^"+name+"$", fmt.Sprint("-count=", b.repeat), "-benchtime="+length))
	return func(sub, unit string) float64 {
		var samples []float64
		for _, found := range regexp.MustCompile(name+sub+`\b.*\s([\d.]+) `+unit).FindAllStringSubmatch(text, -1) {
			samples = append(samples, must(strconv.ParseFloat(found[1], 64)))
		}
		if len(samples) == 0 {
			fail("%s%s has no figure in %s:\n%s", name, sub, unit, text)
		}
		return percentile(samples, 50)
	}
}

func frameCost(b *bench) []finding {
	figure := b.goBench("/ui", "BenchmarkFrame", fmt.Sprint(b.sized(2000), "x"))
	growth := func(measure, view string) finding {
		return times(measure, time.Duration(figure("/1000000_events/"+view, "ns/op")), time.Duration(figure("/1000_events/"+view, "ns/op")), 1.1)
	}
	return []finding{
		growth("Drawing a frame at 1,000,000 events, against 1,000", "panes"),
		growth("The same, in the usage view", "usage"),
		growth("The same, in the timeline", "timeline"),
	}
}

func wireFormats(b *bench) []finding {
	flood := func(driver string) func(sub, unit string) float64 {
		return b.goBench("/drivers/"+driver, "BenchmarkFlood", fmt.Sprint(b.sized(5), "x"))
	}
	against := func(format string, ms, luxMs float64) finding {
		return times("CPU for a MB in the format of "+format+", against lux-jsonl", time.Duration(ms*1e6), time.Duration(luxMs*1e6), 1.5)
	}
	claude, codex, acp := flood("claude"), flood("codex"), flood("acp")
	return []finding{
		against("Claude Code", 1000/claude("/claude-code", "MB/s"), 1000/claude("/lux-jsonl", "MB/s")),
		against("Codex", codex("/codex", "cpu-ms/MB"), codex("/lux-jsonl", "cpu-ms/MB")),
		against("ACP", acp("/acp", "cpu-ms/MB"), acp("/lux-jsonl", "cpu-ms/MB")),
	}
}
