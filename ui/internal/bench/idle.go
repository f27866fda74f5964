package main

import (
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/bench/load"
)

func idleCases(b *bench) []finding {
	l := b.work(100)
	l.Prompts = 1
	share := func(h harness) float64 {
		return percentile(repeated(b.repeat, func() float64 {
			return onScreen(b, h, b.copies(20, l), func(t *terminal) float64 {
				t.see(fmt.Sprintf(" %d needs? you", t.project.cases))
				return t.project.idleShare()
			})
		}), 50)
	}
	watched := idle("Idle: a screen on 20 cases that wait on prompts", share(fanloft), 0.3)
	if b.release != "" {
		watched.peer = fmt.Sprintf("release %.2f%%", share(release))
	}
	p := b.project(fanloft, b.copies(20, l)...)
	defer p.remove()
	defer p.stopAll()
	output(p.command(append(p.host, "--detach")...))
	p.awaitPrompts(p.cases)
	return []finding{watched, idle("The same, with no screen", p.idleShare(), 0.05)}
}

func idleConversations(b *bench) []finding {
	p := b.besideHistory(load.Load{ACP: true})
	defer p.remove()
	defer p.stopAll()
	start := func() {
		id := strings.Fields(string(must(p.command(p.host[0], "new", "--detach", "--agent", "load0", "Hello.").Output())))[0]
		output(p.command(p.host[0], "wait", id))
	}
	output(p.command(p.host[0], "usage")) // which makes the index
	output(p.command(p.host...))          // which makes the case file a known one
	start()
	one := cost{memory: p.residentSize()}
	for range b.sized(20) - 1 {
		start()
	}
	alone := p.idleShare()
	t := p.open(p.host[0], "watch")
	defer t.Close()
	t.see(fmt.Sprintf(" %d your turn", b.sized(20)))
	watched := p.idleShare()
	t.terminate()
	return []finding{
		idle("Idle: `watch` on 20 conversations, beside a 1 GB history", watched, 0.3),
		idle("The same, with no screen", alone, 0.05),
		memory("Memory of an idle conversation, without its agent", one, 30),
	}
}

func idle(measure string, percent, limit float64) finding {
	return finding{measure, fmt.Sprintf("under %g%% of a core", limit), fmt.Sprintf("%.3f%%", percent), "", verdict(percent < limit)}
}
