package protocol

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A Notification is a message that takes no reply. The members of its params
// that come in floods are picked out on the one pass over its line, with which
// they share memory.
type Notification struct {
	Method, ThreadID string
	Params           jsontext.Value

	TurnID, ItemID, Delta, Item, Counters jsontext.Value
}

// Read decodes a line, and reports whether it is a notification.
func (n *Notification) Read(line []byte) bool {
	*n = Notification{}
	hasID := false
	return jsonx.Members(line, func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "id":
			hasID = value.Kind() != 'n'
		case "method":
			n.Method = jsonx.String(value)
		case "params":
			n.Params = value
		}
	}, jsonx.Nested{Member: "params", Visit: func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "threadId":
			n.ThreadID = jsonx.String(value)
		case "turnId":
			n.TurnID = value
		case "itemId":
			n.ItemID = value
		case "delta":
			n.Delta = value
		case "item":
			n.Item = value
		case "tokenUsage":
			n.Counters = value
		}
	}}) && !hasID && n.Method != ""
}

// Event translates a notification that means the same whatever came before it.
// It returns nil if there is nothing to show.
func (n *Notification) Event() drivers.Body {
	if translate := Translated[n.Method]; translate != nil {
		return translate(n)
	} else if Ignored[n.Method] != "" {
		return nil
	}
	return n.Unknown()
}

// Unknown shows the notification as it came.
func (n *Notification) Unknown() drivers.Body {
	return &drivers.Unknown{Name: n.Method, Payload: n.Params.Clone()}
}

// Translated has the notifications that [Notification.Event] can show.
var Translated = map[string]func(*Notification) drivers.Body{
	"item/agentMessage/delta":           speechDelta,
	"item/plan/delta":                   speechDelta,
	"item/reasoning/summaryTextDelta":   thoughtDelta,
	"item/reasoning/textDelta":          thoughtDelta,
	"item/reasoning/summaryPartAdded":   decoded(thoughtBreak),
	"item/commandExecution/outputDelta": outputDelta,
	"item/fileChange/outputDelta":       outputDelta,
	"item/mcpToolCall/progress":         decoded(mcpProgress),
	"turn/plan/updated":                 decoded(Plan.Event),

	"hook/started":                        decoded(HookNews.started),
	"mcpServer/startupStatus/updated":     decoded(mcpServerChanged),
	"model/safetyBuffering/updated":       decoded(safetyBuffering),
	"modelProvider/authRecoveryStarted":   activity("logging in to the provider again"),
	"modelProvider/authRecoveryCompleted": activity(""),
	"item/autoApprovalReview/started":     activity("Codex's reviewing model is judging a request"),
	"item/autoApprovalReview/completed":   decoded(autoReviewed),

	"warning":                         decoded(warned),
	"guardianWarning":                 decoded(warned),
	"configWarning":                   decoded(warned),
	"deprecationNotice":               decoded(warned),
	"account/login/completed":         failedAt("logging in"),
	"account/gatewayOAuth/changed":    failedAt("logging in to the gateway"),
	"mcpServer/oauthLogin/completed":  failedAt("logging in to an MCP server"),
	"windowsSandbox/setupCompleted":   failedAt("setting up the sandbox"),
	"windows/worldWritableWarning":    warns("Codex's sandbox cannot protect folders that everyone may write to"),
	"thread/environment/disconnected": warns("Codex has lost the environment in which it runs commands"),
	"model/verification":              warns("the provider wants this account verified for such work; open Codex itself to do that"),

	"autoApprovalReview/strictReviewRequired": warns("the provider requires a stricter review of this turn's calls"),
}

func decoded[P any](translate func(P) drivers.Body) func(*Notification) drivers.Body {
	return func(n *Notification) drivers.Body {
		var params P
		if jsonx.Decode(n.Params, &params) != nil {
			return n.Unknown()
		}
		return translate(params)
	}
}

func activity(text string) func(*Notification) drivers.Body {
	return func(*Notification) drivers.Body { return &drivers.Activity{Text: text} }
}

