package native_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/fanloft/fanloft/drivers"
	driver "github.com/fanloft/fanloft/drivers/codex"
	"github.com/fanloft/fanloft/drivers/codex/codextest"
	codex "github.com/fanloft/fanloft/drivers/codex/native"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/expect"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// These tests run the real interactive Codex against the scripted model.

// A terminal shows one `codex`.
type terminal struct {
	t   *testing.T
	cmd *exec.Cmd
	pty *os.File

	mu     sync.Mutex
	screen *vt.Emulator
}

func startCodex(t *testing.T, project string, environ []string, args ...string) *terminal {
	term := &terminal{t: t, cmd: exec.CommandContext(t.Context(), "codex", args...), screen: vt.NewEmulator(120, 50)}
	term.cmd.Dir, term.cmd.Env = project, environ
	term.cmd.Cancel = func() error { return syscall.Kill(-term.cmd.Process.Pid, syscall.SIGKILL) }
	var err error
	term.pty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Cols: 120, Rows: 50})
	expect.NoError(t, err)
	go func() { _, _ = io.Copy(term.pty, term.screen) }() // the replies to its queries
	go func() { _, _ = io.Copy(term, term.pty) }()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the terminal:\n%s", term.text())
		}
		_ = term.cmd.Wait() // It was killed.
		term.pty.Close()
	})
	return term
}

func (term *terminal) Write(output []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.Write(output)
}

