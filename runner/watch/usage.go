package watch

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
)

// A Grouping is what the rows of [Watcher.Usage] stand for.
type Grouping string

// The groupings. A project is a repository, or else a folder.
const (
	ByDay     Grouping = "day"
	ByProject Grouping = "project"
	ByModel   Grouping = "model"
	BySession Grouping = "session"
)

// Groupings lists them.
var Groupings = []Grouping{ByDay, ByProject, ByModel, BySession}

// A UsageRow is what was spent under one key. Title is that of a session.
type UsageRow struct {
	Key, Title string
	state.Tally
}

// Usage adds up the calls made since a time, in the stored runs and the sessions
// that were started elsewhere, each token once. Days come in their order, and other
// rows by their tokens, the most first.
func (w *Watcher) Usage(ctx context.Context, by Grouping, since time.Time) ([]UsageRow, error) {
	sum := adder{by: by, since: since.UnixMilli(), pricer: newPricer(w.config.Settings.Prices), rows: map[string]*UsageRow{}, days: map[int64]string{}}
	w.wantHistory()
	runs, err := w.runAccounts()
	ours := map[string]*runSpending{}
	for _, run := range runs {
		for _, id := range run.Sessions {
			if ours[id] == nil || !ours[id].Until.After(run.Until) {
				ours[id] = run
			}
		}
		for _, a := range run.Accounts {
			sum.add(run.RunStarted, run.Title, a)
		}
	}
	for _, s := range w.sources {
		await(ctx, s.historyKnown)
		s.call(ctx, func() { s.addUp(&sum, ours) })
	}
	var rows []UsageRow
	for _, key := range slices.Sorted(maps.Keys(sum.rows)) {
		rows = append(rows, *sum.rows[key])
	}
	if by != ByDay {
		slices.SortStableFunc(rows, func(a, b UsageRow) int { return cmp.Compare(b.Usage.Total(), a.Usage.Total()) })
	}
	return rows, cmp.Or(err, ctx.Err())
}

// addUp adds what is in no run of ours, which are given by their sessions. An
// original comes before its copies, and so claims the calls that they share.
func (s *source) addUp(sum *adder, ours map[string]*runSpending) {
	s.reserveClaims()
	// One that has a summary has made its claims already.
	for _, root := range s.roots(func(t *thread) bool { return t.session == nil || t.activeSince(sum.since) }) {
		own, _ := s.account(root)
		run, title := s.identify(root, native.Open{})
		if stored := ours[root.id]; stored != nil {
			own = account{Calls: slices.DeleteFunc(own.Calls, func(call native.Call) bool { return stored.has(root.id, call) })}
		} else if root.session != nil && root.session.spawned {
			continue
		}
		if !s.project(run.Folder).ignored {
			sum.add(run, title, own)
		}
	}
}

type adder struct {
	by     Grouping
	since  int64
	pricer *pricer
	rows   map[string]*UsageRow
	// days has the local date of each quarter of an hour, which no time zone splits.
	days map[int64]string
}

const quarterHour = 15 * 60 * 1000

func (a *adder) add(run journal.RunStarted, title string, spent account) {
	for call, tally := range a.pricer.tallies(spent) {
		if call.At <= 0 { // its file does not say
			call.At = run.Started.UnixMilli()
		}
		if call.At < a.since {
			continue
		}
		key := cmp.Or(a.keyOf(run, call), "unknown")
		row := a.rows[key]
		if row == nil {
			row = &UsageRow{Key: key}
			a.rows[key] = row
		}
		if row.Tally = row.Plus(tally); a.by == BySession {
			row.Title = title
		}
	}
}

func (a *adder) keyOf(run journal.RunStarted, call native.Call) string {
	switch a.by {
	case ByProject:
		return cmp.Or(run.Repo, run.Folder)
	case ByModel:
		return call.Model
	case BySession:
		return run.ID
	}
	quarter := call.At / quarterHour
	if a.days[quarter] == "" {
		a.days[quarter] = time.UnixMilli(call.At).Format(time.DateOnly)
	}
	return a.days[quarter]
}

// runSpending is what the index keeps of a stored run.
type runSpending struct {
	Dir  string
	Size int64
	journal.RunStarted
	Title    string
	Accounts []account
	// Sessions are those of its agents, and Until is the time of its last record.
	Sessions []string
	Until    time.Time
	Pauses   []pause
}

// A pause lasts from the end of a session's case until a message continued that.
type pause struct {
	Session  string
	From, To time.Time
}

// has reports whether a call of one of the run's sessions is in its accounts. The
// user may have resumed the session elsewhere, in a pause or after the run.
func (r *runSpending) has(session string, call native.Call) bool {
	at := time.UnixMilli(call.At)
	return !at.After(r.Until) && !slices.ContainsFunc(r.Pauses, func(p pause) bool {
		return p.Session == session && at.After(p.From) && at.Before(p.To)
	})
}

