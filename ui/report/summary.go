package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// The summary that a run leaves in the terminal has at most so many cases, and
// so many lines on why each did not pass.
const (
	shortCases  = 20
	shortCauses = 4
	causeWidth  = 400
)

const moreLabel = "More: "

// Summary writes what is left in the terminal when a run is over. Its last
// line tells how to see the rest of the run with that name, if it has one.
func Summary(w io.Writer, run *state.Run, name string) error {
	cases := run.Cases
	if len(cases) > shortCases {
		cases = slices.DeleteFunc(slices.Clone(cases), (*state.Case).Passed)
		cases = cases[:min(len(cases), shortCases)]
	}
	lines := caseTable(run, cases, func(c *state.Case) []string {
		all := append(causes(c), passedByJudges(c)...)
		if len(all) > shortCauses {
			all = append(all[:shortCauses], "…")
		}
		for i, line := range all {
			all[i] = text.Cut(line, causeWidth, "…")
		}
		return all
	})
	if more := len(run.Cases) - len(cases); more > 0 && len(cases) > 0 {
		lines = append(lines, "and "+text.Count(more, "other case"))
	}
	lines = append(lines, comparisonTables(run, shortCases)...)
	lines = slices.Concat(lines, []string{"", totals(run)}, removed(run), gates(run))
	if name != "" {
		lines = append(lines, moreLabel+ShellLine("fanloft", "show", name))
	}
	return writeLines(w, lines)
}

// Details writes every attempt of a run, with all that explains its outcome and
// the way back to its session.
func Details(w io.Writer, run *state.Run, dir string) error {
	lines := []string{fmt.Sprintf("Run %s, started %s", text.Line(run.ID), run.Started.Local().Format("2006-01-02 15:04:05"))}
	if run.File != "" {
		lines = append(lines, "Case file: "+text.Line(run.File))
	}
	if run.Source == "" {
		lines = append(lines, "Stored in: "+text.Line(dir), "")
	} else {
		lines = append(lines, "Title: "+text.Line(run.Title), fmt.Sprintf("Started elsewhere: %s, in %s", text.Line(run.Source), text.Line(run.Folder)), "")
	}
	return writeLines(w, append(lines, everyAttempt(run, facts)...))
}

// Rechecked writes a run's new verdicts, which the checks of file gave, and names those that differ from before.
func Rechecked(w io.Writer, before, after *state.Run, file string) error {
	lines := []string{fmt.Sprintf("Run %s, judged by the checks of %s", text.Line(after.ID), text.Line(file)), ""}
	lines = append(append(lines, everyAttempt(after, judging)...), "")
	for i, c := range after.Cases {
		first := before.Cases[i].AllAttempts()
		for n, attempt := range numbered(c) {
			if attempt.Passed() != first[n].Passed() || attempt.AtFault() != first[n].AtFault() {
				lines = append(lines, fmt.Sprintf("Changed: %s, from %s to %s", text.Line(attempt.ID), Verdict(first[n]), Verdict(attempt)))
			}
		}
	}
	return writeLines(w, append(lines, "The stored verdicts stay as they were."))
}

// everyAttempt lists them with their causes and more, then compares and adds them up.
func everyAttempt(run *state.Run, more func(*state.Case) []string) []string {
	var attempts []*state.Case
	for _, c := range run.Cases {
		attempts = append(attempts, numbered(c)...)
	}
	cases := caseTable(run, attempts, func(c *state.Case) []string { return slices.Concat(causes(c), passedByJudges(c), more(c)) })
	return slices.Concat(cases, comparisonTables(run, len(run.Cases)), []string{"", totals(run)}, removed(run), gates(run))
}

// numbered returns the attempts of a case. If there are several, their ids say which is which.
func numbered(c *state.Case) []*state.Case {
	all := c.AllAttempts()
	for i, attempt := range all {
		if len(all) > 1 {
			all[i] = new(*attempt)
			all[i].ID += fmt.Sprintf(" (attempt %d of %d)", i+1, len(all))
		}
	}
	return all
}

func caseTable(run *state.Run, cases []*state.Case, notes func(*state.Case) []string) []string {
	rows := make([][]string, len(cases))
	for i, c := range cases {
		tally := c.Tally()
		rows[i] = []string{
			text.Line(Verdict(c)), text.Line(c.ID), text.Line(c.Agent),
			Tokens(tally, Unknown) + " tok", Cost(tally, Unknown), text.Span(c.Clock.At(run.Now)),
		}
	}
	var lines []string
	for i, line := range Table(rows) {
		lines = append(lines, line)
		for _, note := range notes(cases[i]) {
			lines = append(lines, "    "+note)
		}
	}
	return lines
}

