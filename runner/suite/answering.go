package suite

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/rules"
)

func (p *planner) rules(entries []opt[ruleEntry]) []rules.Rule {
	var all []rules.Rule
	for _, e := range entries {
		if e.Bad {
			continue
		}
		var written []rules.Rule
		for effect, match := range map[rules.Effect]opt[patterns]{
			rules.Allow: e.Value.Allow, rules.Ask: e.Value.Ask, rules.Deny: e.Value.Deny,
		} {
			if match.Set {
				written = append(written, p.rule(effect, match.Value))
			}
		}
		if len(written) != 1 {
			p.Add(e.Line, "a rule has exactly one of allow, ask and deny; start each with its own dash")
		} else if err := written[0].Check(); err != nil {
			p.Add(e.Line, "%v", err)
		} else {
			for _, warning := range written[0].Warnings() {
				p.Warn(e.Line, "%s", warning)
			}
			if written[0].Effect != rules.Allow {
				p.guards[e.Line] = written[0]
			}
		}
		all = append(all, written...)
	}
	return all
}

// checkGuards warns of a deny or ask that holds for none of the cases. An unknown
// agent may be a subagent, so only one that is named by its driver is pointed out.
func (p *planner) checkGuards(cases []Case) {
	for _, line := range slices.Sorted(maps.Keys(p.guards)) {
		rule := p.guards[line]
		if rule.Case != "" && !slices.ContainsFunc(cases, func(c Case) bool { return rule.GuardsCase(c.ID) }) {
			p.Warn(line, "case %q is the id of no case in this file, so this rule never matches", rule.Case)
		}
		if rule.Agent == "" || slices.ContainsFunc(cases, func(c Case) bool { return rule.GuardsAgent(c.Agent.Name) }) {
			continue
		}
		if i := slices.IndexFunc(cases, func(c Case) bool {
			about := c.Agent.Driver.Describe()
			return rule.GuardsAgent(about.Name) || slices.ContainsFunc(about.Aliases, rule.GuardsAgent)
		}); i >= 0 {
			p.Warn(line, "agent %q names a driver, and a rule goes by the agent's name; write %q", rule.Agent, cases[i].Agent.Name)
		}
	}
}

// pastingSlips are what a web page or a word processor makes of a pattern. It
// looks the same and never matches, so a deny rule would protect nothing.
var pastingSlips = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`\x{a0}`), "a no-break space; type a plain one"},
	{regexp.MustCompile(`^[“‘„]`), "a curly quote; type a straight one"},
	{regexp.MustCompile(` [–—]\S`), "a long dash; type - or --"},
}

func (p *planner) rule(effect rules.Effect, m patterns) rules.Rule {
	for _, pattern := range []name{m.Tool, m.Command, m.Path, m.Agent, m.Case} {
		// Read as left out, it would make the rule wider than it was written.
		if pattern.Set && strings.TrimSpace(pattern.Value) == "" {
			p.Add(pattern.Line, "a pattern of a rule cannot be empty")
		}
		for _, slip := range pastingSlips {
			if slip.sign.MatchString(pattern.Value) {
				p.Add(pattern.Line, "a pattern of a rule holds %s, or write * in its place if it is meant", slip.advice)
			}
		}
	}
	return rules.Rule{
		Effect: effect, Tool: m.Tool.Value, Command: m.Command.Value, Path: m.Path.Value,
		Agent: m.Agent.Value, Case: m.Case.Value, Reason: m.Reason,
	}
}

// over fills e from the layer below, unless it names another answerer.
func (e answererEntry) over(below answererEntry) answererEntry {
	if e.Kind.Set && e.Kind.Value != below.Kind.Value {
		return e
	}
	return answererEntry{
		Kind: e.Kind.Or(below.Kind), File: e.File.Or(below.File),
		Agent: e.Agent.Or(below.Agent), Persona: e.Persona.Or(below.Persona), Timeout: e.Timeout.Or(below.Timeout),
	}
}

func (p *planner) answerer(e answererEntry, line int) answerer.Config {
	config := answerer.Config{Kind: answerer.Kind(e.Kind.Value)}
	if !e.Kind.Set {
		p.Add(line, "answerer needs a kind, such as scripted or persona")
		return config
	}
	scripted, persona := config.Kind == answerer.Scripted, config.Kind == answerer.Persona
	p.only("the answerer "+e.Kind.Value,
		use{"file", e.File.Mark, scripted},
		use{"agent", e.Agent.Mark, persona}, use{"persona", e.Persona.Mark, persona}, use{"timeout", e.Timeout.Mark, persona})
	switch {
	case scripted && !e.File.Set:
		p.Add(line, "the answerer scripted needs a file: {kind: scripted, file: FILE}, or --answerer scripted:FILE")
	case scripted:
		config.Script = p.script(e.File)
	case persona && !e.Agent.Set:
		p.Add(line, "the answerer persona needs an agent: {kind: persona, agent: NAME}, or --answerer persona:NAME")
	case persona:
		config.Persona, config.Timeout = e.Persona.Value, e.Timeout.Or(given(defaultPersonaTimeout)).Value
		if agent := p.agent(e.Agent); agent != nil {
			config.AgentName, config.Driver, config.Agent = agent.Name, agent.Driver, agent.Config
		}
	}
	return config
}

func (p *planner) script(file name) *answerer.Script {
	path := p.path(file.Value)
	script, loaded := p.scripts[path]
	if !loaded {
		var err error
		if script, err = answerer.LoadScript(path); err != nil {
			p.Add(file.Line, "scripted answers: %v", err)
		}
		p.scripts[path] = script
	}
	return script
}

func (p *planner) turns(turns opt[list[string]]) []string {
	for i, turn := range turns.Value.Items {
		if strings.TrimSpace(turn) == "" && !turns.Bad {
			p.Add(turns.Line, "turn %d is empty", i+1)
		}
	}
	return turns.Value.Items
}