// runAccounts reads the journals that have changed since they were last read.
func (w *Watcher) runAccounts() ([]*runSpending, error) {
	path, cached := cachePath(w.config.CacheDir, "runs", w.config.RunsDir), map[string]*runSpending{}
	load(path, func(run *runSpending) { cached[run.Dir] = run })
	entries, err := store.List(w.config.RunsDir)
	var runs []*runSpending
	changed := len(entries) != len(cached)
	for _, entry := range entries {
		file, err := journal.Open(entry.Dir)
		if err != nil {
			continue
		}
		run := cached[entry.Dir]
		if run == nil || run.Size != file.Size() {
			run, changed = readSpending(entry.Dir, file), true
		}
		if file.Close(); entry.Live { // its agents' files may be ahead of it
			run.Until, run.Size = time.Now().Add(time.Hour), -1
		}
		runs = append(runs, run)
	}
	if changed {
		save(path, slices.Values(runs))
	}
	return withoutCopies(runs), err
}

// withoutCopies keeps, of the folders that hold the same run, the one that went on longest.
func withoutCopies(runs []*runSpending) []*runSpending {
	longest := map[string]*runSpending{}
	for _, run := range runs {
		if other := longest[run.ID]; other == nil || run.Until.After(other.Until) {
			longest[run.ID] = run
		}
	}
	return slices.DeleteFunc(runs, func(run *runSpending) bool { return longest[run.ID] != run })
}

// readSpending follows each case's own tally, which settles what its agent, its
// totals and the relay each say. What an answerer or a judge used is an account of its own.
func readSpending(dir string, file *journal.File) *runSpending {
	spending, run := &runSpending{Dir: dir, Size: file.Size()}, state.New()
	attempts := map[int]*attemptSpending{}
	var all []*attemptSpending
	pauses := map[int]pause{} // by case, one that may have begun
	for record := range file.Skim(0) {
		run.Apply(record)
		c, at := run.Case(record.Case), run.Started.Add(run.Now)
		model := ""
		switch body := record.Body.(type) {
		case *journal.CaseEnded:
			if c != nil {
				pauses[c.Index] = pause{Session: c.Session, From: at}
			}
			continue
		case *journal.CaseQueued:
			if p, paused := pauses[record.Case]; !body.Continued {
				delete(attempts, record.Case)
			} else if paused {
				spending.Pauses = append(spending.Pauses, pause{p.Session, p.From, at})
			}
			delete(pauses, record.Case)
			continue
		case *journal.PersonaSpend:
			spending.addApart(body.Spend, at)
			continue
		case *journal.JudgeSpend:
			spending.addApart(body.Spend, at)
			continue
		case *drivers.Spend:
			model = body.Model
		case *drivers.Totals:
		default:
			continue
		}
		if c == nil || c.Simulated() {
			continue
		}
		if p, paused := pauses[c.Index]; paused { // its agent is still open
			pauses[c.Index] = pause{Session: p.Session, From: at}
		}
		if attempts[c.Index] == nil {
			attempts[c.Index] = new(attemptSpending)
			all = append(all, attempts[c.Index])
		}
		attempts[c.Index].follow(c.Tally(), cmp.Or(model, cmp.Or(c.AgentByID(record.Agent), c.Main()).Model, c.Main().Model), at)
	}
	for _, attempt := range all {
		spending.Accounts = append(spending.Accounts, attempt.account)
	}
	for _, c := range run.Cases {
		if c.Unreported() && !c.Simulated() {
			call := native.Call{At: run.Started.Add(c.Clock.Last).UnixMilli(), Model: c.Main().Model}
			spending.Accounts = append(spending.Accounts, account{Calls: []native.Call{call}, Unreported: true})
		}
	}
	summary := api.Summarize(run)
	spending.RunStarted, spending.Title = summary.RunStarted, summary.Title
	spending.Sessions, spending.Until = run.Sessions, run.Started.Add(run.Now)
	spending.ID = cmp.Or(run.ID, filepath.Base(dir))
	return spending
}

// addApart adds a call that is in no case's tally.
func (r *runSpending) addApart(spend *drivers.Spend, at time.Time) {
	if spend == nil {
		return
	}
	a := account{Calls: []native.Call{{At: at.UnixMilli(), Model: spend.Model, Usage: drivers.Usage{}.Plus(spend.Usage), Partial: spend.Partial}}}
	if spend.Cost != nil {
		a.Cost = &native.Cost{USD: spend.Cost.USD, Until: at}
	}
	r.Accounts = append(r.Accounts, a)
}

type attemptSpending struct {
	account
	last drivers.Usage
}

// follow adds the growth of a tally. Calls in one minute are kept as one, unless
// the account's cost covers only the first.
func (a *attemptSpending) follow(tally state.Tally, model string, at time.Time) {
	if a.last.Since(tally.Usage) != (drivers.Usage{}) { // a final account has replaced the calls
		a.Calls, a.last = nil, drivers.Usage{}
	}
	call := native.Call{At: at.UnixMilli(), Model: model, Usage: tally.Usage.Since(a.last), Partial: tally.Gaps}
	priced, last := tally.Priced && tally.Unpriced == 0, len(a.Calls)-1
	switch {
	case call.Usage == drivers.Usage{}:
	case last >= 0 && a.Calls[last].Model == model && a.Calls[last].At/60_000 == call.At/60_000 && (priced || !a.covers(a.Calls[last])):
		a.Calls[last].Usage = a.Calls[last].Usage.Plus(call.Usage)
	default:
		a.Calls = append(a.Calls, call)
	}
	if a.last = tally.Usage; priced {
		a.Cost = &native.Cost{USD: tally.USD, Until: at}
	}
}
