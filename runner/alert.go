package runner

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
)

// alert records that the operator is wanted, for the case with that index or
// for the run, and queues the notify command.
func (r *Runner) alert(index int, alert *journal.Alert) {
	r.record(index, alert)
	if r.notifyCommand() == "" {
		return
	}
	env := []string{
		"FANLOFT_EVENT=" + string(alert.Event), "FANLOFT_MESSAGE=" + strings.ReplaceAll(alert.Text, "\x00", ""),
		"FANLOFT_RUN=" + r.state.ID, "FANLOFT_RUNS_DIR=" + cmp.Or(r.options.RunsDir, filepath.Dir(r.dir)),
	}
	if index > 0 {
		env = append(env, "FANLOFT_CASE="+r.state.Case(index).ID)
	}
	if alert.Prompt > 0 {
		env = append(env, "FANLOFT_PROMPT_ID="+api.PromptKey(r.state.ID, alert.Prompt))
	}
	r.notifier.add(env)
}

// label is what an alert calls a case.
func (r *Runner) label(j *job) string {
	if r.state.Conversation {
		return api.Title(r.state)
	}
	return j.ID
}

func (r *Runner) notifyCommand() string { return cmp.Or(r.suite.Notify, r.options.Notify) }

const (
	// notifyTimeout bounds one notify command, and all that are left at the end.
	notifyTimeout = 10 * time.Second
	// notifyBacklog bounds the alerts that wait for the command. Past it the
	// oldest go, so that the end of a busy run is still told.
	notifyBacklog = 1024
)

// A notifier runs the notify command for one alert at a time. An alert comes
// as variables, so that no shell reads its text.
type notifier struct {
	queue  chan []string
	done   chan struct{}
	giveUp context.CancelFunc
	// unfinished counts the alerts in the queue, and the one being told.
	unfinished atomic.Int32
}

func startNotifier(r *Runner) *notifier {
	ctx, giveUp := context.WithCancel(context.Background())
	n := &notifier{queue: make(chan []string, notifyBacklog), done: make(chan struct{}), giveUp: giveUp}
	go func() {
		defer close(n.done)
		warned := false
		for env := range n.queue {
			if failure := r.notify(ctx, env); failure != "" && !warned && ctx.Err() == nil {
				warned = true
				r.note(0, &drivers.Notice{Warning: true, Text: "the notify command failed: " + failure})
			}
			n.unfinished.Add(-1)
		}
	}()
	return n
}

// add never waits: a full queue drops its oldest alert. Calls must not overlap.
func (n *notifier) add(env []string) {
	if len(n.queue) == cap(n.queue) {
		select {
		case <-n.queue:
			n.unfinished.Add(-1)
		default:
		}
	}
	n.unfinished.Add(1)
	n.queue <- env
}

func (r *Runner) notify(ctx context.Context, env []string) (failure string) {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	command := drivers.Command{Program: "sh", Args: []string{"-c", r.notifyCommand()}, Dir: r.suite.Dir, Env: env}
	exit, err := host.Run(ctx, cmp.Or(r.options.NotifyHost, r.local), command, nil, nil, nil)
	switch {
	case err != nil:
		return err.Error()
	case !exit.Success():
		return exit.String()
	}
	return ""
}

func (n *notifier) close() {
	close(n.queue)
	timer := time.AfterFunc(notifyTimeout, n.giveUp)
	<-n.done
	timer.Stop()
	n.giveUp()
}
