package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/journal"
)

const (
	teardownTimeout = 5 * time.Minute
	// commandOutputLimit is how much of one command's output is kept, in bytes.
	commandOutputLimit = 1 << 20
)

// An execTarget is a folder on a host, with the variables that commands get there.
type execTarget struct {
	host drivers.Host
	dir  string
	env  []string
}

// setUp runs commands until one fails.
func (r *Runner) setUp(ctx context.Context, index int, at execTarget, commands []string) error {
	for _, command := range commands {
		if err := r.runShell(ctx, index, at, "setup", command); err != nil {
			return err
		}
	}
	return nil
}

// tearDown runs every command, whatever became of the others or of the case.
func (r *Runner) tearDown(ctx context.Context, index int, at execTarget, commands []string) {
	ctx, cancel := context.WithTimeout(ctx, teardownTimeout)
	defer cancel()
	for _, command := range commands {
		if err := r.runShell(ctx, index, at, "teardown", command); err != nil {
			r.note(index, &drivers.Notice{Warning: true, Text: err.Error()})
		}
	}
}

// runShell runs one shell command, with its output in the stream.
func (r *Runner) runShell(ctx context.Context, index int, at execTarget, phase, command string) error {
	output := &commandOutput{r: r, index: index, id: fmt.Sprintf("fanloft-%s-%d", phase, r.setupCommands.Add(1))}
	r.note(index, &journal.SetupCommand{ID: output.id, Phase: phase, Command: command})

	exit, err := host.Run(ctx, at.host, drivers.Command{Program: "sh", Args: []string{"-c", command}, Dir: at.dir, Env: at.env}, nil, output, output)
	if err == nil && !exit.Success() {
		err = fmt.Errorf("%s", exit)
	}
	r.note(index, &drivers.ToolResult{ID: output.id, Failed: err != nil, Text: string(output.tail)})
	if err != nil {
		return fmt.Errorf("%s failed (%w): %s", phase, err, command)
	}
	return nil
}

// commandOutput streams the start of the output, and keeps its end for the result.
type commandOutput struct {
	r       *Runner
	index   int
	id      string
	written int
	tail    []byte
}

func (o *commandOutput) Write(data []byte) (int, error) {
	if o.written += len(data); o.written <= commandOutputLimit {
		o.r.note(o.index, &drivers.ToolOutput{ID: o.id, Text: string(data)})
	}
	o.tail = append(o.tail, data...)
	o.tail = o.tail[max(len(o.tail)-commandOutputLimit, 0):]
	return len(data), nil
}
