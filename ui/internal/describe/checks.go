package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Checks lists the results of checks in their order, but failures first.
func Checks(vc *view.Context, results []journal.CheckResult, w int) []string {
	passed := 0
	var failures, passes []string
	for _, result := range results {
		if result.Passed {
			passed++
			passes = append(passes, check(vc, result, w)...)
		} else {
			failures = append(failures, check(vc, result, w)...)
		}
	}
	count := vc.Theme.Strong.Paint(fmt.Sprintf("%d of %s passed", passed, text.Count(len(results), "check")))
	return slices.Concat([]string{count}, failures, passes)
}

func check(vc *view.Context, result journal.CheckResult, w int) []string {
	th, status, name := vc.Theme, journal.Failed, text.Line(result.Name)
	if result.Passed {
		status = journal.Done
	} else if result.Fault {
		name += th.Warning.Paint(" (could not be checked)")
	}
	lines := text.Hang(vc.Glyph(status)+" ", name, w)
	switch judge := result.Judge; {
	case judge != nil && judge.Score != nil:
		needed := th.Dim.Paint("needs " + text.Line(strings.TrimPrefix(result.Expected, "a score of at least ")))
		score := vc.Dots(th.Accent.Paint("model-judged")+" by "+text.Short(judge.Agent), fmt.Sprintf("scored %g", *judge.Score), needed)
		return append(lines, text.Hang("  ", strings.TrimSpace(score+"\n"+text.Clean(judge.Comment)), w)...)
	case result.Passed:
		return lines
	}
	return slices.Concat(lines,
		text.Hang(th.Dim.Paint("  expected "), text.Clean(result.Expected), w),
		text.Hang(th.Dim.Paint("  actual   "), text.Clean(strings.TrimSpace(result.Actual)), w))
}
