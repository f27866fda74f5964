package suite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fanloft/fanloft/runner/workspace"
)

const (
	maxCases      = 100_000
	maxPlannedMiB = 256
	maxNameLength = 100
	maxSlugLength = 24
)

func (p *planner) cases(entries []opt[entry]) []Case {
	var cases []Case
	groups, ids := map[string]int{}, map[string]int{}
	for i, e := range entries {
		if e.Bad && !e.Value.ID.Set && !e.Value.Prompt.Set {
			continue // not a case at all, which has been reported
		}
		id := e.Value.ID.Or(name{Value: "case-" + strconv.Itoa(i+1), Mark: e.Mark})
		id.Bad = e.Value.ID.Bad
		expanded := p.expand(id, p.draft(e.Value.settings), maxCases-len(cases))
		cases = append(cases, expanded...)
		if p.planned > maxPlannedMiB<<20 {
			p.Add(e.Line, "with the defaults' rules, files and fixtures written out for each, the cases pass %d MiB", maxPlannedMiB)
			break
		}

		if first, taken := groups[id.Value]; taken && !id.Bad {
			p.Add(id.Line, "duplicate id %s, first used on line %d", quote(id.Value), first)
			continue
		}
		groups[id.Value] = id.Line
		for _, c := range expanded {
			if first, taken := ids[c.ID]; taken && !id.Bad {
				p.Add(id.Line, "duplicate id %s, which the case on line %d also makes", quote(c.ID), first)
			}
			ids[c.ID] = id.Line
		}
	}
	return cases
}

// expand makes a case for each agent and repeat of d, if there is room.
func (p *planner) expand(id name, d draft, room int) []Case {
	if id.Usable() {
		p.checkName("id", id)
	}
	agents := p.required(id, d)
	repeat := max(d.repeat.Value, 1)
	if repeat > maxCases || int(repeat)*len(agents) > room {
		p.Add(d.repeat.LineOr(id.Line), "a run holds at most %d cases, counting agents and repeats", maxCases)
		return nil
	}
	c := d.Case
	c.Group, c.Prompt = id.Value, d.prompt.Value
	if len(d.hosts) > 0 {
		c.Host = p.host(d.hosts)
	}
	c.Workspace = p.workspaceKind(d, len(agents) > 1 || repeat > 1)

	var cases []Case
	for _, agent := range agents {
		c.Agent = p.configure(agent, d, c)
		stem := id.Value
		if !d.agents.Value.Lone {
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

// required checks that d has a prompt and agents, and returns the agents.
func (p *planner) required(id name, d draft) []*profile {
	if strings.TrimSpace(d.prompt.Value) == "" && !d.prompt.Bad {
		p.Add(d.prompt.LineOr(id.Line), "case %s has no prompt", quote(id.Value))
	}
	if len(d.agents.Value.Items) == 0 && !d.agents.Bad {
		p.Add(d.agents.LineOr(id.Line), "case %s has no agent; name one with agent, here or under defaults", quote(id.Value))
	}
	var agents []*profile
	seen := map[*profile]bool{}
	for _, key := range d.agents.Value.Items {
		switch agent := p.agent(key); {
		case agent == nil:
		case seen[agent]:
			p.Add(key.Line, "agent %s is listed twice; to run it again, use repeat", quote(key.Value))
		default:
			agents, seen[agent] = append(agents, agent), true
		}
	}
	return agents
}

func (p *planner) workspaceKind(d draft, several bool) workspace.Kind {
	kind := workspace.Kind(d.workspace.Value)
	switch {
	case kind == workspace.Worktree && !p.canBranch(d.Cwd):
		p.Add(d.workspace.Line, "a worktree needs a folder that git tracks, and %q is none; use the workspace copy", d.Cwd)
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
	case strings.TrimSpace(n.Value) == "":
		p.Add(n.Line, "the %s is empty", what)
	case utf8.RuneCountInString(n.Value) > maxNameLength:
		p.Add(n.Line, "the %s %s is longer than %d characters", what, quote(n.Value), maxNameLength)
	case strings.ContainsFunc(n.Value, hidden):
		p.Add(n.Line, "the %s %s holds a control or invisible character", what, quote(n.Value))
	case slices.ContainsFunc(strings.Split(n.Value, "/"), dotted):
		p.Add(n.Line, "the %s %s has a part that is empty or only dots; use a plain name", what, quote(n.Value))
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
