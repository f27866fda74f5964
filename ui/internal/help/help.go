// Package help shows the key table, with the user's changes. It can be searched,
// and Enter runs the action that the operator has chosen in it. It never chooses
// one itself, and runs none that answers a prompt.
package help

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

const none = -1

type help struct {
	query string
	// page is as it was last drawn, and chosen an index into its entries.
	page   page
	chosen int
	window view.Window
}

// Open shows the keys.
func Open(*view.Context) view.View { return &help{chosen: none} }

// TakesEnter implements [view.Menu].
func (*help) TakesEnter() {}

// groups returns the table without the bindings that lack a word of the query.
func (h *help) groups(vc *view.Context) (found []keys.Group) {
	for _, group := range slices.Insert(slices.Clone(vc.Keys.Groups), 1, keys.Fixed()...) {
		group.Bindings = slices.DeleteFunc(slices.Clone(group.Bindings), func(b keys.Binding) bool {
			return slices.ContainsFunc(strings.Fields(h.query), func(word string) bool { return !matches(group, b, word) })
		})
		if len(group.Bindings) > 0 {
			found = append(found, group)
		}
	}
	return found
}

// matches takes a single character for a key, since nearly any text would hold it.
func matches(group keys.Group, b keys.Binding, word string) bool {
	if text.Width(word) == 1 && slices.Contains(b.Keys, word) {
		return true
	}
	return len(word) > 1 && text.IndexFold(strings.Join(append([]string{group.Title, string(b.Action), b.Hint, b.Help}, b.Keys...), " "), word) >= 0
}

func (h *help) search(query string) { *h = help{query: strings.TrimSpace(query), chosen: none} }

// Act implements [view.View].
func (h *help) Act(vc *view.Context, action keys.Action) view.Request {
	switch action {
	case keys.Search:
		h.search("")
		return &view.Form{Title: "Search the keys", Label: "Find", Verb: "choose among them", OneLine: true, Harmless: true, OnChange: h.search}
	case keys.Back:
		if h.query == "" {
			return nil
		}
		h.search("")
	case keys.Open:
		return h.run(vc)
	case keys.Up:
		h.move(0, -1)
	case keys.Down:
		h.move(0, 1)
	case keys.Left:
		h.move(-1, 0)
	case keys.Right:
		h.move(1, 0)
	default:
		lines, ok := view.Stride(action, h.window.Height)
		h.scroll(lines)
		return view.HandledIf(ok)
	}
	return view.Handled
}

// run always goes through the guard, since a typed line can both move and end in Enter.
func (h *help) run(vc *view.Context) view.Request {
	if h.chosen == none {
		return view.Tell("Choose an action with the arrow keys first.")
	}
	switch e := h.page.entries[h.chosen]; {
	case e.answers:
		return view.Tell("The help answers no prompt. Read the card, and press the key itself.")
	case e.action == "":
		return view.Tell("That key belongs to a question or a text field, and works only there.")
	case e.action == keys.Help:
		return view.Handled
	default:
		return view.Deliberate{Verb: "run " + vc.Keys.Hint(e.action), Request: view.All{view.Close{}, view.Perform(e.action)}}
	}
}

func (h *help) inSight(e entry) bool {
	return e.line >= h.window.Top && e.line < h.window.Top+h.window.Height
}

// move goes by columns or by entries. The first move chooses the first entry in sight.
func (h *help) move(columns, step int) {
	entries := h.page.entries
	if h.chosen == none {
		h.chosen = slices.IndexFunc(entries, h.inSight)
		return
	}
	from := entries[h.chosen]
	h.chosen = view.Clamp(h.chosen+step, 0, len(entries)-1)
	for i, e := range entries {
		if columns != 0 && e.column == from.column+columns && (e.line <= from.line || entries[h.chosen] == from) {
			h.chosen = i
		}
	}
	e := entries[h.chosen]
	h.window.Top = min(max(h.window.Top, e.line+e.height-h.window.Height), e.line-1)
}

// scroll drops a choice that goes out of sight, so that Enter runs nothing unseen.
func (h *help) scroll(lines int) {
	if h.window.Scroll(lines); h.chosen != none && !h.inSight(h.page.entries[h.chosen]) {
		h.chosen = none
	}
}

// Point implements [view.Pointer].
func (h *help) Point(_ *view.Context, x, y, wheel int) view.Request {
	if h.scroll(wheel); wheel == 0 && h.page.columnWidth > 0 {
		column, line := (x-view.BoxMargin/2)/h.page.columnWidth, h.window.Top+y-1
		h.chosen = slices.IndexFunc(h.page.entries, func(e entry) bool { return e.covers(column, line) })
	}
	return nil
}

// Draw implements [view.View].
func (h *help) Draw(vc *view.Context, w, height int) []string {
	if h.page.theme != vc.Theme || h.page.width != w-view.BoxMargin {
		h.page = layOut(vc, h.groups(vc), h.query, w-view.BoxMargin)
	}
	from, to := h.window.Fit(h.page.height, height-2)
	h.scroll(0)
	box := vc.PaneBox("Keys", true)
	if h.query != "" {
		box.Title += vc.Theme.Dim.Paint(" that match ") + text.Short(h.query)
	}
	box.Note = vc.Theme.Dim.Over(h.window.Hidden(vc))
	if len(h.page.entries) == 0 {
		return box.Draw(vc, []string{vc.Theme.Dim.Paint("There are none.")}, w, height)
	}
	var body []string
	for line := from; line < to; line++ {
		body = append(body, h.page.line(vc, line, h.chosen))
	}
	return box.Draw(vc, body, w, height)
}

// Hints implements [view.View].
func (h *help) Hints(vc *view.Context) []view.Hint {
	hints := []view.Hint{vc.Hint(keys.Search), vc.Pair(keys.Up, keys.Down, "choose")}
	if h.chosen != none && !h.page.entries[h.chosen].answers && h.page.entries[h.chosen].action != "" {
		hints = slices.Insert(hints, 0, view.Hint{Key: "enter", Does: "run it"})
	}
	return append(hints, vc.Pair(keys.Left, keys.Right, "column"), vc.Pair(keys.PageUp, keys.PageDown, "scroll"))
}
