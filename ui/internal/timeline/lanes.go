package timeline

import (
	"time"

	"github.com/fanloft/fanloft/runner/state"
)

// A span is the time of the run that a column covers.
type span struct{ from, to time.Duration }

// lanes works out what each agent did in each column. The past does not change,
// so what the last frame found of it is kept, and a long run costs no more than a short one.
type lanes struct {
	spans []span
	// past counts the columns that lie wholly before the latest record, and
	// unchanged those of them that did so in the last frame too.
	past, unchanged int
	now, last       map[*state.Agent][]state.Phase
}

// nextFrame takes the spans of the columns, and the time of the run's latest record.
func (l *lanes) nextFrame(spans []span, latest time.Duration) {
	past, unchanged := 0, 0
	for ; past < len(spans) && spans[past].to <= latest; past++ {
		if unchanged == past && past < l.past && spans[past] == l.spans[past] {
			unchanged++
		}
	}
	*l = lanes{spans: spans, past: past, unchanged: unchanged, now: map[*state.Agent][]state.Phase{}, last: l.now}
}

func (l *lanes) of(a *state.Agent) []state.Phase {
	phases := l.last[a][:min(l.unchanged, len(l.last[a]))]
	for _, s := range l.spans[len(phases):] {
		phases = append(phases, a.PhaseDuring(s.from, s.to))
	}
	l.now[a] = phases
	return phases
}
