package suite

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/workspace"
)

// The types in this file are how a suite is kept in the journal. They leave
// out all that may be secret: the values of variables, a host's key, fixtures,
// the text of files, the notify command, and arguments that look like keys.

type storedSuite struct {
	Concurrency int          `json:"concurrency"`
	Rules       []rules.Rule `json:"rules,omitempty"`
	Budget      Budget       `json:"budget,omitzero"`
	Prices      Prices       `json:"prices,omitempty"`
	Setup       []string     `json:"setup,omitempty"`
	Teardown    []string     `json:"teardown,omitempty"`
	NotifySum   string       `json:"notifySum,omitempty"`

	// The rest is what further cases are made from.
	Agents         []storedAgent `json:"agents,omitempty"`
	Defaults       members       `json:"defaults,omitempty"`
	Model          string        `json:"model,omitempty"`
	Effort         string        `json:"effort,omitempty"`
	FallbackModel  string        `json:"fallbackModel,omitempty"`
	FallbackEffort string        `json:"fallbackEffort,omitempty"`
}

// A storedCase has no prompt and no turns, which the journal holds beside it.
// Every member is written, so that an empty one can replace a default.
type storedCase struct {
	Agent         storedAgent    `json:"agent"`
	Tags          []string       `json:"tags"`
	Cwd           string         `json:"cwd"`
	Workspace     workspace.Kind `json:"workspace"`
	Host          storedHost     `json:"host"`
	Files         []storedFile   `json:"files"`
	Setup         []string       `json:"setup"`
	Teardown      []string       `json:"teardown"`
	FixturesSum   string         `json:"fixturesSum"`
	Artifacts     []string       `json:"artifacts"`
	Checks        []check.Check  `json:"checks"`
	InheritEnv    bool           `json:"inheritEnv"`
	PassEnv       []string       `json:"passEnv"`
	StartTimeout  time.Duration  `json:"startTimeout"`
	IdleTimeout   time.Duration  `json:"idleTimeout"`
	CallTimeout   *time.Duration `json:"callTimeout"`
	Timeout       time.Duration  `json:"timeout"`
	PromptTimeout time.Duration  `json:"promptTimeout"`
	Budget        Budget         `json:"budget"`
	MaxInterrupts *int           `json:"maxInterrupts"`
	Rules         []rules.Rule   `json:"rules"`
	Answerer      storedAnswerer `json:"answerer"`
}

type storedAgent struct {
	Name      string            `json:"name,omitempty"`
	Driver    string            `json:"driver,omitempty"`
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Variables []string          `json:"variables,omitempty"`
	Model     string            `json:"model,omitempty"`
	Effort    string            `json:"effort,omitempty"`
	Options   map[string]string `json:"options,omitempty"`
	// Written is the command as the file has it.
	Written string `json:"written,omitempty"`
}

type storedHost struct {
	Kind           host.Kind `json:"kind,omitempty"`
	Dir            string    `json:"dir,omitempty"`
	Target         string    `json:"target,omitempty"`
	Args           []string  `json:"args,omitempty"`
	Command        []string  `json:"command,omitempty"`
	SharedLoopback bool      `json:"sharedLoopback,omitzero"`
	HasAPIKey      bool      `json:"hasApiKey,omitzero"`
	Domain         string    `json:"domain,omitempty"`
	Template       string    `json:"template,omitempty"`
	Sandbox        string    `json:"sandbox,omitempty"`
	SetupScript    string    `json:"setupScript,omitempty"`
}

type storedFile struct {
	To         string `json:"to"`
	From       string `json:"from,omitempty"`
	HasContent bool   `json:"hasContent,omitzero"`
}

type storedAnswerer struct {
	Kind      answerer.Kind `json:"kind"`
	Script    string        `json:"script,omitempty"`
	ScriptSum string        `json:"scriptSum,omitempty"`
	Persona   string        `json:"persona,omitempty"`
	Agent     storedAgent   `json:"agent,omitzero"`
	Timeout   time.Duration `json:"timeout,omitzero"`
}

// members are those of a JSON object.
type members map[string]jsontext.Value

var storedFormat = json.JoinOptions(
	json.Deterministic(true), jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.MarshalToFunc(func(e *jsontext.Encoder, d time.Duration) error {
		return e.WriteToken(jsontext.String(d.String()))
	})),
	json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, d *time.Duration) error {
		token, err := dec.ReadToken()
		if err == nil {
			*d, err = time.ParseDuration(token.String())
		}
		return err
	})),
)

