package main

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fanloft/fanloft/ui/internal/bench/load"
)

var rows = []struct {
	name    string
	measure func(*bench) []finding
}{
	{"events", oneCase}, {"cases", manyCases}, {"paced", pacedCases}, {"million", millionEvents},
	{"crowd", thousandCases}, {"tree", hugeTree}, {"keys", keysInFlood}, {"card", cardInFlood},
	{"approval", approvalByRule}, {"idle", idleCases}, {"start", firstFrame}, {"trivial", trivialCase},
	{"frame", frameCost}, {"replay", replayMillion}, {"attach", attachMillion}, {"formats", wireFormats},
	{"conversations", idleConversations}, {"usage", usageOfHistory}, {"watch", watchHistory}, {"session", longSession}, {"hook", hookAlone},
}

func rowNames() (names []string) {
	for _, row := range rows {
		names = append(names, row.name)
	}
	return names
}

func (b *bench) sized(n int) int { return max(n/b.shrink, 1) }

// work is the usual load: so many events from a main agent and four subagents.
func (b *bench) work(events int) load.Load { return load.Load{Events: b.sized(events), Subagents: 4} }

// flood is a load that outlasts any row.
func (b *bench) flood() load.Load {
	l := load.Load{Events: math.MaxInt32, Subagents: 4}
	if b.shrink > 1 {
		l.Rate = 100
	}
	return l
}

func (b *bench) copies(n int, l load.Load) []load.Load {
	return slices.Repeat([]load.Load{l}, b.sized(n))
}

// once runs a new project, in one of the two ways.
func (b *bench) once(h harness, run func(*project) cost, loads ...load.Load) cost {
	p := b.project(h, loads...)
	defer p.remove()
	return run(p)
}

func oneCase(b *bench) []finding {
	return []finding{b.versus("CPU for 30,000 events in one case, headless", 15, fanloft, func(h harness) time.Duration {
		return b.once(h, (*project).headless, b.work(30_000)).cpu
	})}
}

func manyCases(b *bench) []finding {
	return []finding{b.versus("CPU for 200 cases of 1,000 events", 10, fanloft, func(h harness) time.Duration {
		return b.once(h, (*project).headless, b.copies(200, b.work(1000))...).cpu
	})}
}

func pacedCases(b *bench) []finding {
	l := b.work(500)
	l.Rate = 50
	return []finding{b.versus("CPU for 20 cases at 50 events a second for 10 s, on a terminal", 20, fanloft, func(h harness) time.Duration {
		return b.once(h, (*project).watched, b.copies(20, l)...).cpu
	})}
}

func millionEvents(b *bench) []finding {
	var peak cost
	cpu := func(run func(*project) cost, events int) (got, theirs []time.Duration) {
		return b.inTurn(fanloft, release, b.release != "", func(h harness) time.Duration {
			return b.once(h, func(p *project) cost {
				c := run(p)
				if filepath.Base(p.host[0]) == "fanloft" {
					peak.memory = max(peak.memory, c.memory)
				}
				return c
			}, b.work(events)).cpu
		})
	}
	tenth, _ := cpu((*project).headless, 100_000)
	whole, theirWhole := cpu((*project).headless, 1_000_000)
	watched, theirWatched := cpu((*project).watched, 1_000_000)
	return []finding{
		under("CPU for 1,000,000 events in one case, headless", percentile(whole, 50), 5*time.Second),
		fraction("The same", whole, 3, 4, "release", theirWhole),
		times("That, against 100,000 events", percentile(whole, 50), percentile(tenth, 50), 12),
		fraction("With a screen", watched, 1, 1, "release", theirWatched),
		memory("Memory, the most of all those runs", peak, 100),
	}
}

func thousandCases(b *bench) []finding {
	return b.crowded("1,000 cases of 1,000 events at once", b.copies(1000, b.work(1000))...)
}

func hugeTree(b *bench) []finding {
	return b.crowded("10,000 subagents with 300,000 events", load.Load{Events: b.sized(300_000), Subagents: b.sized(10_000)})
}

// crowded presses keys from the first subagent to the end of the run. No agent
// ends before all have done their work, so they really are there at once.
func (b *bench) crowded(what string, loads ...load.Load) []finding {
	var slowest time.Duration
	c := b.once(fanloft, func(p *project) cost {
		p.holdAgents()
		t := p.open(p.host...)
		defer t.stop()
		t.see(firstCaseBranches)
		for ended := regexp.MustCompile(`^ fanloft[^●○\n]* (done|failed) [^●○\n]*\n`); !ended.MatchString(t.Screen().Text); {
			if slowest = max(slowest, t.move()); len(p.reports()) == p.cases || time.Since(t.started) > patience {
				p.releaseAgents()
			}
		}
		check(t.Send("\x03"))
		return t.cost()
	}, loads...)
	return []finding{memory("Memory for "+what+", on a terminal", c, 300), under("The slowest key meanwhile", slowest, time.Second)}
}

