package suite

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/internal/consult"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/workspace"
)

// Restore returns the suite of a stored run, without its cases. What the
// journal leaves out comes from the case file as it is now, and the suite's
// warnings say what could not be had.
func Restore(started journal.RunStarted, all []drivers.Driver) (*Suite, error) {
	dir := started.Folder
	if started.File != "" {
		dir = filepath.Dir(started.File)
	}
	today, unusable := replan(started.File, all)
	if len(started.Spec) == 0 {
		return restoreWithoutSpec(started.File, dir, today, unusable, all)
	}
	var stored storedSuite
	if err := json.Unmarshal(started.Spec, &stored, storedFormat); err != nil {
		return nil, fmt.Errorf("the run's stored settings are damaged: %w", err)
	}
	p := newPlanner(dir, all, format.File(started.File))
	p.today, p.storedDefaults = today, stored.Defaults
	s := &Suite{
		File: started.File, Dir: dir, Concurrency: max(stored.Concurrency, 1), Rules: stored.Rules,
		Budget: stored.Budget, Prices: stored.Prices, Setup: stored.Setup, Teardown: stored.Teardown,
		PassRates: started.PassRates, planner: p,
	}
	// A command that has changed since is one that the user may never have seen.
	if digest(today.Notify) == stored.NotifySum {
		s.Notify = today.Notify
	} else if stored.NotifySum != "" {
		s.Warnings = append(s.Warnings, "the notify command is not run, since the case file no longer has it")
	}
	return s, p.restoreDefaults(stored)
}

// replan plans the case file as it is now, as far as its mistakes allow.
func replan(file string, all []drivers.Driver) (*Suite, error) {
	nothing := &Suite{planner: newPlanner("", all, format.File(""))}
	if file == "" {
		return nothing, nil
	}
	source, err := Read(file)
	if err != nil {
		return nothing, err
	}
	today, err := source.plan(all)
	return cmp.Or(today, nothing), err
}

// restoreWithoutSpec stands the case file in for what the first release did not store.
func restoreWithoutSpec(file, dir string, today *Suite, unusable error, all []drivers.Driver) (*Suite, error) {
	s := new(*today)
	if file == "" || unusable != nil {
		var err error
		if s, err = (Source{Dir: dir}).Plan(all); err != nil {
			return nil, err
		}
		today = new(*s)
	}
	s.Cases, s.Warnings = nil, nil
	if unusable != nil {
		why, _, _ := strings.Cut(unusable.Error(), "\n")
		s.Warnings = []string{"the run's rules, budget and setup are unknown, since its case file cannot be used: " + why}
	}
	// The journal has no defaults, so a case that is added now is stored whole.
	s.planner.today, s.planner.storedDefaults, s.planner.defaults.defaults = today, nil, nil
	return s, nil
}

// restoreDefaults readies the planner for [Suite.NewCase].
func (p *planner) restoreDefaults(stored storedSuite) error {
	r := restorer{planner: p}
	for _, a := range stored.Agents {
		if agent, err := r.agent(a); err == nil {
			p.agents[a.Name] = &profile{Agent: agent, about: agent.Driver.Describe(), command: a.Written}
			p.declared = append(p.declared, a.Name)
		}
	}
	p.declareDrivers()
	c, err := r.restore(nil, p.today.planner.template())
	if err != nil {
		return err
	}
	p.defaults = draft{
		Case: c, workspace: nonEmpty(string(c.Workspace)),
		fallbackModel: nonEmpty(stored.FallbackModel), fallbackEffort: nonEmpty(stored.FallbackEffort),
	}
	p.overrides = settings{Model: nonEmpty(stored.Model), Effort: nonEmpty(stored.Effort)}
	return nil
}

// RestoreCase returns a case of the run that s was restored from, and says in
// words what could not be had. It fails only if the case cannot run at all.
func (s *Suite) RestoreCase(added journal.CaseAdded) (c Case, missing []string, err error) {
	r := restorer{planner: s.planner}
	today := cmp.Or(r.today, s)
	if current, _ := today.Counterpart(added.ID, added.Group); len(added.Spec) == 0 {
		c, err = r.withoutSpec(s, added, current)
	} else {
		c, err = r.restore(added.Spec, current)
	}
	c.ID, c.Group, c.Prompt, c.Turns = added.ID, added.Group, added.Prompt, added.Turns
	return c, r.missing, err
}

// A restorer puts one case together again.
type restorer struct {
	*planner
	missing []string
}

func (r *restorer) miss(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.missing, text) {
		r.missing = append(r.missing, text)
	}
}

// withoutSpec makes a case from the little that the first release stored.
func (r *restorer) withoutSpec(s *Suite, added journal.CaseAdded, current Case) (Case, error) {
	driver := r.drivers[added.Driver]
	runsOn := func(a Agent) bool { return driver != nil && a.Driver.Describe().Name == driver.Describe().Name }
	if current.Agent.Name == added.Agent && current.ID != "" && runsOn(current.Agent) {
		r.miss("this run did not store its settings, so they come from the case file as it is now, without the flags of that day")
		current.Agent.Config.Model, current.defaults = added.Model, nil
		return current, nil
	}
	agent := added.Agent
	if declared := r.agents[agent]; declared == nil || !runsOn(declared.Agent) {
		agent = added.Driver
		if agent != added.Agent {
			r.miss("the command, arguments and variables of the agent %s are unknown, so %s runs with its own", quote(added.Agent), agent)
		}
	}
	r.miss("this run did not store the case's own rules, limits, variables and checks, and no case file has them")
	c, err := s.NewCase(cmp.Or(added.Group, "case"), agent, cmp.Or(added.Prompt, added.ID))
	c.Agent.Name, c.Agent.Config.Model = added.Agent, added.Model
	return c, err
}

