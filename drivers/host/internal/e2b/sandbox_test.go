package e2b_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers/host/internal/e2b"
	"github.com/fanloft/fanloft/drivers/host/internal/e2b/e2btest"
)

func open(t *testing.T, config e2b.Config) (sandbox *e2b.Sandbox, notes string) {
	t.Helper()
	sandbox, err := e2b.Open(t.Context(), config, func(text string) { notes += text + "\n" })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { sandbox.Close() })
	return sandbox, notes
}

func TestOpenWaitsOutADifficultService(t *testing.T) {
	for note, options := range map[string]e2btest.Options{
		"slow down":   {Throttle: 4},
		"waiting for": {Unready: 2},
		"is ready":    {Legacy: true},
	} {
		t.Run(note, func(t *testing.T) {
			server := e2btest.New(t, options)
			sandbox, notes := open(t, e2b.Config{Template: "agents"})
			if strings.Count(notes, note) != 1 || len(server.Sandboxes()) != 1 {
				t.Errorf("got the sandboxes %v and the notes %q", server.Sandboxes(), notes)
			}
			p, err := sandbox.Spawn(t.Context(), "env")
			if err != nil {
				t.Fatal(err)
			}
			if env, _ := io.ReadAll(p.Stdout()); !p.Wait().Success() || !strings.Contains(string(env), "TEMPLATE=agents") {
				t.Errorf("got %s and %q", p.Wait(), env)
			}
			if err := sandbox.Close(); err != nil || len(server.Sandboxes()) > 0 {
				t.Errorf("Close gave %v and left %v", err, server.Sandboxes())
			}
		})
	}
}

func TestAFailedOpenLeavesNoSandbox(t *testing.T) {
	for want, tc := range map[string]struct {
		options e2btest.Options
		config  e2b.Config
	}{
		"check the API key":         {config: e2b.Config{APIKey: "wrong"}},
		"template 'typo' not found": {config: e2b.Config{Template: "typo"}},
		"cannot attach":             {config: e2b.Config{Attach: "no/such"}},
		"rebuild the template":      {options: e2btest.Options{Envd: "0.4.10"}},
		"not ready within 1ms":      {e2btest.Options{Unready: 1000}, e2b.Config{ReadyLimit: time.Millisecond}},
	} {
		t.Run(want, func(t *testing.T) {
			server := e2btest.New(t, tc.options)
			_, err := e2b.Open(t.Context(), tc.config, func(string) {})
			if err == nil || !strings.Contains(err.Error(), want) || len(server.Sandboxes()) > 0 {
				t.Errorf("got %v and the sandboxes %v", err, server.Sandboxes())
			}
		})
	}
}

func TestAStopWhileWaitingLeavesNoSandbox(t *testing.T) {
	for _, options := range []e2btest.Options{{Throttle: 1000}, {Unready: 1000}} {
		server := e2btest.New(t, options)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := e2b.Open(ctx, e2b.Config{}, func(string) { cancel() })
		if !errors.Is(err, context.Canceled) || len(server.Sandboxes()) > 0 {
			t.Errorf("%+v: got %v and the sandboxes %v", options, err, server.Sandboxes())
		}
	}
}

func TestASandboxOutlivesItsFirstLifeWhileHeld(t *testing.T) {
	server := e2btest.New(t, e2btest.Options{})
	open(t, e2b.Config{Life: 3 * time.Second})
	id := server.Sandboxes()[0]
	for first := server.Expiry(id); !server.Expiry(id).After(first.Add(3 * time.Second)); time.Sleep(20 * time.Millisecond) {
		if server.Expiry(id).IsZero() {
			t.Fatal("the sandbox expired")
		}
	}
}

func TestAttachingNeitherKillsNorShortens(t *testing.T) {
	server := e2btest.New(t, e2btest.Options{})
	open(t, e2b.Config{Life: time.Hour})
	id := server.Sandboxes()[0]
	expiry := server.Expiry(id)
	guest, _ := open(t, e2b.Config{Attach: id})
	if err := guest.Close(); err != nil || !server.Expiry(id).Equal(expiry) {
		t.Errorf("got %v, and an expiry of %v instead of %v", err, server.Expiry(id), expiry)
	}
}

func TestStopKillsAProgram(t *testing.T) {
	e2btest.New(t, e2btest.Options{})
	sandbox, _ := open(t, e2b.Config{})
	p, err := sandbox.Spawn(t.Context(), "yes")
	if err != nil {
		t.Fatal(err)
	}
	if p.Stop(0); p.Wait().Signal != "killed" {
		t.Errorf("got %s", p.Wait())
	}
}
