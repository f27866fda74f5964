package vendors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

var cursorPreset = core.Preset{
	About: drivers.Description{
		Name: "cursor", Title: "Cursor CLI",
		// Its other name, agent, is one that other programs install too.
		Program: "cursor-agent", VersionArgs: []string{"--version"},
		Install: "curl -fsS https://cursor.com/install | bash", Login: "cursor-agent login",
		Env:          []string{"CURSOR_*"},
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true, Questions: true},
	},
	Dialect: func(base core.Standard) core.Dialect { return &cursor{Standard: base} },
}

// cursor has methods of its own for questions, plans and to-do lists.
type cursor struct {
	core.Standard
	todos []core.Todo
}

type cursorParams struct {
	CallID    string           `json:"toolCallId"`
	Title     string           `json:"title"`
	Questions []cursorQuestion `json:"questions"`
	Plan      string           `json:"plan"`
	Todos     []core.Todo      `json:"todos"`
	Merge     bool             `json:"merge"`
}

type cursorQuestion struct {
	ID       string         `json:"id"`
	Text     string         `json:"prompt"`
	Options  []cursorOption `json:"options"`
	Multiple bool           `json:"allowMultiple"`
}

type cursorOption struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

type cursorOutcome struct {
	Outcome string         `json:"outcome"`
	Reason  string         `json:"reason,omitempty"`
	Answers []cursorAnswer `json:"answers,omitempty"`
	Todos   []core.Todo    `json:"todos,omitzero"`
}

type cursorAnswer struct {
	Question string   `json:"questionId"`
	Options  []string `json:"selectedOptionIds"`
}

func (c *cursor) Command() (drivers.Command, error) { return c.Launch("acp"), nil }

func (c *cursor) Profile() core.Profile {
	if c.Spec.NoTools {
		return core.Profile{AuthMethod: "cursor_login", Mode: "ask"}
	}
	return core.Profile{AuthMethod: "cursor_login"}
}

func (c *cursor) OnNotification(method string, params drivers.JSON) {
	var note cursorParams
	if method != "cursor/update_todos" {
		c.Standard.OnNotification(method, params)
	} else if c.Prompted && c.Read(method, params, &note) {
		c.updateTodos(note)
	}
}

func (c *cursor) updateTodos(params cursorParams) {
	if !params.Merge {
		c.todos = nil
	}
	for _, entry := range params.Todos {
		if i := slices.IndexFunc(c.todos, func(t core.Todo) bool { return t.ID == entry.ID }); i >= 0 {
			c.todos[i].Content, c.todos[i].Status = cmp.Or(entry.Content, c.todos[i].Content), entry.Status
		} else {
			c.todos = append(c.todos, entry)
		}
	}
	c.Plan(drivers.Main, c.todos)
}

func (c *cursor) OnRequest(request rpc.Request) {
	var params cursorParams
	reply := func(outcome cursorOutcome) { c.Peer.Reply(request.ID, map[string]cursorOutcome{"outcome": outcome}) }
	var p *core.Prompt
	switch {
	case !slices.Contains([]string{"cursor/update_todos", "cursor/create_plan", "cursor/ask_question"}, request.Method):
		c.Standard.OnRequest(request)
		return
	case !c.ReadRequest(request, &params):
		return
	case request.Method == "cursor/update_todos":
		c.updateTodos(params)
		reply(cursorOutcome{Outcome: "accepted", Todos: c.todos})
		return
	case request.Method == "cursor/create_plan":
		p = c.PromptAbout(request, params.CallID, proposal(params.CallID, "create_plan", params.Plan))
	case len(params.Questions) == 0:
		c.Refuse(request, errNoQuestions)
		return
	default:
		p = c.PromptAbout(request, params.CallID, params.ask())
	}
	p.Cancel = func() { reply(cursorOutcome{Outcome: "cancelled"}) }
	p.Reply = func(answer drivers.Answer) bool {
		reply(params.outcome(p.Type, answer))
		return true
	}
	c.Ask(p)
}

func (p cursorParams) ask() drivers.Prompt {
	ask := drivers.Prompt{Type: drivers.Ask, Text: p.Title}
	for _, q := range p.Questions {
		neutral := drivers.Question{Text: q.Text, Multiple: q.Multiple}
		for _, option := range q.Options {
			neutral.Choices = append(neutral.Choices, drivers.Choice{Label: option.Label})
		}
		ask.Questions = append(ask.Questions, neutral)
	}
	return ask
}

func (p cursorParams) outcome(asked drivers.PromptType, answer drivers.Answer) cursorOutcome {
	switch {
	case answer.Outcome == drivers.Approved:
		return cursorOutcome{Outcome: "accepted"}
	case asked == drivers.Approve:
		return cursorOutcome{Outcome: "rejected", Reason: answer.Reason}
	case answer.Outcome == drivers.Denied:
		return cursorOutcome{Outcome: "skipped", Reason: answer.Reason}
	}
	answered, inWords, free := cursorOutcome{Outcome: "answered"}, "The user answered in words.", false
	for i, q := range p.Questions {
		chosen := cursorAnswer{Question: q.ID}
		for _, option := range q.Options {
			if slices.Contains(core.ReplyTo(answer, i), option.Label) {
				chosen.Options = append(chosen.Options, option.ID)
			}
		}
		free = free || len(chosen.Options) < len(core.ReplyTo(answer, i))
		answered.Answers = append(answered.Answers, chosen)
		inWords += fmt.Sprintf("\n%s %s", q.Text, strings.Join(core.ReplyTo(answer, i), ", "))
	}
	// Only the reason for skipping has room for free text.
	if free {
		return cursorOutcome{Outcome: "skipped", Reason: inWords}
	}
	return answered
}
