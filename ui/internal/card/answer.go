package card

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Answer returns what a key would do about the prompt, or nil. The root calls
// that only if the card has been read, and the key was not pasted.
func (c *Card) Answer(key string, action keys.Action) func() view.Request {
	if c.prompt == nil {
		return nil
	}
	edited := c.draft().edited
	approve, deny := drivers.Answer{Outcome: drivers.Approved, Command: edited}, drivers.Answer{Outcome: drivers.Denied}
	switch {
	case action == keys.Deny:
		return c.answer("deny", deny)
	case action == keys.Reason:
		return c.askReason
	case action == keys.HandBack:
		return c.handBack
	case c.prompt.Type != drivers.Approve:
		return c.answerQuestion(key, action)
	case action == keys.Approve:
		return c.answer("approve", approve)
	case action == keys.AcceptEdits:
		return c.acceptEdits
	case action == keys.ApproveAlike && edited == "":
		return c.answer("approve", approve, c.alike...)
	case action == keys.DenyAlike:
		return c.answer("deny", deny, c.alike...)
	case action == keys.Edit:
		return c.edit
	case action == keys.Always:
		return c.askRule
	}
	return nil
}

// answer settles the card's prompt, and others with it.
func (c *Card) answer(verb string, answer drivers.Answer, others ...*api.Prompt) func() view.Request {
	return func() view.Request {
		all := view.All{send(c.prompt, answer)}
		for _, other := range others {
			all = append(all, send(other, answer))
		}
		if len(others) > 0 {
			return view.Deliberate{Verb: verb + " " + text.Count(len(all), "request"), Request: all}
		}
		return view.Deliberate{Verb: verb, Request: all}
	}
}

func send(prompt *api.Prompt, answer drivers.Answer) view.Request {
	return view.Do{Run: prompt.Run, Command: api.Answer{Prompt: prompt.N, Answer: answer}}
}

func (c *Card) acceptEdits() view.Request {
	if !c.prompt.AcceptEdits {
		return view.Warn("This approval cannot accept further edits.")
	}
	return view.Confirm{
		Action: keys.AcceptEdits, Verb: "approve and accept edits", Grants: true,
		Then: send(c.prompt, drivers.Answer{Outcome: drivers.Approved, AcceptEdits: true}),
		Lines: []string{
			"Approve this, and accept edits in " + cmp.Or(c.prompt.Workspace, "the workspace") + "?",
			"For the rest of its session, the agent then changes files there without asking you or a rule. Some agents count commands such as mv and rm as edits.",
		},
	}
}

func (c *Card) handBack() view.Request {
	switch {
	case !c.elsewhere:
		return view.Tell("This agent has no terminal of its own to hand the prompt back to.")
	case c.prompt.Deadline.IsZero():
		return view.Tell("The session's own terminal shows this prompt too.")
	}
	return view.Do{Run: c.prompt.Run, Command: api.HandBack{Prompt: c.prompt.N}, Then: func(*view.Context, api.Result) view.Request {
		return view.Tell("Handed the prompt back to the session's own terminal.")
	}}
}

// onCard places a form on the card, with a draft for this prompt and question.
func (c *Card) onCard(f *view.Form) view.Request {
	f.Prompt, f.Draft = c.prompt, fmt.Sprint(f.Label, " ", c.prompt.Key(), " ", c.draft().at)
	return f
}

func (c *Card) askReason() view.Request {
	prompt := c.prompt
	f := &view.Form{Label: "Reason", Verb: "deny", History: "reasons", Submit: func(_ *view.Context, reason string) (view.Request, error) {
		return send(prompt, drivers.Answer{Outcome: drivers.Denied, Reason: strings.TrimSpace(reason)}), nil
	}}
	if !prompt.DenyReason && !prompt.EndOfTurn {
		f.Note = "This agent takes no reason with a denial, so it goes as a follow-up."
	}
	return c.onCard(f)
}

func (c *Card) edit() view.Request {
	prompt, d := c.prompt, c.draft()
	if !editable(prompt.Prompt) {
		return view.Warn("This request cannot be edited. Deny it with a reason instead.")
	}
	asked := prompt.Call.Action.Command
	changed := func(command string) string {
		if command == asked {
			return ""
		}
		return command
	}
	f := &view.Form{
		Label: "Command", Verb: "approve this", Grants: true, Start: cmp.Or(d.edited, asked),
		Submit: func(_ *view.Context, command string) (view.Request, error) {
			if strings.TrimSpace(command) == "" {
				return nil, errors.New("the command is empty")
			}
			return send(prompt, drivers.Answer{Outcome: drivers.Approved, Command: changed(command)}), nil
		},
		// Leaving an editor is no approval: the card shows the result first.
		FromEditor: func(command string) {
			if strings.TrimSpace(command) != "" {
				d.edited, c.window = changed(command), view.Window{}
			}
		},
	}
	return c.onCard(f)
}

func (c *Card) askRule() view.Request {
	prompt := c.prompt
	if c.elsewhere {
		return view.Warn("Rules do not apply to a session that was started elsewhere.")
	}
	narrowest, err := rules.Narrowest(prompt.Request())
	if err != nil {
		return view.Warn(err.Error())
	}
	var lines []string
	for _, rule := range narrowest {
		lines = append(lines, rule.String())
	}
	f := &view.Form{
		Label: "Rule", Verb: "add", Grants: true, Start: strings.Join(lines, "\n"),
		Choosing: "For", Choices: []string{string(journal.ThisCase), string(journal.ThisRun), string(journal.Always)},
	}
	f.Submit = func(_ *view.Context, written string) (view.Request, error) {
		return addRules(prompt, written, journal.RuleScope(f.Choices[f.Chosen]))
	}
	return c.onCard(f)
}

func addRules(prompt *api.Prompt, written string, scope journal.RuleScope) (view.Request, error) {
	var added []rules.Rule
	for line := range strings.Lines(written) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		rule, err := rules.Parse(line)
		if err != nil {
			return nil, err
		}
		added = append(added, rule)
	}
	if len(added) == 0 {
		return nil, errors.New("there is no rule")
	}
	return view.Do{
		Run: prompt.Run, Command: api.AddRules{Rules: added, Scope: scope, Case: prompt.Case},
		Then: func(_ *view.Context, result api.Result) view.Request {
			return view.Tell(fmt.Sprintf("Added %s (%s), which settled %s.", text.Count(len(added), "rule"), scope, text.Count(result.Count, "prompt")))
		},
	}, nil
}
