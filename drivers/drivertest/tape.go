package drivertest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
)

// A Tape is a file that keeps a session's standard input and output.
type Tape struct {
	Path string
	// Omit names JSON members that are left out wherever the agent sends them,
	// such as its catalogue of tools.
	Omit []string
	// Skip, if set, leaves out the agent's lines that match.
	Skip *regexp.Regexp
}

// A tape has one of these on each line.
const (
	tapeStart     = "start" // a process begins
	tapeToAgent   = "> "
	tapeFromAgent = "< "
	tapeClose     = "close" // the driver closes its input
	tapeStop      = "stop"  // the driver stops it
	tapeExit      = "exit " // it ends, with a code
)

// What a tape says in place of this machine's folders and ports.
const (
	tapeDir       = "/workspace"
	tapeRunDir    = "/run/case"
	tapeArtifacts = "/run/artifacts"
	tapeHome      = "/home/user"
	tapeURL       = "http://model.invalid"
)

// Start is like the function [Start], but the tape takes the agent's place, so
// the test needs nothing installed and the Run has no Model. The test fails
// unless the driver writes the lines that it wrote when the tape was made.
//
// If FANLOFT_RECORD is set, the real agent runs and the tape is made anew.
func (tape Tape) Start(t testing.TB, subject Subject, script Script) *Run {
	t.Helper()
	if os.Getenv("FANLOFT_RECORD") != "" {
		return tape.record(t, subject, script)
	}
	return tape.play(t, subject, script)
}

func (tape Tape) record(t testing.TB, subject Subject, script Script) *Run {
	t.Helper()
	host := &recorder{Host: subject.Host}
	subject.Host = host
	r := prepare(t, subject, script)
	t.Cleanup(func() {
		if !t.Failed() {
			must(t, os.MkdirAll(filepath.Dir(tape.Path), 0o755))
			must(t, os.WriteFile(tape.Path, []byte(tape.edit(host.takes, r.anonymizer())), 0o644))
		}
	})
	return r.launch(subject)
}

func (r *Run) anonymizer() *strings.Replacer {
	names := map[string]string{
		r.Spec.Dir: tapeDir, r.Spec.RunDir: tapeRunDir, r.Spec.ArtifactsDir: tapeArtifacts, r.Spec.Env["HOME"]: tapeHome,
	}
	// Agents also name folders of their own after the workspace.
	names[regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(r.Spec.Dir, "-")] = "-workspace"
	if r.Model != nil {
		names[r.Model.URL] = tapeURL
	}
	if name, err := os.Hostname(); err == nil {
		names[`"`+name+`"`] = `"host"`
	}
	delete(names, "")
	var pairs []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(names))) { // A path before its prefixes.
		pairs = append(pairs, name, names[name])
	}
	return strings.NewReplacer(pairs...)
}

var installFolder = regexp.MustCompile(`/[\w./-]*?/node_modules/`)

func (tape Tape) edit(takes []*take, anonymizer *strings.Replacer) string {
	var text strings.Builder
	for _, take := range takes {
		for _, line := range take.lines {
			line = installFolder.ReplaceAllString(anonymizer.Replace(line), "/node_modules/")
			if message, ok := strings.CutPrefix(line, tapeFromAgent); ok {
				if tape.Skip != nil && tape.Skip.MatchString(message) {
					continue
				}
				line = tapeFromAgent + string(omit(jsontext.Value(message), tape.Omit))
			}
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

// omit removes members at any depth. What is not JSON stays as it is.
func omit(value jsontext.Value, names []string) jsontext.Value {
	if len(names) == 0 {
		return value
	}
	var pruned any
	var members map[string]jsontext.Value
	var elements []jsontext.Value
	switch {
	case value.Kind() == '{' && json.Unmarshal(value, &members) == nil:
		maps.DeleteFunc(members, func(name string, _ jsontext.Value) bool { return slices.Contains(names, name) })
		for name, member := range members {
			members[name] = omit(member, names)
		}
		pruned = members
	case value.Kind() == '[' && json.Unmarshal(value, &elements) == nil:
		for i, element := range elements {
			elements[i] = omit(element, names)
		}
		pruned = elements
	default:
		return value
	}
	encoded, _ := json.Marshal(pruned, json.Deterministic(true)) // It was just decoded.
	return encoded
}

// A recorder is a host that makes a take of each process.
type recorder struct {
	drivers.Host

	mu    sync.Mutex
	takes []*take
}

func (h *recorder) Start(ctx context.Context, command drivers.Command) (drivers.Process, error) {
	process, err := h.Host.Start(ctx, command)
	if err != nil {
		return nil, err
	}
	t := &take{Process: process, lines: []string{tapeStart}}
	t.in, t.out = track{take: t, prefix: tapeToAgent}, track{take: t, prefix: tapeFromAgent}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.takes = append(h.takes, t)
	return t, nil
}

// A take is a process that is being recorded. A line is noted before it is
// passed on, so that causes come before their effects.
type take struct {
	drivers.Process
	in, out track

	mu    sync.Mutex
	lines []string
	over  bool
}

func (t *take) note(line string, last bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.over {
		t.lines, t.over = append(t.lines, line), last
	}
}

func (t *take) Stdin() io.WriteCloser { return takeInput{t} }
func (t *take) Stdout() io.Reader     { return io.TeeReader(t.Process.Stdout(), &t.out) }

func (t *take) Wait() drivers.Exit {
	exit := t.Process.Wait()
	t.note(fmt.Sprint(tapeExit, exit.Code), true)
	return exit
}

func (t *take) Stop(grace time.Duration) {
	t.note(tapeStop, true)
	t.Process.Stop(grace)
}

type takeInput struct{ *take }

func (t takeInput) Write(p []byte) (int, error) {
	return io.MultiWriter(&t.in, t.Process.Stdin()).Write(p)
}

func (t takeInput) Close() error {
	t.note(tapeClose, false)
	return t.Process.Stdin().Close()
}

// A track notes the lines of one direction.
type track struct {
	take   *take
	prefix string
	lines  lineBuffer
}

func (t *track) Write(p []byte) (int, error) {
	for _, line := range t.lines.add(p) {
		t.take.note(t.prefix+line, false)
	}
	return len(p), nil
}

// A lineBuffer holds the start of a line until its end arrives.
type lineBuffer []byte

func (b *lineBuffer) add(p []byte) (whole []string) {
	for piece := range bytes.Lines(p) {
		if *b = append(*b, piece...); piece[len(piece)-1] == '\n' {
			whole, *b = append(whole, strings.TrimRight(string(*b), "\r\n")), (*b)[:0]
		}
	}
	return whole
}
