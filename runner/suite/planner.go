package suite

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/workspace"
)

const (
	defaultConcurrency    = 8
	defaultStartTimeout   = time.Minute
	defaultIdleTimeout    = 10 * time.Minute
	defaultPersonaTimeout = 2 * time.Minute
)

// A planner turns a decoded file into cases. Settings come in layers: the top
// of the file, its defaults, a case, the flags.
type planner struct {
	// mu serialises the cases that are planned after loading.
	mu sync.Mutex
	*problems
	// Paths in the file start at dir, and those in flags at startDir.
	dir, startDir string

	drivers     map[string]drivers.Driver // by name and by alias
	driverNames []string
	agents      map[string]*profile // nil if the entry has a mistake
	// agentNames are those that are declared, then the drivers that need no entry.
	declared, agentNames []string

	runFiles       []workspace.File
	runFixtures    opt[table[*yaml.Node]]
	defaults       draft
	overrides      settings
	storedDefaults members
	// today is the case file as it is now, in a suite that was restored.
	today *Suite

	// Thousands of cases may ask the disk the same thing.
	scripts    map[string]*answerer.Script
	branchable map[string]bool
}

// A draft is a case before it is expanded into its agents and repeats.
type draft struct {
	Case
	prompt                   opt[string]
	agents                   opt[list[name]]
	repeat                   opt[int64]
	workspace                opt[string]
	idleTimeout, callTimeout opt[time.Duration]
	hosts                    []opt[hostEntry]
	answerer                 answererEntry
	// An agent's own entry beats a model or effort under defaults, and
	// yields to those of a case.
	model, effort                 opt[string]
	fallbackModel, fallbackEffort opt[string]
}

func newPlanner(dir string, all []drivers.Driver, found *problems) *planner {
	p := &planner{
		problems: found, dir: dir, startDir: dir,
		drivers: map[string]drivers.Driver{}, agents: map[string]*profile{},
		scripts: map[string]*answerer.Script{}, branchable: map[string]bool{},
	}
	for _, driver := range all {
		about := driver.Describe()
		p.driverNames = append(p.driverNames, about.Name)
		for _, key := range append([]string{about.Name}, about.Aliases...) {
			p.drivers[key] = driver
		}
	}
	return p
}

func (p *planner) suite(file caseFile, o Overrides) *Suite {
	p.declareAgents(file.Agents)
	p.overrides = p.flags(o)
	p.runFiles, p.runFixtures = p.files(file.Files.value), file.Fixtures

	d := draft{Case: Case{
		Cwd: p.dir, InheritEnv: true, StartTimeout: defaultStartTimeout, IdleTimeout: defaultIdleTimeout,
		Files: p.runFiles, Answerer: answerer.Config{Kind: answerer.Operator},
	}}
	p.apply(&d, settings{Host: file.Host, Answerer: file.Answerer, Fixtures: file.Fixtures})
	p.apply(&d, file.Defaults)
	d.fallbackModel, d.fallbackEffort, d.model, d.effort = d.model, d.effort, name{}, name{}
	p.defaults = d
	p.storedDefaults = p.template().members()
	p.defaults.defaults = p.storedDefaults

	s := &Suite{
		Dir:         p.dir,
		Concurrency: cmp.Or(o.Concurrency, int(file.Concurrency.value), defaultConcurrency),
		Cases:       p.cases(file.Cases.value),
		Rules:       p.rules(file.Rules),
		Budget:      p.budget(file.Budget),
		Prices:      p.prices(file.Prices),
		Notify:      file.Notify,
		Setup:       file.Setup.items,
		Teardown:    file.Teardown.items,
		planner:     p,
	}
	if p.count == 0 {
		s.Cases = p.selected(s.Cases, o.Cases)
	}
	if warning := sharedFolder(s.Cases); warning != "" && s.Concurrency > 1 {
		s.Warnings = []string{warning}
	}
	return s
}

// template is the case that has only the defaults and the flags, and no agent.
func (p *planner) template() Case {
	// A mistake in the defaults is reported by the cases that it affects.
	quiet := planner{problems: &problems{}, dir: p.dir, agents: p.agents, drivers: p.drivers, scripts: map[string]*answerer.Script{}}
	d := p.defaults
	quiet.apply(&d, p.overrides)
	d.Workspace = workspace.Kind(d.workspace.value)
	if len(d.hosts) > 0 {
		d.Host = quiet.host(d.hosts)
	}
	return d.Case
}

