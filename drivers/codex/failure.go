package codex

import (
	"cmp"
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

const (
	adviceLogin  = "run `codex login`, or check the provider's API key"
	adviceConfig = "check Codex's config.toml and this agent's `args`"
)

type turnError struct {
	Message string `json:"message"`
	Details string `json:"additionalDetails"`
	// Info is a name, or an object with one member that may hold an HTTP status.
	Info jsontext.Value `json:"codexErrorInfo"`
}

// A provider refuses a model or its effort with a plain 400, which Codex files
// under "other", as it does a key that is not set.
var (
	wrongModel = regexp.MustCompile(`(?i)model_not_found|(unknown|invalid|unsupported) model|\bmodel\b.*(not (found|exist|supported|available))`)
	missingKey = regexp.MustCompile(`(?i)missing environment variable`)
)

// explain says what went wrong and what to do about it.
func (e turnError) explain() string {
	cause, advice := e.diagnose()
	return cause + " (" + e.text() + "); " + advice
}

func (e turnError) diagnose() (cause, advice string) {
	name, status := e.classify()
	switch {
	case name == "unauthorized" || status == http.StatusUnauthorized:
		return "Codex is not logged in", adviceLogin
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
	case name == "serverOverloaded" || name == "internalServerError" || status >= http.StatusInternalServerError:
		return "the provider is in trouble", "run the case again later"
	}
	return "Codex's turn failed", "see the case's log"
}

var outOfQuota = map[string]bool{
	"usageLimitExceeded": true, "apiKeySpendLimitExceeded": true,
	"projectSpendLimitExceeded": true, "organizationSpendLimitExceeded": true,
}

func (e turnError) classify() (name string, status int) {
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

// text is the message, taken out of the provider's response if it is one.
func (e turnError) text() string {
	var body struct {
		Detail string `json:"detail"`
		Error  struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = jsonx.Decode([]byte(e.Message), &body)
	text := cmp.Or(body.Error.Message, body.Detail, e.Message, "no reason given")
	if e.Details != "" {
		text += ": " + e.Details
	}
	return text
}