// restore lays spec over the stored defaults, and takes its secrets from today.
func (r *restorer) restore(spec drivers.JSON, today Case) (Case, error) {
	all, own := members{}, members{}
	var s storedCase
	var err error
	if len(spec) > 0 {
		err = json.Unmarshal(spec, &own, storedFormat)
	}
	maps.Copy(all, r.storedDefaults)
	maps.Copy(all, own)
	if err = cmp.Or(err, json.Unmarshal(encode(all), &s, storedFormat)); err != nil {
		return Case{}, fmt.Errorf("the case's stored settings are damaged: %w", err)
	}
	c := Case{
		Tags: s.Tags, Cwd: s.Cwd, Workspace: s.Workspace, Host: r.host(s.Host, today.Host), Files: r.files(s.Files, today.Files),
		Setup: s.Setup, Teardown: s.Teardown, Artifacts: s.Artifacts, Checks: s.Checks, InheritEnv: s.InheritEnv, PassEnv: s.PassEnv,
		StartTimeout: s.StartTimeout, IdleTimeout: s.IdleTimeout, CallTimeout: s.CallTimeout, Timeout: s.Timeout,
		PromptTimeout: s.PromptTimeout, Budget: s.Budget, MaxInterrupts: s.MaxInterrupts,
		Rules: s.Rules, Answerer: r.answerer(s.Answerer), defaults: r.storedDefaults,
	}
	for _, check := range c.Checks {
		if judge := check.Judge; judge != nil && r.agents[judge.Agent.Name] != nil {
			judge.Agent = consult.Agent(r.agents[judge.Agent.Name].Agent)
		}
	}
	if s.FixturesSum != "" {
		if c.Fixtures = today.Fixtures; c.Fixtures == nil {
			r.miss("the case's fixtures are no longer in the case file")
		}
	}
	c.Agent, err = r.agent(s.Agent)
	return c, err
}

func (r *restorer) agent(s storedAgent) (Agent, error) {
	if s.Driver == "" {
		return Agent{}, nil
	}
	driver := r.drivers[s.Driver]
	if driver == nil {
		return Agent{}, fmt.Errorf("this fanloft has no driver %s", quote(s.Driver))
	}
	var today drivers.Config
	source := r.planner
	if r.today != nil {
		source = r.today.planner
	}
	if declared := source.agents[s.Name]; declared != nil {
		today = declared.Config
	}
	whose := "the agent " + quote(s.Name)
	config := drivers.Config{Command: s.Command, Args: r.words("an argument of "+whose, s.Args, today.Args), Model: s.Model, Effort: s.Effort}
	if len(s.Options) > 0 {
		config.Options = map[string]string{}
	}
	for key, value := range s.Options {
		config.Options[key] = r.words(key+" of "+whose, optionWords(key, value), optionWords(key, today.Options[key]))[1]
	}
	if len(s.Variables) > 0 {
		config.Env = map[string]string{}
	}
	for _, variable := range s.Variables {
		value, found := today.Env[variable]
		if !found {
			value, found = os.LookupEnv(variable)
		}
		if !found {
			r.miss("the variable %s of %s is neither in the case file nor in the environment", variable, whose)
			continue
		}
		config.Env[variable] = value
	}
	return Agent{Name: s.Name, Driver: driver, Config: config}, nil
}

func (r *restorer) words(what string, stored, today []string) []string {
	words, complete := withSecrets(stored, today)
	if !complete {
		r.miss("%s was not stored, since it may hold a key, and is not in the case file", what)
	}
	return words
}

func (r *restorer) host(s storedHost, today host.Config) host.Config {
	config := host.Config{
		Kind: s.Kind, Dir: s.Dir, Target: s.Target, SharedLoopback: s.SharedLoopback,
		Args:    r.words("an argument of ssh", s.Args, today.Args),
		Command: r.words("a word of the host's command", s.Command, today.Command),
		Domain:  s.Domain, Template: s.Template, Sandbox: s.Sandbox, SetupScript: s.SetupScript,
	}
	if s.HasAPIKey {
		if config.APIKey = today.APIKey; config.APIKey == "" {
			r.miss("the host's api_key is no longer in the case file, so it must be in the environment")
		}
	}
	return config
}

func (r *restorer) files(stored []storedFile, today []workspace.File) []workspace.File {
	var files []workspace.File
	for _, s := range stored {
		file := workspace.File{To: s.To, From: s.From}
		for _, candidate := range today {
			if s.HasContent && candidate.To == s.To && candidate.From == "" {
				file.Content = candidate.Content
			}
		}
		if s.HasContent && file.Content == "" {
			r.miss("the text of the file %s is no longer in the case file", quote(s.To))
			continue
		}
		files = append(files, file)
	}
	return files
}

// answerer falls back on the operator, who approves nothing unasked.
func (r *restorer) answerer(s storedAnswerer) answerer.Config {
	config := answerer.Config{Kind: cmp.Or(s.Kind, answerer.Operator), Persona: s.Persona, Timeout: s.Timeout}
	agent, err := r.agent(s.Agent)
	config.AgentName, config.Driver, config.Agent = agent.Name, agent.Driver, agent.Config
	if s.Script != "" {
		if config.Script, err = answerer.LoadScript(s.Script); err == nil && config.Script.Sum != s.ScriptSum {
			err = fmt.Errorf("%s has changed", s.Script)
		}
	}
	if err != nil {
		r.miss("prompts go to the operator, since the answerer %s cannot be used: %v", s.Kind, err)
		return answerer.Config{Kind: answerer.Operator}
	}
	return config
}
