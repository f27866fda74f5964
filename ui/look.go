package ui

import (
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

// look opens the view that an action stands for. Its own key closes it again.
func (m *model) look(action keys.Action) bool {
	if n := len(m.views); n > 0 && m.views[n-1].key == action && action != "" && !m.card.full {
		m.back()
		return true
	}
	var opened view
	switch c, _ := m.panes.selection(m.run); {
	case action == keys.Help:
		opened = &document{page: page{title: "Keys", lay: helpLines}}
	case action == keys.Inbox:
		opened = &inbox{}
	case action == keys.Timeline:
		opened = &timeline{tree: &m.panes.tree, at: atTheEnd}
	case action == keys.Usage:
		opened = &usage{}
	case action == keys.Comparison:
		opened = comparison(&m.scene)
	case action == keys.Rules && m.runner == nil:
		m.tell("A replay has no rules in force. Its stream names the rule behind each decision.")
	case action == keys.Rules:
		opened = &ruleList{}
	case action == keys.Log && c != nil:
		opened = caseLog(&m.scene, c, len(c.Log))
	case action == keys.Changes && c != nil:
		opened = changes(m, c)
	default:
		return false
	}
	if opened == nil {
		return true
	} else if action != keys.Help {
		m.views = nil
	}
	m.views, m.card.full = append(m.views, openView{opened, action}), false
	return true
}

func comparison(s *scene) *document {
	return liveDocument(s, func(s *scene) any { return s.run.Shape }, func(s *scene) page {
		header, rows := report.Comparison(s.run, s.th.Glyphs.Unknown)
		table := append([][]string{header}, rows...)
		return page{title: "Comparison by agent", lay: func(s *scene, w int) []string {
			lines := report.Table(table)
			if text.Width(lines[0]) > w {
				lines = report.Table(transposed(table))
			}
			lines[0] = s.th.Strong.Paint(lines[0])
			lines = append(lines, "", s.th.Dim.Paint("Means over the cases that have ended. Time leaves out waiting for answers."))
			var wrapped []string
			for _, line := range lines {
				wrapped = append(wrapped, text.WrapExact(line, w)...)
			}
			return wrapped
		}}
	})
}

func transposed(table [][]string) [][]string {
	turned := make([][]string, len(table[0]))
	for _, row := range table {
		for i, cell := range row {
			turned[i] = append(turned[i], cell)
		}
	}
	return turned
}
