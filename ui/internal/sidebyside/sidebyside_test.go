package sidebyside

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// screen has a case selected, of whose two attempts each makes so many calls.
func screen(t testing.TB, calls int, call func(attempt, n int) (command, result string)) *view.Context {
	writer, run := journal.Create(t.TempDir()), state.New()
	t.Cleanup(writer.Close)
	add := func(bodies ...drivers.Body) {
		for _, body := range bodies {
			record := journal.Record{Case: 1, Body: body}
			writer.Append(&record)
			run.Apply(&record)
		}
	}
	add(&journal.CaseAdded{ID: "fix"})
	for attempt := range 2 {
		add(&journal.CaseQueued{}, &journal.CaseStarted{})
		for n := range calls {
			command, result := call(attempt, n)
			id := fmt.Sprint(n)
			add(&drivers.ToolCall{ID: id, Name: "Bash", Action: drivers.Action{Kind: drivers.Run, Command: command}}, &drivers.ToolResult{ID: id, Text: result})
		}
		add(&journal.CaseEnded{Status: journal.Done})
	}
	writer.Flush()
	look, err := theme.Named("", nil)
	if err != nil {
		t.Fatal(err)
	}
	shown := &view.Run{Summary: &api.Summary{RunStarted: journal.RunStarted{ID: "run"}}, State: run, Reader: writer.Reader}
	return &view.Context{Theme: look, Runs: []*view.Run{shown}, Run: shown, Selected: view.Node{ID: shown.ID(run.Cases[0], nil)}}
}

// open presses the key, and waits for the attempts to be read.
func open(vc *view.Context) *sideBySide {
	v := new(Chooser).Act(vc, keys.ComparePrevious).(view.Push).View.(*sideBySide)
	v.Update(vc).(view.Background)(context.Background())(vc)
	return v
}

func TestEveryRowFitsAnyWindowAndStaysText(t *testing.T) {
	vc := screen(t, 12, func(attempt, n int) (string, string) {
		return fmt.Sprint("echo 日本\x1b]0;title\a\n", n/10*attempt), strings.Repeat("é", 200) + fmt.Sprint("\x1b[2J", n/8*attempt)
	})
	v := open(vc)
	for _, size := range [][2]int{{30, 3}, {31, 8}, {80, 22}, {160, 43}} {
		for v.window.Cursor = range v.rows {
			lines := v.Draw(vc, size[0], size[1])
			if push, ok := v.Act(vc, keys.Open).(view.Push); ok {
				lines = append(lines, push.View.Draw(vc, size[0], size[1])...)
			}
			for _, line := range lines {
				if text.Width(line) != size[0] || strings.ContainsAny(line, "\a\n") || strings.Contains(line, "\x1b[2J") || len(lines)%size[1] != 0 {
					t.Fatalf("at %v, one of %d lines is %q", size, len(lines), line)
				}
			}
		}
	}
}

func TestAttemptsThatHaveEndedAreReadOnce(t *testing.T) {
	vc := screen(t, 1, func(int, int) (string, string) { return "ls", "" })
	if request := open(vc).Update(vc); request != nil {
		t.Errorf("an idle view asks for a %T", request)
	}
}

// BenchmarkOpen5000Calls runs from the key to the first frame. Each call has a result of 2 KB.
func BenchmarkOpen5000Calls(b *testing.B) {
	dice := rand.New(rand.NewPCG(1, 2))
	vc := screen(b, 5000, func(attempt, _ int) (string, string) {
		return fmt.Sprint("go test ./pkg", dice.IntN(300)), strings.Repeat(fmt.Sprintf("ok  /work/project/pkg/file.go:12 TestSomething 0.0%ds\n", attempt), 40)
	})
	for b.Loop() {
		open(vc).Draw(vc, 160, 43)
	}
}