func (term *terminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

func (term *terminal) await(text string) {
	term.t.Helper()
	until(term.t, "the terminal to show "+text, func() bool { return strings.Contains(term.text(), text) })
}

// pressUntil repeats a key, since Codex drops those that come while it is busy or that follow others closely.
func (term *terminal) pressUntil(key, what string, holds func() bool) {
	term.t.Helper()
	var pressed time.Time
	until(term.t, what, func() bool {
		if holds() {
			return true
		} else if time.Since(pressed) > time.Second {
			_, err := term.pty.WriteString(key)
			expect.NoError(term.t, err)
			pressed = time.Now()
		}
		return false
	})
}

func (term *terminal) enter(text string, taken func() bool) {
	term.t.Helper()
	paste := "\x15\x1b[200~" + text + " \x1b[201~" // Ctrl+U first, so that it can be repeated
	term.pressUntil(paste, text+" to show", func() bool { return strings.Contains(term.text(), "› "+text) })
	term.pressUntil("\r", text+" to be taken", taken)
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	new(dt.Sink).Until(t, what, holds)
}

// A guest is one fanloft that has joined a home.
type guest struct {
	*codex.Home
	t     *testing.T
	leave func()
	first []native.Open
	last  atomic.Pointer[[]native.Open]
}

func join(t *testing.T, dir string) *guest {
	g := &guest{Home: codex.NewHome(dir), t: t}
	ctx, cancel := context.WithCancel(t.Context())
	var joined sync.WaitGroup
	joined.Go(func() {
		g.Join(ctx, func(open []native.Open) {
			if g.last.Load() == nil {
				g.first = open
			}
			g.last.Store(&open)
		})
	})
	g.leave = func() { cancel(); joined.Wait() }
	t.Cleanup(func() {
		if g.leave(); t.Failed() {
			t.Logf("the last report: %s", jsonx.Encode(g.last.Load()))
		}
	})
	until(t, "the first report", func() bool { return g.last.Load() != nil })
	return g
}

// session returns the newest that is open.
func (g *guest) session() native.Open {
	if open := *g.last.Load(); len(open) > 0 {
		return open[len(open)-1]
	}
	return native.Open{}
}

func (g *guest) find(text string) (native.Request, bool) {
	for _, request := range g.session().Requests {
		if strings.Contains(string(jsonx.Encode(request.Prompt)), text) {
			return request, true
		}
	}
	return native.Request{}, false
}

func (g *guest) await(text string) (request native.Request) {
	g.t.Helper()
	until(g.t, "a request with "+text, func() (found bool) {
		request, found = g.find(text)
		return found
	})
	return request
}

func (g *guest) answer(text string, answer drivers.Answer) native.Request {
	g.t.Helper()
	request := g.await(text)
	expect.NoError(g.t, g.Answer(g.t.Context(), request.Prompt.ID, answer))
	return request
}

func (g *guest) awaitIdle() {
	g.t.Helper()
	until(g.t, "the session to be idle", func() bool { return g.session().Status == native.Idle && len(g.session().Requests) == 0 })
}

func asked(model *dt.Model, marker string) func() bool {
	return func() bool {
		return slices.ContainsFunc(model.Requests(), func(r dt.Request) bool { return r.Marker == marker })
	}
}

func exists(dir, name string) func() bool {
	return func() bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
}

var (
	approve  = drivers.Answer{Outcome: drivers.Approved}
	question = drivers.Question{Header: "Hue", Text: "Which hue?", Choices: []drivers.Choice{{Label: "Red", Description: "Warm"}}}
)

func TestASessionInTheDaemon(t *testing.T) {
	touch := func(name string) dt.Turn { return dt.Call(codextest.Escalated("touch " + name)) }
	patch := dt.Tool{Name: "exec", Custom: `text(await tools.apply_patch("*** Begin Patch\n*** Add File: patched\n+hi\n*** End Patch\n"))`}
	askAsync := dt.Tool{Name: "request_user_input_async", Input: dt.Object{"questions": []dt.Object{{"title": "Which size?", "options": []string{"Small"}}}}}
	model := dt.NewModel(t, priced(dt.Script{
		"@@main":  {touch("theirs"), dt.Call(patch), touch("dropped"), touch("denied"), dt.Call(dt.CodexV2.Ask(question)), dt.Call(askAsync), {Text: "Waiting."}, {Text: "Small it is."}},
		"@@fan":   {dt.Call(dt.CodexV2.Spawn("alpha", "@@alpha")), {Text: "Delegated."}},
		"@@alpha": {dt.Call(dt.CodexV2.Spawn("beta", "@@beta")), {Text: "Likewise."}},
		"@@beta":  {touch("nested"), {Text: "Touched."}},
		"@@stuck": {touch("never")},
		"@@later": {touch("later")},
		"@@fork":  {{Text: "Forked."}},
	}))
	dir, project, environ := codextest.AtHome(t, model.URL)
	g := join(t, dir) // before there is a daemon, whose first client it must not be
	term := startCodex(t, project, environ)
	until(t, "the session", func() bool { return g.session().ID != "" })
	id := g.session().ID
	term.enter("@@main", asked(model, "@@main"))

	// One is answered in its own terminal.
	theirs := g.await("touch theirs")
	expect.Equal(t, "the status and folder", []any{g.session().Status, g.session().Folder}, []any{native.Working, project})
	expect.Equal(t, "its terminal is known", g.session().Terminal != 0, true)
	expect.Equal(t, "started by Codex", []bool{g.Started(g.session().PID), g.Started(os.Getpid())}, []bool{true, false})
	term.await("$ touch theirs")
	term.pressUntil("y", "the approval", func() bool { _, waits := g.find("touch theirs"); return !waits })
	edit := g.await("patched")
	expect.Equal(t, "a late answer", g.Answer(t.Context(), theirs.Prompt.ID, approve), native.ErrSettled)

	// A fanloft that comes later has the same request, with its patch, in its first report.
	g.leave()
	g = join(t, dir)
	expect.Equal(t, "the requests at first", g.first[0].Requests, []native.Request{edit})
	expect.Equal(t, "the patch", edit.Prompt.Call.Action.Changes, []drivers.Change{{Path: filepath.Join(project, "patched"), New: "hi\n"}})
	g.answer("patched", approve)

	// With fanloft gone, an open prompt stays open in the terminal.
	g.await("touch dropped")
	g.leave()
	term.await("$ touch dropped")
	expect.Equal(t, "it ran unanswered", exists(project, "dropped")(), false)
	term.pressUntil("y", "the approval", func() bool { return exists(project, "dropped")() })

	g = join(t, dir)
	g.answer("touch denied", drivers.Answer{Outcome: drivers.Denied, Reason: "the heron objects"})
	g.answer("Which hue?", drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{"Ochre"}}})
	term.await("Waiting.")
	g.answer("Which size?", drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{"Tiny"}}})
	term.await("Small it is.")
	g.awaitIdle()
	expect.Equal(t, "the model heard", []bool{model.Heard("the heron objects"), model.Heard("Ochre"), model.Heard("My answer: Tiny")}, []bool{true, true, true})

	expect.NoError(t, g.Send(t.Context(), id, "@@fan"))
	term.await("$ touch nested")
	beta := g.answer("touch nested", approve).Agent
	g.awaitIdle()
	// Codex leaves a subagent's dialog open, where a key no longer decides anything.
	term.pressUntil("y", "the dialog to close", func() bool { return !strings.Contains(term.text(), "Would you like") })

	expect.NoError(t, g.Send(t.Context(), id, "@@stuck"))
	g.await("touch never")
	expect.NoError(t, g.Interrupt(t.Context(), id))
	g.awaitIdle()
	for name, want := range map[string]bool{"theirs": true, "patched": true, "denied": false, "nested": true, "never": false} {
		expect.Equal(t, name+" exists", exists(project, name)(), want)
	}

	term.enter("/fork", func() bool { return g.session().ID != id })
	fork := g.session().ID
	term.enter("@@fork", asked(model, "@@fork"))
	term.await("Forked.")
	g.awaitIdle()

	var h history
	until(t, "the files to hold the turns' ends", func() bool {
		h = scanAll(t, g.Home)
		return len(h.digests) == 4 && !h.digests[id].MidTurn && !h.digests[fork].MidTurn
	})
	alpha := h.digests[beta].Parent
	expect.Equal(t, "the tree", []string{h.digests[alpha].Parent, h.digests[alpha].Title, h.digests[beta].Title, h.digests[fork].Parent}, []string{id, "alpha", "beta", ""})
	events := read(g.Read(id), h.filesOf(id))
	for thread, markers := range map[string][]string{id: {"@@main", "@@fan", "@@stuck"}, alpha: {"@@alpha"}, beta: {"@@beta"}} {
		expect.Equal(t, "the digest's tokens for "+markers[0], h.billed[thread], model.Billed(markers...))
		expect.Equal(t, "the stream's tokens for "+markers[0], events.Spent(strings.TrimPrefix(thread, id)), model.Billed(markers...))
	}
	expect.Equal(t, "the fork's tokens", h.billed[fork], model.Billed("@@fork"))
	expect.Equal(t, "beta's end", dt.Of[*drivers.Completed](events, beta), []*drivers.Completed{{Status: drivers.AgentCompleted, Result: "Touched."}})
	expect.Equal(t, "beta's parent", dt.Of[*drivers.Spawn](events, beta)[0].Parent, alpha)
	var outcomes []drivers.Outcome
	for _, decided := range dt.Of[*native.Decided](events, drivers.Main) {
		outcomes = append(outcomes, decided.Answer.Outcome)
	}
	expect.Equal(t, "the outcomes", outcomes[:5], []drivers.Outcome{"approved", "approved", "approved", "denied", "answered"})
	inOrder(t, events.String(), `user-message {"Text":"@@main`, "running touch theirs", "Waiting.", `turn-ended {"Interrupted":false}`, "@@stuck", `turn-ended {"Interrupted":true}`)

	located, _ := g.Locate(native.Open{ID: id})
	for _, path := range h.filesOf(id) {
		expect.Equal(t, path+" is located", slices.ContainsFunc(located, func(f native.File) bool { return f.Path == path }), true)
	}
	for _, finding := range g.Check(t.Context()) {
		expect.Equal(t, finding.Text+" is a limit", finding.Limited, false)
	}

	restart, daemon := exec.CommandContext(t.Context(), "codex", "app-server", "daemon", "restart"), g.session().PID
	restart.Env = environ
	expect.NoError(t, restart.Run())
	until(t, "the new daemon", func() bool { return g.session().ID == fork && g.session().PID != daemon && g.session().NoSend == "" })
	expect.NoError(t, g.Send(t.Context(), fork, "@@later"))
	g.answer("touch later", approve)
	g.awaitIdle()
	for _, request := range model.Requests() {
		expect.Equal(t, "the originator", request.Header.Get("Originator"), "codex-tui")
	}

	// The daemon closes a thread only once its last subscriber has left.
	expect.NoError(t, term.cmd.Cancel())
	until(t, "the threads to be let go", func() bool { return len(*g.last.Load()) == 0 })
}

