package suite

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
	"github.com/fanloft/fanloft/runner/prices"
	"github.com/fanloft/fanloft/runner/rules"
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
	*yamlfile.File
	// Paths in the file start at dir, and those in flags at startDir.
	dir, startDir string

	drivers     map[string]drivers.Driver // by name and by alias
	driverNames []string
	agents      map[string]*profile // nil if the entry has a mistake
	// agentNames are those that are declared, then the drivers that need no entry.
	declared, agentNames []string

	runFiles    []workspace.File
	runFixtures opt[table[*yaml.Node]]
	defaults    draft
	overrides   settings
	// notify is the file's own command, not one from the user's settings.
	notify         string
	storedDefaults members
	// today is the case file as it is now, in a suite that was restored.
	today *Suite

	// planned is about how many bytes the cases have copied from their defaults.
	planned int

	// Thousands of cases may ask the disk the same thing.
	scripts    map[string]*answerer.Script
	branchable map[string]bool
	// guards holds the deny and ask rules, by line.
	guards map[int]rules.Rule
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

func newPlanner(dir string, all []drivers.Driver, found *yamlfile.File) *planner {
	p := &planner{
		File: found, dir: dir, startDir: dir,
		drivers: map[string]drivers.Driver{}, agents: map[string]*profile{},
		scripts: map[string]*answerer.Script{}, branchable: map[string]bool{}, guards: map[int]rules.Rule{},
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
	p.runFiles, p.runFixtures, p.notify = p.files(file.Files.Value), file.Fixtures, file.Notify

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
		Concurrency: cmp.Or(o.Concurrency, int(file.Concurrency.Value), defaultConcurrency),
		Cases:       p.cases(file.Cases.Value),
		Rules:       p.rules(file.Rules),
		Budget:      p.budget(file.Budget),
		Prices:      prices.From(file.Prices, p.File),
		PassRates:   p.passRates(file),
		Notify:      file.Notify,
		Setup:       file.Setup.Items,
		Teardown:    file.Teardown.Items,
		planner:     p,
	}
	if p.Count() == 0 {
		p.checkGuards(s.Cases)
		s.Cases = p.tagged(p.selected(s.Cases, o.Cases), o.Tags)
	}
	s.Warnings = p.Warnings()
	for _, path := range slices.Sorted(maps.Keys(p.scripts)) {
		if script := p.scripts[path]; script != nil {
			s.Warnings = append(s.Warnings, script.Warnings...)
		}
	}
	if warning := sharedFolder(s.Cases); warning != "" && s.Concurrency > 1 {
		s.Warnings = append(s.Warnings, warning)
	}
	return s
}

// template is the case that has only the defaults and the flags, and no agent.
func (p *planner) template() Case {
	// A mistake in the defaults is reported by the cases that it affects.
	quiet := planner{File: format.File(""), dir: p.dir, agents: p.agents, drivers: p.drivers, scripts: map[string]*answerer.Script{}}
	d := p.defaults
	quiet.apply(&d, p.overrides)
	d.Workspace = workspace.Kind(d.workspace.Value)
	if len(d.hosts) > 0 {
		d.Host = quiet.host(d.hosts)
	}
	return d.Case
}

// draft puts a case's own settings between the defaults and the flags.
func (p *planner) draft(own settings) draft {
	d := p.defaults
	p.apply(&d, own)
	// A case with rules, files or fixtures of its own copies those of the defaults.
	const bytesPerEntry = 128
	if len(own.Rules) > 0 {
		p.planned += len(d.Rules) * bytesPerEntry
	}
	if own.Files.Set {
		p.planned += len(d.Files) * bytesPerEntry
	}
	if own.Fixtures.Set {
		p.planned += len(d.Fixtures)
	}
	p.apply(&d, p.overrides)
	return d
}

// apply lays s over d. A key replaces what was there, except that rules add
// up, so that no case drops a denial by having rules of its own.
func (p *planner) apply(d *draft, s settings) {
	d.prompt, d.agents, d.repeat = s.Prompt.Or(d.prompt), s.Agent.Or(d.agents), s.Repeat.Or(d.repeat)
	d.model, d.effort, d.workspace = s.Model.Or(d.model), s.Effort.Or(d.effort), s.Workspace.Or(d.workspace)
	for _, agent := range s.Agent.Value.Items {
		p.agent(agent) // a misspelt default is a mistake even if no case uses it
	}
	replace(&d.InheritEnv, s.InheritEnv)
	replace(&d.StartTimeout, s.StartTimeout)
	replace(&d.IdleTimeout, s.IdleTimeout)
	d.idleTimeout, d.callTimeout = s.IdleTimeout.Or(d.idleTimeout), s.CallTimeout.Or(d.callTimeout)
	if limit := d.callTimeout.Or(d.idleTimeout); limit.Set {
		d.CallTimeout = &limit.Value
	}
	replace(&d.Timeout, s.Timeout)
	replace(&d.PromptTimeout, s.PromptTimeout)
	if s.MaxInterrupts.Set {
		d.MaxInterrupts = new(int(s.MaxInterrupts.Value))
	}
	if s.Budget.Set {
		d.Budget = p.budget(s.Budget)
	}
	if s.Tags.Set {
		d.Tags = p.tags(s.Tags.Value.Items)
	}
	if s.Turns.Set {
		d.Turns = p.turns(s.Turns)
	}
	if s.PassEnv.Set {
		d.PassEnv = p.variableNames(s.PassEnv.Value.Items)
	}
	if s.Checks.Set {
		d.Checks = p.checks(s.Checks.Value)
	}
	if s.Answerer.Usable() {
		d.answerer = s.Answerer.Value.over(d.answerer)
		d.Answerer = p.answerer(d.answerer, s.Answerer.Line)
	}
	if s.Host.Usable() {
		d.hosts = append(slices.Clip(d.hosts), s.Host)
	}
	d.Rules = append(slices.Clip(d.Rules), p.rules(s.Rules)...)
	p.applyWorkspace(d, s)
}

func (p *planner) applyWorkspace(d *draft, s settings) {
	if s.Cwd.Usable() {
		d.Cwd = p.path(s.Cwd.Value)
		if info := p.stat("cwd", s.Cwd); info != nil && !info.IsDir() {
			p.Add(s.Cwd.Line, "cwd %s is not a folder", quote(s.Cwd.Value))
		}
	}
	if s.Files.Set {
		d.Files = slices.Concat(p.runFiles, p.files(s.Files.Value))
	}
	if s.Fixtures.Set {
		d.Fixtures = p.fixtures(s.Fixtures)
	}
	if s.Setup.Set {
		d.Setup = s.Setup.Value.Items
	}
	if s.Teardown.Set {
		d.Teardown = s.Teardown.Value.Items
	}
	if s.Artifacts.Set {
		d.Artifacts = p.artifacts(s.Artifacts.Value.Items)
	}
}

func replace[T any](value *T, with opt[T]) {
	if with.Set {
		*value = with.Value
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
	info, err := os.Stat(p.path(path.Value))
	if err != nil {
		p.Add(path.Line, "%s %s: %v", key, quote(path.Value), yamlfile.Cause(err))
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
	before := p.Count()
	for _, u := range uses {
		if u.Set && !u.allowed {
			p.Add(u.Line, "%s does not apply to %s", u.key, subject)
		}
	}
	return p.Count() == before
}