// draft puts a case's own settings between the defaults and the flags.
func (p *planner) draft(own settings) draft {
	d := p.defaults
	p.apply(&d, own)
	p.apply(&d, p.overrides)
	return d
}

// apply lays s over d. A key replaces what was there, except that rules add
// up, so that no case drops a denial by having rules of its own.
func (p *planner) apply(d *draft, s settings) {
	d.prompt, d.agents, d.repeat = s.Prompt.or(d.prompt), s.Agent.or(d.agents), s.Repeat.or(d.repeat)
	d.model, d.effort, d.workspace = s.Model.or(d.model), s.Effort.or(d.effort), s.Workspace.or(d.workspace)
	for _, agent := range s.Agent.value.items {
		p.agent(agent) // a misspelt default is a mistake even if no case uses it
	}
	replace(&d.InheritEnv, s.InheritEnv)
	replace(&d.StartTimeout, s.StartTimeout)
	replace(&d.IdleTimeout, s.IdleTimeout)
	d.idleTimeout, d.callTimeout = s.IdleTimeout.or(d.idleTimeout), s.CallTimeout.or(d.callTimeout)
	if limit := d.callTimeout.or(d.idleTimeout); limit.set {
		d.CallTimeout = &limit.value
	}
	replace(&d.Timeout, s.Timeout)
	replace(&d.PromptTimeout, s.PromptTimeout)
	if s.MaxInterrupts.set {
		d.MaxInterrupts = new(int(s.MaxInterrupts.value))
	}
	if s.Budget.set {
		d.Budget = p.budget(s.Budget)
	}
	if s.Turns.set {
		d.Turns = p.turns(s.Turns)
	}
	if s.PassEnv.set {
		d.PassEnv = p.variableNames(s.PassEnv.value.items)
	}
	if s.Checks.set {
		d.Checks = p.checks(s.Checks.value)
	}
	if s.Answerer.usable() {
		d.answerer = s.Answerer.value.over(d.answerer)
		d.Answerer = p.answerer(d.answerer, s.Answerer.line)
	}
	if s.Host.usable() {
		d.hosts = append(slices.Clip(d.hosts), s.Host)
	}
	d.Rules = append(slices.Clip(d.Rules), p.rules(s.Rules)...)
	p.applyWorkspace(d, s)
}

func (p *planner) applyWorkspace(d *draft, s settings) {
	if s.Cwd.usable() {
		d.Cwd = p.path(s.Cwd.value)
		if info := p.stat("cwd", s.Cwd); info != nil && !info.IsDir() {
			p.add(s.Cwd.line, "cwd %s is not a folder", quote(s.Cwd.value))
		}
	}
	if s.Files.set {
		d.Files = slices.Concat(p.runFiles, p.files(s.Files.value))
	}
	if s.Fixtures.set {
		d.Fixtures = p.fixtures(s.Fixtures)
	}
	if s.Setup.set {
		d.Setup = s.Setup.value.items
	}
	if s.Teardown.set {
		d.Teardown = s.Teardown.value.items
	}
	if s.Artifacts.set {
		d.Artifacts = p.artifacts(s.Artifacts.value.items)
	}
}

func replace[T any](value *T, with opt[T]) {
	if with.set {
		*value = with.value
	}
}

// path makes a path of the file absolute.
func (p *planner) path(path string) string {
	if path = p.home(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.dir, path)
}

// home expands a leading ~/. Without a home folder, the path stays as it is
// and is reported as missing.
func (p *planner) home(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// stat returns nil, having noted why, unless the path of that key exists.
func (p *planner) stat(key string, path name) os.FileInfo {
	info, err := os.Stat(p.path(path.value))
	if err != nil {
		p.add(path.line, "%s %s: %v", key, quote(path.value), cause(err))
	}
	return info
}

// A use says whether a key was written, and whether it may be.
type use struct {
	key string
	mark
	allowed bool
}

// only reports the keys that mean nothing to subject, and whether none did.
func (p *planner) only(subject string, uses ...use) bool {
	before := p.count
	for _, u := range uses {
		if u.set && !u.allowed {
			p.add(u.line, "%s does not apply to %s", u.key, subject)
		}
	}
	return p.count == before
}
