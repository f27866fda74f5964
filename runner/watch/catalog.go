package watch

import (
	"cmp"
	"maps"
	"slices"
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
	claims  map[uint64]claim // by a call's key
	// stale has the threads whose sessions need a new summary.
	stale map[*thread]bool
}

// A claim has the session that a call counts for, and the call's place in its account.
type claim struct {
	payer *thread
	place int
}

func newCatalog() catalog {
	return catalog{threads: map[string]*thread{}, titles: map[string]string{}, claims: map[uint64]claim{}, stale: map[*thread]bool{}}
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
	// The last file says how the thread stands, so of two copies it is the one that went on.
	slices.SortFunc(t.files, func(a, b *entry) int {
		return cmp.Or(a.Started.Compare(b.Started), a.Updated.Compare(b.Updated), cmp.Compare(a.Path, b.Path))
	})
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

// activeSince takes a time in milliseconds since 1970.
func (t *thread) activeSince(since int64) bool {
	return slices.ContainsFunc(t.files, func(e *entry) bool { return e.Updated.UnixMilli() >= since }) ||
		slices.ContainsFunc(t.children, func(child *thread) bool { return child.activeSince(since) })
}

// roots returns the wanted sessions that have files, each before any copy of it.
func (c *catalog) roots(wanted func(*thread) bool) (roots []*thread) {
	for _, t := range c.threads {
		if t.parent == nil && len(t.files) > 0 && wanted(t) {
			roots = append(roots, t)
		}
	}
	slices.SortFunc(roots, (*thread).compare)
	return roots
}

// reserveClaims makes room for all calls, which halves the time that it takes to claim them.
func (c *catalog) reserveClaims() {
	calls := 0
	for _, t := range c.threads {
		for _, file := range t.files {
			calls += len(file.Calls)
		}
	}
	if calls > 2*len(c.claims) {
		claims := make(map[uint64]claim, calls)
		maps.Copy(claims, c.claims)
		c.claims = claims
	}
}

// account returns a session's calls, each once, and the keys of those that it
// only has a copy of. A call counts for the session that had it first.
func (c *catalog) account(root *thread) (own account, copied map[uint64]bool) {
	for _, t := range root.tree() {
		for _, file := range t.files {
			own.Calls = slices.Grow(own.Calls, len(file.Calls))
			for _, call := range file.Calls {
				switch last := c.claims[call.Key]; {
				case last.place < len(own.Calls) && own.Calls[last.place].Key == call.Key:
					own.Calls[last.place] = own.Calls[last.place].Merge(call)
				case c.yields(last.payer, root):
					c.claims[call.Key], own.Calls = claim{root, len(own.Calls)}, append(own.Calls, call)
				case copied == nil:
					copied = map[uint64]bool{call.Key: true}
				default:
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

// yields reports whether a call's payer, if it has one, gives it up to a session.
func (c *catalog) yields(payer, root *thread) bool {
	if payer == nil || payer.root() == root {
		return true
	}
	if payer = payer.root(); payer.compare(root) < 0 {
		return false
	}
	c.stale[payer] = true
	return true
}

// compare puts an original before its copy. It goes on to the last activity, since
// a copy keeps its original's times.
func (t *thread) compare(other *thread) int {
	if len(t.files) == 0 || len(other.files) == 0 {
		return len(other.files) - len(t.files)
	}
	a, b := t.files[0], other.files[0]
	return cmp.Or(a.Started.Compare(b.Started), a.Updated.Compare(b.Updated), cmp.Compare(t.id, other.id))
}
