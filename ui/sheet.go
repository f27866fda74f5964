package ui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A sheet collects the replies to a prompt's questions, which are sent together.
type sheet struct {
	// at is the question on show, and replies has those before it.
	at      int
	replies [][]string
	picked  []int
	// The digits stand for the choices from first on, of which shown fit.
	first, shown int
}

func (c *card) sheet() *sheet {
	if c.sheets[c.prompt.N] == nil {
		if c.prompt.Type == drivers.Approve {
			return &sheet{}
		} else if c.sheets == nil {
			c.sheets = map[int]*sheet{}
		}
		c.sheets[c.prompt.N] = &sheet{}
	}
	return c.sheets[c.prompt.N]
}

// question returns the one on show. A custom prompt has an empty one.
func (sh *sheet) question(prompt *drivers.Prompt) drivers.Question {
	if sh.at < len(prompt.Questions) {
		return prompt.Questions[sh.at]
	}
	return drivers.Question{}
}

func (sh *sheet) onLast(prompt *drivers.Prompt) bool { return sh.at >= len(prompt.Questions)-1 }

// choiceIndent is the width of a choice's digit and mark.
const choiceIndent = 4

func choiceWords(r render.Renderer, choice drivers.Choice) string {
	if choice.Description == "" {
		return text.Line(choice.Label)
	}
	return text.Line(choice.Label) + "  " + r.Theme.Dim.Paint(text.Line(choice.Description))
}

// describe shows the question, and in full those choices that their lines cut.
func (sh *sheet) describe(r render.Renderer, prompt *drivers.Prompt, w int) []string {
	q := sh.question(prompt)
	heading := short(q.Header)
	if n := len(prompt.Questions); n > 1 {
		heading = strings.TrimSuffix(fmt.Sprintf("Question %d of %d: %s", sh.at+1, n, heading), ": ")
	}
	var lines []string
	if heading != "" {
		lines = text.Wrap(r.Theme.Strong.Paint(heading), w)
	}
	lines = append(lines, r.Markdown(q.Text, w)...)
	if prompt.Text != q.Text || len(prompt.Payload) > 0 {
		lines = append(lines, describe(r, prompt, w)...)
	}
	for _, choice := range q.Choices {
		if words := choiceWords(r, choice); text.Width(words) > w-choiceIndent {
			lines = append(lines, text.Wrap(r.Theme.Glyphs.Bullet+" "+words, w)...)
		}
	}
	return lines
}

func (sh *sheet) choiceLines(s *scene, prompt *drivers.Prompt, w, most int) []string {
	q, g := sh.question(prompt), &s.th.Glyphs
	on, off := g.RadioOn, g.RadioOff
	if q.Multiple {
		on, off = g.CheckOn, g.CheckOff
	}
	sh.shown = clamp(len(q.Choices)-sh.first, 0, min(most, 9))
	var lines []string
	for i, choice := range q.Choices[sh.first : sh.first+sh.shown] {
		mark := s.th.Dim.Paint(off)
		if slices.Contains(sh.picked, sh.first+i) {
			mark = s.th.Done.Paint(on)
		}
		line := s.th.Accent.Paint(fmt.Sprint(i+1)) + " " + mark + " " + choiceWords(render.Renderer{Theme: s.th}, choice)
		lines = append(lines, text.Cut(line, w, g.Ellipsis))
	}
	return lines
}

func (sh *sheet) hints(s *scene, prompt *drivers.Prompt) []hint {
	q := sh.question(prompt)
	var hints []hint
	if digits := fmt.Sprint("1-", min(len(q.Choices)-sh.first, 9)); q.Multiple && len(q.Choices) > 0 {
		hints = []hint{{digits, "pick any"}}
	} else if len(q.Choices) > 0 {
		hints = []hint{{digits, "pick"}}
	}
	if len(q.Choices) > min(max(sh.shown, 1), 9) {
		hints = append(hints, hint{"0", fmt.Sprintf("more of %d", len(q.Choices))})
	}
	if len(sh.picked) == 0 {
		hints = append(hints, hint{"enter", "type an answer"})
	} else {
		hints = append(hints, hint{"enter", sh.verb(prompt)})
	}
	if sh.at > 0 {
		hints = append(hints, s.hint(keys.Back, "start over"))
	}
	return hints
}

func (sh *sheet) verb(prompt *drivers.Prompt) string {
	if sh.onLast(prompt) {
		return "send"
	}
	return "next question"
}

// answerTo returns what a key would do about the question, or nil.
func (sh *sheet) answerTo(m *model, p press) func() {
	q := sh.question(m.card.prompt.Prompt)
	switch digit := strings.Index("0123456789", p.name); {
	case p.name == "enter" && len(sh.picked) == 0:
		return func() { sh.askText(m) }
	case p.name == "enter":
		return func() { sh.sendPicked(m, p) }
	case m.keys.Action(p.name) == keys.Back && !m.card.full && sh.at+len(sh.picked) > 0:
		return func() { *sh = sheet{} }
	case len(p.name) != 1 || digit < 0 || digit > sh.shown:
		return nil
	case digit > 0:
		return func() { sh.pick(sh.first+digit-1, q.Multiple) }
	}
	return func() { sh.first = (sh.first + sh.shown) % max(len(q.Choices), 1) }
}

func (sh *sheet) pick(choice int, multiple bool) {
	switch i, picked := slices.BinarySearch(sh.picked, choice); {
	case picked:
		sh.picked = slices.Delete(sh.picked, i, i+1)
	case multiple:
		sh.picked = slices.Insert(sh.picked, i, choice)
	default:
		sh.picked = []int{choice}
	}
}

func (sh *sheet) sendPicked(m *model, p press) {
	prompt := m.card.prompt.Prompt
	var labels []string
	for _, i := range sh.picked {
		labels = append(labels, sh.question(prompt).Choices[i].Label)
	}
	if sh.onLast(prompt) {
		m.card.answer(m, p, sh.answer(labels))
	} else {
		sh.next(m, labels)
	}
}

func (sh *sheet) answer(last []string) drivers.Answer {
	return drivers.Answer{Outcome: drivers.Answered, Replies: append(slices.Clip(sh.replies), last)}
}

func (sh *sheet) next(m *model, reply []string) {
	*sh, m.card.window = sheet{at: sh.at + 1, replies: append(sh.replies, reply)}, window{}
}

func (sh *sheet) askText(m *model) {
	prompt := m.card.prompt
	f := &form{label: "Answer", verb: sh.verb(prompt.Prompt), secret: sh.question(prompt.Prompt).Secret, submit: func(reply string) error {
		switch {
		case strings.TrimSpace(reply) == "":
			return errors.New("the answer is empty")
		case prompt.Type == drivers.Custom:
			m.send(drivers.Answer{Outcome: drivers.Answered, Payload: asJSON(reply)}, prompt.N)
		case sh.onLast(prompt.Prompt):
			m.send(sh.answer([]string{reply}), prompt.N)
		default:
			sh.next(m, []string{reply})
		}
		return nil
	}}
	if prompt.Type == drivers.Custom {
		f.note = "JSON is sent as it is, and anything else as a string."
	}
	m.card.ask(m, f, "")
}

func asJSON(reply string) drivers.JSON {
	if value := drivers.JSON(reply); value.Compact() == nil {
		return value
	}
	quoted, _ := jsontext.AppendQuote(nil, reply) // bad UTF-8 is replaced
	return quoted
}
