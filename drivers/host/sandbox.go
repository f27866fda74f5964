package host

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"github.com/fanloft/fanloft/drivers/host/internal/e2b"
)

const (
	setupLimit     = 30 * time.Minute
	maxSetupScript = 16 << 20
)

func (m *Machine) openSandbox(ctx context.Context) error {
	// Read first, so that no sandbox is created for a misspelt path.
	script, err := readSetupScript(m.config.SetupScript)
	if err != nil {
		return fmt.Errorf("cannot read the setup script: %w", err)
	}
	c := m.config
	if m.sandbox, err = e2b.Open(ctx, e2b.Config{APIKey: c.APIKey, Domain: c.Domain, Template: c.Template, Attach: c.Sandbox}, m.note); err != nil {
		return err
	}
	if err := m.makeDir(ctx, cmp.Or(c.Dir, ".")); err != nil || c.SetupScript == "" {
		return err
	}
	if err := m.runSetup(ctx, script); err != nil {
		return fmt.Errorf("the setup script %s failed: %w", c.SetupScript, err)
	}
	return nil
}

func readSetupScript(name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	script, err := io.ReadAll(io.LimitReader(f, maxSetupScript+1))
	if len(script) > maxSetupScript {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxSetupScript>>20)
	}
	// A BOM or CRLF would spoil the #! line and every command.
	script = bytes.TrimPrefix(script, []byte("\ufeff"))
	if first, _, _ := bytes.Cut(script, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		script = bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n"))
	}
	return script, err
}

// runSetup runs the script as a program, so that its #! line applies.
func (m *Machine) runSetup(ctx context.Context, script []byte) error {
	const run = `cat >"$1" && chmod 700 "$1" && "$1" </dev/null 2>&1; status=$?; rm -f "$1"; exit $status`
	command := shellCommand(run, path.Join(m.dir, "setup"))
	command.Dir = path.Dir(m.dir)
	ctx, cancel := context.WithTimeoutCause(ctx, setupLimit, fmt.Errorf("it ran for more than %s", setupLimit))
	defer cancel()
	return pipe(func(output io.Writer) error {
		exit, err := Run(ctx, m, command, bytes.NewReader(script), output, output)
		if err == nil && !exit.Success() {
			err = errors.New(exit.String())
		}
		return err
	}, func(output io.Reader) error {
		// A line longer than the buffer comes in pieces.
		lines := bufio.NewReader(output)
		for line, _, err := lines.ReadLine(); err == nil; line, _, err = lines.ReadLine() {
			m.note(string(line))
		}
		return nil
	})
}