func warns(text string) func(*Notification) drivers.Body {
	return func(*Notification) drivers.Body { return Warning("%s", text) }
}

// Warning makes a notice that something is wrong.
func Warning(format string, args ...any) *drivers.Notice {
	return &drivers.Notice{Warning: true, Text: fmt.Sprintf(format, args...)}
}

func speechDelta(n *Notification) drivers.Body {
	return &drivers.Message{ID: jsonx.String(n.ItemID), Delta: true, Text: jsonx.String(n.Delta)}
}

func thoughtDelta(n *Notification) drivers.Body {
	return &drivers.Message{ID: jsonx.String(n.ItemID), Thinking: true, Delta: true, Text: jsonx.String(n.Delta)}
}

func outputDelta(n *Notification) drivers.Body {
	return &drivers.ToolOutput{ID: jsonx.String(n.ItemID), Text: jsonx.String(n.Delta)}
}

type progressNews struct {
	ItemID  string `json:"itemId"`
	Part    int    `json:"summaryIndex"`
	Message string `json:"message"`
}

func thoughtBreak(news progressNews) drivers.Body {
	if news.Part == 0 {
		return nil
	}
	return &drivers.Message{ID: news.ItemID, Thinking: true, Delta: true, Text: "\n\n"}
}

func mcpProgress(news progressNews) drivers.Body {
	return &drivers.ToolOutput{ID: news.ItemID, Text: news.Message + "\n"}
}

// A Plan is a to-do list, as a notification has it or as the model wrote it.
type Plan struct {
	Steps []struct {
		Step   string `json:"step"`
		Status string `json:"status"`
	} `json:"plan"`
}

// Event translates the plan.
func (p Plan) Event() drivers.Body {
	plan := &drivers.Plan{}
	for _, step := range p.Steps {
		active := step.Status == "inProgress" || step.Status == "in_progress"
		plan.Steps = append(plan.Steps, drivers.Step{Text: step.Step, Active: active, Done: step.Status == "completed"})
	}
	return plan
}

type statusNews struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Error  string `json:"error"`
	Reason string `json:"failureReason"`
}

func mcpServerChanged(news statusNews) drivers.Body {
	switch {
	case news.Error == "" && news.Status == "starting":
		return &drivers.Activity{Text: "starting the MCP server " + news.Name}
	case news.Error == "" && news.Status == "ready":
		return &drivers.Activity{}
	}
	return Warning("MCP server %s: %s", news.Name, cmp.Or(news.Error, news.Reason, news.Status))
}

func failedAt(step string) func(*Notification) drivers.Body {
	type outcome struct {
		statusNews
		Success *bool `json:"success"`
	}
	return decoded(func(news outcome) drivers.Body {
		if news.Error == "" && news.Status != "failed" && (news.Success == nil || *news.Success) {
			return nil
		}
		return Warning("Codex failed at %s: %s", step, cmp.Or(news.Error, "no reason given"))
	})
}

type bufferingNews struct {
	Buffering bool `json:"showBufferingUi"`
}

func safetyBuffering(news bufferingNews) drivers.Body {
	if news.Buffering {
		return &drivers.Activity{Text: "the provider is checking the reply"}
	}
	return &drivers.Activity{}
}

type autoReviewNews struct {
	Review struct {
		Status    string `json:"status"`
		Rationale string `json:"rationale"`
	} `json:"review"`
}

// autoReviewed warns of approvals too, since the operator did not give them.
func autoReviewed(news autoReviewNews) drivers.Body {
	return Warning("Codex's reviewing model settled a request as %s. %s", news.Review.Status, news.Review.Rationale)
}

type warningNews struct {
	Message string `json:"message"`
	Summary string `json:"summary"`
	Details string `json:"details"`
	Path    string `json:"path"`
}

func warned(news warningNews) drivers.Body {
	text := news.Message + news.Summary
	if news.Path != "" {
		text = news.Path + ": " + text
	}
	return Warning("%s", strings.TrimSpace(text+"\n"+news.Details))
}
