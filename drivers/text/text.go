// Package text drives one-shot programs that speak no protocol.
//
// The prompt goes to standard input or into one argument, standard output is
// the message, and the exit status is the outcome. Such a program cannot ask,
// so nothing that it does is approved or denied here.
package text

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// Driver runs the program that a case file names.
type Driver struct{}

// Describe implements [drivers.Driver].
func (Driver) Describe() drivers.Description {
	return drivers.Description{Name: "text", Title: "a one-shot program"}
}

// Start implements [drivers.Driver].
func (d Driver) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	switch {
	case spec.Command == "":
		return nil, errors.New("the text driver needs a `command`")
	case spec.Resume != "":
		return nil, fmt.Errorf("cannot resume: %w", drivers.ErrUnsupported)
	}
	command := stdio.Command(d.Describe(), spec)
	args, err := fill(command.Args, map[string]string{promptSlot: spec.Prompt, modelSlot: spec.Model})
	if err != nil {
		return nil, err
	}
	command.Args = args
	conn, err := stdio.Start(ctx, d.Describe(), spec.Host, command, sink)
	if err != nil {
		return nil, err
	}

	sink.Emit(drivers.Main, &drivers.Ready{})
	if spec.Model != "" && !slices.ContainsFunc(spec.Args, holds(modelSlot)) {
		sink.Emit(drivers.Main, &drivers.Notice{Warning: true, Text: "the program is not told the model, since args has no " + modelSlot})
	}
	if slices.ContainsFunc(spec.Args, holds(promptSlot)) {
		conn.CloseStdin("")
	} else {
		sink.Wire(drivers.ToAgent, strconv.AppendQuote(nil, spec.Prompt))
		conn.CloseStdin(spec.Prompt)
	}
	printed := false
	conn.ServeStream(func(stdout io.Reader) error {
		printed = stream(stdout, sink)
		return nil
	}, func(exit drivers.Exit, failure *drivers.Failure) {
		if !exit.Success() {
			sink.Emit(drivers.Main, failure)
			return
		}
		if !printed {
			sink.Emit(drivers.Main, &drivers.Notice{Warning: true, Text: "the program exited with code 0 and printed nothing; the case's log has its stderr"})
		}
		sink.Emit(drivers.Main, &drivers.Done{})
	})
	return session{conn}, nil
}

type session struct{ conn *stdio.Conn }

func (session) Answer(string, drivers.Answer) error { return drivers.ErrUnsupported }
func (session) Send(string) error                   { return drivers.ErrUnsupported }
func (session) Interrupt() error                    { return drivers.ErrUnsupported }
func (session) StopAgent(string) error              { return drivers.ErrUnsupported }
func (s session) Close()                            { s.conn.Close(0) }
