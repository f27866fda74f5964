package compose

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A row is a line of the form.
type row int

const (
	folderRow row = iota
	agentRow
	modelRow
	effortRow
	workspaceRow
	promptRow
	rowCount
)

var labels = [rowCount]string{"Folder", "Agent", "Model", "Effort", "Workspace", "Prompt"}

const labelWidth = len("Workspace")

// A fieldset is the form's rows. On a row of choices, the field holds the prompt.
type fieldset struct {
	starter api.Starter
	wanted  api.Conversation
	focus   row

	// offer has the choices for the folder, or problem says why not. asked counts
	// the requests for one, and offered is set once one has come.
	offer   api.Offer
	problem error
	asked   int
	offered bool
	// folders and models, by agent, come from recent runs, the latest first.
	folders []string
	models  map[string][]string
}

func (s *fieldset) value(r row) *string {
	w := &s.wanted
	return [rowCount]*string{&w.Folder, &w.Agent, &w.Model, &w.Effort, &w.Workspace, &w.Prompt}[r]
}

func (r row) isText() bool { return r == folderRow || r == modelRow || r == promptRow }

// typed returns the value that the field holds.
func (s *fieldset) typed() *string {
	if s.focus.isText() {
		return s.value(s.focus)
	}
	return &s.wanted.Prompt
}

// options lists the choices of a row, or the suggestions for its text. The default is "".
func (s *fieldset) options(r row) []string {
	switch efforts := s.offer.Efforts[s.wanted.Agent]; {
	case r == folderRow:
		return s.folders
	case r == agentRow:
		return s.offer.Agents
	case r == modelRow:
		return append([]string{""}, s.models[s.wanted.Agent]...)
	case r == effortRow && len(efforts) > 0:
		return append([]string{""}, efforts...)
	case r == workspaceRow:
		return []string{"here", "worktree", "copy", "empty"}
	}
	return nil
}

func (s *fieldset) shows(r row) bool { return r != effortRow || len(s.options(r)) > 0 }

// Key implements [view.Fieldset].
func (s *fieldset) Key(_ *view.Context, key, value string) (string, view.Request) {
	*s.typed() = value
	request := view.Handled
	switch onChoice := !s.focus.isText(); {
	case key == "tab", key == "down" && onChoice:
		request = s.moveTo(s.next(1))
	case key == "shift+tab", key == "up" && (onChoice || s.focus == promptRow && !strings.Contains(value, "\n")):
		request = s.moveTo(s.next(rowCount - 1))
	case key == "enter" && s.focus != promptRow:
		request = s.moveTo(promptRow)
	case key == "right" && onChoice, key == "down" && s.focus != promptRow:
		s.choose(1)
	case key == "left" && onChoice, key == "up" && s.focus != promptRow:
		s.choose(-1)
	case key == "esc", onChoice:
		s.focus, request = promptRow, nil
	default:
		request = nil
	}
	return *s.typed(), request
}

func (s *fieldset) next(step row) row {
	r := (s.focus + step) % rowCount
	if !s.shows(r) {
		r = (r + step) % rowCount
	}
	return r
}

func (s *fieldset) moveTo(r row) view.Request {
	left := s.focus
	s.focus, s.wanted.Folder, s.wanted.Model = r, strings.TrimSpace(s.wanted.Folder), strings.TrimSpace(s.wanted.Model)
	if left == folderRow {
		return s.askForOffer()
	}
	return view.Handled
}

func (s *fieldset) choose(step int) {
	options, value := s.options(s.focus), s.value(s.focus)
	if len(options) == 0 {
		return
	}
	at := slices.Index(options, *value)
	if at < 0 && (step < 0 || !s.focus.isText()) {
		at = 0
	}
	if *value = options[(at+step+len(options))%len(options)]; s.focus == agentRow && len(options) > 1 {
		s.wanted.Model, s.wanted.Effort = "", "" // they were another agent's
	}
}

// Lines implements [view.Fieldset]. Where lines are short, the rows furthest from the focus go.
func (s *fieldset) Lines(vc *view.Context, field func(w, most int) []string, problem string, w, most int) []string {
	th, room := vc.Theme, w-labelWidth-3
	foot := []string{vc.HintLine(s.hints(vc), w)}
	if s.problem != nil {
		problem = s.problem.Error()
	}
	if problem != "" {
		foot = append(text.Wrap(th.Failed.Paint(th.Glyphs.Warning+" "+text.Short(problem)), w), foot...)
	}
	var lines []string
	var window view.Window
	for r := range rowCount {
		label, values := th.Dim.Paint(text.Fit(labels[r], labelWidth+3)), []string{s.describe(vc, r, room)}
		if r == s.focus {
			if label = th.Accent.Paint(text.Fit(labels[r], labelWidth) + " " + th.Glyphs.Separator + " "); r.isText() {
				values = field(room, max(most-len(foot)-int(rowCount)+1, 1))
			}
			window.Cursor = len(lines) + len(values) - 1
		}
		for i := 0; i < len(values) && s.shows(r); i++ {
			lines, label = append(lines, label+values[i]), text.Spaces(labelWidth+3)
		}
	}
	from, to := window.FitCursor(len(lines), max(most-len(foot), 1))
	lines = append(lines[from:to], foot...)
	return lines[:min(len(lines), most)]
}

// describe shows a row's value, or its choices.
func (s *fieldset) describe(vc *view.Context, r row, w int) string {
	th, value, options := vc.Theme, *s.value(r), s.options(r)
	switch home, _ := os.UserHomeDir(); {
	case r == modelRow && value == "":
		return th.Dim.Paint("default")
	case r == folderRow:
		if rest, inside := strings.CutPrefix(value, home+"/"); inside && home != "" {
			value = "~/" + rest
		}
		return text.CutStart(text.Line(value), w, th.Glyphs.Ellipsis)
	case r.isText():
		return text.Cut(text.Short(value), w, th.Glyphs.Ellipsis)
	}
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = cmp.Or(option, "default")
	}
	return vc.ChoiceLine(names, max(slices.Index(options, value), 0), w)
}

func (s *fieldset) hints(vc *view.Context) []view.Hint {
	g, cancel := &vc.Theme.Glyphs, view.Hint{Key: "esc", Does: "cancel"}
	switch {
	case s.focus == promptRow:
		return []view.Hint{{Key: "enter", Does: "start"}, {Key: "tab", Does: "next"}, cancel, {Key: "ctrl+j", Does: "new line"}, {Key: "ctrl+g", Does: "$EDITOR"}}
	case s.focus.isText():
		return []view.Hint{{Key: g.Up + g.Down, Does: "recent"}, {Key: "tab", Does: "next"}, {Key: "enter", Does: "done"}, cancel}
	}
	return []view.Hint{{Key: g.Left + g.Right, Does: "choose"}, {Key: "tab", Does: "next"}, {Key: "enter", Does: "done"}, cancel}
}
