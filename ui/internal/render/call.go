package render

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Request shows all that a prompt holds apart from its questions: its call, its
// words and its payload. What the agent gives twice is shown once.
func (r Renderer) Request(prompt *drivers.Prompt, w int) []string {
	lines, words := r.call(prompt.Call, prompt.Text, w), r.Theme.Text
	if prompt.Call != nil {
		words = r.Theme.Dim
	}
	if prompt.Text != "" && (prompt.Call == nil || !shownBy(prompt.Call.Action)[prompt.Text]) {
		lines = append(lines, text.Wrap(r.exact(words, prompt.Text), w)...)
	}
	return r.within(append(lines, r.JSON(prompt.Payload, w)...), w)
}

// Call shows all that approving a call would allow: its action, drawn to suit
// its kind, and then each part of its input that the action did not show.
func (r Renderer) Call(call *drivers.ToolCall, w int) []string { return r.call(call, "", w) }

// call ends with its purpose, unless that is the same as said.
func (r Renderer) call(call *drivers.ToolCall, said string, w int) []string {
	if call == nil {
		return nil
	}
	lines := r.action(call.Action, w)
	input, ok := parseJSON(call.Input)
	if len(lines) == 0 || !ok || input.kind != '{' || !isDrawn(call.Action.Kind) {
		return r.within(append(lines, r.JSON(call.Input, w)...), w)
	}
	shown := shownBy(call.Action)
	var purpose []string
	input.children = slices.DeleteFunc(input.children, func(member value) bool {
		if member.isPurpose() && member.text != said && !shown[member.text] {
			purpose = append(purpose, text.Wrap(r.exact(r.Theme.Dim, member.text), w)...)
		}
		return member.isPurpose()
	})
	if from, to := input.memberText("old_string"), input.memberText("new_string"); isReplacement(call.Action.Changes, from, to) {
		shown[from], shown[to] = true, true
	}
	if rest, left := input.without(shown); left {
		lines = append(lines, r.options(rest.children, w)...)
	}
	return r.within(append(lines, purpose...), w)
}

// isPurpose reports whether a member of a call's input is the agent's words on why it makes the call.
func (v value) isPurpose() bool {
	return v.kind == '"' && (v.name == "description" || v.name == "justification" || v.name == "reason")
}

func (v value) memberText(name string) string {
	for _, member := range v.children {
		if member.name == name {
			return member.text
		}
	}
	return ""
}

// isReplacement reports whether the changes are a whole file with just that replaced.
func isReplacement(changes []drivers.Change, from, to string) bool {
	return len(changes) == 1 && from != "" && strings.Count(changes[0].Old, from) == 1 && strings.Replace(changes[0].Old, from, to, 1) == changes[0].New
}

func isDrawn(kind drivers.ActionKind) bool {
	switch kind {
	case drivers.Run, drivers.Read, drivers.Edit, drivers.Search, drivers.Fetch, drivers.Delegate, drivers.Propose:
		return true
	}
	return false
}

// action draws every field that is set, also one that its kind should not have.
func (r Renderer) action(a drivers.Action, w int) []string {
	th := r.Theme
	var lines []string
	field := func(label string, style theme.Style, value string) {
		lines = append(lines, r.code(th.Dim.Paint(label)+" ", r.exactLine(style, value), w)...)
	}
	if a.Command != "" {
		lines = r.Command(rules.Unwrap(a.Command), w)
	}
	pathLabel, pathStyle := "path", th.Strong
	switch {
	case a.Kind == drivers.Read:
		pathLabel = "read"
	case a.Kind == drivers.Search && a.Text != "":
		pathLabel, pathStyle = "  in", th.Text
	}
	switch {
	case a.Text == "":
	case a.Kind == drivers.Search:
		field("find", th.String, a.Text)
	case a.Kind == drivers.Fetch && strings.Contains(a.Text, "://"):
		field("fetch", th.Link, a.Text)
	case a.Kind == drivers.Fetch:
		field("look up", th.String, a.Text)
	default:
		lines = append(lines, r.Markdown(a.Text, w)...)
	}
	for _, path := range a.Paths {
		field(pathLabel, pathStyle, r.relative(path))
	}
	lines = append(lines, r.Changes(a.Changes, w)...)
	if dir := r.relative(a.Dir); dir == "." {
		lines = append(lines, text.Wrap(th.Dim.Paint("in the workspace"), w)...)
	} else if dir != "" {
		field("in", th.Text, dir)
	}
	return lines
}

// options lists members of a call's input, quietly, one to a line.
func (r Renderer) options(members []value, w int) []string {
	p := jsonPrinter{Renderer: r, width: w}
	for _, member := range members {
		label := r.exactLine(r.Theme.Dim, member.name+":") + " "
		if member.name == "planFilePath" {
			label = r.Theme.Dim.Paint("The plan is kept in") + " "
		}
		if member.isContainer() || member.isBlock() || member.text == "" {
			p.print(member, 0, label, "")
		} else {
			p.lines = append(p.lines, text.Wrap(label+r.exact(r.Theme.Text, member.text), w)...)
		}
	}
	return p.lines
}

// shownBy returns the strings that drawing an action puts on the screen.
func shownBy(a drivers.Action) map[string]bool {
	shown := map[string]bool{a.Command: true, rules.Unwrap(a.Command): true, a.Dir: true, a.Text: true}
	for _, path := range a.Touched() {
		shown[path] = true
	}
	for _, change := range a.Changes {
		shown[everyOccurrence] = shown[everyOccurrence] || change.Everywhere
		shown[change.Old], shown[change.New], shown[change.Diff] = true, true, true
	}
	return shown
}

// everyOccurrence is the header's note on a change that is made everywhere.
const everyOccurrence = "every occurrence"

// saysNothing reports whether v is a well-known option at its default, or one
// that the header of a change has told already.
func (v value) saysNothing(shown map[string]bool) bool {
	switch v.name {
	case "replace_all", "replaceAll", "allow_multiple":
		return v.kind == 'f' || v.kind == 't' && shown[everyOccurrence]
	case "run_in_background", "is_background", "dangerouslyDisableSandbox", "multiline":
		return v.kind == 'f'
	case "variant": // Grok's second name for the tool
		return slices.Contains([]string{"Bash", "SearchReplace", "Write", "Task", "ExitPlanMode"}, v.text)
	case "expected_replacements":
		return v.text == "1"
	}
	return false
}

// without prunes nulls, defaults and the strings that are shown elsewhere, and
// reports whether anything is left. A list of scalars goes whole or stays whole,
// since with holes in it, it would say something else.
func (v value) without(shown map[string]bool) (value, bool) {
	if len(v.children) == 0 {
		return v, v.kind != 'n' && !v.saysNothing(shown) && (v.kind != '"' || !shown[v.text])
	}
	var kept []value
	for _, child := range v.children {
		if rest, left := child.without(shown); left {
			kept = append(kept, rest)
		}
	}
	if v.kind == '{' || slices.ContainsFunc(v.children, value.isContainer) {
		v.children = kept
	}
	return v, len(kept) > 0
}
