package claude

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// explainResult says why a turn failed and what to do about it.
func explainResult(r *result, category string) string {
	said := cmp.Or(strings.Join(r.Errors, "; "), r.Text, r.Subtype)
	var advice string
	switch {
	case category == "authentication_failed" || r.Status == http.StatusUnauthorized:
		advice = "not logged in: run `" + loginCommand + "` or set ANTHROPIC_API_KEY"
	case category == "rate_limit" || r.Status == http.StatusTooManyRequests:
		advice = "rate limited: wait and rerun, or run fewer cases at once with -j"
	case category == "billing_error" || r.Status == http.StatusPaymentRequired:
		advice = "out of quota: add credit to the account, or use another"
	case category == "model_not_found" || r.Status == http.StatusNotFound:
		advice = "unknown model: set `model` to one that the account can use, such as sonnet or opus"
	case category == "server_error" || r.Status >= http.StatusInternalServerError:
		advice = "the API is failing or out of reach: check the connection and rerun"
	case r.StopReason == "refusal":
		advice = "the model refused: reword the prompt"
	case strings.Contains(said, "No conversation found"):
		advice = "the session cannot be resumed here: rerun the case from the start"
	default:
		return "Claude Code failed: " + said
	}
	return advice + " (Claude Code said: " + said + ")"
}

// explainExit adds what the driver knows to the account of an early exit.
func (s *session) explainExit(failure *drivers.Failure) *drivers.Failure {
	cli := s.cli
	switch {
	case cli.result != nil && cli.result.failed() && !cli.inTurn:
		failure.Reason = explainResult(cli.result, cli.apiError)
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

func (r retry) String() string {
	cause := strings.ReplaceAll(cmp.Or(r.Error, r.Category, "unknown"), "_", " ")
	switch cause {
	case "rate limit":
		cause = "rate limited"
	case "unknown":
		cause = "the API request failed"
	}
	if r.Status != 0 {
		cause += fmt.Sprintf(" (HTTP %d)", r.Status)
	}
	delay := time.Duration(r.DelayMs * float64(time.Millisecond)).Round(100 * time.Millisecond)
	return fmt.Sprintf("%s; retry %d of %d in %s", cause, r.Attempt, r.Max, delay)
}
