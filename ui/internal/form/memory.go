package form

import (
	"slices"
	"strings"
)

// A Memory keeps drafts and histories from one form to the next, by their names.
type Memory struct {
	drafts    map[string]string
	histories map[string][]string
	// latest is the form that was opened last. It may have closed since.
	latest *Form
}

// NewMemory returns an empty memory.
func NewMemory() *Memory {
	return &Memory{drafts: map[string]string{}, histories: map[string][]string{}}
}

func (m *Memory) remember(name, value string) {
	const remembered = 100
	if value = strings.TrimRight(value, " \n"); name != "" && value != "" {
		texts := withLast(m.histories[name], value)
		m.histories[name] = texts[max(len(texts)-remembered, 0):]
	}
}

// withLast puts a text at the end of a list, and nowhere else.
func withLast(texts []string, text string) []string {
	return append(slices.DeleteFunc(texts, func(earlier string) bool { return earlier == text }), text)
}

// restore puts text that was refused in front of what has been written since.
func (m *Memory) restore(draft, refused string) {
	since, open := m.drafts[draft], m.latest.Draft == draft
	if open {
		since = m.latest.Value()
	}
	if since != "" && since != refused {
		refused += "\n" + since
	}
	if m.drafts[draft] = refused; open {
		m.latest.field = newField(refused)
	}
}

// A history is the earlier texts while Up and Down go through them. The last is
// what was being written, and changes to any are kept meanwhile.
type history struct {
	texts []string
	at    int
}

// recall shows an earlier or a later text, and reports whether there is one.
func (f *Form) recall(step int) bool {
	h := &f.history
	if h.at >= len(h.texts)-1 {
		h.texts = nil
		for _, text := range slices.Concat(f.Earlier, f.memory.histories[f.History]) {
			h.texts = withLast(h.texts, text)
		}
		h.texts, h.at = append(h.texts, ""), len(h.texts)
	}
	if h.at+step < 0 || h.at+step >= len(h.texts) {
		return false
	}
	h.texts[h.at], h.at = f.Value(), h.at+step
	f.field = newField(h.texts[h.at])
	f.hideList()
	return true
}
