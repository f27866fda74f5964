package translate

import (
	"maps"
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// A Meter counts each token once, though a message's usage is repeated with
// each of its blocks and grows while it streams.
type Meter struct {
	emit    Emit
	billed  map[string]bill  // by message id
	latest  map[string]bill  // by agent
	windows map[string]int64 // by model
}

type bill struct {
	agent, model string
	usage        drivers.Usage
}

// NewMeter returns a Meter that reports to emit.
func NewMeter(emit Emit) *Meter {
	return &Meter{emit: emit, billed: map[string]bill{}, latest: map[string]bill{}, windows: map[string]int64{}}
}

// Bill emits the growth of a message's usage, and reports whether there is any.
// A message stays with its first agent: a fork's transcript repeats its parent's.
func (m *Meter) Bill(agent string, message Message) bool {
	if message.Synthetic() {
		return false
	}
	entry, known := m.billed[message.ID]
	if !known {
		entry = bill{agent: agent, model: message.Model}
	}
	growth := drivers.Usage(message.Usage).Since(entry.usage)
	if growth == (drivers.Usage{}) {
		return false
	}
	entry.usage = entry.usage.Plus(growth)
	m.billed[message.ID], m.latest[entry.agent] = entry, entry
	m.emit(entry.agent, &drivers.Spend{Usage: growth, Model: entry.model, Amends: known})
	m.emitContext(entry)
	return true
}

// SetWindow records the size of a model's context window.
func (m *Meter) SetWindow(model string, size int64) {
	if model == "" || size <= m.windows[model] {
		return
	}
	m.windows[model] = size
	for _, agent := range slices.Sorted(maps.Keys(m.latest)) {
		if latest := m.latest[agent]; latest.model == model {
			m.emitContext(latest)
		}
	}
}

// SetContext records how full an agent's context is after a compaction. Zero is unknown.
func (m *Meter) SetContext(agent string, used int64) {
	if used > 0 {
		m.latest[agent] = bill{agent: agent, model: m.latest[agent].model, usage: drivers.Usage{Input: used}}
		m.emitContext(m.latest[agent])
	}
}

func (m *Meter) emitContext(latest bill) {
	m.emit(latest.agent, &drivers.Context{Used: latest.usage.Total(), Size: m.windows[latest.model]})
}
