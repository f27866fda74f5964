package core

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// authRequired is the protocol's error code for an agent that is not logged in.
const authRequired = -32000

// Agents pass their providers' errors on as prose, so the cause is in the words.
var (
	outOfQuota  = regexp.MustCompile(`(?i)\b402\b|insufficient.(quota|credit|balance|funds)|out of (quota|credit)|payment required|billing`)
	rateLimited = regexp.MustCompile(`(?i)\b429\b|rate.?limit|too many requests|resource.exhausted|quota`)
	notLoggedIn = regexp.MustCompile(`(?i)\b401\b|unauthori[sz]ed|authenticat|api.?key|not (logged|signed) in|credentials`)
	wrongModel  = regexp.MustCompile(`(?i)\b404\b|not_found_error|(unknown|invalid|unsupported|no such) model|model.{0,80}(not.found|not (available|supported)|does not exist)`)
)

func (s *Session) failCall(err *rpc.Error) {
	problem := err.Error()
	// Qwen Code adds its ways to log in, as JSON that would bury the advice.
	if notLoggedIn.MatchString(err.Message) && strings.HasPrefix(err.Detail(), "{") {
		problem = err.Message
	}
	// Gemini CLI uses the provider's HTTP status as the code.
	if err.Code >= 400 && err.Code < 600 && !strings.Contains(problem, strconv.Itoa(err.Code)) {
		problem = fmt.Sprintf("%s (HTTP %d)", problem, err.Code)
	}
	if err.Code == authRequired && s.advise(problem) == "" {
		problem = "authentication required: " + problem
	}
	s.Fail("%s", s.explain(problem))
}

// explain puts what to do about a problem ahead of the agent's words for it.
func (s *Session) explain(problem string) string {
	problem = strings.Join(strings.Fields(strings.TrimPrefix(problem, "Internal error: ")), " ")
	if advice := s.advise(problem); advice != "" {
		return fmt.Sprintf("%s (%s)", advice, problem)
	}
	return fmt.Sprintf("%s reported an error: %s", s.About.Title, problem)
}

func (s *Session) advise(problem string) string {
	switch {
	case outOfQuota.MatchString(problem):
		return "out of quota; add credit or choose another model"
	case rateLimited.MatchString(problem):
		return "rate limited; wait and run the case again, or lower `concurrency`"
	case notLoggedIn.MatchString(problem) && s.About.Login != "":
		return fmt.Sprintf("%s is not logged in; run: %s", s.About.Title, s.About.Login)
	case notLoggedIn.MatchString(problem):
		return "the agent is not logged in; log in with its own command, or set `auth_method`"
	case wrongModel.MatchString(problem):
		return "the model is not available; check `model`"
	}
	return ""
}

// crashAdvice trusts stderr to name the cause only before the session opens:
// later it may hold errors that the agent has recovered from.
func (s *Session) crashAdvice(stderr string) string {
	if s.ready {
		return "see its log, and run the case again"
	} else if advice := s.advise(stderr); advice != "" {
		return advice
	}
	return "see its log, and check its version and `args`"
}

// explainStop knows the standard's stop reasons, and fx's names for them.
func explainStop(reason string) string {
	switch reason {
	case "refusal", "refused":
		return "the model refused to go on; reword the prompt"
	case "max_tokens", "max_output_tokens":
		return "the model ran out of tokens before it was done; split the task or choose another model"
	case "max_turn_requests", "max_model_turns":
		return "the agent reached its limit of model calls; raise that limit or split the task"
	case "error":
		return "the agent stopped at an error, and did not say which; see the case's log"
	}
	return fmt.Sprintf("the agent stopped for the unknown reason %q; see the case's log", reason)
}
