package api

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
)

// A Prompt is one that waits for the operator, with all that its card needs, so
// that it can be answered before the journal has been read.
type Prompt struct {
	*drivers.Prompt `json:"prompt"`
	// N is its number in the run.
	Run string `json:"run"`
	N   int    `json:"n"`

	Case string `json:"case"`
	// AgentID is that of the asker, or [drivers.Main]. Path has the names of the
	// subagents from the top of the tree down to it.
	AgentID string   `json:"agentId,omitempty"`
	Path    []string `json:"path,omitempty"`
	// MainID is what the main agent calls itself.
	MainID string `json:"mainId,omitempty"`
	// Agent is the name of the case's agent in the case file.
	Agent string    `json:"agent,omitempty"`
	Since time.Time `json:"since"`
	// Row is its place in the stream of its case.
	Row int `json:"row"`
	// Said is the end of what the asker last said.
	Said string `json:"said,omitempty"`

	Workspace string `json:"workspace,omitempty"`
	Remote    bool   `json:"remote,omitzero"`
	// DenyReason is set when a denial has a field for its reason.
	DenyReason bool `json:"denyReason,omitzero"`
	// Why says why no rule covered it, and ReadOnly why it cannot be answered.
	Why      string `json:"why,omitempty"`
	ReadOnly string `json:"readOnly,omitempty"`
	// Deadline is set while a session's own terminal does not show the prompt. It
	// goes back there then, or on [HandBack]. Using a screen moves it on.
	Deadline time.Time `json:"deadline,omitzero"`
}

func promptOf(run *state.Run, open *state.Prompt) *Prompt {
	c := run.Case(open.Case)
	p := &Prompt{
		Prompt: open.Prompt, Run: run.ID, N: open.N, Case: c.ID, Agent: c.Agent, MainID: c.Main().ID, Since: run.Started.Add(open.Since), Row: int(open.Row),
		Workspace: c.Workspace.Dir, Remote: c.Remote, DenyReason: c.Capabilities.DenyReason, Why: open.Why, ReadOnly: open.ReadOnly, Said: open.Said,
	}
	for _, agent := range c.Agents[open.Agent].Path() {
		p.AgentID, p.Path = agent.ID, append(p.Path, agent.Name)
	}
	return p
}

// Key names the prompt among those of all runs, for ever.
func (p *Prompt) Key() string { return PromptKey(p.Run, p.N) }

// PromptKey names prompt n of a run.
func PromptKey(run string, n int) string { return run + "." + strconv.Itoa(n) }

// ParsePromptKey is the reverse of [PromptKey].
func ParsePromptKey(key string) (run string, n int, ok bool) {
	dot := strings.LastIndexByte(key, '.')
	n, err := strconv.Atoi(key[dot+1:])
	return key[:max(dot, 0)], n, dot > 0 && err == nil && n > 0
}

// Request returns what rules see of the prompt.
func (p *Prompt) Request() rules.Request {
	request := rules.Request{Case: p.Case, Agent: p.Agent, Prompt: p.Prompt, Workspace: p.Workspace, Remote: p.Remote}
	if len(p.Path) > 0 {
		request.Subagent = p.Path[len(p.Path)-1]
	}
	return request
}

// CustomAnswer is the payload for what the operator wrote: itself if it is JSON, and else a string.
func CustomAnswer(written string) drivers.JSON {
	if value := drivers.JSON(written); value.Compact() == nil {
		return value
	}
	quoted, _ := jsontext.AppendQuote(nil, written) // bad UTF-8 is replaced
	return quoted
}

// CheckAnswer says why an answer does not fit a prompt, if it does not.
func CheckAnswer(prompt *drivers.Prompt, answer drivers.Answer) error {
	switch isApproval := prompt.Type == drivers.Approve; {
	case answer.AcceptEdits && (!prompt.AcceptEdits || answer.Outcome != drivers.Approved):
		return errors.New("this answer cannot accept further edits")
	case answer.Command != "" && !prompt.Editable:
		return errors.New("this agent cannot take an edited command")
	case answer.Outcome == drivers.Denied:
		return nil
	case isApproval && answer.Outcome != drivers.Approved:
		return errors.New("that prompt is approved or denied")
	case !isApproval && answer.Outcome != drivers.Answered:
		return errors.New("that prompt is a question, which is answered or declined")
	case prompt.Type == drivers.Ask && len(answer.Replies) != len(prompt.Questions):
		return fmt.Errorf("that prompt has %d questions, and the answer has %d replies", len(prompt.Questions), len(answer.Replies))
	case prompt.Type == drivers.Custom && len(answer.Payload) > 0 && !answer.Payload.IsValid():
		return errors.New("that answer is not valid JSON")
	case !isApproval && prompt.Type != drivers.Ask && prompt.Type != drivers.Custom:
		return fmt.Errorf("a prompt of the type %q can only be denied", prompt.Type)
	}
	return nil
}
