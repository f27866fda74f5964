package suite

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
)

// Overrides are the flags that beat a case file. A zero field leaves it be.
type Overrides struct {
	Concurrency int `json:"concurrency,omitzero"`
	// Cases are globs that select cases by id. That of a group selects all of
	// its agents and repeats. One that matches nothing is an error.
	Cases []string `json:"cases,omitempty"`
	// Tags keep only the cases that have one of them.
	Tags      []string `json:"tags,omitempty"`
	Model     string   `json:"model,omitempty"`
	Effort    string   `json:"effort,omitempty"`
	Workspace string   `json:"workspace,omitempty"`
	// Answerer is a kind, scripted:FILE or persona:AGENT.
	Answerer string        `json:"answerer,omitempty"`
	Repeat   int           `json:"repeat,omitzero"`
	Timeout  time.Duration `json:"timeout,omitzero"`
}

// overrideFields has no methods, so that encoding it does not recurse.
type overrideFields Overrides

// MarshalJSON is needed because JSON has no form of its own for a duration.
func (o Overrides) MarshalJSON() ([]byte, error) {
	return json.Marshal(overrideFields(o), storedFormat)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (o *Overrides) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, (*overrideFields)(o), storedFormat)
}

// Load is [Read] and then [Source.Plan].
func Load(path string, drivers []drivers.Driver, o Overrides) (*Suite, error) {
	source, err := Read(path)
	if err != nil {
		return nil, err
	}
	source.Overrides = o
	return source.Plan(drivers)
}

// AgentNames lists the agents that [Suite.NewCase] takes: those of the file,
// then the drivers that need no entry.
func (s *Suite) AgentNames() []string {
	return slices.Clone(s.planner.agentNames)
}

// NewCase plans one more case, with the defaults of the file and the flags.
// An empty id is made from the prompt. The case is not added to the suite,
// and the caller sees to it that its id is unique.
func (s *Suite) NewCase(id, agent, prompt string) (Case, error) {
	p := s.planner
	p.mu.Lock()
	defer p.mu.Unlock()
	p.File = p.Fresh()

	if id == "" {
		id = slug(prompt, "case")
	}
	d := p.draft(settings{Agent: given(list[name]{Items: []name{given(agent)}, Lone: true}), Prompt: given(prompt)})
	d.repeat = opt[int64]{}
	cases := p.expand(given(id), d, 1)
	if err := p.Err(); err != nil {
		return Case{}, err
	}
	return cases[0], nil
}

// flags turns overrides into the last layer of settings.
func (p *planner) flags(o Overrides) settings {
	s := settings{
		Model:   nonEmpty(o.Model),
		Effort:  nonEmpty(o.Effort),
		Repeat:  opt[int64]{Value: int64(o.Repeat), Mark: mark{Set: o.Repeat > 0}},
		Timeout: opt[time.Duration]{Value: o.Timeout, Mark: mark{Set: o.Timeout > 0}},
	}
	if o.Concurrency < 0 || o.Repeat < 0 || o.Timeout < 0 {
		p.Add(0, "the concurrency, the repeat count and the timeout cannot be negative")
	}
	if o.Workspace != "" {
		s.Workspace = yamlfile.Flag[settings](p.File, "workspace", "--workspace", o.Workspace)
	}
	if o.Answerer == "" {
		return s
	}
	kind, argument, has := strings.Cut(o.Answerer, ":")
	e := answererEntry{Kind: yamlfile.Flag[answererEntry](p.File, "kind", "--answerer", kind)}
	switch {
	case !has || e.Kind.Bad:
	case e.Kind.Value == "persona":
		e.Agent = given(argument)
	default:
		path := p.home(argument)
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.startDir, path)
		}
		e.File = given(path)
	}
	s.Answerer = opt[answererEntry]{Value: e, Mark: e.Kind.Mark}
	return s
}
