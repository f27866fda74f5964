package report

import (
	"io"
	"strings"

	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Plan writes a line for each case that would run: its id, agent, tags and the start of its prompt.
func Plan(w io.Writer, cases []suite.Case) error {
	if len(cases) == 0 {
		return nil
	}
	rows := make([][]string, len(cases))
	for i, c := range cases {
		tags := Unknown
		if len(c.Tags) > 0 {
			tags = strings.Join(c.Tags, ",")
		}
		rows[i] = []string{text.Line(c.ID), text.Line(c.Agent.Name), text.Line(tags), brief(strings.TrimSpace(c.Prompt), 60)}
	}
	return writeLines(w, Table(rows))
}

// The fields of this type are a contract: add to them, and change none.
type plannedJSON struct {
	ID     string   `json:"id"`
	Group  string   `json:"group"`
	Agent  string   `json:"agent"`
	Tags   []string `json:"tags"`
	Prompt string   `json:"prompt"`
}

// PlanJSON writes the cases that would run as a list.
func PlanJSON(w io.Writer, cases []suite.Case) error {
	list := make([]plannedJSON, len(cases))
	for i, c := range cases {
		list[i] = plannedJSON{c.ID, c.Group, c.Agent.Name, c.Tags, c.Prompt}
	}
	return writeJSON(w, list)
}
