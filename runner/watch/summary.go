package watch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host/proc"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/edits"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/watch/hook"
	"github.com/fanloft/fanloft/runner/workspace"
)

// caseID is that of the one case of every session.
const caseID = "session"

// A view is all that is known of a session at one moment. It is never changed.
type view struct {
	summary *api.Summary
	status  journal.Status
	// open is the session's own report, or the zero value.
	open native.Open
	// presumedOpen is set if it is live only because its files have just grown.
	presumedOpen bool
	requests     []request
	paths        []string
	// copied has the keys of the calls that count elsewhere.
	copied           map[uint64]bool
	prompt, lastText string
}

// A request is a prompt that waits.
type request struct {
	native.Request
	n int
	// offer is set if a hook holds it.
	offer *hook.Offer
	// said is the end of what its agent last said.
	said string
}

// A project is what a folder belongs to.
type project struct {
	repo, branch string
	ignored      bool
}

func (s *source) project(folder string) project {
	p, known := s.projects[folder]
	if !known && folder != "" {
		p.repo, p.branch = workspace.Repository(context.Background(), folder)
		p.ignored = s.watcher.config.ignores(folder)
		s.projects[folder] = p
	}
	return p
}

// summarize publishes the sessions that have changed.
func (s *source) summarize() {
	for len(s.stale) > 0 {
		roots := map[*thread]bool{}
		for t := range s.stale {
			if roots[t.root()] = true; t.parent != nil && t.session != nil {
				t.session.hide("") // it was open before its file said whose subagent it is
			}
		}
		s.stale = map[*thread]bool{}
		opens := map[*thread][]native.Open{}
		for _, open := range s.everyOpen() {
			root := s.thread(open.ID).root()
			opens[root] = append(opens[root], open)
		}
		for root := range roots {
			if s.listsHistory || root.session != nil || len(opens[root]) > 0 {
				s.update(root, opens[root])
			}
		}
	}
}

// listHistory publishes every session, from now on.
func (s *source) listHistory() {
	if !s.listsHistory {
		s.listsHistory = true
		for _, t := range s.threads {
			s.stale[t] = true
		}
		s.summarize()
	}
}

func (s *source) update(root *thread, opens []native.Open) {
	if root.session == nil {
		root.session = &Session{source: s, id: root.id, found: s.found, closed: s.began}
	}
	session := root.session
	v := s.view(root, opens)
	if pid := v.open.PID; pid != 0 && pid != session.pid {
		session.pid, session.spawned = pid, proc.StartedByAgent(pid)
		if v.open.Terminal != 0 {
			session.where = native.TerminalOf(v.open.Terminal).String()
		}
	}
	if v.summary.Live {
		v.summary.Where = session.where
	} else if session.pid != 0 {
		session.pid, session.found, session.closed = 0, s.found, time.Now()
	}
	// A run's session that the user has opened again shows while it is open, unless
	// that would give two runs one id.
	run := ""
	if !session.spawned {
		run = s.watcher.own.runOf(root.id, session.found)
	}
	isOwn := session.spawned || run == root.id || run != "" && (!v.summary.Live || v.presumedOpen)
	if isOwn || len(root.files) == 0 && !v.summary.Live || s.project(v.summary.Folder).ignored {
		session.hide(run)
		s.handBack(v.requests)
	} else {
		session.show(v)
	}
}

// handBack keeps no request waiting that no screen would show.
func (s *source) handBack(requests []request) {
	for _, r := range requests {
		if r.offer != nil && s.watcher.presence.Load() != nil {
			s.workers.Go(func() { _ = r.offer.Answer(context.Background(), nil) })
		}
	}
}

// identify returns what a session is, by its files or else by its own report.
func (s *source) identify(root *thread, open native.Open) (run journal.RunStarted, title string) {
	run = journal.RunStarted{ID: root.id, Conversation: true, Source: s.agent.Name()}
	prompt := ""
	for _, file := range root.files {
		run.Started, run.Folder, run.Branch = cmp.Or(run.Started, file.Started), cmp.Or(run.Folder, file.Folder), file.Branch
		title, prompt = cmp.Or(file.Title, title), cmp.Or(prompt, file.Prompt)
	}
	run.Folder, run.Started = cmp.Or(run.Folder, open.Folder), cmp.Or(run.Started, open.Started)
	if run.Repo = s.project(run.Folder).repo; len(root.files) == 0 {
		run.Branch = s.project(run.Folder).branch
	}
	return run, cmp.Or(s.titles[root.id], title, prompt, "new session")
}

// counts is shared by all summaries, of which a history has thousands.
var counts = map[journal.Status]map[journal.Status]int{
	journal.Waiting: {journal.Waiting: 1}, journal.Running: {journal.Running: 1}, journal.Idle: {journal.Idle: 1},
	journal.Interrupted: {journal.Interrupted: 1}, journal.Done: {journal.Done: 1},
}

