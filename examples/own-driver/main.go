// This program is fanloft with one more driver. Copy it into a module of your
// own, which requires github.com/fanloft/fanloft.
//
// The driver runs the prompt as a shell command, once the operator has approved it:
//
//	go run . run -a shell -p "uname -a"
package main

import (
	"context"
	"os"
	"strings"
	"sync"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/ui/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], shell{}))
}

type shell struct{}

var capabilities = drivers.Capabilities{Approvals: true, DenyReason: true}

func (shell) Describe() drivers.Description {
	return drivers.Description{Name: "shell", Title: "a shell", Program: "sh", Capabilities: capabilities}
}

func (shell) Start(_ context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	call := &drivers.ToolCall{ID: "1", Name: "sh", Action: drivers.Action{Kind: drivers.Run, Command: spec.Prompt}}
	sink.Emit(drivers.Main, &drivers.Ready{Capabilities: capabilities})
	sink.Emit(drivers.Main, call)
	sink.Emit(drivers.Main, &drivers.Prompt{ID: "1", Type: drivers.Approve, Call: call})
	s := &session{spec: spec, sink: sink}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

type session struct {
	spec    drivers.Spec
	sink    drivers.Sink
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Answer must not wait for the command.
func (s *session) Answer(_ string, answer drivers.Answer) error {
	if answer.Outcome == drivers.Approved {
		s.running.Go(s.run)
	} else {
		s.sink.Emit(drivers.Main, &drivers.Failure{Reason: "the command was denied"})
	}
	return nil
}

// run goes through the host, which ends all that the command starts.
func (s *session) run() {
	var output strings.Builder
	command := drivers.Command{Program: "sh", Args: []string{"-c", s.spec.Prompt}, Dir: s.spec.Dir}
	exit, err := host.Run(s.ctx, s.spec.Host, command, nil, &output, &output)
	failed := err != nil || !exit.Success()
	if s.sink.Emit(drivers.Main, &drivers.ToolResult{ID: "1", Failed: failed, Text: output.String()}); failed {
		s.sink.Emit(drivers.Main, &drivers.Failure{Reason: "the command failed"})
	} else {
		s.sink.Emit(drivers.Main, &drivers.Done{})
	}
}

func (*session) Send(string) error      { return drivers.ErrUnsupported }
func (*session) Interrupt() error       { return drivers.ErrUnsupported }
func (*session) StopAgent(string) error { return drivers.ErrUnsupported }

func (s *session) Close() {
	s.cancel()
	s.running.Wait()
}
