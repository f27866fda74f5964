package codex

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

type listener func(s *session, params jsontext.Value) error

func on[P any](handle func(*session, P)) listener {
	return func(s *session, raw jsontext.Value) error {
		var params P
		err := jsonx.Decode(raw, &params)
		if err == nil {
			handle(s, params)
		}
		return err
	}
}

var listeners = map[string]listener{
	"turn/started":                      on((*session).turnStarted),
	"turn/completed":                    on((*session).turnCompleted),
	"turn/plan/updated":                 on((*session).planUpdated),
	"item/started":                      on((*session).itemStarted),
	"item/completed":                    on((*session).itemCompleted),
	"item/agentMessage/delta":           on((*session).speechDelta),
	"item/plan/delta":                   on((*session).speechDelta),
	"item/reasoning/summaryTextDelta":   on((*session).thoughtDelta),
	"item/reasoning/textDelta":          on((*session).thoughtDelta),
	"item/reasoning/summaryPartAdded":   on((*session).thoughtBreak),
	"item/commandExecution/outputDelta": on((*session).outputDelta),
	"item/fileChange/patchUpdated":      on((*session).patchUpdated),
	"serverRequest/resolved":            on((*session).requestResolved),
	"thread/tokenUsage/updated":         on((*session).usageUpdated),
	"thread/status/changed":             on((*session).statusChanged),
	"thread/goal/updated":               on((*session).goalChanged),
	"thread/goal/cleared":               on((*session).goalChanged),
	"model/rerouted":                    on((*session).modelRerouted),
	"mcpServer/startupStatus/updated":   on((*session).mcpServerChanged),
	"error":                             on((*session).retrying),
	"warning":                           on((*session).warned),
	"configWarning":                     on((*session).warned),
	"deprecationNotice":                 on((*session).warned),
}

// Among notifications that have no listener, those with these prefixes repeat
// what others say, or are the bookkeeping of Codex's own interface.
var (
	progress    = []string{"item/", "turn/", "hook/"}
	bookkeeping = []string{"thread/", "account/", "app/", "remoteControl/", "skills/", "project/", "model/"}
)

func (s *session) notified(method string, params jsontext.Value) {
	listen := listeners[method]
	if listen != nil && listen(s, params) == nil {
		return
	}
	var about struct {
		ThreadID string `json:"threadId"`
	}
	_ = jsonx.Decode(params, &about) // without one, it is the main agent's
	begins := func(prefix string) bool { return listen == nil && strings.HasPrefix(method, prefix) }
	switch {
	case slices.ContainsFunc(bookkeeping, begins):
	case slices.ContainsFunc(progress, begins):
		s.emit(s.thread(about.ThreadID), &drivers.Alive{})
	default:
		s.emit(s.thread(about.ThreadID), &drivers.Unknown{Name: method, Payload: params})
	}
}

type delta struct {
	ThreadID string `json:"threadId"`
	ItemID   string `json:"itemId"`
	Text     string `json:"delta"`
	Part     int    `json:"summaryIndex"`
}

func (s *session) speechDelta(d delta) {
	s.emit(s.thread(d.ThreadID), &drivers.Message{ID: d.ItemID, Delta: true, Text: d.Text})
}

func (s *session) thoughtDelta(d delta) {
	s.emit(s.thread(d.ThreadID), &drivers.Message{ID: d.ItemID, Thinking: true, Delta: true, Text: d.Text})
}

func (s *session) thoughtBreak(d delta) {
	if d.Part > 0 {
		d.Text = "\n\n"
		s.thoughtDelta(d)
	}
}

func (s *session) outputDelta(d delta) {
	s.emit(s.thread(d.ThreadID), &drivers.ToolOutput{ID: d.ItemID, Text: d.Text})
}

type planNews struct {
	ThreadID string `json:"threadId"`
	Plan     []struct {
		Step   string `json:"step"`
		Status string `json:"status"`
	} `json:"plan"`
}

func (s *session) planUpdated(news planNews) {
	plan := &drivers.Plan{}
	for _, step := range news.Plan {
		plan.Steps = append(plan.Steps, drivers.Step{Text: step.Step, Active: step.Status == "inProgress", Done: step.Status == "completed"})
	}
	s.emit(s.thread(news.ThreadID), plan)
}

type statusNews struct {
	ThreadID string `json:"threadId"`
	Status   struct {
		Type string `json:"type"`
	} `json:"status"`
}

func (s *session) statusChanged(news statusNews) {
	if news.Status.Type == "notLoaded" {
		s.unloaded(s.thread(news.ThreadID))
	}
}

type goalNews struct {
	ThreadID string `json:"threadId"`
	Goal     struct {
		Status string `json:"status"`
	} `json:"goal"`
}

func (s *session) goalChanged(news goalNews) {
	if s.thread(news.ThreadID) == s.main {
		s.goalActive = news.Goal.Status == "active"
	}
}

type rerouteNews struct {
	ThreadID string `json:"threadId"`
	From     string `json:"fromModel"`
	To       string `json:"toModel"`
}

func (s *session) modelRerouted(news rerouteNews) {
	t := s.thread(news.ThreadID)
	t.model = news.To
	s.emit(t, &drivers.Identity{Model: news.To})
	s.warn(t, "the provider answered with %s in place of %s", news.To, news.From)
}

type mcpServerNews struct {
	ThreadID string `json:"threadId"`
	Name     string `json:"name"`
	Error    string `json:"error"`
}

func (s *session) mcpServerChanged(news mcpServerNews) {
	if news.Error != "" {
		s.warn(s.thread(news.ThreadID), "MCP server %s: %s", news.Name, news.Error)
	}
}

type errorNews struct {
	ThreadID  string    `json:"threadId"`
	WillRetry bool      `json:"willRetry"`
	Error     turnError `json:"error"`
}

// retrying leaves a final error to the end of the turn, which repeats it.
func (s *session) retrying(news errorNews) {
	if t := s.thread(news.ThreadID); news.WillRetry || !t.busy() {
		s.warn(t, "%s", news.Error.text())
	}
}

type warningNews struct {
	ThreadID string `json:"threadId"`
	Message  string `json:"message"`
	Summary  string `json:"summary"`
}

func (s *session) warned(news warningNews) {
	s.warn(s.thread(news.ThreadID), "%s", news.Message+news.Summary)
}
