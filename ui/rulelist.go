package ui

import (
	"fmt"

	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A ruleList shows the rules in force, with what each has done.
type ruleList struct {
	rules  []runner.RuleInForce
	window window
}

func (v *ruleList) prepare(m *model) { v.rules = m.runner.Rules() }

func (v *ruleList) draw(s *scene, w, h int) []string {
	const scopeWidth = 20
	inner := w - boxMargin
	body := []string{s.th.Dim.Paint(" hits  " + text.Fit("scope", scopeWidth) + "rule")}
	from, to := v.window.fitCursor(len(v.rules), h-3)
	for i, entry := range v.rules[from:to] {
		scope := string(entry.Scope)
		if len(entry.Cases) > 1 {
			scope = text.Count(len(entry.Cases), "case")
		} else if len(entry.Cases) == 1 {
			scope = "case " + short(s.run.Case(entry.Cases[0]).ID)
		}
		style := s.th.Done
		if entry.Rule.Effect != rules.Allow {
			style = s.th.Warning
		}
		line := fmt.Sprintf("%5d  %s%s", entry.Hits, text.Fit(text.Cut(scope, scopeWidth-1, s.th.Glyphs.Ellipsis), scopeWidth), style.Paint(text.Line(entry.Rule.String())))
		body = append(body, s.listLine(line, inner, from+i == v.window.cursor))
	}
	if len(v.rules) == 0 {
		body = []string{s.th.Dim.Paint("No rules. " + s.keys.Key(keys.Always) + " on a request makes one.")}
	}
	frame := s.paneBox("Rules: deny beats ask beats allow", true)
	frame.note = s.th.Dim.Over(v.window.hidden(s))
	return frame.draw(s, body, w, h)
}

func (v *ruleList) act(m *model, action keys.Action) bool {
	if action != keys.Remove || v.window.cursor >= len(v.rules) {
		return v.window.moveBy(action)
	}
	entry, lasting := v.rules[v.window.cursor], "Revoke this rule?"
	if entry.Scope == runner.FromFile {
		lasting = "Revoke this rule for this run? The case file keeps it."
	}
	m.confirm(action, "revoke", func() { m.try(func() error { return m.runner.Revoke(entry.ID) }) }, lasting, entry.Rule.String())
	return true
}

func (v *ruleList) point(_ *model, _, y, wheel int) { v.window.pointAt(y-2, wheel) }

func (v *ruleList) hints(m *model) []hint {
	return []hint{m.pair(keys.Up, keys.Down, "move"), m.hint(keys.Remove, "revoke")}
}
