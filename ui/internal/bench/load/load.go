// Package load is a made-up agent that speaks lux-jsonl as fast as it is told to,
// and a made-up history of sessions.
package load

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A Load is what one agent does.
type Load struct {
	// Events are shared out among the main agent and its Subagents, at Rate a
	// second or else flat out.
	Events, Subagents, Rate int
	// Prompts follow the events, one at a time. Each waits for its approval,
	// unless there is a Patience after which it is withdrawn.
	Prompts  int
	Patience time.Duration
	// Reports is the folder that gets the agent's [Report].
	Reports string
	// Hold is a file. While it is locked, the agent stays silent and does not end.
	Hold string
	// ACP makes it an agent to converse with instead, which answers each message with a line.
	ACP bool
}

func (l *Load) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("loadagent", flag.ExitOnError)
	flags.IntVar(&l.Events, "events", l.Events, "how many messages, calls, results and usage events to send")
	flags.IntVar(&l.Subagents, "subagents", l.Subagents, "how many subagents share them")
	flags.IntVar(&l.Rate, "rate", l.Rate, "events a second, or 0 for flat out")
	flags.IntVar(&l.Prompts, "prompts", l.Prompts, "how many approvals to ask for afterwards")
	flags.DurationVar(&l.Patience, "patience", l.Patience, "withdraw each prompt after this long")
	flags.StringVar(&l.Reports, "reports", l.Reports, "write a report into this `folder`")
	flags.StringVar(&l.Hold, "hold", l.Hold, "do not end while this `file` is locked")
	flags.BoolVar(&l.ACP, "acp", l.ACP, "converse in ACP")
	return flags
}

// Args returns the arguments that [Parse] turns back into l.
func (l Load) Args() (args []string) {
	l.flags().VisitAll(func(f *flag.Flag) { args = append(args, "-"+f.Name+"="+f.Value.String()) })
	return args
}

// Parse reads a command line, and exits if it is wrong.
func Parse(args []string) (l Load) {
	_ = l.flags().Parse(args)
	return l
}

// A Report is what an agent has measured of itself, once its work is sent.
type Report struct {
	CPU        time.Duration
	RoundTrips []time.Duration
}

// Stamp precedes, in each prompt, the Unix microsecond at which it was written.
const Stamp = "-written="

// Play is the agent's whole life.
func (l Load) Play(stdin io.Reader, stdout io.Writer) error {
	if l.ACP {
		return converse(stdin, stdout)
	}
	s, replies := newScript(stdout, l.Subagents), bufio.NewReader(stdin)
	s.begin()
	started := time.Now()
	for i := range l.Events {
		if l.Rate > 0 {
			s.out.Flush()
			time.Sleep(time.Until(started.Add(time.Duration(i+1) * time.Second / time.Duration(l.Rate))))
		}
		if err := s.work(i, l.Events); err != nil {
			return err
		}
	}
	s.out.Flush()

	var report Report
	for n := range l.Prompts {
		asked := s.ask(n)
		if l.Patience > 0 {
			time.Sleep(l.Patience)
			s.withdraw(n)
			time.Sleep(l.Patience * time.Duration(s.dice.IntN(100)) / 100)
			continue
		}
		line, err := replies.ReadBytes('\n')
		report.RoundTrips = append(report.RoundTrips, time.Since(asked))
		var reply struct{ Type string }
		if err != nil || json.Unmarshal(line, &reply) != nil || reply.Type != "approve" {
			return fmt.Errorf("prompt %d was not approved, but got %q", n, line)
		}
	}
	if err := l.file(report); err != nil {
		return err
	}
	if hold, err := os.Open(l.Hold); err == nil {
		_ = syscall.Flock(int(hold.Fd()), syscall.LOCK_SH)
		hold.Close()
	}
	return s.end()
}

func (l Load) file(report Report) error {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil || l.Reports == "" {
		return err
	}
	report.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	data, _ := json.Marshal(report)
	return os.WriteFile(filepath.Join(l.Reports, fmt.Sprint(os.Getpid())), data, 0o600)
}
