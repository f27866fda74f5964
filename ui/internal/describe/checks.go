package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Checks lists the results of checks, failures first.
func Checks(vc *view.Context, results []journal.CheckResult, w int) []string {
	passed := 0
	var lines []string
	for _, result := range results {
		if result.Passed {
			passed++
			lines = append(lines, text.Wrap(vc.Glyph(journal.Done)+" "+text.Line(result.Name), w)...)
			lines = append(lines, judgement(vc, result, w)...)
			continue
		}
		name := vc.Glyph(journal.Failed) + " " + text.Line(result.Name)
		if verdict := judgement(vc, result, w); verdict != nil {
			lines = slices.Concat(text.Wrap(name, w), verdict, lines)
			continue
		}
		if result.Fault {
			name += vc.Theme.Warning.Paint(" (could not be checked)")
		}
		detail := fmt.Sprintf("%s\n%s %s\n%s %s", name,
			vc.Theme.Dim.Paint("  expected"), text.Clean(result.Expected), vc.Theme.Dim.Paint("  actual  "), text.Clean(strings.TrimSpace(result.Actual)))
		lines = append(text.Wrap(detail, w), lines...)
	}
	return append([]string{vc.Theme.Strong.Paint(fmt.Sprintf("%d of %s passed", passed, text.Count(len(results), "check")))}, lines...)
}

// judgement has the lines that follow the name of a check which a model has scored.
func judgement(vc *view.Context, result journal.CheckResult, w int) []string {
	judge := result.Judge
	if judge == nil || judge.Score == nil {
		return nil
	}
	needed := vc.Theme.Dim.Paint("needs " + text.Line(strings.TrimPrefix(result.Expected, "a score of at least ")))
	score := vc.Dots(vc.Theme.Accent.Paint("model-judged")+" by "+text.Short(judge.Agent), fmt.Sprintf("scored %g", *judge.Score), needed)
	lines := text.Wrap(strings.TrimSpace(score+"\n"+text.Clean(judge.Comment)), max(w-2, 1))
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return lines
}
