package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// List is a table of runs. If the width does not hold all of it, it names runs
// more briefly, and then leaves figures out.
func List(runs []*api.Summary, width int) []string {
	rows := listRows(runs)
	if lines := Table(rows); fits(lines, width) {
		return lines
	}
	last := len(rows[0]) - 1
	rows[0][last] = "TITLE"
	for i, s := range runs {
		row := rows[i+1]
		if s.Source != "" {
			row[0] = text.Cut(row[0], sessionIDStart, "")
		}
		if !s.Unreadable {
			row[last] = text.Line(projectAndTitle(s))
		}
	}
	return cutTable(rows, width, []string{"TIME"}, []string{"TOKENS"}, []string{"PASSED"}, []string{"COST", "AGE"})
}

// sessionIDStart is enough of a UUID to name its session, even if it starts with the time.
const sessionIDStart = 18

func listRows(runs []*api.Summary) [][]string {
	rows := [][]string{{"RUN", "AGE", "PASSED", "OUTCOME", "TOKENS", "COST", "TIME", "FILE"}}
	for _, s := range runs {
		row := []string{text.Line(s.ID), text.Age(time.Since(s.Started))}
		if s.Unreadable {
			rows = append(rows, append(row, Unknown, s.Outcome(), Unknown, Unknown, Unknown, text.Line(s.Problem)))
			continue
		}
		about, passed := s.File, fmt.Sprintf("%d/%d", s.Passed, s.Counted())
		if s.Conversation {
			about, passed = fmt.Sprintf("%s: %s", s.Folder, text.Cut(text.Line(s.Title), 60, "…")), Unknown
		}
		if s.Source != "" {
			about = s.Source + " in " + about
		}
		rows = append(rows, append(row,
			passed, s.Outcome(), Tokens(s.Tally, Unknown), Cost(s.Tally, Unknown), text.Span(s.Took()), text.Line(about)))
	}
	return rows
}

// Running is a table of runs that is narrow enough for 80 columns, if their ids are ours.
func Running(runs []*api.Summary) []string {
	var rows [][]string
	for _, s := range runs {
		rows = append(rows, []string{text.Line(s.ID), s.Outcome(), brief(projectAndTitle(s), 48)})
	}
	return Table(rows)
}

func projectAndTitle(s *api.Summary) string {
	return filepath.Base(cmp.Or(s.Repo, s.Folder)) + " › " + s.Title
}

// The fields of this type are a contract: add to them, and change none.
type listedJSON struct {
	ID      string    `json:"id"`
	Source  string    `json:"source"`
	Title   string    `json:"title"`
	Folder  *string   `json:"folder"`
	Status  string    `json:"status"`
	Started time.Time `json:"started"`
	spendJSON
	Live         bool `json:"live"`
	Conversation bool `json:"conversation"`
	Archived     bool `json:"archived"`
}

// ListJSON writes a list of runs.
func ListJSON(w io.Writer, runs []*api.Summary) error {
	var list []listedJSON
	for _, s := range runs {
		list = append(list, listedJSON{
			ID: s.ID, Source: cmp.Or(s.Source, "fanloft"), Title: s.Title, Folder: orNull(s.Folder), Status: s.Outcome(),
			Started: s.Started.UTC().Truncate(time.Millisecond), spendJSON: spendOf(s.Tally),
			Live: s.Live, Conversation: s.Conversation, Archived: s.Archived,
		})
	}
	return writeJSON(w, list)
}
