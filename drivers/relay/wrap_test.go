package relay_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude"
	"github.com/fanloft/fanloft/drivers/codex"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/relay"
	"github.com/fanloft/fanloft/drivers/text"
)

// A refusingHost keeps the command and starts nothing.
type refusingHost struct{ command drivers.Command }

func (h *refusingHost) Start(_ context.Context, command drivers.Command) (drivers.Process, error) {
	h.command = command
	return nil, errors.New("refused")
}

func launch(t *testing.T, config drivers.Config) (drivers.Command, error) {
	h := &refusingHost{}
	config.Command = "agent"
	_, err := relay.Wrap(text.Driver{}).Start(t.Context(), drivers.Spec{Config: config, Host: h}, &drivertest.Sink{})
	return h.command, err
}

func TestWrapPointsTheAgentAtTheRelay(t *testing.T) {
	config := drivers.Config{
		Args: []string{"--url={relay}/v1"}, Env: map[string]string{"A": "{relay}"},
		Options: map[string]string{"relay_upstream": "http://model.invalid", "relay_env": "B"},
	}
	command, _ := launch(t, config)
	if len(command.Dials) != 1 {
		t.Fatalf("got %+v, want one port", command)
	}
	url := fmt.Sprint("http://127.0.0.1:", command.Dials[0])
	if got, want := slices.Concat(command.Args, command.Env), []string{"--url=" + url + "/v1", "A=" + url, "B=" + url}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if config.Args[0] != "--url={relay}/v1" || !maps.Equal(config.Env, map[string]string{"A": "{relay}"}) {
		t.Errorf("the shared config became %+v", config)
	}
}

func TestWrapIsOffByDefault(t *testing.T) {
	if command, _ := launch(t, drivers.Config{}); command.Program != "agent" || len(command.Dials)+len(command.Env) > 0 {
		t.Errorf("got %+v", command)
	}
}

func TestWrapRefusesBadSettings(t *testing.T) {
	for _, c := range []struct{ upstream, variable, want string }{
		{"http://model.invalid", "", "would bypass the relay"},
		{"", "URL", "need relay_upstream"},
		{"http://model.invalid", "$URL", "name of a variable"},
		{"model.invalid/v1", "URL", "must be a URL"},
		{"https://me:hunter2@model.invalid", "URL", "no user name or password"},
	} {
		_, err := launch(t, drivers.Config{Options: map[string]string{"relay_upstream": c.upstream, "relay_env": c.variable}})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

// finishRelayed runs a real agent behind the relay, and checks the count.
func finishRelayed(t *testing.T, driver drivers.Driver, agent drivertest.Agent, script drivertest.Script, adjust func(*drivers.Spec)) *drivertest.Run {
	subject := drivertest.Subject{Driver: relay.Wrap(driver), Agent: agent, Host: host.NewLocal(drivertest.Environ()), Adjust: adjust}
	r := drivertest.Start(t, subject, script)
	r.Finish(drivertest.ApproveAll)

	var relayed drivers.Usage
	for _, spend := range drivertest.Of[*drivers.Spend](r.Sink, drivers.Main) {
		if spend.Relayed {
			relayed = relayed.Plus(spend.Usage)
		}
	}
	if billed := r.Model.Billed(); relayed != billed || billed.CacheRead == 0 {
		t.Errorf("the relay counted %+v, and the model billed %+v", relayed, billed)
	}
	if _, ready := drivertest.Await[*drivers.Ready](t, r.Sink); !ready.Capabilities.Usage {
		t.Error("the session does not say that it reports usage")
	}
	return r
}

func TestInFrontOfClaudeCode(t *testing.T) {
	script := drivertest.FanOut(drivertest.ClaudeCode)
	first := &script[drivertest.MainMarker][0]
	first.Status, first.Refusals, first.Header = http.StatusTooManyRequests, 1, http.Header{"Retry-After": {"1"}}
	r := finishRelayed(t, claude.Driver{}, drivertest.ClaudeCode, script, func(spec *drivers.Spec) {
		spec.Options = map[string]string{"relay_upstream": spec.Env["ANTHROPIC_BASE_URL"], "relay_env": "ANTHROPIC_BASE_URL"}
	})
	if !strings.Contains(r.String(), "rate limited, retry in 1 s") {
		t.Error("the rate limit did not show")
	}
}

func TestInFrontOfCodex(t *testing.T) {
	agent := drivertest.Codex
	agent.Configure = func(url, home string) (drivers.Config, map[string]string) {
		config, files := drivertest.Codex.Configure(url, home)
		config.Args = []string{"-c", "model_providers.scripted.base_url={relay}/v1"}
		config.Options = map[string]string{"relay_upstream": url}
		return config, files
	}
	finishRelayed(t, codex.Driver{}, agent, drivertest.FanOut(agent), nil)
}

func TestInFrontOfQwenAsOneShot(t *testing.T) {
	script := drivertest.Script{drivertest.MainMarker: {{Text: "Counted.", Usage: drivers.Usage{Input: 100, Output: 20, CacheRead: 3}}}}
	r := finishRelayed(t, text.Driver{}, drivertest.Qwen, script, func(spec *drivers.Spec) {
		spec.Command = "qwen"
		spec.Options = map[string]string{"relay_upstream": spec.Env["OPENAI_BASE_URL"], "relay_env": "OPENAI_BASE_URL"}
	})
	if said := r.Said(drivers.Main); said != "Counted." {
		t.Errorf("got %q", said)
	}
}
