package ui

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A card shows one prompt of the inbox. It keeps that prompt for as long as it
// waits, so nothing new can slip under a key that was meant for it.
type card struct {
	prompt    *state.Prompt
	workspace string
	// shownAt is when the prompt was first drawn. It is zero while it cannot be seen.
	shownAt time.Time
	// alike has the numbers of the identical requests that were last counted on screen.
	alike []int
	// leaving are prompts whose answer is on its way.
	leaving []int
	// edited is the command that came back from an editor, and is approved in
	// place of the agent's.
	edited string
	// sheets keeps half-given answers while the operator looks at other prompts.
	sheets map[int]*sheet

	full   bool
	window window
	layout cardLayout
	lines  []string
}

// A cardLayout is what the lines of a card depend on.
type cardLayout struct {
	th          *theme.Theme
	n, question int
	width       int
	edited      string
}

// follow moves on to the oldest prompt, once the card's own no longer waits.
func (c *card) follow(m *model) {
	if m.form != nil && m.form.prompt != nil && m.run.Prompt(m.form.prompt.N) == nil {
		m.form.orphan()
	}
	if c.prompt != nil && m.run.Prompt(c.prompt.N) != nil && !slices.Contains(c.leaving, c.prompt.N) {
		return
	}
	if c.prompt != nil && !slices.Contains(c.leaving, c.prompt.N) {
		delete(c.sheets, c.prompt.N)
	}
	if i := slices.IndexFunc(m.run.Inbox, func(p *state.Prompt) bool { return !slices.Contains(c.leaving, p.N) }); i >= 0 {
		c.show(m.run, m.run.Inbox[i])
	} else {
		*c = card{leaving: c.leaving, sheets: c.sheets}
	}
}

func (c *card) show(run *state.Run, prompt *state.Prompt) {
	if c.prompt == nil || c.prompt.N != prompt.N {
		*c = card{prompt: prompt, workspace: run.Case(prompt.Case).Workspace.Dir, leaving: c.leaving, sheets: c.sheets, full: c.full}
	}
}

func (c *card) position(run *state.Run) int {
	return slices.IndexFunc(run.Inbox, func(p *state.Prompt) bool { return c.prompt != nil && p.N == c.prompt.N })
}

// step shows a later or an earlier prompt, going round at the ends.
func (c *card) step(run *state.Run, by int) {
	if n := len(run.Inbox); n > 0 {
		c.show(run, run.Inbox[(c.position(run)+by+n)%n])
	}
}

// identical reports whether approving one allows just what approving the other does.
func identical(a, b *state.Prompt) bool {
	switch {
	case a.Case != b.Case || a.Type != drivers.Approve || b.Type != drivers.Approve, a.Text != b.Text || !bytes.Equal(a.Payload, b.Payload):
		return false
	case a.Call == nil || b.Call == nil:
		return a.Call == b.Call
	}
	return a.Call.Name == b.Call.Name && bytes.Equal(a.Call.Input, b.Call.Input) && reflect.DeepEqual(a.Call.Action, b.Call.Action)
}

// layOut renders the request. It needs no run, and the lock must be free.
func (c *card) layOut(m *model) {
	if c.prompt == nil || m.width < minWidth {
		return
	}
	layout := cardLayout{m.th, c.prompt.N, c.sheet().at, m.width - boxMargin, c.edited}
	if layout == c.layout {
		return
	}
	r, prompt := render.Renderer{Theme: m.th, Workspace: c.workspace}, c.prompt.Prompt
	var lines []string
	if c.edited != "" {
		prompt = withCommand(prompt, c.edited)
		lines = []string{m.th.Accent.Paint("As you edited it:")}
	}
	if prompt.Type == drivers.Ask {
		lines = c.sheet().describe(r, prompt, layout.width)
	} else {
		lines = slices.Concat(c.concerns(m, prompt, layout.width), lines, describe(r, prompt, layout.width))
	}
	c.layout, c.lines = layout, lines
}

func withCommand(prompt *drivers.Prompt, command string) *drivers.Prompt {
	edited := *prompt
	edited.Call = &drivers.ToolCall{Name: prompt.Call.Name, Action: prompt.Call.Action}
	edited.Call.Action.Command = command
	return &edited
}

func (c *card) concerns(m *model, prompt *drivers.Prompt, w int) []string {
	// A stored run's folders may be gone or changed, so it is judged as a remote one is.
	request := rules.Request{Workspace: c.workspace, Remote: true}
	if m.runner != nil {
		request, _ = m.runner.Request(c.prompt.N)
	}
	request.Prompt = prompt
	var lines []string
	for _, concern := range rules.Concerns(request) {
		lines = append(lines, text.Wrap(m.th.Failed.Paint(m.th.Glyphs.Warning+" "+short(concern)), w)...)
	}
	return lines
}

// describe shows all that a request holds, apart from its questions.
func describe(r render.Renderer, prompt *drivers.Prompt, w int) []string {
	var lines []string
	if prompt.Call != nil {
		lines = r.Call(prompt.Call, w)
	}
	// Some agents give as their reason what the call's input has just said.
	said := func(line string) bool { return strings.HasSuffix(ansi.Strip(line), ": "+prompt.Text) }
	if prompt.Text != "" && !slices.ContainsFunc(lines, said) {
		words := text.Marked(prompt.Text, r.Theme.Hidden.Open, r.Theme.Hidden.Close)
		if prompt.Call != nil {
			words = r.Theme.Dim.Over(words)
		}
		lines = append(lines, text.Wrap(words, w)...)
	}
	if len(prompt.Payload) > 0 {
		lines = append(lines, r.JSON(prompt.Payload, w)...)
	}
	return lines
}

