// Package e2b opens an E2B sandbox and runs programs in it.
//
// A sandbox has a short life, which is extended for as long as it is open, so
// one that we created ends by itself if we die. One that we attached to is
// never killed, and its life is never shortened.
package e2b

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	defaultDomain   = "e2b.app"
	defaultTemplate = "base"
	envdPort        = "49983"

	defaultLife       = 5 * time.Minute
	defaultReadyLimit = time.Minute
	probeLimit        = 5 * time.Second
	probeInterval     = 250 * time.Millisecond
	// queueLimit is how long a case waits for the plan to allow its sandbox.
	queueLimit = 30 * time.Minute
)

// oldestEnvd is the first daemon that can close a process's stdin.
var oldestEnvd = []int{0, 5, 2}

// Config says which sandbox to open. What is empty comes from the environment,
// or has a default.
type Config struct {
	APIKey, Domain, Template string
	// Attach is the id of a sandbox to use instead of a new one.
	Attach string

	// Life is how long the sandbox outlives us, in whole seconds.
	Life       time.Duration
	ReadyLimit time.Duration

	apiURL, envdURL string
}

func (c Config) withDefaults() Config {
	setting := func(given, variable, fallback string) string {
		return cmp.Or(strings.TrimSpace(given), strings.TrimSpace(os.Getenv(variable)), fallback)
	}
	// A domain from the case file outranks any address in the environment.
	if c.Domain == "" {
		c.apiURL, c.envdURL = setting("", "E2B_API_URL", ""), setting("", "E2B_SANDBOX_URL", "")
	}
	c.APIKey = setting(c.APIKey, "E2B_API_KEY", "")
	c.Domain = setting(c.Domain, "E2B_DOMAIN", defaultDomain)
	c.Template = setting(c.Template, "E2B_TEMPLATE", defaultTemplate)
	c.apiURL = cmp.Or(c.apiURL, "https://api."+c.Domain)
	c.Life, c.ReadyLimit = cmp.Or(c.Life, defaultLife), cmp.Or(c.ReadyLimit, defaultReadyLimit)
	return c
}

// description is the control plane's account of a sandbox.
type description struct {
	ID          string `json:"sandboxID"`
	EnvdVersion string `json:"envdVersion"`
	Token       string `json:"envdAccessToken"`
	Domain      string `json:"domain"`
}

func (c Config) envdOf(d description) string {
	return cmp.Or(c.envdURL, "https://"+envdPort+"-"+d.ID+"."+cmp.Or(d.Domain, c.Domain))
}

// A Sandbox is kept alive from [Open] until Close.
type Sandbox struct {
	config        Config
	id            string
	control, envd endpoint
	note          func(text string)

	release context.CancelFunc
	keeper  sync.WaitGroup
}

