package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/wire"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/socket"
	"github.com/fanloft/fanloft/runner/store"
)

var (
	errUnreachable = errors.New("this run's engine has no socket. If that was deleted, try again shortly; if the first release started the run, use its terminal")
	errKilled      = errors.New("this run's engine was killed, and its agents with it")
	errHungUp      = errors.New("this run's engine has closed its connection")
)

// A Link is one of fanloft's own runs. Its summary comes from the run's engine
// while there is one, and from its files otherwise.
type Link struct {
	folder *Folder
	dir    string
	// name is that of its engine's socket.
	name    socket.Name
	summary atomic.Pointer[api.Summary]
	// conn is the latest connection, which may have ended.
	conn atomic.Pointer[conn]
	// starter is the connection with which the run was started, if this process did that.
	starter *conn
	// refreshing keeps one source of the summary from overtaking another.
	refreshing sync.Mutex
}

// Summary implements [api.Run].
func (l *Link) Summary() *api.Summary { return l.summary.Load() }

func (l *Link) publish(summary *api.Summary) {
	l.summary.Store(summary)
	l.folder.changed(l)
}

// connected returns the connection to the run's engine, or nil.
func (l *Link) connected() *conn {
	if c := l.conn.Load(); c != nil && !c.hasEnded() {
		return c
	}
	return nil
}

// refresh connects to the run's engine if it can, and reads the files if not.
func (l *Link) refresh(ctx context.Context) error {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	var problem error
	for _, path := range socket.Find(l.name) {
		if l.connected() != nil {
			break
		} else if c, err := dial(ctx, path); err == nil {
			l.attach(c)
		} else if errors.As(err, new(silentEngine)) {
			problem = err
		}
	}
	if c := l.connected(); c != nil && c.Version == wire.Version {
		return nil
	} else if c != nil {
		problem = wire.Mismatch(c.Fanloft)
	}
	return l.readFiles(problem)
}

// attach starts to receive from an engine, and returns once it has the summary.
func (l *Link) attach(c *conn) {
	first := make(chan struct{})
	arrived := sync.OnceFunc(func() { close(first) })
	l.conn.Store(c)
	l.folder.workers.Go(func() {
		defer context.AfterFunc(l.folder.ctx, func() { c.socket.Close() })()
		c.receive(func(summary *api.Summary) {
			l.publish(summary)
			arrived()
		})
		if arrived(); l.folder.ctx.Err() == nil {
			_ = l.refresh(l.folder.ctx) // the summary says what is wrong
		}
	})
	if c.Version == wire.Version {
		_ = c.write(wire.Request{Watch: true}) // if that fails, the connection ends
		<-first
	}
}

// readFiles takes the summary from the run's folder. problem says why an engine gave none.
func (l *Link) readFiles(problem error) error {
	last, c := l.Summary(), l.conn.Load()
	if last != nil && last.RecordingErr != "" && !last.Live {
		return nil // the engine's last summary is truer than its files
	}
	summary, err := store.Summary(l.dir)
	if err != nil {
		if last != nil {
			lost := *last
			lost.Live, lost.Prompts, lost.Gone = false, nil, errors.Is(err, fs.ErrNotExist)
			l.publish(&lost)
		}
		return err
	}
	if c != nil && c.hasEnded() && c.ending == nil && !summary.Live && summary.Counts[journal.Interrupted]+summary.Counts[journal.Idle] > 0 {
		problem = errKilled
	}
	if c != nil && c.hasEnded() && summary.Live {
		problem = cmp.Or(problem, errHungUp)
	}
	if problem != nil {
		summary.Problem = problem.Error()
	}
	for _, prompt := range summary.Prompts {
		prompt.ReadOnly = cmp.Or(problem, errUnreachable).Error()
	}
	if last == nil || last.Size != summary.Size || last.Live != summary.Live || last.Problem != summary.Problem {
		l.publish(summary)
	}
	return nil
}

// polled reports whether the run is live, but only its files tell of it.
func (l *Link) polled() bool {
	c, summary := l.connected(), l.Summary()
	return summary != nil && summary.Live && (c == nil || c.Version != wire.Version)
}

// Ending waits until the run's engine has gone. It returns how that ended, if it
// was in good order and the engine is the one that was started through this link.
func (l *Link) Ending(ctx context.Context) *api.Ending {
	if c := l.conn.Load(); c != nil {
		if ending := c.awaitEnding(ctx); c == l.starter {
			return ending
		}
	}
	return nil
}

// UnrecordedEnding returns the ending of a run that is over, if the disk has
// failed it and its engine has told this link.
func (l *Link) UnrecordedEnding(ctx context.Context) *api.Ending {
	if c, s := l.conn.Load(), l.Summary(); c != nil && s.RecordingErr != "" && (s.Closing || !s.Live) {
		return c.awaitEnding(ctx)
	}
	return nil
}

// AwaitReports returns once the engine of a run that has ended has written the
// reports that are due, or with why it has not.
func (l *Link) AwaitReports(ctx context.Context) error {
	c, s := l.conn.Load(), l.Summary()
	if c == nil || !s.ReportsDue || !s.Ended {
		return nil
	}
	switch ending := c.awaitEnding(ctx); {
	case ending == nil:
		return errors.New("the run has ended, but its report has not been written")
	case ending.Failure != "":
		return errors.New(ending.Failure)
	}
	return nil
}

// Journal implements [api.Run].
func (l *Link) Journal(ctx context.Context) (journal.Reader, error) {
	file, err := store.Open(l.dir)
	if err != nil {
		if l.connected() == nil {
			return journal.Reader{}, err
		}
		return journal.Reader{}.ContinuedBy(unsaved{l}), nil
	}
	context.AfterFunc(ctx, file.Close)
	return file.ContinuedBy(unsaved{l}), nil
}

// unsaved reads what the engine could not write to disk: from the engine, or from its ending.
type unsaved struct{ *Link }

func (u unsaved) ReadAt(buffer []byte, offset int64) (n int, err error) {
	const patience = 2 * time.Second
	c := u.conn.Load()
	if c == nil || u.Summary().RecordingErr == "" {
		return 0, io.EOF
	}
	ctx, cancel := context.WithTimeout(u.folder.ctx, patience)
	defer cancel()
	for n < len(buffer) {
		reply, err := c.ask(ctx, wire.Request{Read: &wire.Read{Offset: offset + int64(n), Size: len(buffer) - n}})
		if err != nil {
			if ending := c.awaitEnding(ctx); ending != nil {
				return ending.Unsaved.ReadAt(buffer, offset)
			}
		}
		if n += copy(buffer[n:], reply.Data); len(reply.Data) == 0 {
			return n, io.EOF
		}
	}
	return n, nil
}
