// Package client gives a screen its own view of any number of runs. Summaries
// arrive in the background. They are taken in, and journals are read, only by
// [Client.Advance], so a screen needs no lock and holds none that an agent needs.
//
// A client and its runs belong to one goroutine. Only [Client.Changed] and
// [Run.Do] may be used from others.
package client

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/journal"
)

// advanceTime bounds one Advance, so that keys get their turn during a flood.
const advanceTime = 2 * time.Millisecond

// A Client holds the runs of some sources.
type Client struct {
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	changed chan struct{}
	sources []api.Source

	runs   []*Run
	byID   map[string]*Run
	loaded []*Run
	inbox  []*api.Prompt
	turns  []api.Turn
	alerts []Alert
	// version changes whenever a summary does.
	version int

	mu       sync.Mutex
	reported map[api.Run]bool
}

// An Alert is one that a run has raised since this client first saw it.
type Alert struct {
	journal.Alert
	Run *api.Summary
}

// New returns a client that watches the sources until it is closed.
func New(sources ...api.Source) *Client {
	c := &Client{sources: sources, changed: make(chan struct{}, 1), byID: map[string]*Run{}, reported: map[api.Run]bool{}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	for _, source := range sources {
		c.workers.Go(func() { source.Watch(c.ctx, c.report) })
	}
	return c
}

// Close returns once nothing of the client is running. It stops no run.
func (c *Client) Close() {
	c.cancel()
	c.workers.Wait()
}

// SetInUse tells the sources that care whether someone is using the screen; see
// [api.AttendedSource].
func (c *Client) SetInUse(inUse bool) {
	for _, source := range c.sources {
		if attended, ok := source.(api.AttendedSource); ok {
			attended.SetInUse(inUse)
		}
	}
}

// Changed holds a token whenever Advance has something to take in.
func (c *Client) Changed() <-chan struct{} { return c.changed }

func (c *Client) report(run api.Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reported[run] = true
	chans.Signal(c.changed)
}

// Add takes in a run at once, without waiting for its source to report it.
func (c *Client) Add(run api.Run) *Run {
	added := c.update(run)
	c.collect()
	return added
}

// Advance takes in what has arrived, for a few milliseconds at most. It reports
// whether more is left.
func (c *Client) Advance() (behind bool) {
	c.mu.Lock()
	reported := c.reported
	c.reported = map[api.Run]bool{}
	c.mu.Unlock()
	for run := range reported {
		c.update(run)
	}
	if len(reported) > 0 {
		c.collect()
	}
	for _, run := range c.loaded {
		if run.advance(time.Now().Add(advanceTime / time.Duration(len(c.loaded)))) {
			behind = true
			chans.Signal(c.changed)
		}
	}
	return behind
}

func (c *Client) update(handle api.Run) *Run {
	summary := handle.Summary()
	run := c.byID[summary.ID]
	if run == nil {
		run = &Run{client: c, handle: handle, Summary: summary}
		// What still waits is announced, and what is over is not.
		if len(summary.Prompts) > 0 && summary.Live {
			run.Summary = &api.Summary{AlertCount: summary.AlertCount - 1}
		}
		c.byID[summary.ID], c.runs = run, append(c.runs, run)
	} else if summary.Source != run.Summary.Source {
		// A session that was started elsewhere goes on as a run of ours, under its id.
		if summary.Source != "" {
			return run
		}
		run.replace(handle)
	}
	fresh := min(max(summary.AlertCount-run.Summary.AlertCount, 0), len(summary.Alerts))
	for _, alert := range summary.Alerts[len(summary.Alerts)-fresh:] {
		c.alerts = append(c.alerts, Alert{alert, summary})
	}
	run.Summary, run.unread = summary, true
	if summary.Gone {
		run.Unload()
		delete(c.byID, summary.ID)
	}
	return run
}

// collect brings the lists in line with the summaries.
func (c *Client) collect() {
	c.version++
	c.runs = slices.DeleteFunc(c.runs, func(run *Run) bool { return run.Summary.Gone })
	slices.SortFunc(c.runs, func(a, b *Run) int {
		return cmp.Or(b.Summary.Started.Compare(a.Summary.Started), cmp.Compare(b.Summary.ID, a.Summary.ID))
	})
	c.inbox, c.turns = nil, nil
	for _, run := range c.runs {
		c.inbox = append(c.inbox, run.Summary.Prompts...)
		if run.Summary.Live || run.Summary.Conversation && run.Summary.Source == "" {
			c.turns = append(c.turns, run.Summary.Turns...)
		}
	}
	slices.SortStableFunc(c.inbox, func(a, b *api.Prompt) int { return a.Since.Compare(b.Since) })
	slices.SortStableFunc(c.turns, func(a, b api.Turn) int { return a.Since.Compare(b.Since) })
}

// Version changes whenever a run comes, goes or has a new summary.
func (c *Client) Version() int { return c.version }

// Runs lists the runs, newest first.
func (c *Client) Runs() []*Run { return c.runs }

// Run returns the one with that id, or nil.
func (c *Client) Run(id string) *Run { return c.byID[id] }

// Inbox lists the prompts that wait in any run, oldest first.
func (c *Client) Inbox() []*api.Prompt { return c.inbox }

// Turns lists the cases that wait for a message, oldest first: those of live
// runs, and the conversations that have not been put away.
func (c *Client) Turns() []api.Turn { return c.turns }

// TakeAlerts returns the alerts that this client has not yet returned.
func (c *Client) TakeAlerts() []Alert {
	alerts := c.alerts
	c.alerts = nil
	return alerts
}
