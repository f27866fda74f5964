package suite

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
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
		p.checkName("agent name", name{Value: e.Key, Mark: e.Mark})
		p.agents[e.Key] = p.declare(e)
		p.declared = append(p.declared, e.Key)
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
	e := row.Value
	driver := p.drivers[strings.ToLower(e.Driver.Or(given(row.Key)).Value)]
	if driver == nil {
		p.noDriver(row)
		return nil
	}
	a := &profile{Agent: Agent{Name: row.Key, Driver: driver}, about: driver.Describe(), command: e.Command.Value}
	a.Config = drivers.Config{
		Command: p.program(e.Command.Value),
		Args:    e.Args,
		Env:     p.env(e.Env),
		Model:   e.Model.Value,
		Effort:  p.effort(e.Effort, a.about),
		Options: p.options(e.Options, a.about),
	}
	if a.command == "" && a.about.Program == "" && !row.Bad {
		p.Add(row.Line, "agent %s needs a command, since the driver %s has no program of its own", quote(row.Key), a.about.Name)
	}
	return a
}

func (p *planner) noDriver(row row[agentEntry]) {
	e := row.Value
	misspelt := slices.IndexFunc(e.Options, isKey[string]("driver"))
	switch {
	case e.Driver.Usable():
		p.Unknown(e.Driver.Line, "driver", e.Driver.Value, p.driverNames)
	case misspelt >= 0:
		p.Unknown(e.Options[misspelt].Line, "key", e.Options[misspelt].Key, agentKeys)
	case !row.Bad:
		p.Add(row.Line, "agent %s needs a driver: one of %s", quote(row.Key), strings.Join(p.driverNames, ", "))
	}
}

// isKey returns a test for a row whose key is a slip for key.
func isKey[T any](key string) func(row[T]) bool {
	return func(r row[T]) bool { return yamlfile.Nearest(r.Key, []string{key}) == key }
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
		p.checkVariable(e.Key, e.Line)
		env[e.Key] = e.Value
	}
	return env
}

func (p *planner) variableNames(names []name) []string {
	var all []string
	for _, n := range names {
		if n.Usable() {
			p.checkVariable(n.Value, n.Line)
			all = append(all, n.Value)
		}
	}
	return all
}

func (p *planner) checkVariable(key string, line int) {
	// What follows an = may be a secret, so it is not repeated.
	if before, _, assigns := strings.Cut(key, "="); assigns {
		p.Add(line, "the name of a variable cannot hold =, as after %s", quote(before))
	} else if key == "" || strings.ContainsAny(key, " ,\t\n\x00") {
		p.Add(line, "%s is not the name of a variable", quote(key))
	}
}

var agentKeys = yamlfile.Keys[agentEntry]()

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
		i := slices.Index(known, e.Key) - len(agentKeys)
		if i < 0 {
			p.Unknown(e.Line, "key", e.Key, known)
			continue
		}
		option := about.Options[i]
		values[e.Key] = canonical(e.Value, option.Values)
		if value, ok := yamlfile.ReadBool(e.Value); ok && option.Type == drivers.BoolOption {
			values[e.Key] = strconv.FormatBool(value)
		}
		if err := option.Check(values[e.Key]); err != nil && !e.Bad {
			p.Add(e.Line, "%v", err)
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
	value := canonical(effort.Value, about.Efforts)
	switch {
	case !effort.Usable() || slices.Contains(about.Efforts, value):
	case len(about.Efforts) == 0:
		p.Add(effort.Line, "the driver %s has no effort setting", about.Name)
	default:
		p.Add(effort.Line, "effort for %s must be one of %s, not %s", about.Name, strings.Join(about.Efforts, ", "), quote(value))
	}
	return value
}

// agent finds an agent by name. It returns nil once the reason is noted.
func (p *planner) agent(key name) *profile {
	if key.Bad {
		return nil
	}
	for _, spelling := range []string{key.Value, strings.ToLower(key.Value)} {
		if a, declared := p.agents[spelling]; declared {
			return a
		}
	}
	if p.drivers[key.Value] != nil {
		p.Add(key.Line, "the driver %s has no program of its own; give it a command in an entry under agents", key.Value)
	} else {
		p.Unknown(key.Line, "agent", key.Value, p.agentNames)
	}
	return nil
}

// configure fits an agent to the case c, which comes from d.
func (p *planner) configure(a *profile, d draft, c Case) Agent {
	agent := a.Agent
	model, effort := d.model, d.effort
	if agent.Config.Model == "" {
		model = model.Or(d.fallbackModel)
	}
	if agent.Config.Effort == "" && len(a.about.Efforts) > 0 {
		effort = effort.Or(d.fallbackEffort)
	}
	replace(&agent.Config.Model, model)
	if effort.Set {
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
		line = layer.Line
	}
	if c.Host.Kind == host.Wrapper {
		remedy = "; if the wrapper shares this machine's network, set shared_loopback: true"
	}
	if a.about.NeedsLoopback {
		p.Add(line, "agent %s (%s) needs a loopback port, which the host %s cannot forward%s", quote(a.Name), a.about.Name, c.Host.Kind, remedy)
	} else if agent.Config.Options[relayOption] != "" {
		p.Add(line, "%s of agent %s needs a loopback port, which the host %s cannot forward%s", relayOption, quote(a.Name), c.Host.Kind, remedy)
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
