package drivertest_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

type Parrot struct{}

func (Parrot) Describe() drivers.Description {
	return drivers.Description{Name: "parrot", Title: "Parrot", Program: "parrot"}
}

func (p Parrot) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	conn, err := stdio.Start(ctx, p.Describe(), spec.Host, stdio.Command(p.Describe(), spec), sink)
	if err != nil {
		return nil, err
	}
	sink.Emit(drivers.Main, &drivers.Ready{})
	conn.Send(spec.Prompt)
	conn.Serve(func(line []byte) {
		switch verb, text, _ := strings.Cut(string(line), " "); verb {
		case "say":
			sink.Emit(drivers.Main, &drivers.Message{Text: text})
		case "done":
			sink.Emit(drivers.Main, &drivers.Done{})
		default:
			conn.Stray(line)
		}
	}, nil) // With no exit function, an exit before Close is a Failure.
	return session{conn}, nil
}

type session struct{ conn *stdio.Conn }

func (session) Answer(string, drivers.Answer) error { return drivers.ErrUnsupported }
func (session) Send(string) error                   { return drivers.ErrUnsupported }
func (session) Interrupt() error                    { return drivers.ErrUnsupported }
func (session) StopAgent(string) error              { return drivers.ErrUnsupported }
func (s session) Close()                            { s.conn.Close(0) }

func TestParrot(t *testing.T) {
	drivertest.Conform(t, drivertest.Subject{
		Driver: Parrot{},
		Agent:  parrotAgent,
		Host:   host.NewLocal(drivertest.Environ()),
	})
}

var parrotAgent = drivertest.Agent{Program: "sh", Play: func(script drivertest.Script) drivers.Config {
	turn, program := script[drivertest.MainMarker][0], `echo "say $0"; echo done; cat >/dev/null`
	if turn.Hold != nil {
		program = "cat >/dev/null"
	}
	return drivers.Config{Command: "sh", Args: []string{"-c", program, turn.Text}}
}}

func TestOwnStory(t *testing.T) {
	subject := standIn()
	r := drivertest.Start(t, subject, drivertest.Script{
		"@@main": {
			{Text: "Looking.", Tools: []drivertest.Tool{subject.Agent.Shell("echo hi | tee hi.txt")}},
			{Text: "Finished.", Usage: drivers.Usage{Input: 100, Output: 20}},
		},
	})
	r.Finish(drivertest.ApproveAll)
	if !r.Exists("hi.txt") || r.Spent(drivers.Main).Total() != 120 {
		t.Error("want the file, for 120 tokens")
	}
}

func TestManualQuotesCompiledCode(t *testing.T) {
	manual, err := os.ReadFile("../../docs/drivers.md")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("example_test.go")
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile("../../examples/own-driver/main.go")
	if err != nil {
		t.Fatal(err)
	}
	source = append(source, program...)
	squeeze := func(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }
	blocks := regexp.MustCompile("(?s)```go(.*?)```").FindAllSubmatch(manual, -1)
	if len(blocks) == 0 {
		t.Error("the manual has no example")
	}
	for _, block := range blocks {
		if !strings.Contains(squeeze(source), squeeze(block[1])) {
			t.Errorf("this example is not compiled here:%s", block[1])
		}
	}
}
