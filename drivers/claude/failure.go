package claude

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
)

// A result ends one turn of the main agent.
type result struct {
	Subtype    string                `json:"subtype"`
	IsError    bool                  `json:"is_error"`
	Text       string                `json:"result"`
	Errors     []string              `json:"errors"`
	Status     int                   `json:"api_error_status"`
	EndReason  string                `json:"terminal_reason"`
	StopReason string                `json:"stop_reason"`
	Turns      int                   `json:"num_turns"`
	Origin     drivers.JSON          `json:"origin"` // what started the turn, if no message did
	Deferred   *translate.Block      `json:"deferred_tool_use"`
	Cost       float64               `json:"total_cost_usd"`
	Models     map[string]modelUsage `json:"modelUsage"`

	failure string // the driver's verdict; empty for a success
}

// isEmptyReply reports whether a model was called, and its last reply held no text.
func (r *result) isEmptyReply() bool { return r.Turns > 0 && len(r.Models) > 0 && r.Text == "" }

// endReasons says what each terminal_reason and subtype of a result means for
// the work. An empty text is a success, and a reason that is missing is not.
var endReasons = map[string]string{
	"":              "", // of a slash command, and of older versions
	"success":       "",
	"completed":     "",
	"tool_deferred": "", // see deferral.go

	"aborted_streaming":                   "the turn was cut off",
	"aborted_tools":                       "the turn was cut off",
	"api_error":                           "the API request failed",
	"background_requested":                "the turn was moved to the background, where fanloft cannot follow it",
	"blocking_limit":                      "the context is full: compact the conversation, or split the task",
	"budget_exhausted":                    "Claude Code's budget is spent: raise --max-budget-usd in `args`",
	"conversation_ended":                  "the model ended the conversation",
	"error_during_execution":              "Claude Code failed",
	"error_max_budget_usd":                "Claude Code's budget is spent: raise --max-budget-usd in `args`",
	"error_max_structured_output_retries": "the model's output never fitted the schema",
	"error_max_turns":                     "Claude Code ran out of turns: raise --max-turns in `args`",
	"five_hour_line_reached":              "the account has reached its usage limit: wait and rerun",
	"hook_stopped":                        "a hook in Claude Code's settings stopped the agent",
	"image_error":                         "an image could not be sent to the model",
	"malformed_tool_use_exhausted":        "the model kept making calls that cannot be read",
	"max_turns":                           "Claude Code ran out of turns: raise --max-turns in `args`",
	"model_error":                         "the model call failed",
	"prompt_too_long":                     "the prompt is too long for the model: shorten it, or split the task",
	"rapid_refill_breaker":                "the context fills up again after each compaction: split the task",
	"stop_hook_prevented":                 "a hook in Claude Code's settings stopped the agent",
	"structured_output_retry_exhausted":   "the model's output never fitted the schema",
	"tool_deferred_unavailable":           "the deferred call's tool is gone: rerun with `interaction: live`",
	"turn_setup_failed":                   "Claude Code could not start the turn",
}

// finishedReplies are the stop reasons of a reply that the model finished.
var finishedReplies = []string{"", "end_turn", "stop_sequence", "tool_use", "tool_deferred"}

// judge says why a turn failed and what to do about it, or nothing for a success.
func (c *invocation) judge(r *result) string {
	byHook := r.EndReason == "hook_stopped" || r.EndReason == "stop_hook_prevented" || r.Turns == 0
	if byHook && c.stoppedBy != "" {
		return c.stoppedBy
	}
	var verdict string
	for _, reason := range []string{r.EndReason, r.Subtype} {
		meaning, known := endReasons[reason]
		if !known {
			meaning = "the turn ended for a reason that fanloft does not know, " + reason
		}
		verdict = cmp.Or(verdict, meaning)
	}
	said := cmp.Or(strings.Join(r.Errors, "; "), r.Text)
	switch {
	case r.IsError || r.StopReason == "refusal":
		verdict = cmp.Or(advise(r, c.apiError, said), verdict, "Claude Code failed")
	case verdict != "":
		return verdict // the text is only the model's last words
	case !slices.Contains(finishedReplies, r.StopReason):
		return "the model did not finish its reply (" + r.StopReason + ")"
	case r.Turns == 0 && r.Deferred == nil && c.command == "":
		verdict = "the message never reached the model"
	default:
		return ""
	}
	if said == "" {
		return verdict
	}
	return verdict + " (Claude Code said: " + said + ")"
}

// advise returns the remedy for an API failure of that category, if there is one.
func advise(r *result, category, said string) string {
	switch {
	case category == "authentication_failed" || r.Status == http.StatusUnauthorized:
		return "not logged in: run `" + loginCommand + "` or set ANTHROPIC_API_KEY"
	case category == "oauth_org_not_allowed" || category == "account_on_hold" || category == "verification_required":
		return "the account may not be used at present: start `claude` in a terminal to see why"
	case category == "cloud_credential_error":
		return "the cloud provider's credentials failed: renew them and rerun"
	case category == "rate_limit" || r.Status == http.StatusTooManyRequests:
		return "rate limited: wait and rerun, or run fewer cases at once with -j"
	case category == "billing_error" || r.Status == http.StatusPaymentRequired:
		return "out of quota: add credit to the account, or use another"
	case category == "model_not_found" || r.Status == http.StatusNotFound:
		return "unknown model: set `model` to one that the account can use, such as sonnet or opus"
	case category == "server_error" || category == "overloaded" || r.Status >= http.StatusInternalServerError:
		return "the API is failing or out of reach: check the connection and rerun"
	case r.StopReason == "refusal":
		return "the model refused: reword the prompt"
	case strings.Contains(said, "No conversation found"):
		return "the session cannot be resumed here: rerun the case from the start"
	}
	return ""
}

// explainExit adds what the driver knows to the account of an early exit.
func (s *session) explainExit(failure *drivers.Failure) *drivers.Failure {
	cli := s.cli
	switch {
	case cli.result != nil && cli.result.failure != "" && !cli.inTurn:
		failure.Reason = cli.result.failure
	case strings.Contains(failure.Stderr, "unknown option"):
		failure.Reason += "; check `args`, or update Claude Code with: " + installCommand
	case cli.ready && s.id != "":
		failure.Reason += "; rerun the case, or carry on in its workspace with: " + strings.Join(s.resumeCommand(), " ")
	case cli.ready:
		failure.Reason += "; rerun the case"
	default:
		failure.Reason += "; check that Claude Code starts in a terminal there"
	}
	return failure
}

func (s *session) resumeCommand() []string {
	if s.id == "" {
		return nil
	}
	return []string{cmp.Or(s.spec.Command, "claude"), "--resume", s.id}
}