func facts(c *state.Case) []string {
	var lines []string
	if c.Ready {
		lines = append(lines, activity(c))
	}
	if c.Persona.Known {
		lines = append(lines, "persona: "+spending(c.Persona))
	}
	lines = append(lines, judging(c)...)
	if c.Workspace.Dir != "" && c.Workspace.Kind != workspace.Here {
		lines = append(lines, "workspace: "+text.Line(c.Workspace.Dir))
	}
	if c.Workspace.Branch != "" {
		lines = append(lines, "branch: "+text.Line(c.Workspace.Branch))
	}
	if command := ResumeCommand(c); command != "" {
		lines = append(lines, "resume: "+command)
	}
	return lines
}

func judging(c *state.Case) (lines []string) {
	if spent := spending(c.Judge); spent != "" {
		lines = append(lines, "judge: "+spent)
	}
	for _, result := range c.Checks {
		if result.Judge != nil && result.Judge.Shown != "" {
			lines = append(lines, "shown to the judge: "+text.Line(result.Judge.Shown))
		}
	}
	return lines
}

func activity(c *state.Case) string {
	calls := 0
	for _, a := range c.Agents {
		calls += a.Calls
	}
	parts := []string{text.Count(calls, "tool call"), text.Count(len(c.Agents)-1, "subagent"), text.Count(c.Decisions.Len(), "prompt")}
	if len(c.Artifacts) > 0 {
		parts = append(parts, text.Count(len(c.Artifacts), "artifact"))
	}
	return strings.Join(parts, ", ")
}

// compares reports whether the run has anything to set side by side: the same
// case for several agents, or several times.
func compares(run *state.Run) bool {
	seen := map[string]bool{}
	return slices.ContainsFunc(run.Cases, func(c *state.Case) bool {
		again := seen[c.Group]
		seen[c.Group] = c.Group != ""
		return again || len(c.Earlier) > 0
	})
}

// comparisonTables sets cases against agents, in at most so many rows, and then the agents against each other.
func comparisonTables(run *state.Run, most int) (lines []string) {
	if !compares(run) {
		return nil
	}
	// With one entry, the second table says it all.
	if header, rows := matrix(run, Unknown); len(rows) > 1 {
		lines = append([]string{""}, Table(append([][]string{header}, rows[:min(len(rows), most)]...))...)
		if len(rows) > most {
			lines = append(lines, "and "+text.Count(len(rows)-most, "other case"))
		}
	}
	header, rows := Comparison(run, Unknown)
	return append(append(lines, ""), Table(append([][]string{header}, rows...))...)
}

func removed(run *state.Run) []string {
	if len(run.Removed) == 0 {
		return nil
	}
	return []string{text.Cut("Removed from the case file, and not counted: "+text.Line(strings.Join(run.Removed, ", ")), causeWidth, "…")}
}

func totals(run *state.Run) string {
	var judges state.Tally
	for _, attempt := range run.Attempts() {
		judges = judges.Plus(attempt.Judge)
	}
	var passed, reruns, passedEarlier int
	counted := run.Counted()
	for _, c := range counted.Cases {
		if c.Passed() {
			passed++
		}
		for _, attempt := range c.Earlier {
			if reruns++; attempt.Passed() {
				passedEarlier++
			}
		}
	}
	parts := []string{fmt.Sprintf("%d of %s passed", passed, text.Count(len(counted.Cases), "case"))}
	if reruns > 0 {
		parts[0] += fmt.Sprintf(" (%d of %d attempts)", passed+passedEarlier, len(counted.Cases)+reruns)
	}
	counts := counted.Counts()
	for _, status := range []journal.Status{journal.Running, journal.Waiting, journal.Queued, journal.Stopped, journal.Interrupted} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if run.Conversation && len(run.Cases) == 1 { // it is no test
		parts = []string{"conversation " + string(run.Cases[0].Status)}
	}
	if spent := spending(run.Tally()); spent != "" {
		parts = append(parts, spent)
	}
	if spent := spending(judges); spent != "" {
		parts = append(parts, "judged with another "+spent)
	}
	return strings.Join(append(parts, text.Span(run.Now)), ", ")
}

// spending puts what is known of a tally into words.
func spending(t state.Tally) string {
	var parts []string
	if t = t.Shown(); t.Known {
		parts = append(parts, Tokens(t, "")+" tokens")
	}
	if t.Priced {
		parts = append(parts, Cost(t, ""))
	}
	if t.Unpriced > 0 {
		parts = append(parts, text.Count(t.Unpriced, "unpriced call"))
	}
	return strings.Join(parts, ", ")
}

func writeLines(w io.Writer, lines []string) error {
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}