func (s *source) view(root *thread, opens []native.Open) *view {
	summary := &api.Summary{Cases: 1, Agent: s.agent.Name(), Sessions: []string{root.id}}
	v := &view{summary: summary}
	var midTurn, died bool
	for _, file := range root.files {
		summary.Model, v.prompt = cmp.Or(file.Model, summary.Model), cmp.Or(v.prompt, file.Prompt)
		midTurn, v.lastText = file.MidTurn, file.LastText
	}
	for _, t := range root.tree() {
		for _, file := range t.files {
			if v.paths = append(v.paths, file.Path); file.Updated.After(summary.Updated) {
				summary.Updated = file.Updated
			}
		}
		if t != root && len(t.files) > 0 && !t.files[0].Hidden {
			summary.Subagents++
		}
	}
	working := false
	for _, open := range opens {
		alive := open.Status != native.Died
		if open.ID == root.id && (alive || v.open.PID == 0) {
			v.open = open
		}
		summary.Live, died = summary.Live || alive, died || !alive
		working = working || open.Status == native.Working || open.ID == root.id && midTurn && (open.Status == native.Unknown || s.isEarly(root, open.IdleSince, idleDelay))
	}
	if len(opens) == 0 && midTurn && s.mayBeOpen(root, summary.Updated) {
		v.presumedOpen, summary.Live, working = true, true, true
	}
	summary.RunStarted, summary.Title = s.identify(root, v.open)
	summary.Updated, summary.NoSend = cmp.Or(summary.Updated, summary.Started), v.open.NoSend
	var own account
	own, v.copied = s.account(root)
	summary.Tally = s.pricer.total(own)

	switch v.requests = s.requests(root, opens); {
	case len(v.requests) > 0:
		v.status = journal.Waiting
	case working:
		v.status = journal.Running
	case summary.Live:
		v.status, summary.Passed = journal.Idle, 1
	case midTurn || died:
		v.status, summary.Ended = journal.Interrupted, true
	default:
		v.status, summary.Ended, summary.Passed = journal.Done, true, 1
	}
	summary.Counts = counts[v.status]
	root.session.addEditContext(v.requests, summary.Folder)
	for _, r := range v.requests {
		summary.Prompts = append(summary.Prompts, r.prompt(summary))
	}
	return v
}

// requests returns those that wait in a session, oldest first.
func (s *source) requests(root *thread, opens []native.Open) []request {
	var requests []request
	for _, offer := range s.held {
		if offer.Session == root.id {
			requests = append(requests, request{Request: offer.Request, offer: &offer})
		}
	}
	dialogHeld := slices.ContainsFunc(requests, func(r request) bool { return r.offer.Deadline.IsZero() })
	if root.session.dialogHeld && !dialogHeld {
		root.session.dialogFreed = time.Now()
	}
	root.session.dialogHeld = dialogHeld
	for _, open := range opens {
		for _, r := range open.Requests {
			if !r.Inferred || !dialogHeld && (root.session.shows(r.Prompt) || !s.hookMayCome(root, r.Since)) {
				requests = append(requests, request{Request: r})
			}
		}
	}
	for i := range requests {
		r := &requests[i]
		if r.n = numberOf(r.Prompt); r.Agent == root.id {
			r.Agent = drivers.Main
		}
		if asker := s.threads[cmp.Or(r.Agent, root.id)]; asker != nil && len(asker.files) > 0 {
			r.said = asker.files[len(asker.files)-1].LastText
		}
		if t := s.threads[r.Agent]; len(r.Path) == 0 && t != nil {
			r.Path = t.path()
		}
	}
	slices.SortStableFunc(requests, func(a, b request) int { return a.Since.Compare(b.Since) })
	return requests
}

// addEditContext shows edits as whole lines. It reads each file once, before the
// agent can have changed it.
func (s *Session) addEditContext(requests []request, folder string) {
	known := s.edits
	s.edits = nil
	for i, r := range requests {
		if r.Prompt.Call == nil || len(r.Prompt.Call.Action.Changes) == 0 {
			continue
		}
		prompt := *r.Prompt
		if prompt.Call = known[r.n]; prompt.Call == nil || prompt.Call.ID != r.Prompt.Call.ID {
			prompt.Call = edits.InWorkspace(r.Prompt.Call, folder, true)
		}
		if s.edits == nil {
			s.edits = map[int]*drivers.ToolCall{}
		}
		s.edits[r.n], requests[i].Prompt = prompt.Call, &prompt
	}
}

// path names the subagents from the top of the tree down to this one.
func (t *thread) path() (names []string) {
	for ; t.parent != nil; t = t.parent {
		name := t.id
		for _, file := range t.files {
			name = cmp.Or(file.Title, name)
		}
		names = append([]string{name}, names...)
	}
	return names
}

// firstLiveNumber keeps the numbers of waiting prompts apart from those of the
// history, which count from 1.
const firstLiveNumber = 100_000_000

// numberOf gives a prompt the same number in every fanloft.
func numberOf(prompt *drivers.Prompt) int {
	return firstLiveNumber + int(native.Key(prompt.ID)%(9*firstLiveNumber))
}

func (r request) prompt(in *api.Summary) *api.Prompt {
	p := &api.Prompt{
		Prompt: r.Prompt, Run: in.ID, N: r.n, Case: caseID, AgentID: r.Agent, Path: r.Path, Agent: in.Agent, Since: r.Since,
		Workspace: in.Folder, DenyReason: r.DenyReason, ReadOnly: r.ReadOnly, Said: r.said,
	}
	if r.offer != nil {
		p.Deadline = r.offer.Deadline
	}
	return p
}
