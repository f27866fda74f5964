package suite

import (
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/workspace"
)

// relayOption turns on the usage relay, which listens on a loopback port.
const relayOption = "relay_upstream"

// A profile is an agent as it is declared, before a case adjusts it.
type profile struct {
	Agent
	about drivers.Description
	// command is as written, and Config.Command as found from this machine.
	command string
}

func (p *planner) declareAgents(entries table[agentEntry]) {
	for _, e := range entries {
		p.checkName("agent name", name{e.key, e.mark})
		p.agents[e.key] = p.declare(e)
		p.declared = append(p.declared, e.key)
	}
	p.declareDrivers()
}

// declareDrivers adds the drivers that need no entry.
func (p *planner) declareDrivers() {
	p.agentNames = slices.Clone(p.declared)
	for key, driver := range p.drivers {
		if _, declared := p.agents[key]; !declared && driver.Describe().Program != "" {
			p.agents[key] = &profile{Agent: Agent{Name: key, Driver: driver}, about: driver.Describe()}
		}
	}
	for _, key := range p.driverNames {
		if p.agents[key] != nil && !slices.Contains(p.agentNames, key) {
			p.agentNames = append(p.agentNames, key)
		}
	}
}

func (p *planner) declare(row row[agentEntry]) *profile {
	e := row.value
	driver := p.drivers[strings.ToLower(e.Driver.or(given(row.key)).value)]
	if driver == nil {
		p.noDriver(row)
		return nil
	}
	a := &profile{Agent: Agent{Name: row.key, Driver: driver}, about: driver.Describe(), command: e.Command.value}
	a.Config = drivers.Config{
		Command: p.program(e.Command.value),
		Args:    e.Args,
		Env:     p.env(e.Env),
		Model:   e.Model.value,
		Effort:  p.effort(e.Effort, a.about),
		Options: p.options(e.Options, a.about),
	}
	if a.command == "" && a.about.Program == "" && !row.bad {
		p.add(row.line, "agent %s needs a command, since the driver %s has no program of its own", quote(row.key), a.about.Name)
	}
	return a
}

func (p *planner) noDriver(row row[agentEntry]) {
	e := row.value
	misspelt := slices.IndexFunc(e.Options, isKey[string]("driver"))
	switch {
	case e.Driver.usable():
		p.unknown(e.Driver.line, "driver", e.Driver.value, p.driverNames)
	case misspelt >= 0:
		p.unknown(e.Options[misspelt].line, "key", e.Options[misspelt].key, agentKeys)
	case !row.bad:
		p.add(row.line, "agent %s needs a driver: one of %s", quote(row.key), strings.Join(p.driverNames, ", "))
	}
}

// isKey returns a test for a row whose key is a slip for key.
func isKey[T any](key string) func(row[T]) bool {
	return func(r row[T]) bool { return nearest(r.key, []string{key}) == key }
}

// program leaves a bare name for PATH to find.
func (p *planner) program(command string) string {
	if strings.Contains(command, "/") {
		return p.path(command)
	}
	return command
}

func (p *planner) env(entries table[string]) map[string]string {
	if len(entries) == 0 {
		return nil
	}
	env := map[string]string{}
	for _, e := range entries {
		p.checkVariable(e.key, e.line)
		env[e.key] = e.value
	}
	return env
}

func (p *planner) variableNames(names []name) []string {
	var all []string
	for _, n := range names {
		if n.usable() {
			p.checkVariable(n.value, n.line)
			all = append(all, n.value)
		}
	}
	return all
}

func (p *planner) checkVariable(key string, line int) {
	// What follows an = may be a secret, so it is not repeated.
	if before, _, assigns := strings.Cut(key, "="); assigns {
		p.add(line, "the name of a variable cannot hold =, as after %s", quote(before))
	} else if key == "" || strings.ContainsAny(key, " ,\t\n\x00") {
		p.add(line, "%s is not the name of a variable", quote(key))
	}
}

var agentKeys = shapeOf(reflect.TypeFor[agentEntry]()).keys

