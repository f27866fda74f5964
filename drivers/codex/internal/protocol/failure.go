package protocol

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// AdviceLogin says what to do about a missing login.
const AdviceLogin = "run `codex login`, or check the provider's API key"

// A Turn is a thread's work on one message.
type Turn struct {
	ID     string     `json:"id"`
	Status string     `json:"status"`
	Error  *TurnError `json:"error"`
}

// End says how the turn ended. A status that is not known is a failure.
func (t Turn) End() drivers.Completed {
	failed := drivers.Completed{Status: drivers.AgentFailed}
	switch {
	case t.Status == "interrupted" && t.Error != nil:
		return drivers.Completed{Status: drivers.AgentCancelled, Result: t.Error.explain()}
	case t.Status == "interrupted":
		return drivers.Completed{Status: drivers.AgentCancelled}
	case t.Error != nil || t.Status == "failed":
		failed.Result = cmp.Or(t.Error, &TurnError{}).explain()
	case t.Status != "completed":
		failed.Result = fmt.Sprintf("Codex ended the turn as %q, which fanloft does not know; see the case's log", t.Status)
	default:
		return drivers.Completed{Status: drivers.AgentCompleted}
	}
	return failed
}

// A TurnError is why a turn failed, or why Codex tries again.
type TurnError struct {
	Message string `json:"message"`
	Details string `json:"additionalDetails"`
	// Info is a name, or an object with one member that may hold an HTTP status.
	Info         jsontext.Value `json:"codexErrorInfo"`
	Misalignment struct {
		Explanation string `json:"detailedExplanation"`
	} `json:"misalignment"`
}

// A provider refuses a model or its effort with a plain 400, which Codex files
// under "other", as it does a key that is not set.
var (
	wrongModel = regexp.MustCompile(`(?i)model_not_found|(unknown|invalid|unsupported) model|\bmodel\b.*(not (found|exist|supported|available))`)
	missingKey = regexp.MustCompile(`(?i)missing environment variable`)
)

// explain says what went wrong and what to do about it.
func (e TurnError) explain() string {
	cause, advice := e.diagnose()
	return cause + " (" + e.Text() + "); " + advice
}

func (e TurnError) diagnose() (cause, advice string) {
	name, status := e.classify()
	switch {
	case name == "unauthorized" || status == http.StatusUnauthorized:
		return "Codex is not logged in", AdviceLogin
	case missingKey.MatchString(e.Message):
		return "Codex has no API key", "set that variable, or pass it in this agent's `env`"
	case name == "rateLimitExceeded" || status == http.StatusTooManyRequests:
		return "Codex is rate limited", "wait and run the case again, or lower `concurrency`"
	case outOfQuota[name] || status == http.StatusPaymentRequired:
		return "Codex is out of quota", "wait for the limit to reset, or raise it"
	case name == "modelNotFound" || wrongModel.MatchString(e.Message):
		return "the model was refused", "check `model` and `effort` against what /model lists in Codex"
	case name == "contextWindowExceeded":
		return "the model's context is full", "split the task, or run the case afresh"
	case name == "cyberPolicy" || name == "bioPolicy" || name == "misalignmentPolicyViolation":
		return "the provider refused the work", "reword the task"
	case name == "inferenceHookDenied":
		return "a hook stopped Codex", "check Codex's hooks"
	case name == "tooManyDenials":
		return "Codex gave up after too many denials", "allow what the task needs"
	case providerTrouble[name] || status >= http.StatusInternalServerError:
		return "the provider is in trouble", "run the case again later"
	}
	return "Codex's turn failed", "see the case's log"
}

var providerTrouble = map[string]bool{
	"serverOverloaded": true, "internalServerError": true, "flexUnavailable": true, "policyCapacityUnavailable": true,
}

var outOfQuota = map[string]bool{
	"usageLimitExceeded": true, "sessionBudgetExceeded": true, "apiKeySpendLimitExceeded": true,
	"projectSpendLimitExceeded": true, "organizationSpendLimitExceeded": true,
}

func (e TurnError) classify() (name string, status int) {
	var variants map[string]struct {
		Status int `json:"httpStatusCode"`
	}
	if jsonx.Decode(e.Info, &variants) == nil {
		for name, variant := range variants {
			return name, variant.Status
		}
	}
	return jsonx.Text(e.Info), 0
}

// Text is the message, taken out of the provider's response if it is one.
func (e TurnError) Text() string {
	var body struct {
		Detail string `json:"detail"`
		Error  struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = jsonx.Decode([]byte(e.Message), &body)
	text := cmp.Or(body.Error.Message, body.Detail, e.Message, "no reason given")
	if details := cmp.Or(e.Details, e.Misalignment.Explanation); details != "" {
		text += ": " + details
	}
	return text
}
