package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/fanloft/fanloft/drivers"
)

// Overrides are the flags that beat a case file. A zero field leaves it be.
type Overrides struct {
	Concurrency int
	// Cases are globs that select cases by id. That of a group selects all of
	// its agents and repeats. One that matches nothing is an error.
	Cases     []string
	Model     string
	Effort    string
	Workspace string
	// Answerer is a kind, scripted:FILE or persona:AGENT.
	Answerer string
	Repeat   int
	Timeout  time.Duration
}

// Load reads a case file. Its error has a line for each mistake, in the form
// "file:line: cause", and matches [io/fs.ErrNotExist] if there is no such file.
func Load(path string, drivers []drivers.Driver, o Overrides) (*Suite, error) {
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	return load(path, data, drivers, o)
}

func load(path string, data []byte, drivers []drivers.Driver, o Overrides) (*Suite, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	p := &problems{file: path}
	root := parse(data, p)
	if root == nil {
		return nil, p.err()
	}
	file := decode(root, p)
	if len(file.Cases.value) == 0 && !file.Cases.bad && root.Kind == yaml.MappingNode {
		p.add(max(file.Cases.line, 1), "no cases: list them under cases, each with a prompt and an agent")
	}
	s, err := newPlanner(filepath.Dir(absolute), drivers, p).suite(file, o)
	if err != nil {
		return nil, err
	}
	s.File = absolute
	return s, nil
}

// FromFlags makes a case of each agent with each prompt. A command is one
// more agent: a program that speaks lux-jsonl, with its arguments.
func FromFlags(drivers []drivers.Driver, agents, prompts, command []string, o Overrides) (*Suite, error) {
	var file caseFile
	if len(command) > 0 {
		own := agentEntry{Driver: given("subprocess"), Command: given(command[0]), Args: command[1:]}
		key := unused(slug(filepath.Base(command[0]), "agent"), func(key string) bool { return slices.Contains(agents, key) })
		file.Agents = table[agentEntry]{{key, given(own)}}
		agents = append(slices.Clip(agents), key)
	}
	switch {
	case len(prompts) == 0:
		return nil, errors.New("no prompt: give one with -p")
	case len(agents) == 0:
		return nil, errors.New("no agent: name one with -a, or give a program after --")
	}
	names := list[name]{lone: len(agents) == 1}
	for _, agent := range agents {
		names.items = append(names.items, given(agent))
	}
	file.Defaults.Agent = given(names)
	ids := map[string]bool{}
	for _, prompt := range prompts {
		id := unused(slug(prompt, "case"), func(id string) bool { return ids[id] })
		ids[id] = true
		file.Cases.value = append(file.Cases.value, given(entry{given(id), settings{Prompt: given(prompt)}}))
	}
	return inCurrentDir(file, drivers, o)
}

// Blank returns a suite with no cases, for [Suite.NewCase] to add to.
func Blank(drivers []drivers.Driver) (*Suite, error) {
	return inCurrentDir(caseFile{}, drivers, Overrides{})
}

func inCurrentDir(file caseFile, drivers []drivers.Driver, o Overrides) (*Suite, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("find the current folder: %w", err)
	}
	return newPlanner(dir, drivers, &problems{}).suite(file, o)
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
	p.problems = &problems{file: p.file}

	if id == "" {
		id = slug(prompt, "case")
	}
	d := p.draft(settings{Agent: given(list[name]{[]name{given(agent)}, true}), Prompt: given(prompt)})
	d.repeat = opt[int64]{}
	cases := p.expand(given(id), d, 1)
	if err := p.err(); err != nil {
		return Case{}, err
	}
	return cases[0], nil
}

// flags turns overrides into the last layer of settings.
func (p *planner) flags(o Overrides) settings {
	s := settings{
		Model:   opt[string]{o.Model, mark{set: o.Model != ""}},
		Effort:  opt[string]{o.Effort, mark{set: o.Effort != ""}},
		Repeat:  opt[int64]{int64(o.Repeat), mark{set: o.Repeat > 0}},
		Timeout: opt[time.Duration]{o.Timeout, mark{set: o.Timeout > 0}},
	}
	if o.Concurrency < 0 || o.Repeat < 0 || o.Timeout < 0 {
		p.add(0, "the concurrency, the repeat count and the timeout cannot be negative")
	}
	if o.Workspace != "" {
		s.Workspace = flagChoice[settings](p.problems, "workspace", "--workspace", o.Workspace)
	}
	if o.Answerer == "" {
		return s
	}
	kind, argument, has := strings.Cut(o.Answerer, ":")
	e := answererEntry{Kind: flagChoice[answererEntry](p.problems, "kind", "--answerer", kind)}
	switch {
	case !has || e.Kind.bad:
	case e.Kind.value == "persona":
		e.Agent = given(argument)
	default:
		// A path on the command line starts at the current folder.
		path, err := filepath.Abs(p.home(argument))
		if err != nil {
			p.add(0, "--answerer: %v", err)
		}
		e.File = given(path)
	}
	s.Answerer = opt[answererEntry]{e, e.Kind.mark}
	return s
}
