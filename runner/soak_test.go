package runner_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
)

var seed = flag.Uint64("seed", 1, "the seed of the soak tests")

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func randomBody(dice *rand.Rand) drivers.Body {
	id := pick(dice, "1", "2", "3", "4")
	return pick[drivers.Body](dice,
		wantsToRun(id, pick(dice, "ls", "rm x", "make")), wantsToRun(id, "make"), question(id), &drivers.Withdrawn{ID: id},
		&drivers.Prompt{ID: id, Type: drivers.Ask, EndOfTurn: true, Questions: question(id).Questions},
		&drivers.ToolCall{ID: id, Name: "Bash"}, &drivers.ToolOutput{ID: id, Text: "out"}, &drivers.ToolResult{ID: id, Failed: id == "1"},
		&drivers.Message{ID: id, Delta: dice.IntN(2) == 0, Text: "so?"}, &drivers.Log{Stderr: true, Text: "hm"},
		&drivers.Spawn{Parent: pick(dice, "", "a", "b", "c")}, &drivers.Completed{}, spend(dice.Int64N(100)),
		&drivers.Done{Interrupted: dice.IntN(2) == 0},
	)
}

// improvise makes a puppet emit at random, from a goroutine of its own.
func improvise(_ context.Context, p *puppet) error {
	var number uint64
	_, _ = fmt.Sscanf(p.spec.CaseID, "case-%d", &number)
	dice, closing := rand.New(rand.NewPCG(*seed, number)), make(chan struct{})
	var acting sync.WaitGroup
	p.onCall = func(call string) error {
		if call == "close" {
			close(closing)
			acting.Wait()
		} else if number%7 == 0 {
			return errors.New("it is not listening")
		}
		return nil
	}
	acting.Go(func() {
		p.sink.Emit(drivers.Main, &drivers.Identity{Session: "s"})
		p.sink.Emit(drivers.Main, &drivers.Ready{Capabilities: pick(dice, steerable, turnByTurn, drivers.Capabilities{})})
		for range dice.IntN(16) {
			select {
			case <-closing:
			case <-time.After(time.Duration(1+dice.IntN(2)) * time.Second):
			}
			p.sink.Emit(pick(dice, "", "", "a", "b", "c"), randomBody(dice))
		}
		p.sink.Emit(drivers.Main, pick[drivers.Body](dice, done, done, crash, &drivers.Alive{}))
	})
	return nil
}

// meddle does one thing that an operator might, whether or not it makes sense.
func (w *world) meddle(dice *rand.Rand) {
	index, n := 0, 0
	runner.View(w.Runner, func(run *state.Run) {
		index = 1 + dice.IntN(len(run.Cases))
		for tries := 0; tries < 100 && !run.Case(index).Status.Active() && dice.IntN(100) > 0; tries++ {
			index = 1 + dice.IntN(len(run.Cases))
		}
		if len(run.Inbox) > 0 {
			n = pick(dice, run.Inbox...).N
		}
	})
	switch dice.IntN(12) {
	case 0:
		_ = w.Stop(index)
	case 1:
		_ = w.Rerun(index)
	case 2:
		_ = w.Send(index, "more")
	case 3:
		_ = w.Interrupt(index)
	case 4:
		_, _ = w.AddRules([]rules.Rule{{Effect: rules.Allow, Command: "make"}}, journal.ThisCase, index)
	default:
		_ = w.Answer(n, pick(dice, yes, no, reply("blue")))
	}
}

func descriptors(t *testing.T) int {
	open, err := os.ReadDir("/dev/fd")
	must(t, err)
	return len(open)
}

// leaksNothing compares what is open now with the end of the test. Goroutines
// are checked by synctest, and for the whole package by goleak.
func leaksNothing(t *testing.T) {
	descriptors(t) // the first file opened also starts the poller
	before := descriptors(t)
	t.Cleanup(func() { equal(t, max(descriptors(t)-before, 0), 0) })
}

func (w *world) sawEveryEnd() {
	for _, status := range []journal.Status{journal.Done, journal.Failed, journal.Stopped} {
		if w.state().Counts()[status] == 0 {
			w.t.Errorf("no case is %s, so the soak is too tame", status)
		}
	}
}

func TestSoak(t *testing.T) {
	leaksNothing(t)
	dice := rand.New(rand.NewPCG(*seed, 0))
	file := "concurrency: 100\nrules: [allow: {command: ls}, deny: {command: 'rm *'}]\ncases:\n"
	for range 2000 {
		file += "  - {idle_timeout: 5s, prompt_timeout: 3s, " + pick(dice,
			"", "", "timeout: 4s", "max_interrupts: 2", "budget: {tokens: 100}", "turns: [more]", "answerer: approve", "checks: [tool: Bash]",
		) + "}\n"
	}
	story(t, file, func(w *world) {
		for range 3000 {
			w.meddle(dice)
			time.Sleep(pick(dice, time.Millisecond, 100*time.Millisecond))
		}
		<-w.Idle()
		w.sawEveryEnd()
	}, onStart(improvise))
}

func TestSoakWithProcesses(t *testing.T) {
	leaksNothing(t)
	dice := rand.New(rand.NewPCG(*seed, 0))
	file := shellAgent + "concurrency: 12\ncases:\n"
	for range 150 {
		steps := []string{"echo $$ >>pids"}
		for i := range dice.IntN(5) {
			steps = append(steps, pick(dice, fmt.Sprint("ask ", i), "ask p; read -r answer", "sleep 600 & echo $! >>pids", "echo noise >&2"))
		}
		steps = append(steps, pick(dice, "finish", "finish; sleep 600", "kill -KILL $$", "exit 1", "kill -STOP $$"))
		file += fmt.Sprintf("  - {prompt: %q, prompt_timeout: 100ms, timeout: %s}\n", strings.Join(steps, "; "), pick(dice, "20ms", "1s"))
	}
	w := start(t, file)
	w.until("the queue to empty", func(run *state.Run) bool { return run.Counts()[journal.Queued] == 0 })
	w.Close()
	equal(t, w.noneLeft() > 0, true)
}