// onScreen opens a project that does not end by itself, for as long as look takes.
func onScreen[T any](b *bench, h harness, loads []load.Load, look func(*terminal) T) T {
	p := b.project(h, loads...)
	defer p.remove()
	t := p.open(p.host...)
	defer t.stop()
	return look(t)
}

func tail(measure string, samples []time.Duration, limit time.Duration) []finding {
	f := under(fmt.Sprintf("%s, p99 of %d", measure, len(samples)), percentile(samples, 99), limit)
	f.fanloft += " (p50 " + span(percentile(samples, 50)) + ")"
	return []finding{f}
}

func keysInFlood(b *bench) []finding {
	samples := onScreen(b, fanloft, b.copies(50, b.flood()), func(t *terminal) []time.Duration {
		t.see(firstCaseBranches)
		return repeated(b.sized(400), t.move)
	})
	return tail("Key to screen while 50 cases flood", samples, 20*time.Millisecond)
}

// cardInFlood counts every prompt: one that never shows leaves it waiting in vain.
func cardInFlood(b *bench) []finding {
	asker := load.Load{Prompts: b.sized(100), Patience: 200 * time.Millisecond}
	if asker.Prompts == 1 {
		asker.Patience = 0 // it need not make room for another
	}
	stamp, last := regexp.MustCompile(load.Stamp+`(\d{16})`), ""
	samples := onScreen(b, fanloft, []load.Load{b.flood(), asker}, func(t *terminal) []time.Duration {
		return repeated(asker.Prompts, func() time.Duration {
			shown := t.until("the next card", func(screen string) bool {
				if found := stamp.FindStringSubmatch(screen); found != nil && found[1] > last {
					last = found[1]
					return true
				}
				return false
			})
			return shown.Sub(time.UnixMicro(must(strconv.ParseInt(last, 10, 64))))
		})
	})
	return tail("Prompt written to card on screen while another case floods", samples, 100*time.Millisecond)
}

func approvalByRule(b *bench) []finding {
	return []finding{b.versus("Approval by rule, round trip at the agent, p50 of 1,000", 2, fanloftWithRule, func(h harness) time.Duration {
		return percentile(b.once(h, (*project).headless, load.Load{Prompts: b.sized(1000)}).roundTrips, 50)
	})}
}

func firstFrame(b *bench) []finding {
	samples := repeated(b.sized(21), func() time.Duration {
		return onScreen(b, fanloft, []load.Load{{Prompts: 1}}, func(t *terminal) time.Duration { return t.see(anyFrame).Sub(t.started) })
	})
	return []finding{under("Start to first frame", percentile(samples, 50), 50*time.Millisecond)}
}

func trivialCase(b *bench) []finding {
	return []finding{b.versus("Wall time of a trivial headless case", 10, fanloft, func(h harness) time.Duration {
		return b.once(h, (*project).headless, load.Load{Events: 1}).wall
	})}
}

func replayMillion(b *bench) []finding {
	p := b.project(fanloft, b.work(1_000_000))
	defer p.remove()
	p.headless()
	stored := must(filepath.Glob(p.path(".local/state/fanloft/runs/*/journal.jsonl")))
	events := countLines(stored[0]) - 1
	var slowestSeek time.Duration
	position := regexp.MustCompile(`event \d+ of \d+`)
	opening := b.median(func() time.Duration {
		t := p.open(p.host[0], "replay")
		defer t.stop()
		usable := t.see(fmt.Sprintf(`event %d of %[1]d\b`, events)).Sub(t.started)
		for _, key := range strings.Repeat("{", b.sized(15)) + strings.Repeat("}", b.sized(15)) {
			before := position.FindString(t.Screen().Text)
			slowestSeek = max(slowestSeek, t.press(string(key), func(screen string) bool { return position.FindString(screen) != before }))
		}
		return usable
	})
	return []finding{
		under("Opening a replay of 1,000,000 events, to its end", opening, 2*time.Second),
		under("The slowest seek in it, key to screen", slowestSeek, 200*time.Millisecond),
	}
}

// attachMillion opens a screen on a detached run whose last event is a prompt.
func attachMillion(b *bench) []finding {
	l := b.work(1_000_000)
	l.Prompts = 1
	p := b.project(fanloft, l)
	defer p.remove()
	defer p.stopAll()
	id := strings.TrimSpace(string(must(p.command(append(p.host, "--detach")...).Output())))
	p.awaitPrompts(1)
	var cards []time.Duration
	whole := b.median(func() time.Duration {
		t := p.open(p.host[0], "watch", id)
		defer t.stop()
		cards = append(cards, t.see(`y approve`).Sub(t.started))
		return t.see(`waits for you`).Sub(t.started)
	})
	return []finding{
		under("Attaching to a run of 1,000,000 events, to its card", percentile(cards, 50), 200*time.Millisecond),
		under("To all of it", whole, 1500*time.Millisecond),
	}
}

func countLines(path string) (n int) {
	file := must(os.Open(path))
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		n++
	}
	return n
}