func TestASessionOutsideTheDaemon(t *testing.T) {
	model := dt.NewModel(t, dt.Script{"@@main": {dt.Call(dt.CodexV2.Ask(question)), dt.Call(codextest.Escalated("touch a"))}})
	dir, project, environ := codextest.AtHome(t, model.URL)
	term := startCodex(t, project, environ, "--no-daemon", "@@main")
	g := join(t, dir)
	request := g.await("Which hue?")
	session := g.session()
	expect.Equal(t, "the reasons", []bool{request.ReadOnly != "", session.NoSend != "", session.Terminal != 0}, []bool{true, true, true})
	expect.Equal(t, "an answer fails", g.Answer(t.Context(), request.Prompt.ID, approve) != nil, true)
	term.pressUntil("\r", "the answer", func() bool { _, waits := g.find("Which hue?"); return !waits })
	g.await("touch a")

	expect.NoError(t, term.cmd.Cancel())
	until(t, "its death", func() bool { return g.session().ID == "" })
	expect.Equal(t, "it died in a turn", scanAll(t, g.Home).digests[session.ID].MidTurn, true)
}

// The driver leaves the same files as a terminal does.
func TestTheFilesOfBothToolVersionsAndTheOldestCodex(t *testing.T) {
	for name, agent := range map[string]dt.Agent{"v1": dt.Codex, "oldest v1": dt.Codex, "oldest v2": codextest.OldV2} {
		t.Run(name, func(t *testing.T) {
			if strings.HasPrefix(name, "oldest") {
				codextest.UseOld(t)
			}
			forked := agent.Spawn("beta", "beta\n@@beta")
			if input := forked.Input.(dt.Object); agent.Join != nil {
				input["fork_context"] = true
			} else {
				input["fork_turns"] = "all"
			}
			r := dt.Start(t, dt.Subject{Driver: driver.Driver{}, Agent: agent, Host: host.NewLocal(dt.Environ())}, priced(dt.Script{
				"@@main":  {dt.Call(agent.Spawn("alpha", "alpha\n@@alpha")), {Text: "Delegated."}},
				"@@alpha": {dt.Call(agent.Shell("echo one")), dt.Call(forked), {Text: "Likewise."}},
				"@@beta":  {dt.Call(agent.Shell("echo two; exit 3")), {Text: "Failed."}},
			}))
			r.Finish(dt.ApproveAll)
			_, who := dt.AwaitNth[*drivers.Identity](t, r.Sink, 2)
			g := join(t, r.Spec.Env["CODEX_HOME"])
			expect.Equal(t, "it is open", slices.ContainsFunc(g.first, func(open native.Open) bool { return open.ID == who.ID && open.PID != 0 }), true)
			r.Close()

			h := scanAll(t, g.Home)
			events := read(g.Read(who.ID), h.filesOf(who.ID))
			expect.Equal(t, "the main agent's tokens", []drivers.Usage{h.billed[who.ID], events.Spent(drivers.Main)}, slices.Repeat([]drivers.Usage{r.Model.Billed("@@main")}, 2))
			expect.Equal(t, "threads", len(h.digests), 3)
			for id, digest := range h.digests {
				if id != who.ID {
					expect.Equal(t, digest.Title+"'s tokens", []drivers.Usage{h.billed[id], events.Spent(id)}, slices.Repeat([]drivers.Usage{r.Model.Billed("@@" + digest.Title)}, 2))
					expect.Equal(t, digest.Title+"'s parent", dt.Of[*drivers.Spawn](events, id)[0].Parent, strings.TrimPrefix(digest.Parent, who.ID))
					expect.Equal(t, digest.Title+"'s speech", events.Said(id), r.Said(id))
				}
			}
			inOrder(t, events.String(), `"name":"alpha"`, "echo one", `"text":"one\n"`, `"name":"beta"`, "echo two", `"failed":true`, `"text":"two\n"`)
		})
	}
}