func (p *planner) options(entries table[string], about drivers.Description) map[string]string {
	if len(entries) == 0 {
		return nil
	}
	known := slices.Clone(agentKeys)
	for _, option := range about.Options {
		known = append(known, option.Name)
	}
	values := map[string]string{}
	for _, e := range entries {
		i := slices.Index(known, e.key) - len(agentKeys)
		if i < 0 {
			p.unknown(e.line, "key", e.key, known)
			continue
		}
		option := about.Options[i]
		values[e.key] = canonical(e.value, option.Values)
		if value, ok := readBool(e.value); ok && option.Type == drivers.BoolOption {
			values[e.key] = strconv.FormatBool(value)
		}
		if err := option.Check(values[e.key]); err != nil && !e.bad {
			p.add(e.line, "%v", err)
		}
	}
	return values
}

// canonical returns the choice that value is, letter case aside, or else value.
func canonical(value string, choices []string) string {
	if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, value) }); i >= 0 {
		return choices[i]
	}
	return value
}

func (p *planner) effort(effort name, about drivers.Description) string {
	value := canonical(effort.value, about.Efforts)
	switch {
	case !effort.usable() || slices.Contains(about.Efforts, value):
	case len(about.Efforts) == 0:
		p.add(effort.line, "the driver %s has no effort setting", about.Name)
	default:
		p.add(effort.line, "effort for %s must be one of %s, not %s", about.Name, strings.Join(about.Efforts, ", "), quote(value))
	}
	return value
}

// agent finds an agent by name. It returns nil once the reason is noted.
func (p *planner) agent(key name) *profile {
	if key.bad {
		return nil
	}
	for _, spelling := range []string{key.value, strings.ToLower(key.value)} {
		if a, declared := p.agents[spelling]; declared {
			return a
		}
	}
	if p.drivers[key.value] != nil {
		p.add(key.line, "the driver %s has no program of its own; give it a command in an entry under agents", key.value)
	} else {
		p.unknown(key.line, "agent", key.value, p.agentNames)
	}
	return nil
}

// configure fits an agent to the case c, which comes from d.
func (p *planner) configure(a *profile, d draft, c Case) Agent {
	agent := a.Agent
	model, effort := d.model, d.effort
	if agent.Config.Model == "" {
		model = model.or(d.fallbackModel)
	}
	if agent.Config.Effort == "" && len(a.about.Efforts) > 0 {
		effort = effort.or(d.fallbackEffort)
	}
	replace(&agent.Config.Model, model)
	if effort.set {
		agent.Config.Effort = p.effort(effort, a.about)
	}
	if c.Host.Kind == host.Local {
		return agent
	}
	agent.Config.Command = a.remoteCommand(c)
	if c.Host.ForwardsPorts() {
		return agent
	}
	line, remedy := 0, ""
	for _, layer := range d.hosts {
		line = layer.line
	}
	if c.Host.Kind == host.Wrapper {
		remedy = "; if the wrapper shares this machine's network, set shared_loopback: true"
	}
	if a.about.NeedsLoopback {
		p.add(line, "agent %s (%s) needs a loopback port, which the host %s cannot forward%s", quote(a.Name), a.about.Name, c.Host.Kind, remedy)
	} else if agent.Config.Options[relayOption] != "" {
		p.add(line, "%s of agent %s needs a loopback port, which the host %s cannot forward%s", relayOption, quote(a.Name), c.Host.Kind, remedy)
	}
	return agent
}

// remoteCommand names a program that travels with the workspace by its place
// there, since its path on this machine means nothing on another.
func (a *profile) remoteCommand(c Case) string {
	if filepath.IsAbs(a.command) || !filepath.IsAbs(a.Config.Command) || c.Workspace == workspace.Empty {
		return a.Config.Command
	}
	if within, err := filepath.Rel(c.Cwd, a.Config.Command); err == nil && filepath.IsLocal(within) {
		return "./" + within
	}
	return a.Config.Command
}
