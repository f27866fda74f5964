package stories

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/ui/internal/screentest"
)

var (
	soakSeed  = flag.Uint64("soak.seed", 13, "chooses what the soak does")
	soakSteps = flag.Int("soak.steps", 120, "how much the soak does")
)

// asker asks without end, and leaves a stray process. It keeps the answers that it hears.
const asker = `setsid sleep 601 &
echo '{"type":"ready","agentId":"asker"}'
while
	printf '{"type":"interrupt","id":"%s","kind":"approve","request":"%s"}\n' $$-$((n += 1)) $$-$n
	read -r reply
do echo "$reply" >>"$HOME/heard"; done`

// A soak starts, answers and kills at random.
type soak struct {
	*machine
	random  *rand.Rand
	screens []*screentest.Operator
	// accepted has the outcome of each answer that a command took, by the prompt's text.
	accepted map[string]string
}

func TestKillingScreensAndEnginesAtRandom(t *testing.T) {
	s := &soak{machine: newMachine(t, project(t, "")), random: rand.New(rand.NewPCG(*soakSeed, 0)), accepted: map[string]string{}}
	s.Install("asker", asker)
	// One run and one screen last throughout, to show what leaks.
	s.startRun()
	engine, screen := s.engine(), s.Start("watch").See("wants")
	ofEngine, ofScreen := len(s.descriptors(engine)), len(s.descriptors(screen.Process().Pid))

	steps := []func(){
		s.startRun, s.openScreen, s.openScreen, s.answerTwice, s.answerTwice, s.answerTwice, s.pressKey, s.killScreen, s.killScreen,
		func() { s.killEngine(engine) },
		func() { s.killWhileAnswering(engine) },
	}
	for range *soakSteps {
		steps[s.random.IntN(len(steps))]()
	}
	for len(s.screens) > 0 {
		s.killScreen()
	}
	for len(s.running("__engine")) > 1 {
		s.killEngine(engine)
	}
	s.awaitDescriptors(engine, ofEngine)
	s.fanloft("stop", "--all")
	s.checkOutcomes()
	s.fanloft("prune", "--keep", "0", "--yes")
	s.awaitDescriptors(screen.Process().Pid, ofScreen)
	screen.HangUp()
	s.awaitNothingLeft()
}

// descriptors says what a process has open.
func (s *soak) descriptors(pid int) []string {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for i, link := range links {
		links[i], _ = os.Readlink(link)
	}
	return links
}

func (s *soak) awaitDescriptors(pid, most int) {
	s.t.Helper()
	defer func() {
		if s.t.Failed() {
			s.t.Logf("%s has open: %q", s.processes()[pid], s.descriptors(pid))
		}
	}()
	s.Until(fmt.Sprintf("a process to be back at %d descriptors", most), func() bool { return len(s.descriptors(pid)) <= most })
}

func (s *soak) startRun() {
	if len(s.running("__engine")) < 4 {
		s.fanloft("run", "--detach", "-p", "one", "-p", "two", "--", "asker")
	}
}

func (s *soak) openScreen() {
	if len(s.screens) < 3 {
		s.screens = append(s.screens, s.Start("watch"))
	}
}

// pressKey answers on a screen, unless its card changes at that moment.
func (s *soak) pressKey() {
	if len(s.screens) > 0 {
		s.screens[s.random.IntN(len(s.screens))].See("wants").Answer([]string{"y", "n"}[s.random.IntN(2)])
	}
}

func (s *soak) killScreen() {
	if len(s.screens) == 0 {
		return
	}
	i := s.random.IntN(len(s.screens))
	if s.random.IntN(2) == 0 {
		s.screens[i].HangUp()
	} else {
		signal(s.t, s.screens[i], syscall.SIGKILL)
	}
	s.screens = slices.Delete(s.screens, i, i+1)
}

func (s *soak) killEngine(spared int) {
	others := slices.DeleteFunc(s.running("__engine"), func(pid int) bool { return pid == spared })
	if len(others) > 0 {
		with := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM}[s.random.IntN(3)]
		_ = syscall.Kill(others[s.random.IntN(len(others))], with) // it may be ending already
	}
}

func (s *soak) answerTwice() { s.answer(func() {}) }

func (s *soak) killWhileAnswering(spared int) { s.answer(func() { s.killEngine(spared) }) }

// answer approves and denies each prompt at once, and meanwhile does something else.
func (s *soak) answer(meanwhile func()) {
	var answers sync.WaitGroup
	var mu sync.Mutex
	prompts := document[[]listedPrompt](s.machine, "inbox")
	s.random.Shuffle(len(prompts), func(i, j int) { prompts[i], prompts[j] = prompts[j], prompts[i] })
	for _, prompt := range prompts[:min(len(prompts), 3)] {
		for option, outcome := range map[string]string{"--approve": "approved", "--deny": "denied"} {
			answers.Go(func() {
				if s.Command("fanloft", "answer", prompt.ID, option).Run() != nil {
					return
				}
				mu.Lock()
				defer mu.Unlock()
				if s.accepted[prompt.Text] != "" {
					s.t.Errorf("%s took two answers", prompt.ID)
				}
				s.accepted[prompt.Text] = outcome
			})
		}
	}
	meanwhile()
	answers.Wait()
}

// checkOutcomes holds the runs' records against what the commands were told and
// what the agents heard.
func (s *soak) checkOutcomes() {
	recorded, runs := map[string]string{}, document[[]listedRun](s.machine, "ls")
	for _, run := range runs {
		if run.Status != "stopped" && run.Status != "interrupted" {
			s.t.Errorf("%s is %s", run.ID, run.Status)
		}
		for _, c := range document[shownRun](s.machine, "show", run.ID).Cases {
			for _, prompt := range c.Interrupts {
				if recorded[prompt.ID] != "" || !slices.Contains([]string{"approved", "denied", "withdrawn"}, prompt.Outcome) {
					s.t.Errorf("%s was %q, and then %q", prompt.ID, recorded[prompt.ID], prompt.Outcome)
				}
				recorded[prompt.ID] = prompt.Outcome
			}
		}
	}
	for text, outcome := range s.accepted {
		if recorded[text] != outcome {
			s.t.Errorf("%s was %s, but is recorded as %q", text, outcome, recorded[text])
		}
	}
	heard := map[string]bool{}
	for line := range strings.Lines(s.Read(filepath.Join(s.Home, "heard"))) {
		var reply screentest.Reply
		if err := json.Unmarshal([]byte(line), &reply); err != nil {
			s.t.Fatal(err)
		}
		if heard[reply.ID] || recorded[reply.ID] != map[string]string{"approve": "approved", "deny": "denied"}[reply.Type] {
			s.t.Errorf("an agent heard %s of a prompt that is recorded as %q; heard before: %t", line, recorded[reply.ID], heard[reply.ID])
		}
		heard[reply.ID] = true
	}
	s.t.Logf("%d runs, %d prompts, %d answers by command, %d heard", len(runs), len(recorded), len(s.accepted), len(heard))
	if len(heard) == 0 {
		s.t.Error("no answer reached an agent")
	}
}
