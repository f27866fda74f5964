package card

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// questions collects the replies to a prompt's questions, which are sent together.
type questions struct {
	// at is the question on show, and replies has those before it.
	at      int
	replies [][]string
	picked  []int
	// The digits stand for the choices from first on, of which shown fit.
	first, shown int
}

// question returns the one on show. A custom prompt has an empty one.
func (qs *questions) question(prompt *drivers.Prompt) drivers.Question {
	if qs.at < len(prompt.Questions) {
		return prompt.Questions[qs.at]
	}
	return drivers.Question{}
}

func (qs *questions) onLast(prompt *drivers.Prompt) bool { return qs.at >= len(prompt.Questions)-1 }

// choiceIndent is the width of a choice's digit and mark.
const choiceIndent = 4

// lines shows the question, and in full those choices that their lines cut.
func (qs *questions) lines(r render.Renderer, prompt *drivers.Prompt, w int) []string {
	q := qs.question(prompt)
	heading := text.Short(q.Header)
	if n := len(prompt.Questions); n > 1 {
		heading = strings.TrimSuffix(fmt.Sprintf("Question %d of %d: %s", qs.at+1, n, heading), ": ")
	}
	var lines []string
	if heading != "" {
		lines = text.Wrap(r.Theme.Strong.Paint(heading), w)
	}
	lines = append(lines, r.Markdown(q.Text, w)...)
	if prompt.Text != q.Text || len(prompt.Payload) > 0 {
		lines = append(lines, describe.Prompt(r, prompt, w)...)
	}
	for _, choice := range q.Choices {
		if words := describe.Choice(r, choice); text.Width(words) > w-choiceIndent {
			lines = append(lines, text.Wrap(r.Theme.Glyphs.Bullet+" "+words, w)...)
		}
	}
	return lines
}

func (qs *questions) choiceLines(vc *view.Context, prompt *drivers.Prompt, w, most int) []string {
	q, g := qs.question(prompt), &vc.Theme.Glyphs
	on, off := g.RadioOn, g.RadioOff
	if q.Multiple {
		on, off = g.CheckOn, g.CheckOff
	}
	qs.shown = view.Clamp(len(q.Choices)-qs.first, 0, min(most, 9))
	var lines []string
	for i, choice := range q.Choices[qs.first : qs.first+qs.shown] {
		mark := vc.Theme.Dim.Paint(off)
		if slices.Contains(qs.picked, qs.first+i) {
			mark = vc.Theme.Done.Paint(on)
		}
		line := vc.Theme.Accent.Paint(fmt.Sprint(i+1)) + " " + mark + " " + describe.Choice(render.Renderer{Theme: vc.Theme}, choice)
		lines = append(lines, text.Cut(line, w, g.Ellipsis))
	}
	return lines
}

func (qs *questions) hints(vc *view.Context, prompt *drivers.Prompt) []view.Hint {
	q := qs.question(prompt)
	var hints []view.Hint
	if digits := fmt.Sprint("1-", min(len(q.Choices)-qs.first, 9)); q.Multiple && len(q.Choices) > 0 {
		hints = []view.Hint{{Key: digits, Does: "pick any"}}
	} else if len(q.Choices) > 0 {
		hints = []view.Hint{{Key: digits, Does: "pick"}}
	}
	if len(q.Choices) > min(max(qs.shown, 1), 9) {
		hints = append(hints, view.Hint{Key: "0", Does: fmt.Sprintf("more of %d", len(q.Choices))})
	}
	if len(qs.picked) == 0 {
		hints = append(hints, view.Hint{Key: "enter", Does: "type an answer"})
	} else {
		hints = append(hints, view.Hint{Key: "enter", Does: qs.verb(prompt)})
	}
	if qs.at > 0 {
		hints = append(hints, vc.Hint(keys.Back, "start over"))
	}
	return hints
}

func (qs *questions) verb(prompt *drivers.Prompt) string {
	if qs.onLast(prompt) {
		return "send"
	}
	return "next question"
}

// answerQuestion returns what a key would do about the question, or nil.
func (c *Card) answerQuestion(key string, action keys.Action) func() view.Request {
	qs := &c.draft().questions
	q := qs.question(c.prompt.Prompt)
	handle := func(change func()) func() view.Request {
		return func() view.Request {
			change()
			return view.Handled
		}
	}
	var labels []string
	for _, i := range qs.picked {
		labels = append(labels, q.Choices[i].Label)
	}
	switch digit := strings.Index("0123456789", key); {
	case key == "enter" && len(labels) == 0:
		return c.askText
	case key == "enter" && qs.onLast(c.prompt.Prompt):
		return c.answer("send the answer", qs.answer(labels))
	case key == "enter":
		return handle(func() { c.nextQuestion(qs, labels) })
	case action == keys.Back && !c.Full && qs.at+len(qs.picked) > 0:
		return handle(func() { *qs = questions{} })
	case len(key) != 1 || digit < 0 || digit > qs.shown:
		return nil
	case digit > 0:
		return handle(func() { qs.pick(qs.first+digit-1, q.Multiple) })
	}
	return handle(func() { qs.first = (qs.first + qs.shown) % max(len(q.Choices), 1) })
}

func (qs *questions) pick(choice int, multiple bool) {
	switch i, picked := slices.BinarySearch(qs.picked, choice); {
	case picked:
		qs.picked = slices.Delete(qs.picked, i, i+1)
	case multiple:
		qs.picked = slices.Insert(qs.picked, i, choice)
	default:
		qs.picked = []int{choice}
	}
}

func (qs *questions) answer(last []string) drivers.Answer {
	return drivers.Answer{Outcome: drivers.Answered, Replies: append(slices.Clip(qs.replies), last)}
}

func (c *Card) nextQuestion(qs *questions, reply []string) {
	*qs, c.window = questions{at: qs.at + 1, replies: append(qs.replies, reply)}, view.Window{}
}

func (c *Card) askText() view.Request {
	prompt, qs := c.prompt, &c.draft().questions
	f := &view.Form{Label: "Answer", Verb: qs.verb(prompt.Prompt), Secret: qs.question(prompt.Prompt).Secret}
	f.Submit = func(_ *view.Context, reply string) (view.Request, error) {
		switch {
		case strings.TrimSpace(reply) == "":
			return nil, errors.New("the answer is empty")
		case prompt.Type == drivers.Custom:
			return send(prompt, drivers.Answer{Outcome: drivers.Answered, Payload: api.CustomAnswer(reply)}), nil
		case qs.onLast(prompt.Prompt):
			return send(prompt, qs.answer([]string{reply})), nil
		}
		c.nextQuestion(qs, []string{reply})
		return nil, nil
	}
	if prompt.Type == drivers.Custom {
		f.Note = "JSON is sent as it is, and anything else as a string."
	}
	return c.onCard(f)
}