// encode takes only the stored types, which hold nothing that JSON cannot.
func encode(stored any) drivers.JSON {
	text, _ := json.Marshal(stored, storedFormat)
	return text
}

// Store returns what applies to all cases, for [Restore].
func (s *Suite) Store() drivers.JSON {
	stored := storedSuite{
		Concurrency: s.Concurrency, Rules: s.Rules, Budget: s.Budget, Prices: s.Prices,
		Setup: s.Setup, Teardown: s.Teardown,
	}
	if p := s.planner; p != nil {
		d := p.defaults
		stored.Defaults, stored.NotifySum = p.storedDefaults, digest(p.notify)
		stored.Model, stored.Effort = p.overrides.Model.Value, p.overrides.Effort.Value
		stored.FallbackModel, stored.FallbackEffort = d.fallbackModel.Value, d.fallbackEffort.Value
		for _, key := range p.declared {
			agent := p.agents[key].stored()
			agent.Written = p.agents[key].command
			stored.Agents = append(stored.Agents, agent)
		}
	}
	return encode(stored)
}

// Store returns how the case differs from the defaults of its suite, for
// [Suite.RestoreCase].
func (c Case) Store() drivers.JSON {
	own := c.members()
	maps.DeleteFunc(own, func(key string, value jsontext.Value) bool { return bytes.Equal(value, c.defaults[key]) })
	return encode(own)
}

func (c Case) members() (all members) {
	h := c.Host
	stored := storedCase{
		Agent: c.Agent.stored(), Tags: c.Tags, Cwd: c.Cwd, Workspace: c.Workspace,
		Host: storedHost{
			Kind: h.Kind, Dir: h.Dir, Target: h.Target, Args: withoutSecrets(h.Args), Command: withoutSecrets(h.Command),
			SharedLoopback: h.SharedLoopback, HasAPIKey: h.APIKey != "",
			Domain: h.Domain, Template: h.Template, Sandbox: h.Sandbox, SetupScript: h.SetupScript,
		},
		Setup: c.Setup, Teardown: c.Teardown, FixturesSum: digest(string(c.Fixtures)), Artifacts: c.Artifacts, Checks: c.Checks,
		InheritEnv: c.InheritEnv, PassEnv: c.PassEnv,
		StartTimeout: c.StartTimeout, IdleTimeout: c.IdleTimeout, CallTimeout: c.CallTimeout, Timeout: c.Timeout,
		PromptTimeout: c.PromptTimeout, Budget: c.Budget, MaxInterrupts: c.MaxInterrupts, Rules: c.Rules,
		Answerer: storeAnswerer(c.Answerer),
	}
	for _, file := range c.Files {
		stored.Files = append(stored.Files, storedFile{file.To, file.From, file.Content != ""})
	}
	_ = json.Unmarshal(encode(stored), &all, storedFormat) // it was just written
	return all
}

func storeAnswerer(a answerer.Config) storedAnswerer {
	stored := storedAnswerer{
		Kind: a.Kind, Persona: a.Persona, Timeout: a.Timeout,
		Agent: Agent{Name: a.AgentName, Driver: a.Driver, Config: a.Agent}.stored(),
	}
	if a.Script != nil {
		stored.Script, stored.ScriptSum = a.Script.Path, a.Script.Sum
	}
	return stored
}

func (a Agent) stored() storedAgent {
	if a.Driver == nil {
		return storedAgent{}
	}
	c := a.Config
	stored := storedAgent{
		Name: a.Name, Driver: a.Driver.Describe().Name, Command: c.Command, Args: withoutSecrets(c.Args),
		Variables: slices.Sorted(maps.Keys(c.Env)), Model: c.Model, Effort: c.Effort, Options: map[string]string{},
	}
	for key, value := range c.Options {
		stored.Options[key] = withoutSecrets(optionWords(key, value))[1]
	}
	return stored
}

// optionWords spells a driver's option as a flag and its value. The way to log
// in is no secret, though its name sounds like one.
func optionWords(key, value string) []string {
	if key == "auth_method" {
		key = "method"
	}
	return []string{"--" + key, value}
}
