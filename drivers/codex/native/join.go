package native

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers/internal/proctree"
	"github.com/fanloft/fanloft/drivers/native"
)

const (
	// checkEvery is how often the locks are read. Taking one, or dying, changes no file.
	checkEvery = 500 * time.Millisecond
	// redialAfter is the pause after the daemon has refused a connection.
	redialAfter = 3 * time.Second
)

// A monitor is the state of one Join.
type monitor struct {
	home    *Home
	system  system
	holders map[string]int
	// terminals is found anew when the holders change.
	terminals map[string][]int
	// tails has the open threads that are known only from their files.
	tails map[string]*tail

	daemon *daemon
	// daemonPID is set while the daemon is in use, even if it cannot be reached.
	daemonPID int
	failure   error
	failedAt  time.Time
	changed   chan struct{}
}

// Join reports the threads whose locks are held, and what the daemon says of its own.
func (h *Home) Join(ctx context.Context, report func([]native.Open)) {
	m := &monitor{home: h, changed: make(chan struct{}, 1)}
	defer m.use(nil)
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	m.check(ctx)
	last := m.open()
	report(m.open())
	for {
		select {
		case <-ticker.C:
			m.check(ctx)
		case <-m.changed:
		case <-ctx.Done():
			return
		}
		if open := m.open(); !reflect.DeepEqual(open, last) {
			last = open
			report(m.open()) // a copy, since the caller keeps it
		}
	}
}

func (m *monitor) check(ctx context.Context) {
	holders := m.home.holders(&m.system)
	if !maps.Equal(holders, m.holders) {
		m.holders, m.terminals = holders, m.system.terminals()
	}
	m.daemonPID = m.home.daemonInUse(holders)
	if m.daemon != nil && (m.daemon.pid != m.daemonPID || m.daemon.lost()) {
		m.use(nil)
	}
	if m.daemon == nil && m.daemonPID != 0 && time.Since(m.failedAt) > redialAfter {
		m.connect(ctx)
	}

	tails := map[string]*tail{}
	for id, pid := range holders {
		if m.daemon != nil && pid == m.daemonPID {
			m.daemon.notice(id)
		} else {
			tails[id] = cmp.Or(m.tails[id], &tail{})
			tails[id].update(m.home, id)
		}
	}
	m.tails = tails
}

func (m *monitor) connect(ctx context.Context) {
	d, err := dial(ctx, m.home.socket(), m.daemonPID, func() {
		select {
		case m.changed <- struct{}{}:
		default:
		}
	})
	if m.failure = err; err != nil {
		m.failedAt = time.Now()
		return
	}
	d.catchUp(ctx)
	m.use(d)
}

// use closes the connection, if there is one, and takes another or none.
func (m *monitor) use(d *daemon) {
	m.home.mu.Lock()
	if d != nil || m.home.daemon == m.daemon {
		m.home.daemon = d
	}
	m.home.mu.Unlock()
	if m.daemon != nil {
		m.daemon.close()
	}
	m.daemon = d
}

func (m *monitor) open() (open []native.Open) {
	if m.daemon != nil {
		open = m.daemon.sessions()
	}
	for i, session := range open {
		// The daemon does not say which terminal shows a thread, so it must be the only one there.
		if shown := m.terminals[session.Folder]; len(shown) == 1 {
			if _, alive := proctree.Started(shown[0]); alive {
				open[i].Terminal = shown[0]
			}
		}
	}
	for id, t := range m.tails {
		if t.path == "" { // it has had no prompt yet, or is one that Codex keeps no file of
			continue
		}
		pid := m.holders[id]
		session, why := native.Open{ID: id, PID: pid, Terminal: pid}, notInDaemon
		if pid == m.daemonPID && pid != 0 {
			session.Terminal, why = 0, fmt.Sprintf("Codex's daemon does not answer (%v)", m.failure)
		}
		session.NoSend, session.NoInterrupt, session.Requests = why, why, t.requests(id, why)
		open = append(open, session)
	}
	slices.SortFunc(open, func(a, b native.Open) int { return strings.Compare(a.ID, b.ID) })
	return open
}

const notInDaemon = "this Codex runs outside its daemon, so it can only be answered in its own terminal"
