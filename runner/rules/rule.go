// Package rules decides requests for approval by what the operator wrote down.
//
// Allow rules are read narrowly: they pass a request only if all of it is
// understood and every part of it is covered. Deny and ask rules, the guards,
// are read widely: they hold if any part matches, however the rule or the
// request is spelled, and nothing is allowed that a guard could not see into.
// Deciding keeps no state and changes nothing; it reads the disk only to follow
// links and globs.
package rules

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// Effect is what a rule does with a request. Deny beats Ask beats Allow.
type Effect string

// The effects of rules.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// A Rule covers the requests that match all of its patterns.
type Rule struct {
	Effect  Effect `json:"effect"`
	Tool    string `json:"tool,omitempty"`
	Command string `json:"command,omitempty"`
	Path    string `json:"path,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Case    string `json:"case,omitempty"`
	// Exact is a whole command, URL or input, to the letter. Dir is the folder
	// that such a command starts in, if not the workspace itself.
	Exact string `json:"exact,omitempty"`
	Dir   string `json:"dir,omitempty"`
	// Reason goes to the agent with a denial.
	Reason string `json:"reason,omitempty"`
}

// A field is one key of a rule's line.
type field struct {
	key   string
	value *string
}

func (r *Rule) fields() []field {
	return []field{
		{"tool", &r.Tool}, {"command", &r.Command}, {"path", &r.Path}, {"exact", &r.Exact}, {"dir", &r.Dir},
		{"agent", &r.Agent}, {"case", &r.Case}, {"reason", &r.Reason},
	}
}

func (r Rule) hasPattern() bool {
	return r.Tool != "" || r.Command != "" || r.Path != "" || r.Exact != "" || r.Agent != "" || r.Case != ""
}

// claudeRule is refused, since as an allow it would match no tool.
var claudeRule = regexp.MustCompile(`(?i)^(bash|read|edit|write|webfetch)\(.*\)$`)

// Check reports why the rule cannot be used.
func (r Rule) Check() error {
	switch {
	case r.Effect != Allow && r.Effect != Ask && r.Effect != Deny:
		return fmt.Errorf("a rule starts with allow, ask or deny, not %q", r.Effect)
	case !r.hasPattern():
		return errors.New(`a rule needs a tool, command, path, agent or case; tool "*" means everything`)
	case r.Effect == Allow && r.Command != "" && r.Path != "":
		return errors.New("an allow rule takes a command or a path, not both: which files a command touches cannot be known")
	case r.Exact != "" && (r.Command != "" || r.Path != ""):
		return errors.New("exact is the whole request, so it goes with neither command nor path")
	case r.Dir != "" && (r.Exact == "" || r.Effect != Allow):
		return errors.New("dir goes only with the exact command of an allow rule")
	case claudeRule.MatchString(r.Tool):
		return fmt.Errorf(`tool %q is Claude Code's way to write a rule; here it is command: "go test *", or path`, r.Tool)
	case !doublestar.ValidatePattern(r.Path):
		return fmt.Errorf(`path %q is not a valid pattern: close each [ and {, or put \ before it`, r.Path)
	}
	for _, f := range r.fields() {
		if f.key != "reason" && *f.value != "" && strings.TrimSpace(*f.value) == "" {
			return fmt.Errorf("%s is blank", f.key)
		}
	}
	return nil
}

// String returns the rule as one printable line, which [Parse] reads back.
func (r Rule) String() string {
	line := string(r.Effect)
	for _, f := range r.fields() {
		if *f.value != "" {
			line += " " + f.key + "=" + quote(*f.value)
		}
	}
	return line
}

// quote prefers single quotes where they spare the reader doubled backslashes.
func quote(value string) string {
	quoted := strconv.Quote(value)
	plainlyEscaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)
	if plainlyEscaped != value && quoted == `"`+plainlyEscaped+`"` && !strings.Contains(value, "'") {
		return "'" + value + "'"
	}
	return quoted
}

// Parse reads a line such as `deny command="git push *" reason="ask first"`.
// A value is one bare word, or in single quotes, or in double quotes with
// Go's escapes. The rule that it returns has passed [Rule.Check].
func Parse(line string) (Rule, error) {
	effect, rest := cutWord(strings.TrimSpace(line))
	rule := Rule{Effect: Effect(strings.ToLower(effect))}
	if err := (Rule{Effect: rule.Effect, Tool: "*"}).Check(); err != nil {
		return Rule{}, err
	}
	for rest = strings.TrimSpace(rest); rest != ""; rest = strings.TrimSpace(rest) {
		next, _ := cutWord(rest)
		key, _, found := strings.Cut(next, "=")
		if !found {
			return Rule{}, fmt.Errorf(`expected key="value" at %q; a value with spaces needs quotes`, next)
		}
		value, after, err := cutValue(rest[len(key)+1:])
		if err != nil {
			return Rule{}, fmt.Errorf("%s: %w", key, err)
		}
		if err := rule.set(strings.ToLower(key), value); err != nil {
			return Rule{}, err
		}
		rest = after
	}
	if err := rule.Check(); err != nil {
		return Rule{}, err
	}
	return rule, nil
}

func (r *Rule) set(key, value string) error {
	for _, f := range r.fields() {
		switch {
		case f.key != key:
			continue
		case *f.value != "":
			return fmt.Errorf("%s is given twice", key)
		case value == "" && key != "reason":
			// Dropping the pattern would widen the rule.
			return fmt.Errorf("%s is empty", key)
		}
		*f.value = value
		return nil
	}
	return fmt.Errorf("unknown key %q: a rule takes tool, command, path, exact, dir, agent, case and reason", key)
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func cutValue(text string) (value, rest string, err error) {
	switch {
	case strings.HasPrefix(text, `"`):
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return "", "", errors.New(`the closing " is missing, or a \ is not doubled`)
		}
		value, err = strconv.Unquote(quoted)
		return value, text[len(quoted):], err
	case strings.HasPrefix(text, "'"):
		value, rest, closed := strings.Cut(text[1:], "'")
		if !closed {
			return "", "", errors.New("the closing ' is missing")
		}
		return value, rest, nil
	}
	value, rest = cutWord(text)
	return value, rest, nil
}
