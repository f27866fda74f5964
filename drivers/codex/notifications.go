package codex

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A listener reports whether it could read the notification.
type listener func(*session, *thread, *protocol.Notification) bool

func on[P any](handle func(*session, *thread, P)) listener {
	return func(s *session, t *thread, n *protocol.Notification) bool {
		var params P
		if jsonx.Decode(n.Params, &params) != nil {
			return false
		}
		handle(s, t, params)
		return true
	}
}

// listeners has the notifications that need or change the session's state.
// Package protocol translates the others.
var listeners = map[string]listener{
	"turn/started":                 on((*session).turnStarted),
	"turn/completed":               on((*session).turnCompleted),
	"hook/completed":               on((*session).hookCompleted),
	"item/started":                 (*session).itemStarted,
	"item/completed":               (*session).itemCompleted,
	"item/fileChange/patchUpdated": on((*session).patchUpdated),
	"serverRequest/resolved":       on((*session).requestResolved),
	"thread/tokenUsage/updated":    (*session).usageUpdated,
	"thread/status/changed":        on((*session).statusChanged),
	"thread/goal/updated":          on((*session).goalChanged),
	"thread/goal/cleared":          on((*session).goalChanged),
	"account/rateLimits/updated":   on((*session).limitsUpdated),
	"model/rerouted":               on((*session).modelRerouted),
	"skills/changed":               on((*session).skillsChanged),
	"error":                        on((*session).errorReported),

	"item/commandExecution/terminalInteraction": on((*session).typed),
}

func (s *session) notified(n *protocol.Notification) {
	if listen := listeners[n.Method]; listen != nil {
		if t := s.thread(n.ThreadID); !listen(s, t, n) {
			s.emit(t, n.Unknown())
		}
	} else if event := n.Event(); event != nil {
		s.emit(s.thread(n.ThreadID), event)
	}
}

type statusNews struct {
	Status struct {
		Type string `json:"type"`
	} `json:"status"`
}

func (s *session) statusChanged(t *thread, news statusNews) {
	switch status := news.Status.Type; {
	case status == "notLoaded":
		s.unloaded(t)
	case status == "idle" || status == "active":
	case status == "systemError" && (t.busy() || t.end != nil && t.end.Status == drivers.AgentFailed):
		// The end of the turn has the cause.
	default:
		s.warn(t, "Codex reports this agent's status as %s", status)
	}
}

type goalNews struct {
	Goal struct {
		Status string `json:"status"`
	} `json:"goal"`
}

func (s *session) goalChanged(t *thread, news goalNews) {
	status := news.Goal.Status
	if t == s.main {
		s.goalActive = status == "active"
	}
	if status != "" && status != "active" && status != "complete" {
		s.warn(t, "Codex has stopped short of its goal, whose status is %s", status)
	}
}

type rerouteNews struct {
	From string `json:"fromModel"`
	To   string `json:"toModel"`
}

func (s *session) modelRerouted(t *thread, news rerouteNews) {
	t.model = news.To
	s.emit(t, &drivers.Identity{Model: news.To})
	s.warn(t, "the provider answered with %s in place of %s", news.To, news.From)
}

type errorNews struct {
	WillRetry bool               `json:"willRetry"`
	Error     protocol.TurnError `json:"error"`
}

// errorReported leaves a final error to the end of the turn, which should repeat it.
func (s *session) errorReported(t *thread, news errorNews) {
	if news.WillRetry || !t.busy() {
		s.warn(t, "%s", news.Error.Text())
	} else {
		t.lastError = &news.Error
	}
}

func (s *session) hookCompleted(t *thread, hook protocol.HookNews) {
	if hook.Run.Mode != "async" {
		s.emit(t, &drivers.Activity{})
	}
	if complaint := hook.Complaint(); complaint != "" {
		s.warn(t, "%s", complaint)
		if hook.Halts() {
			t.halt = complaint
		}
	}
}
