package suite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// A Source is all that a suite is planned from. It can be sent as JSON, so
// that another process plans the very file that the user was shown.
type Source struct {
	// File is the absolute path of the case file, if there is one. Name is
	// what messages call it.
	File    string `json:"file,omitempty"`
	Name    string `json:"name,omitempty"`
	Content []byte `json:"content,omitempty"`
	// Dir is where paths in Overrides start and, without a File, where cases
	// work. Empty means the current folder.
	Dir string `json:"dir,omitempty"`

	// Prompts take the place of a file's cases: each runs on each of Agents.
	// Program is one more agent: a lux-jsonl program with its arguments.
	Agents  []string `json:"agents,omitempty"`
	Prompts []string `json:"prompts,omitempty"`
	Program []string `json:"program,omitempty"`

	Overrides Overrides `json:"overrides,omitzero"`
	// Conversation leaves out the file's cases, and lets it have none.
	Conversation bool `json:"conversation,omitzero"`
}

// Read reads a case file without judging it. Its error matches
// [io/fs.ErrNotExist] if there is no such file.
func Read(path string) (Source, error) {
	content, err := format.Read(path)
	if err != nil {
		return Source{}, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Source{}, err
	}
	// An absolute path needs no current folder, which may be gone.
	dir, _ := os.Getwd()
	return Source{File: absolute, Name: path, Content: content, Dir: cmp.Or(dir, filepath.Dir(absolute))}, nil
}

// Plan makes the suite. Its error has a line for each mistake, in the form
// "file:line: cause". With no file and no prompts, the suite has no cases.
func (s Source) Plan(all []drivers.Driver) (*Suite, error) {
	plan, err := s.plan(all)
	if err != nil {
		return nil, err
	}
	return plan, nil
}

// plan also returns what it could make of a file that has mistakes.
func (s Source) plan(all []drivers.Driver) (*Suite, error) {
	start, err := filepath.Abs(s.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the current folder: %w", err)
	}
	p := newPlanner(start, all, format.File(cmp.Or(s.Name, s.File)))
	var file caseFile
	if s.File != "" {
		p.dir = filepath.Dir(s.File)
		if !p.Decode(s.Content, &file) && p.Count() == 0 && !s.Conversation {
			p.Add(1, "no cases: the file is empty")
		}
		if s.Conversation {
			file = file.forConversation()
		} else if cases := file.Cases; len(cases.Value) == 0 && !cases.Bad && (p.Count() == 0 || cases.Set || len(file.Agents) > 0) {
			p.Add(max(cases.Line, 1), "no cases: list them under cases, each with a prompt and an agent")
		}
	}
	var defaultAgent string
	if named := file.Defaults.Agent.Value.Items; len(named) > 0 {
		defaultAgent = named[0].Value
	}
	if len(s.Prompts) > 0 || !s.Conversation && len(s.Agents)+len(s.Program) > 0 {
		if err := s.addPrompts(&file); err != nil {
			return nil, err
		}
	}
	plan := p.suite(file, s.Overrides)
	plan.File, plan.defaultAgent = s.File, defaultAgent
	return plan, p.Err()
}

// addPrompts makes a case of each agent with each prompt.
func (s Source) addPrompts(file *caseFile) error {
	agents := s.Agents
	if len(s.Program) > 0 {
		own := agentEntry{Driver: given("subprocess"), Command: given(s.Program[0]), Args: s.Program[1:]}
		key := unused(slug(filepath.Base(s.Program[0]), "agent"), func(key string) bool { return slices.Contains(agents, key) })
		file.Agents = append(file.Agents, row[agentEntry]{Key: key, Opt: given(own)})
		agents = append(slices.Clip(agents), key)
	}
	switch {
	case len(s.Prompts) == 0:
		return errors.New("no prompt: give one with -p")
	case len(agents) == 0:
		return errors.New("no agent: name one with -a, or give a program after --")
	}
	names := list[name]{Lone: len(agents) == 1}
	for _, agent := range agents {
		names.Items = append(names.Items, given(agent))
	}
	file.Defaults.Agent, file.Cases.Value = given(names), nil
	ids := map[string]bool{}
	for _, prompt := range s.Prompts {
		id := unused(slug(prompt, "case"), func(id string) bool { return ids[id] })
		ids[id] = true
		file.Cases.Value = append(file.Cases.Value, given(entry{given(id), settings{Prompt: given(prompt)}}))
	}
	return nil
}

// forConversation keeps the agents, and all that limits them. It leaves out the
// cases, and what prepares, answers and judges those.
func (f caseFile) forConversation() caseFile {
	d := f.Defaults
	return caseFile{
		Agents: f.Agents, Rules: f.Rules, Host: f.Host, Budget: f.Budget, Prices: f.Prices, Notify: f.Notify,
		Defaults: settings{
			Agent: d.Agent, Model: d.Model, Effort: d.Effort, Host: d.Host, InheritEnv: d.InheritEnv, PassEnv: d.PassEnv,
			StartTimeout: d.StartTimeout, IdleTimeout: d.IdleTimeout, CallTimeout: d.CallTimeout, Budget: d.Budget, Rules: d.Rules,
		},
	}
}

// DefaultAgent returns the first that the file's defaults name, or "".
func (s *Suite) DefaultAgent() string { return s.defaultAgent }
