package main

import (
	"bytes"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/ui/internal/bench/load"
)

// The figures of so small a load mean nothing, but each row has to get one.
func TestEveryRowIsMeasured(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark needs Linux")
	}
	var table strings.Builder
	b := &bench{ctx: t.Context(), repeat: 1, shrink: 200}
	if err := b.print(&table, nil); err != nil {
		t.Fatalf("%v\nafter:\n%s", err, &table)
	}
	for _, name := range rowNames() {
		if !regexp.MustCompile("(?m)^\\| `" + name + "` \\|[^|]+\\|[^|]+\\| \\d").MatchString(table.String()) {
			t.Errorf("no figure for %s in:\n%s", name, &table)
		}
	}
}

func TestTheLoadIsAsDocumented(t *testing.T) {
	var out bytes.Buffer
	if err := load.Parse(load.Load{Events: 6000, Subagents: 4}.Args()).Play(nil, &out); err != nil {
		t.Fatal(err)
	}
	for kind, want := range map[string]int{"agent-message": 1000, "tool-call": 2004, "tool-result": 2004, "usage": 1000, "agent-spawn": 4} {
		if got := strings.Count(out.String(), `"kind":"`+kind+`"`); got != want {
			t.Errorf("%d of %s, want %d", got, kind, want)
		}
	}
	if average := out.Len() / 6000; average < 330 || average > 350 {
		t.Errorf("lines have %d bytes on average", average)
	}
}

func TestVerdicts(t *testing.T) {
	samples := []time.Duration{40 * time.Millisecond, 60 * time.Millisecond, 10 * time.Millisecond}
	for _, test := range []struct {
		got           finding
		figure, grade string
	}{
		{under("", time.Second, 2*time.Second), "1 s", "met"},
		{tail("", samples, 50*time.Millisecond)[0], "60 ms (p50 40 ms)", "**missed**"},
		{times("", 3*time.Second, 2*time.Second, 1.3), "1.50 times (3 s against 2 s)", "**missed**"},
		{memory("", cost{memory: 101e6}, 100), "101 MB", "**missed**"},
	} {
		if test.got.fanloft != test.figure || test.got.verdict != test.grade {
			t.Errorf("got %+v, want %s and %s", test.got, test.figure, test.grade)
		}
	}
}
