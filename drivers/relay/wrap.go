package relay

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// placeholder stands for the relay's URL in args and in the values of env.
const placeholder = "{relay}"

var (
	upstreamOption = drivers.Option{
		Name: "relay_upstream",
		Help: "The provider's base URL. Setting it counts tokens from the agent's HTTP traffic.",
	}
	envOption = drivers.Option{
		Name: "relay_env",
		Help: "The variable that gets the relay's URL. " + placeholder + " in args and env gets it too.",
	}
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// Wrap gives driver the options relay_upstream and relay_env. Where they are
// set, each session has a relay for as long as it lasts.
func Wrap(driver drivers.Driver) drivers.Driver { return wrapped{driver} }

type wrapped struct{ driver drivers.Driver }

func (w wrapped) Describe() drivers.Description {
	about := w.driver.Describe()
	about.Options = append(slices.Clip(about.Options), upstreamOption, envOption)
	return about
}

func (w wrapped) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	upstream := upstreamOption.In(spec.Config)
	if err := check(spec.Config); err != nil {
		return nil, err
	} else if upstream == "" {
		return w.driver.Start(ctx, spec, sink)
	}
	relay, err := listen(upstream, sink)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", upstreamOption.Name, err)
	}
	spec.Config = point(spec.Config, relay.URL())
	spec.Host = dialingHost{Host: spec.Host, port: relay.Port()}
	session, err := w.driver.Start(ctx, spec, meteredSink{sink})
	if err != nil {
		relay.Close()
		return nil, err
	}
	return relayedSession{Session: session, relay: relay}, nil
}

// check refuses half a setup, in which the relay would silently see nothing.
func check(config drivers.Config) error {
	upstream, variable := upstreamOption.In(config), envOption.In(config)
	pointed := variable != "" || slices.ContainsFunc(config.Args, func(arg string) bool { return strings.Contains(arg, placeholder) })
	for _, value := range config.Env {
		pointed = pointed || strings.Contains(value, placeholder)
	}
	switch {
	case variable != "" && !variableName.MatchString(variable):
		return fmt.Errorf("%s must be the name of a variable, such as OPENAI_BASE_URL", envOption.Name)
	case pointed && upstream == "":
		return fmt.Errorf("%s and %s need %s, the provider's base URL", envOption.Name, placeholder, upstreamOption.Name)
	case !pointed && upstream != "":
		return fmt.Errorf("the agent would bypass the relay; name its base URL variable in %s, or put %s in args or env", envOption.Name, placeholder)
	}
	return nil
}

// point returns a copy of config that leads the agent to url. Cases share the
// original.
func point(config drivers.Config, url string) drivers.Config {
	config.Args = slices.Clone(config.Args)
	for i, arg := range config.Args {
		config.Args[i] = strings.ReplaceAll(arg, placeholder, url)
	}
	env := map[string]string{}
	for name, value := range config.Env {
		env[name] = strings.ReplaceAll(value, placeholder, url)
	}
	if variable := envOption.In(config); variable != "" {
		env[variable] = url
	}
	config.Env = env
	return config
}

// A dialingHost tells its host that every command needs the relay's port.
type dialingHost struct {
	drivers.Host
	port int
}

func (h dialingHost) Start(ctx context.Context, command drivers.Command) (drivers.Process, error) {
	command.Dials = append(slices.Clip(command.Dials), h.port)
	return h.Host.Start(ctx, command)
}

// A meteredSink adds usage to what the session says it can report.
type meteredSink struct{ drivers.Sink }

func (s meteredSink) Emit(agentID string, body drivers.Body) {
	if ready, ok := body.(*drivers.Ready); ok {
		metered := *ready
		metered.Capabilities.Usage, body = true, &metered
	}
	s.Sink.Emit(agentID, body)
}

type relayedSession struct {
	drivers.Session
	relay *relay
}

func (s relayedSession) Configure(settings drivers.Settings) error {
	if session, ok := s.Session.(drivers.Configurable); ok {
		return session.Configure(settings)
	}
	return drivers.ErrUnsupported
}

func (s relayedSession) RunCommand(name, args string) error {
	if session, ok := s.Session.(drivers.CommandRunner); ok {
		return session.RunCommand(name, args)
	}
	return drivers.ErrUnsupported
}

func (s relayedSession) Close() {
	s.Session.Close()
	s.relay.Close()
}
