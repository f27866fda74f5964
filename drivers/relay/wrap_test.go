package relay_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude"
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

func TestInFrontOfRealAgents(t *testing.T) {
	for _, c := range []struct {
		name     string
		driver   drivers.Driver
		agent    drivertest.Agent
		variable string
	}{
		{"claude-code", claude.Driver{}, drivertest.ClaudeCode, "ANTHROPIC_BASE_URL"},
	} {
		t.Run(c.name, func(t *testing.T) {
			script := drivertest.FanOut(c.agent)
			first := &script[drivertest.MainMarker][0]
			first.Status, first.Refusals, first.Header = 429, 1, map[string][]string{"Retry-After": {"1"}}
			r := drivertest.Start(t, drivertest.Subject{
				Driver: relay.Wrap(c.driver), Agent: c.agent, Host: host.NewLocal(drivertest.Environ()),
				Adjust: func(spec *drivers.Spec) {
					spec.Options = map[string]string{"relay_upstream": spec.Env[c.variable], "relay_env": c.variable}
				},
			}, script)
			r.Finish(drivertest.ApproveAll)

			var relayed drivers.Usage
			for _, spend := range drivertest.Of[*drivers.Spend](r.Sink, drivers.Main) {
				if spend.Relayed {
					relayed = relayed.Plus(spend.Usage)
				}
			}
			if billed := r.Model.Billed(); relayed != billed || !r.Exists("beta.txt") {
				t.Errorf("the relay counted %+v, and the model billed %+v", relayed, billed)
			}
			if !strings.Contains(r.String(), "rate limited, retry in 1 s") {
				t.Error("the rate limit did not show")
			}
		})
	}
}
