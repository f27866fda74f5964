package runner

import (
	"context"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
)

// An Alert is worth calling the operator back for.
type Alert struct {
	Event AlertEvent
	Text  string
}

// AlertEvent is what an alert is about.
type AlertEvent string

// The events, as the notify command sees them.
const (
	PromptWaits AlertEvent = "prompt"
	CaseFailed  AlertEvent = "failure"
	BudgetLow   AlertEvent = "budget"
	RunOver     AlertEvent = "end"
)

// alertBacklog bounds the alerts that wait for the screen or for the notify
// command. Past it the oldest go, so that the end of a busy run is still told.
const alertBacklog = 64

func (r *Runner) alert(event AlertEvent, text string) {
	alert := Alert{event, text}
	r.alerts = append(r.alerts[max(len(r.alerts)+1-alertBacklog, 0):], alert)
	if r.suite.Notify != "" {
		r.notifier.add(alert)
	}
}

// TakeAlerts returns the alerts since the last call.
func (r *Runner) TakeAlerts() []Alert {
	r.mu.Lock()
	defer r.mu.Unlock()
	alerts := r.alerts
	r.alerts = nil
	return alerts
}

// notifyTimeout bounds one notify command, and all that are left at the end.
const notifyTimeout = 10 * time.Second

// A notifier runs the suite's notify command, for one alert at a time.
type notifier struct {
	queue  chan Alert
	done   chan struct{}
	giveUp context.CancelFunc
}

func startNotifier(r *Runner) *notifier {
	ctx, giveUp := context.WithCancel(context.Background())
	n := &notifier{queue: make(chan Alert, alertBacklog), done: make(chan struct{}), giveUp: giveUp}
	go func() {
		defer close(n.done)
		complained := false
		for alert := range n.queue {
			if failure := r.notify(ctx, alert); failure != "" && !complained && ctx.Err() == nil {
				complained = true
				r.note(0, &drivers.Notice{Warning: true, Text: "the notify command failed: " + failure})
			}
		}
	}()
	return n
}

// add never waits: it has one caller at a time, so the room that it makes stays.
func (n *notifier) add(alert Alert) {
	if len(n.queue) == cap(n.queue) {
		select {
		case <-n.queue:
		default:
		}
	}
	n.queue <- alert
}

// notify passes the alert in variables, so that no shell reads its text.
func (r *Runner) notify(ctx context.Context, alert Alert) (failure string) {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	exit, err := host.Run(ctx, r.local, drivers.Command{
		Program: "sh", Args: []string{"-c", r.suite.Notify}, Dir: r.suite.Dir,
		Env: []string{"FANLOFT_EVENT=" + string(alert.Event), "FANLOFT_MESSAGE=" + strings.ReplaceAll(alert.Text, "\x00", "")},
	}, nil, nil, nil)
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