// Open creates a sandbox or attaches to one, and waits until it runs programs.
func Open(ctx context.Context, config Config, note func(text string)) (*Sandbox, error) {
	config = config.withDefaults()
	if config.APIKey == "" {
		return nil, errors.New("it needs an API key; set E2B_API_KEY")
	}
	client := newClient()
	s := &Sandbox{config: config, id: config.Attach, note: note}
	s.control = endpoint{client, config.apiURL, http.Header{"X-Api-Key": {config.APIKey}}, note}
	d, err := s.acquire(ctx)
	if err != nil {
		client.CloseIdleConnections()
		return nil, err
	}
	s.id = d.ID
	s.envd = endpoint{client, config.envdOf(d), http.Header{
		"E2b-Sandbox-Id": {d.ID}, "E2b-Sandbox-Port": {envdPort}, "X-Access-Token": {d.Token}, "Connect-Protocol-Version": {"1"},
	}, note}

	var lifetime context.Context
	lifetime, s.release = context.WithCancel(context.Background())
	s.keeper.Go(func() { s.keepAlive(lifetime) })
	if err = checkVersion(d.EnvdVersion); err == nil {
		err = s.awaitReady(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sandbox) acquire(ctx context.Context) (description, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, queueLimit, fmt.Errorf("gave up after %s", queueLimit))
	defer cancel()
	if s.config.Attach != "" {
		d, err := s.connect(ctx)
		if err != nil {
			return d, fmt.Errorf("cannot attach to the sandbox %s: %w", s.id, err)
		}
		return d, nil
	}
	type creation struct {
		Template string            `json:"templateID"`
		Timeout  int               `json:"timeout"`
		Metadata map[string]string `json:"metadata"`
		Secure   bool              `json:"secure"`
	}
	d, err := s.describe(ctx, request{
		path:   "/sandboxes",
		body:   creation{s.config.Template, int(s.config.Life.Seconds()), map[string]string{"createdBy": "fanloft"}, true},
		header: http.Header{"Idempotency-Key": {strings.ToLower(rand.Text())}},
		// To hang up now would leave a sandbox whose id we never learn.
		finish: true,
	})
	if err != nil {
		return d, fmt.Errorf("cannot create a sandbox from the template %q: %w", s.config.Template, err)
	}
	return d, nil
}

// connect only ever lengthens a sandbox's life, unlike the call that sets it.
func (s *Sandbox) connect(ctx context.Context) (description, error) {
	life := struct {
		Timeout int `json:"timeout"`
	}{int(s.config.Life.Seconds())}
	return s.describe(ctx, request{path: s.path() + "/connect", body: life})
}

func (s *Sandbox) path() string { return "/sandboxes/" + url.PathEscape(s.id) }

// describe falls back on the unversioned path, which is all that some
// self-hosted clusters have.
func (s *Sandbox) describe(ctx context.Context, r request) (d description, err error) {
	r.method, r.repeatable = http.MethodPost, true
	current := r
	current.path = "/v2" + r.path
	if err = s.control.call(ctx, current, &d); statusOf(err) == http.StatusNotFound {
		err = s.control.call(ctx, r, &d)
	}
	if statusOf(err) == http.StatusUnauthorized {
		return d, fmt.Errorf("%w; check the API key", err)
	} else if err == nil && d.ID == "" {
		return d, errors.New("the reply names no sandbox")
	}
	return d, err
}

func checkVersion(text string) error {
	version := make([]int, 3)
	if n, _ := fmt.Sscanf(text, "%d.%d.%d", &version[0], &version[1], &version[2]); n == 3 && slices.Compare(version, oldestEnvd) < 0 {
		return fmt.Errorf("the sandbox's envd %s cannot end a program's input; rebuild the template", text)
	}
	return nil
}

func (s *Sandbox) keepAlive(ctx context.Context) {
	ticks := time.NewTicker(s.config.Life / 5)
	defer ticks.Stop()
	for failing := false; ; {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		}
		_, err := s.connect(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.note(fmt.Sprintf("cannot extend the life of the sandbox %s: %v", s.id, err))
		}
		failing = err != nil
	}
}

func (s *Sandbox) awaitReady(ctx context.Context) error {
	began := time.Now()
	for attempt := 0; ctx.Err() == nil; attempt++ {
		err := s.probe(ctx)
		switch {
		case err == nil:
			s.note(fmt.Sprintf("the sandbox %s is ready after %s", s.id, time.Since(began).Round(100*time.Millisecond)))
			return nil
		case time.Since(began) > s.config.ReadyLimit:
			return fmt.Errorf("the sandbox %s was not ready within %s: %w; check the template", s.id, s.config.ReadyLimit, err)
		case attempt == 0:
			s.note(fmt.Sprintf("waiting for the sandbox %s to be ready", s.id))
		}
		pause(ctx, probeInterval)
	}
	return context.Cause(ctx)
}

func (s *Sandbox) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	p, err := s.Spawn(ctx, "true")
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { p.Stop(0) })()
	_, _ = io.Copy(io.Discard, io.MultiReader(p.Stdout(), p.Stderr()))
	if exit := p.Wait(); !exit.Success() {
		return fmt.Errorf("`true` ended with %s", exit)
	}
	return nil
}

// Close stops extending the sandbox's life, and kills it if Open created it.
func (s *Sandbox) Close() error {
	s.release()
	s.keeper.Wait()
	defer s.control.client.CloseIdleConnections()
	if s.config.Attach != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestLimit)
	defer cancel()
	err := s.control.call(ctx, request{method: http.MethodDelete, path: s.path(), repeatable: true}, nil)
	if err != nil && statusOf(err) != http.StatusNotFound {
		return fmt.Errorf("cannot kill the sandbox %s, which expires within %s: %w", s.id, s.config.Life, err)
	}
	return nil
}
