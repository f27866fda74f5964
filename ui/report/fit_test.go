package report

import (
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/watch"
)

func TestReportsFitTheirWidth(t *testing.T) {
	const session, folder = "019b6a3c-1f2e-7c1a-9d52-7b0c6a1f2e84", "/home/you/work/clients/shop"
	title := "Make the retry test pass, and note it in the changelog"
	runs := []*api.Summary{
		{RunStarted: journal.RunStarted{ID: "20261225-101500-k3f5", Folder: folder, File: folder + "/nightly.yaml", Started: time.Now()}, Title: "nightly.yaml"},
		{RunStarted: journal.RunStarted{ID: session, Folder: folder, Conversation: true, Source: "codex", Started: time.Now()}, Title: title},
	}
	fell := compare.Trend{
		Change: compare.Regressed, A: compare.Rate{Passed: 10, Attempts: 10}, B: compare.Rate{Passed: 2, Attempts: 10}, Interval: &[2]float64{-0.95, -0.31},
	}
	changes := Changes{state.New(), state.New(), compare.Result{Cases: []compare.Case{
		{ID: "retry", Trend: fell, Checks: []compare.Check{{Name: "judge: " + title, ModelJudged: true, Trend: fell}}},
	}}}
	for name, test := range map[string]struct {
		write func(width int) string
		// narrow is what 80 columns show, and whole what only a pipe does.
		narrow, whole []string
	}{
		"ls": {
			func(width int) string { return strings.Join(List(runs, width), "\n") },
			[]string{"20261225-101500-k3f5", "shop › nightly.yaml", session[:sessionIDStart] + " ", "shop › Make the retry", "COST"},
			[]string{session, folder + "/nightly.yaml", "TIME"},
		},
		"usage": {
			func(width int) string {
				return strings.Join(Usage(watch.BySession, []watch.UsageRow{{Key: session, Title: title}}, width), "\n")
			},
			[]string{session, "TOKENS", "COST", "Make the retry"}, []string{"CACHE READ", title},
		},
		"compare": {
			func(width int) string {
				var out strings.Builder
				_ = changes.Text(&out, width)
				return out.String()
			},
			[]string{"10/10 → 2/10 (-95 to -31 points)", "per attempt: ", "(model-judged)"}, []string{"tokens/attempt"},
		},
		"summary": {
			func(width int) string { return Wrap("      actual:   "+title+". "+title, width) },
			[]string{"changelog. Make the\n                retry test"}, []string{title + ". " + title},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for width := 60; width < 200; width++ {
				if got := test.write(width); !fits(strings.Split(got, "\n"), width) {
					t.Fatalf("this is wider than %d:\n%s", width, got)
				}
			}
			for width, wanted := range map[int][]string{80: test.narrow, AnyWidth: test.whole} {
				for _, want := range wanted {
					if got := test.write(width); !strings.Contains(got, want) {
						t.Errorf("%q is not in\n%s", want, got)
					}
				}
			}
		})
	}
}

func TestTheCommandAfterASummaryStaysOnOneLine(t *testing.T) {
	summary := moreLabel + "fanloft show '/a folder/with a long name/20261225-101500-k3f5'\n"
	if got := Wrap(summary, 30); got != summary {
		t.Errorf("got %q", got)
	}
}
