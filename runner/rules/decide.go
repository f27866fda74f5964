package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// A Request is a prompt with where it came from.
type Request struct {
	// Agent is the agent's name in the case file, and Subagent the name of the
	// subagent that asks, if one does.
	Case, Agent, Subagent string
	Prompt                *drivers.Prompt
	// Workspace is an absolute path. If Remote, it is not on this disk, so
	// links cannot be followed and no path is allowed by pattern.
	Workspace string
	Remote    bool
	// Protected holds the absolute paths that this run takes its permissions
	// from, which are protected whatever their names.
	Protected []string
	// RunByGit, if set, returns where git now takes hooks and settings from, which
	// are protected too. A relative path starts at Workspace.
	RunByGit func() []string
}

// A Verdict is what a list of rules makes of a request.
type Verdict struct {
	// Effect is empty if no rule decides.
	Effect Effect
	// Rules holds the indexes of those that decided, in order.
	Rules []int
	// Why says in one line why the request was neither allowed nor denied. It
	// is empty if no rule has a bearing on it.
	Why string
}

// Decide judges a request for approval. It leaves other prompts undecided.
func Decide(rules []Rule, r Request) Verdict {
	s := newSubject(r)
	if s == nil {
		return Verdict{}
	}
	var allows, asks, denies, unsure []int
	for i, rule := range rules {
		switch {
		case !rule.hasPattern():
		case rule.Effect == Allow:
			if s.inScope(rule) {
				allows = append(allows, i)
			}
		default:
			switch caught := s.caughtBy(readGuard(rule)); {
			case caught == maybe:
				unsure = append(unsure, i)
			case caught == yes && rule.Effect == Deny:
				denies = append(denies, i)
			case caught == yes:
				asks = append(asks, i)
			}
		}
	}
	switch {
	case denies != nil:
		return Verdict{Effect: Deny, Rules: denies}
	case asks != nil:
		return Verdict{Effect: Ask, Rules: asks, Why: "a rule asks: " + withoutReason(rules[asks[0]])}
	case allows == nil:
		return Verdict{}
	}
	covering, why := s.cover(rules, allows)
	switch {
	case covering == nil:
		return Verdict{Why: why}
	case unsure != nil:
		return Verdict{Why: withoutReason(rules[unsure[0]]) + " may apply: " + s.doubt()}
	}
	return Verdict{Effect: Allow, Rules: covering}
}

func withoutReason(rule Rule) string {
	rule.Reason = ""
	return rule.String()
}

// doubt says why a guard could not be sure.
func (s *subject) doubt() string {
	switch {
	case s.Prompt.Call == nil:
		return "the agent does not say which tool it wants"
	case s.hasCommand() && s.command().unseen != "":
		return "the command " + s.command().unseen
	case s.hasCommand() && len(s.command().extended) > 0:
		return "the command has arguments that are only known when it runs"
	case s.Remote:
		return "files on another host cannot be looked at"
	}
	return "what it does to which files is not certain"
}

// inScope checks an allow rule's patterns on who asks and with which tool.
func (s *subject) inScope(rule Rule) bool {
	return (rule.Case == "" || matchText(rule.Case, s.Case)) &&
		(rule.Agent == "" || matchText(rule.Agent, s.Agent) || s.Subagent != "" && matchText(rule.Agent, s.Subagent)) &&
		(rule.Tool == "" || rule.Tool == string(s.call.Action.Kind) || matchText(strings.ToLower(rule.Tool), strings.ToLower(s.call.Name)))
}

// cover returns those of the allow rules in scope that between them cover the
// whole request, or else why there are none.
func (s *subject) cover(rules []Rule, allows []int) (covering []int, why string) {
	among := func(test func(Rule) bool) []int {
		return slices.DeleteFunc(slices.Clone(allows), func(i int) bool { return !test(rules[i]) })
	}
	broad := among(func(r Rule) bool { return r.Command == "" && r.Path == "" && r.Exact == "" })
	exact := among(func(r Rule) bool { return r.Exact != "" && s.isExactly(r.Exact) && r.Dir == s.exactDir() })
	commands := among(func(r Rule) bool { return r.Command != "" && r.Path == "" })
	paths := among(func(r Rule) bool { return r.Path != "" && r.Command == "" })
	switch {
	case len(s.Prompt.Extra) > 0:
		why = fmt.Sprintf("no rule for a command or a path covers what it also asks for: %.80q", strings.Join(s.Prompt.Extra, ", "))
		paths = nil
	case len(exact) > 0:
		return exact[:1], ""
	case s.hasCommand() && len(commands) > 0:
		covering, why = s.coverCommand(rules, commands)
	}
	if files := s.files(); len(files) > 0 && !s.hasCommand() && len(paths)+len(broad) > 0 {
		return s.coverFiles(files, rules, paths, broad)
	}
	if covering == nil && len(broad) > 0 {
		return broad[:1], ""
	}
	return covering, why
}

func (s *subject) coverCommand(rules []Rule, allows []int) (covering []int, why string) {
	if obstacle := s.obstacle(); obstacle != "" {
		return nil, "no rule covers a command that " + obstacle
	}
	for _, p := range s.parts() {
		switch i := slices.IndexFunc(allows, func(i int) bool { return p.matches(rules[i].Command) }); {
		case i >= 0:
			covering = appendNew(covering, allows[i])
		case p.outside != "":
			return nil, fmt.Sprintf("%.60q may leave the workspace, and no rule names that folder", p.text)
		default:
			if why = fmt.Sprintf("no rule allows %.60q", p.env+p.text); !p.needsNoRule() {
				return nil, why
			}
		}
	}
	slices.Sort(covering)
	return covering, why
}

// coverFiles prefers a rule for the path to a broad one, which has none.
func (s *subject) coverFiles(files []file, rules []Rule, paths, broad []int) (covering []int, why string) {
	for _, f := range files {
		protected, places := s.protection(f), f.real
		if len(places) == 0 {
			places = []string{""}
		}
		for _, place := range places {
			i := slices.IndexFunc(paths, func(i int) bool {
				// Any other tool may do more than touch its paths, so it must be named.
				return place != "" && (s.touchesFiles() || rules[i].Tool != "") && s.workspace().allowsPlace(rules[i].Path, place) &&
					(protected == "" || spellsOut(rules[i].Path, protected))
			})
			switch {
			case i >= 0:
				covering = appendNew(covering, paths[i])
			case protected != "":
				return nil, protected + " can grant or run things later, so only a rule that names it allows an edit"
			case len(broad) > 0:
				covering = appendNew(covering, broad[0])
			case s.Remote:
				return nil, "no rule allows a path on another host, where links cannot be followed"
			default:
				relative, inside := s.workspace().relative(place)
				if !inside {
					return nil, fmt.Sprintf("no rule allows %.80q, which is not known to be in the workspace", cmp.Or(place, f.written))
				}
				return nil, fmt.Sprintf("no rule allows %.80q", relative)
			}
		}
	}
	slices.Sort(covering)
	return covering, ""
}
