package suite

import (
	"regexp"
	"strings"

	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/rules"
)

func (p *planner) rules(entries []opt[ruleEntry]) []rules.Rule {
	var all []rules.Rule
	for _, e := range entries {
		if e.bad {
			continue
		}
		var written []rules.Rule
		for effect, match := range map[rules.Effect]opt[patterns]{
			rules.Allow: e.value.Allow, rules.Ask: e.value.Ask, rules.Deny: e.value.Deny,
		} {
			if match.set {
				written = append(written, p.rule(effect, match.value))
			}
		}
		if len(written) != 1 {
			p.add(e.line, "a rule has exactly one of allow, ask and deny; start each with its own dash")
		} else if err := written[0].Check(); err != nil {
			p.add(e.line, "%v", err)
		}
		all = append(all, written...)
	}
	return all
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
		if pattern.set && strings.TrimSpace(pattern.value) == "" {
			p.add(pattern.line, "a pattern of a rule cannot be empty")
		}
		for _, slip := range pastingSlips {
			if slip.sign.MatchString(pattern.value) {
				p.add(pattern.line, "a pattern of a rule holds %s, or write * in its place if it is meant", slip.advice)
			}
		}
	}
	return rules.Rule{
		Effect: effect, Tool: m.Tool.value, Command: m.Command.value, Path: m.Path.value,
		Agent: m.Agent.value, Case: m.Case.value, Reason: m.Reason,
	}
}

// over fills e from the layer below, unless it names another answerer.
func (e answererEntry) over(below answererEntry) answererEntry {
	if e.Kind.set && e.Kind.value != below.Kind.value {
		return e
	}
	return answererEntry{
		Kind: e.Kind.or(below.Kind), File: e.File.or(below.File),
		Agent: e.Agent.or(below.Agent), Persona: e.Persona.or(below.Persona), Timeout: e.Timeout.or(below.Timeout),
	}
}

func (p *planner) answerer(e answererEntry, line int) answerer.Config {
	config := answerer.Config{Kind: answerer.Kind(e.Kind.value)}
	if !e.Kind.set {
		p.add(line, "answerer needs a kind, such as scripted or persona")
		return config
	}
	scripted, persona := config.Kind == answerer.Scripted, config.Kind == answerer.Persona
	p.only("the answerer "+e.Kind.value,
		use{"file", e.File.mark, scripted},
		use{"agent", e.Agent.mark, persona}, use{"persona", e.Persona.mark, persona}, use{"timeout", e.Timeout.mark, persona})
	switch {
	case scripted && !e.File.set:
		p.add(line, "the answerer scripted needs a file: {kind: scripted, file: FILE}, or --answerer scripted:FILE")
	case scripted:
		config.Script = p.script(e.File)
	case persona && !e.Agent.set:
		p.add(line, "the answerer persona needs an agent: {kind: persona, agent: NAME}, or --answerer persona:NAME")
	case persona:
		config.Persona, config.Timeout = e.Persona.value, e.Timeout.or(given(defaultPersonaTimeout)).value
		if agent := p.agent(e.Agent); agent != nil {
			config.AgentName, config.Driver, config.Agent = agent.Name, agent.Driver, agent.Config
		}
	}
	return config
}

func (p *planner) script(file name) *answerer.Script {
	path := p.path(file.value)
	script, loaded := p.scripts[path]
	if !loaded {
		var err error
		if script, err = answerer.LoadScript(path); err != nil {
			p.add(file.line, "scripted answers: %v", err)
		}
		p.scripts[path] = script
	}
	return script
}

func (p *planner) turns(turns opt[list[string]]) []string {
	for i, turn := range turns.value.items {
		if strings.TrimSpace(turn) == "" && !turns.bad {
			p.add(turns.line, "turn %d is empty", i+1)
		}
	}
	return turns.value.items
}
