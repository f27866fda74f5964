package suite

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fanloft/fanloft/runner/workspace"
)

const (
	maxCases      = 100_000
	maxNameLength = 100
	maxSlugLength = 24
)

func (p *planner) cases(entries []opt[entry]) []Case {
	var cases []Case
	groups, ids := map[string]int{}, map[string]int{}
	for i, e := range entries {
		if e.bad && !e.value.ID.set && !e.value.Prompt.set {
			continue // not a case at all, which has been reported
		}
		id := e.value.ID.or(name{"case-" + strconv.Itoa(i+1), e.mark})
		id.bad = e.value.ID.bad
		expanded := p.expand(id, p.draft(e.value.settings), maxCases-len(cases))
		cases = append(cases, expanded...)

		if first, taken := groups[id.value]; taken && !id.bad {
			p.add(id.line, "duplicate id %s, first used on line %d", quote(id.value), first)
			continue
		}
		groups[id.value] = id.line
		for _, c := range expanded {
			if first, taken := ids[c.ID]; taken && !id.bad {
				p.add(id.line, "duplicate id %s, which the case on line %d also makes", quote(c.ID), first)
			}
			ids[c.ID] = id.line
		}
	}
	return cases
}

// expand makes a case for each agent and repeat of d, if there is room.
func (p *planner) expand(id name, d draft, room int) []Case {
	if id.usable() {
		p.checkName("id", id)
	}
	agents := p.required(id, d)
	repeat := max(d.repeat.value, 1)
	if repeat > maxCases || int(repeat)*len(agents) > room {
		p.add(d.repeat.orLine(id.line), "a run holds at most %d cases, counting agents and repeats", maxCases)
		return nil
	}
	c := d.Case
	c.Group, c.Prompt = id.value, d.prompt.value
	if len(d.hosts) > 0 {
		c.Host = p.host(d.hosts)
	}
	c.Workspace = p.workspaceKind(d, len(agents) > 1 || repeat > 1)

	var cases []Case
	for _, agent := range agents {
		c.Agent = p.configure(agent, d, c)
		stem := id.value
		if !d.agents.value.lone {
			stem += "/" + agent.Name
		}
		for n := range int(repeat) {
			if c.ID = stem; repeat > 1 {
				c.ID += "#" + strconv.Itoa(n+1)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func (m mark) orLine(line int) int {
	if m.set {
		return m.line
	}
	return line
}

// required checks that d has a prompt and agents, and returns the agents.
func (p *planner) required(id name, d draft) []*profile {
	if strings.TrimSpace(d.prompt.value) == "" && !d.prompt.bad {
		p.add(d.prompt.orLine(id.line), "case %s has no prompt", quote(id.value))
	}
	if len(d.agents.value.items) == 0 && !d.agents.bad {
		p.add(d.agents.orLine(id.line), "case %s has no agent; name one with agent, here or under defaults", quote(id.value))
	}
	var agents []*profile
	seen := map[*profile]bool{}
	for _, key := range d.agents.value.items {
		switch agent := p.agent(key); {
		case agent == nil:
		case seen[agent]:
			p.add(key.line, "agent %s is listed twice; to run it again, use repeat", quote(key.value))
		default:
			agents, seen[agent] = append(agents, agent), true
		}
	}
	return agents
}

func (p *planner) workspaceKind(d draft, several bool) workspace.Kind {
	kind := workspace.Kind(d.workspace.value)
	switch {
	case kind == workspace.Worktree && !p.canBranch(d.Cwd):
		p.add(d.workspace.line, "a worktree needs a folder that git tracks, and %q is none; use the workspace copy", d.Cwd)
	case kind != "":
	case !several:
		return workspace.Here
	case p.canBranch(d.Cwd):
		return workspace.Worktree
	default:
		return workspace.Copy
	}
	return kind
}

func (p *planner) canBranch(dir string) bool {
	can, known := p.branchable[dir]
	if !known {
		can = workspace.CanBranch(dir)
		p.branchable[dir] = can
	}
	return can
}

// checkName keeps ids and the names of agents, which become part of ids, fit
// for a terminal, and keeps them from reading as a way out of a folder.
func (p *planner) checkName(what string, n name) {
	hidden := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
	dotted := func(part string) bool { return strings.Trim(part, ". ") == "" }
	switch {
	case strings.TrimSpace(n.value) == "":
		p.add(n.line, "the %s is empty", what)
	case utf8.RuneCountInString(n.value) > maxNameLength:
		p.add(n.line, "the %s %s is longer than %d characters", what, quote(n.value), maxNameLength)
	case strings.ContainsFunc(n.value, hidden):
		p.add(n.line, "the %s %s holds a control or invisible character", what, quote(n.value))
	case slices.ContainsFunc(strings.Split(n.value, "/"), dotted):
		p.add(n.line, "the %s %s has a part that is empty or only dots; use a plain name", what, quote(n.value))
	}
}

// slug makes an id from the first words of text.
func slug(text, fallback string) string {
	var id []rune
	separates := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), separates) {
		if len(id) > 0 {
			if len(id)+1+utf8.RuneCountInString(word) > maxSlugLength {
				break
			}
			id = append(id, '-')
		}
		id = append(id, []rune(word)...)
	}
	if len(id) == 0 {
		return fallback
	}
	return string(id[:min(len(id), maxSlugLength)])
}

// unused returns stem, numbered if it is taken.
func unused(stem string, taken func(string) bool) string {
	id := stem
	for n := 2; taken(id); n++ {
		id = stem + "-" + strconv.Itoa(n)
	}
	return id
}

// selected keeps the cases that any of the globs matches.
func (p *planner) selected(cases []Case, globs []string) []Case {
	if len(globs) == 0 {
		return cases
	}
	var kept []Case
	var groups []string
	used := make([]bool, len(globs))
	for _, c := range cases {
		keep := false
		for i, glob := range globs {
			if Selects(glob, c.ID, c.Group) {
				keep, used[i] = true, true
			}
		}
		if keep {
			kept = append(kept, c)
		}
		groups = append(groups, c.Group)
	}
	groups = slices.Compact(groups)
	for i, glob := range globs {
		if !used[i] {
			p.unknown(0, "--case", glob, groups)
		}
	}
	return kept
}

// Selects reports whether a glob names a case, its repeats or its group.
func Selects(glob, id, group string) bool {
	repeats := id
	if i := strings.LastIndexByte(id, '#'); i >= len(group) {
		repeats = id[:i]
	}
	return matches(glob, id) || matches(glob, group) || matches(glob, repeats)
}

// matches reports whether text is glob itself or fits it. A * spans slashes,
// since neither ids nor model names are paths.
func matches(glob, text string) bool {
	fits, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
	return fits || glob == text
}

// sharedFolder returns a warning if cases would work in the same folder.
func sharedFolder(cases []Case) string {
	sharing := map[string][]string{}
	var worst string
	for _, c := range cases {
		if c.Workspace != workspace.Here {
			continue
		}
		if sharing[c.Cwd] = append(sharing[c.Cwd], c.ID); len(sharing[c.Cwd]) > len(sharing[worst]) {
			worst = c.Cwd
		}
	}
	ids := sharing[worst]
	if len(ids) < 2 {
		return ""
	}
	who := ids[0] + " and " + ids[1]
	if len(ids) > 2 {
		who = fmt.Sprintf("%s, %s and %d more", ids[0], ids[1], len(ids)-2)
	}
	return fmt.Sprintf("%s share the folder %q and may overwrite each other's edits; "+
		"set workspace: worktree or copy (--workspace), or run one at a time (-j 1)", who, worst)
}
