package answerer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
)

// A Script is a list of answers, each with the prompts that it is for.
type Script struct {
	// Path is its file, and Sum a digest of what that held.
	Path, Sum string
	// Warnings are about what the file probably does not mean.
	Warnings []string

	matches, defaults []entry
}

// An entry answers the prompts of one type that meet all of its conditions.
type entry struct {
	kind     drivers.PromptType
	id       string
	contains string
	pattern  *regexp.Regexp

	text     string
	approved bool
	reason   string
	payload  drivers.JSON
}

// Approvals says in words which requests the script approves.
func (s *Script) Approvals() (all []string) {
	for _, e := range slices.Concat(s.matches, s.defaults) {
		switch {
		case !e.approved:
		case e.contains != "":
			all = append(all, fmt.Sprintf("requests that hold %q", e.contains))
		case e.id != "":
			all = append(all, fmt.Sprintf("the request with the id %q", e.id))
		default:
			all = append(all, "every request that no other entry is for")
		}
	}
	return all
}

// find returns the first entry to match the prompt by one of texts, or nil.
func find(entries []entry, kind drivers.PromptType, id string, texts ...string) *entry {
	for i, e := range entries {
		if e.kind == kind && (e.id == "" || e.id == id) && slices.ContainsFunc(texts, e.suits) {
			return &entries[i]
		}
	}
	return nil
}

func (e entry) suits(text string) bool {
	return strings.Contains(text, e.contains) && (e.pattern == nil || e.pattern.MatchString(text))
}

func (s *Script) lookUp(kind drivers.PromptType, id string, texts ...string) *entry {
	if e := find(s.matches, kind, id, texts...); e != nil {
		return e
	}
	return find(s.defaults, kind, id, "")
}

func (s *Script) answer(r rules.Request) drivers.Answer {
	p := r.Prompt
	switch {
	case p.Type == drivers.Approve:
		return s.answerApproval(r)
	case p.Type == drivers.Ask && !p.EndOfTurn:
		return s.answerQuestions(p)
	}
	// To lux, and so to its fixtures, the end of a turn is a custom prompt.
	e := s.lookUp(drivers.Custom, p.ID, "")
	switch {
	case e == nil:
		return unscripted()
	case p.Type == drivers.Custom:
		return drivers.Answer{Outcome: drivers.Answered, Payload: e.payload.Clone()}
	}
	var turn struct {
		Action string `json:"action"`
		Text   string `json:"text"`
	}
	if json.Unmarshal(e.payload, &turn) != nil || turn.Action != "reply" || strings.TrimSpace(turn.Text) == "" {
		return denial("The script ends the conversation here.")
	}
	return drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{turn.Text}}}
}

func (s *Script) answerApproval(r rules.Request) drivers.Answer {
	p := r.Prompt
	texts := []string{p.Text}
	if call := p.Call; call != nil {
		texts = append(append(texts, call.Name, rules.Unwrap(call.Action.Command)), call.Action.Touched()...)
	}
	approvable := texts
	if len(p.Extra) > 0 {
		approvable = p.Extra // To name the command is not to approve what comes with it.
	}
	deniable := normalise(strings.Join(append(texts, p.Extra...), "\x00"))
	if p.Call != nil && p.Call.Action.Kind == drivers.Fetch {
		deniable += "\x00" + normalise(p.Call.Action.Text)
	}
	e := find(s.defaults, drivers.Approve, p.ID, "")
	if i := slices.IndexFunc(s.matches, func(e entry) bool {
		switch {
		case e.kind != drivers.Approve:
			return false
		case e.approved:
			return (e.id == "" || e.id == p.ID) && slices.ContainsFunc(approvable, e.suits)
		}
		return (e.id == "" || strings.EqualFold(e.id, p.ID)) && (strings.Contains(deniable, normalise(e.contains)) || e.deniesAsRule(r))
	}); i >= 0 {
		e = &s.matches[i]
	}
	switch {
	case e == nil:
		return unscripted()
	case e.approved:
		return drivers.Answer{Outcome: drivers.Approved, Reason: e.reason}
	case e.reason == "":
		return denial("The script of answers denies this.")
	default:
		return denial("%s", e.reason)
	}
}

var blanks = regexp.MustCompile(`\s+`)

// normalise makes letter case and the amount of space count for nothing.
func normalise(text string) string {
	return blanks.ReplaceAllString(strings.ToLower(strings.ToValidUTF8(text, "?")), " ")
}

// deniesAsRule reads the entry's text as a deny rule's command or path, so that
// "git push" also stops `git -C dir push`, and "*.pem" stops key.pem.
func (e entry) deniesAsRule(r rules.Request) bool {
	text := strings.TrimSpace(e.contains)
	if text == "" {
		return false
	}
	asRules := []rules.Rule{{Effect: rules.Deny, Command: text}, {Effect: rules.Deny, Command: text + " *"}, {Effect: rules.Deny, Path: text}}
	return rules.Decide(asRules, r).Effect == rules.Deny
}

// maxEntriesCompared keeps the loading of a very long script linear.
const maxEntriesCompared = 200

// warningAbout says why an entry that is about to be added may never be used.
func (s *Script) warningAbout(e entry) string {
	switch {
	case e.kind != drivers.Approve:
	case e.approved && strings.Contains(e.contains, "*"):
		return "request_contains takes plain text, so the * in an approval matches only a *"
	case !e.approved && slices.ContainsFunc(s.matches[:min(len(s.matches), maxEntriesCompared)], func(earlier entry) bool {
		return earlier.approved && (earlier.id == "" || earlier.id == e.id) && strings.Contains(e.contains, earlier.contains)
	}):
		return "an earlier entry approves what this one denies, and the first match wins; move this one up"
	}
	return ""
}

func (s *Script) answerQuestions(p *drivers.Prompt) drivers.Answer {
	answer := drivers.Answer{Outcome: drivers.Answered}
	for _, question := range p.Questions {
		var e *entry
		if len(p.Questions) > 1 {
			// The prompt's own text may quote them all, so each question's comes first.
			e = find(s.matches, drivers.Ask, p.ID, question.Text)
		}
		if e == nil {
			e = s.lookUp(drivers.Ask, p.ID, question.Text, cmp.Or(p.Text, question.Text))
		}
		if e == nil {
			return unscripted()
		}
		answer.Replies = append(answer.Replies, []string{e.text})
	}
	if answer.Replies == nil {
		return unscripted()
	}
	return answer
}

func unscripted() drivers.Answer {
	return denial("The script of answers has no entry for this, and no default.")
}