// draw takes what the request needs of the room, up to three fifths. What
// there is to choose from always shows, and the request scrolls above it.
func (c *card) draw(m *model, w, room int) []string {
	const edges, leastBody = 2, 3
	if c.prompt == nil || c.layout.n != c.prompt.N || room < edges+2 {
		c.hide()
		return nil
	}
	if c.shownAt.IsZero() {
		c.shownAt = time.Now()
	}
	c.alike = c.alike[:0]
	for _, other := range m.run.Inbox {
		if other.N != c.prompt.N && identical(c.prompt, other) {
			c.alike = append(c.alike, other.N)
		}
	}
	foot := c.foot(m, w-boxMargin, room-edges-min(len(c.lines), 1))
	height := min(edges+len(c.lines)+len(foot), max(room*3/5, edges+leastBody+len(foot)))
	if c.full || room-height < 3 {
		height = room
	}
	from, to := c.window.fit(len(c.lines), height-edges-len(foot))
	body := make([]string, c.window.height, height)
	copy(body, c.lines[from:to])

	frame := box{title: c.title(m, w-20), edge: m.th.Waiting, status: m.th.Dim.Paint("waiting " + text.Clock(m.now-c.prompt.Since))}
	if hidden := c.window.hidden(&m.scene); hidden != "" {
		frame.note = m.dots(m.th.Warning.Over(hidden), m.hintLine([]hint{m.pair(keys.CardDown, keys.CardUp, "scroll"), m.hint(keys.FullCard)}, w))
	}
	return frame.draw(&m.scene, append(body, foot...), w, height)
}

// foot is the part of the card that takes the answer, in at most so many lines.
func (c *card) foot(m *model, w, most int) []string {
	if m.form != nil && m.form.prompt != nil {
		return m.form.lines(&m.scene, w, clamp(most/2, min(most, 3), most))
	}
	// The hints tell of the choices that do not fit, and so take room from them.
	var choices, hints []string
	for range 2 {
		choices = c.sheet().choiceLines(&m.scene, c.prompt.Prompt, w, most-max(len(hints), 1))
		hints = m.hintLines(c.hints(m), w)
		hints = hints[:clamp(most-1, 1, len(hints))]
	}
	return append(choices, hints[:min(len(hints), most-len(choices))]...)
}

func (c *card) title(m *model, w int) string {
	count := ""
	if n := len(m.run.Inbox); n > 1 {
		count = fmt.Sprintf("%d of %d", c.position(m.run)+1, n)
	}
	verb, owner := wish(c.prompt.Prompt), m.run.Case(c.prompt.Case)
	who := m.pathOf(owner, owner.Agents[c.prompt.Agent], max(w-len(count)-text.Width(verb)-6, w/2))
	return m.th.Waiting.Paint(m.th.Glyphs.Waiting+" ") + m.dots(count, m.th.Strong.Paint(who)+" "+verb)
}

// wish says what an agent wants, after its name.
func wish(prompt *drivers.Prompt) string {
	switch {
	case prompt.EndOfTurn:
		return "wants a reply"
	case prompt.Type != drivers.Approve:
		return "asks"
	case prompt.Call == nil:
		return "wants approval"
	}
	return cmp.Or(map[drivers.ActionKind]string{
		drivers.Run: "wants to run", drivers.Read: "wants to read", drivers.Edit: "wants to edit", drivers.Search: "wants to search",
		drivers.Fetch: "wants to fetch", drivers.Delegate: "wants a subagent", drivers.Propose: "proposes a plan",
	}[prompt.Call.Action.Kind], "wants to use "+text.Cut(short(prompt.Call.Name), 40, ""))
}

func (c *card) hints(m *model) []hint {
	var hints []hint
	switch {
	case m.runner == nil:
		return []hint{{"Read-only:", "a replay takes no answers"}}
	case m.form != nil || m.question != nil:
		return []hint{{"This waits", "until you have finished below"}}
	case c.prompt.Type != drivers.Approve:
		hints = append(c.sheet().hints(&m.scene, c.prompt.Prompt), m.hint(keys.Deny, "decline"))
	default:
		hints = []hint{m.hint(keys.Approve), m.hint(keys.Deny), m.hint(keys.Reason)}
		if editable(c.prompt.Prompt) {
			hints = append(hints, m.hint(keys.Edit))
		}
		if c.prompt.Call != nil {
			hints = append(hints, m.hint(keys.Always, "always", m.th.Glyphs.Ellipsis))
		}
		if n := len(c.alike); n > 0 && c.edited == "" {
			hints = append(hints, m.pair(keys.ApproveAlike, keys.DenyAlike, fmt.Sprintf("all %d", n+1)))
		}
	}
	if len(m.run.Inbox) > 1 {
		hints = append(hints, m.hint(keys.NextPrompt))
	}
	return hints
}

func editable(prompt *drivers.Prompt) bool { return prompt.Editable && prompt.Call != nil }
