package builtin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// startPrinting starts a driver on a program that prints lines, with BULK made
// longer than a line may be, and then reads its input.
func startPrinting(t *testing.T, name, lines string) *drivertest.Sink {
	before, after, _ := strings.Cut(lines, "BULK")
	program := filepath.Join(t.TempDir(), "agent")
	script := fmt.Sprintf("#!/bin/sh\nprintf %%s '%s'; head -c %d /dev/zero | tr '\\0' x; echo '%s'; cat >/dev/null\n", before, stdio.MaxLine, after)
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	all, sink := builtin.All(), &drivertest.Sink{}
	driver := all[slices.IndexFunc(all, func(d drivers.Driver) bool { return d.Describe().Name == name })]
	session, err := driver.Start(t.Context(), drivers.Spec{
		Config: drivers.Config{Command: program}, Host: host.NewLocal(drivertest.Environ()), Dir: t.TempDir(),
	}, sink)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return sink
}

func TestAnOversizedRequestIsDenied(t *testing.T) {
	for _, test := range []struct{ driver, lines, denial string }{
		{"subprocess", `{"request":"BULK","type":"interrupt","kind":"approve","id":"r"}`, `{"type":"deny","id":"r"`},
		{"claude-code", `{"request":{"subtype":"can_use_tool","input":{"content":"BULK"}},"type":"control_request","request_id":"r"}`, `"subtype":"error","request_id":"r"`},
		{"acp", `{"id":1,"result":{"protocolVersion":1}}
{"id":2,"result":{"sessionId":"s"}}
{"params":{"toolCall":{"title":"BULK"},"options":[{"optionId":"no","kind":"reject_once"}]},"method":"session/request_permission","id":"r"}`, `"optionId":"no"`},
	} {
		t.Run(test.driver, func(t *testing.T) {
			sink := startPrinting(t, test.driver, test.lines)
			sink.Until(t, "the denial", func() bool {
				return slices.ContainsFunc(sink.Traffic(), func(line string) bool { return line[0] == byte(drivers.ToAgent) && strings.Contains(line, test.denial) })
			})
			notices := drivertest.All[*drivers.Notice](sink)
			if len(notices) != 1 || *notices[0] != *stdio.ClippedNotice() || len(drivertest.All[*drivers.Prompt](sink)) > 0 {
				t.Errorf("want one notice and no prompt, got:\n%s", sink)
			}
		})
	}
}

func TestOversizedProgressIsClippedAndTheCaseGoesOn(t *testing.T) {
	sink := startPrinting(t, "subprocess", `{"type":"ready","agentId":"a"}
{"payload":{"text":"BULK"},"type":"progress","id":"","kind":"agent-message"}
{"type":"done"}`)
	drivertest.Await[*drivers.Done](t, sink)
	if !strings.HasSuffix(sink.Said(drivers.Main), "x… [clipped]") || len(drivertest.All[*drivers.Notice](sink)) != 1 {
		t.Errorf("got:\n%s", sink)
	}
}
