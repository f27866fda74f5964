package watch

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers/native"
)

// A thread is a session or a subagent, with the files that bear its id.
type thread struct {
	id       string
	parent   *thread
	children []*thread
	files    []*entry
	// session is set once a thread with no parent has been summarised.
	session *Session
}

// A catalog sorts an agent's files into sessions, and their calls among those.
type catalog struct {
	threads map[string]*thread
	titles  map[string]string
	// payers has, for each call, the session that it counts for.
	payers map[uint64]*thread
	// stale has the threads whose sessions need a new summary.
	stale map[*thread]bool
}

func newCatalog() catalog {
	return catalog{threads: map[string]*thread{}, titles: map[string]string{}, payers: map[uint64]*thread{}, stale: map[*thread]bool{}}
}

func (c *catalog) thread(id string) *thread {
	if c.threads[id] == nil {
		c.threads[id] = &thread{id: id}
	}
	return c.threads[id]
}

// place puts a file, which is new or has changed, in its thread.
func (c *catalog) place(e *entry) {
	for id, title := range e.Titles {
		if c.titles[id] != title {
			c.titles[id], c.stale[c.thread(id)] = title, true
		}
	}
	if c.remove(e); e.ID == "" {
		return
	}
	t := c.thread(e.ID)
	e.thread, t.files, c.stale[t] = t, append(t.files, e), true
	slices.SortFunc(t.files, func(a, b *entry) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Path, b.Path)) })
	if t.parent == nil && e.Parent != "" && c.thread(e.Parent).root() != t {
		t.parent = c.thread(e.Parent)
		t.parent.children = append(t.parent.children, t)
	}
}

func (c *catalog) remove(e *entry) {
	if t := e.thread; t != nil {
		e.thread, t.files, c.stale[t] = nil, slices.DeleteFunc(t.files, func(other *entry) bool { return other == e }), true
	}
}

func (t *thread) root() *thread {
	for t.parent != nil {
		t = t.parent
	}
	return t
}

// tree returns the thread and all below it, parents first.
func (t *thread) tree() []*thread {
	all := []*thread{t}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].children...)
	}
	return all
}

// account returns a session's calls, each once, and the keys of those that it
// only has a copy of. A call counts for the session that had it first.
func (c *catalog) account(root *thread) (own account, copied map[uint64]bool) {
	places := map[uint64]int{}
	for _, t := range root.tree() {
		for _, file := range t.files {
			for _, call := range file.Calls {
				if i, known := places[call.Key]; known {
					own.Calls[i] = own.Calls[i].Merge(call)
				} else if c.claim(root, call) {
					places[call.Key], own.Calls = len(own.Calls), append(own.Calls, call)
				} else if copied == nil {
					copied = map[uint64]bool{call.Key: true}
				} else {
					copied[call.Key] = true
				}
			}
		}
	}
	for _, file := range root.files {
		if file.Cost != nil && copied == nil { // a copy inherits the figure too
			own.Cost = file.Cost
		}
	}
	return own, copied
}

func (c *catalog) claim(root *thread, call native.Call) bool {
	if payer := c.payers[call.Key]; payer != nil && payer.root() != root {
		if payer = payer.root(); payer.precedes(root) {
			return false
		}
		c.stale[payer] = true
	}
	c.payers[call.Key] = root
	return true
}

// precedes goes on to the last activity, since a copy keeps its original's times.
func (t *thread) precedes(other *thread) bool {
	if len(t.files) == 0 || len(other.files) == 0 {
		return len(t.files) > 0
	}
	a, b := t.files[0], other.files[0]
	return cmp.Or(a.Started.Compare(b.Started), a.Updated.Compare(b.Updated), cmp.Compare(t.id, other.id)) < 0
}
