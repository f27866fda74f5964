// Package rulelist shows the rules in force, with what each has done.
package rulelist

import (
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Open shows the rules of the selected run.
func Open(*view.Context) view.View { return &ruleList{} }

type ruleList struct{ window view.Window }

// Draw implements [view.View].
func (v *ruleList) Draw(vc *view.Context, w, h int) []string {
	const scopeWidth = 20
	inner, inForce := w-view.BoxMargin, vc.Run.State.Rules
	body := []string{vc.Theme.Dim.Paint(" hits  " + text.Fit("scope", scopeWidth) + "rule")}
	from, to := v.window.FitCursor(len(inForce), h-3)
	for i, entry := range inForce[from:to] {
		scope := string(entry.Scope)
		if len(entry.Cases) > 1 {
			scope = text.Count(len(entry.Cases), "case")
		} else if len(entry.Cases) == 1 {
			scope = "case " + text.Short(vc.Run.State.Case(entry.Cases[0]).ID)
		}
		style := vc.Theme.Done
		if !strings.HasPrefix(entry.Rule, string(rules.Allow)) {
			style = vc.Theme.Warning
		}
		line := fmt.Sprintf("%5d  %s%s", entry.Hits, text.Fit(text.Cut(scope, scopeWidth-1, vc.Theme.Glyphs.Ellipsis), scopeWidth), style.Paint(text.Line(entry.Rule)))
		body = append(body, vc.ListLine(line, inner, from+i == v.window.Cursor))
	}
	if len(inForce) == 0 && vc.Run.ReadOnly != "" {
		body = []string{vc.Theme.Dim.Paint("No rules were recorded. The stream names the rule behind each decision.")}
	} else if len(inForce) == 0 {
		body = []string{vc.Theme.Dim.Paint("No rules. " + vc.Keys.Key(keys.Always) + " on a request makes one.")}
	}
	frame := vc.PaneBox("Rules: deny beats ask beats allow", true)
	frame.Note = vc.Theme.Dim.Over(v.window.Hidden(vc))
	return frame.Draw(vc, body, w, h)
}

// Act implements [view.View].
func (v *ruleList) Act(vc *view.Context, action keys.Action) view.Request {
	switch inForce := vc.Run.State.Rules; {
	case action != keys.Remove || v.window.Cursor >= len(inForce):
		return view.HandledIf(v.window.MoveBy(action))
	case vc.Run.ReadOnly != "":
		return view.Tell(vc.Run.ReadOnly)
	default:
		entry, question := inForce[v.window.Cursor], "Revoke this rule?"
		if entry.Scope == journal.FromFile {
			question = "Revoke this rule for this run? The case file keeps it."
		}
		revoke := view.Do{Run: vc.Run.Summary.ID, Command: api.RevokeRule{ID: entry.ID}}
		return view.Confirm{Action: action, Verb: "revoke", Lines: []string{question, entry.Rule}, Then: revoke}
	}
}

// Point implements [view.Pointer].
func (v *ruleList) Point(_ *view.Context, _, y, wheel int) view.Request {
	v.window.PointAt(y-2, wheel)
	return nil
}

// Hints implements [view.View].
func (v *ruleList) Hints(vc *view.Context) []view.Hint {
	return []view.Hint{vc.Pair(keys.Up, keys.Down, "move"), vc.Hint(keys.Remove, "revoke")}
}
