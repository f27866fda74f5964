package codex_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

// These tests hold conversations with the real Codex CLI.

func conversation(spec *drivers.Spec) { spec.KeepOpen = true }

func last[B drivers.Body](r *dt.Run) (body B) {
	if all := dt.All[B](r.Sink); len(all) > 0 {
		body = all[len(all)-1]
	}
	return body
}

func awaitEvent(t *testing.T, r *dt.Run, text string) {
	t.Helper()
	r.Until(t, text, func() bool { return strings.Contains(r.String(), text) })
}

func TestAConversationKeepsItsCommands(t *testing.T) {
	sleeper := func(name string, yieldMs int) dt.Turn {
		command := fmt.Sprintf("echo $$ > %[1]s.tmp; mv %[1]s.tmp %[1]s; until [ -e quit ]; do sleep 0.1; done", name)
		return dt.Call(dt.Tool{Name: "exec_command", Input: dt.Object{"cmd": command, "login": false, "yield_time_ms": yieldMs}})
	}
	r := dt.Start(t, subject(dt.Codex, conversation), dt.Script{main: {sleeper("server", 250)}, "@@build": {sleeper("build", 30_000)}})
	r.Finish(dt.ApproveAll)
	expect.Equal(t, "the background", last[*drivers.Background](r), &drivers.Background{Tasks: 1})

	expect.NoError(t, r.Send("@@build"))
	_, prompt := r.Next()
	expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	r.Until(t, "both commands", func() bool { return r.Exists("build") && r.Exists("server") })
	expect.NoError(t, r.Interrupt())
	r.Finish(dt.ApproveAll)
	r.Until(t, "the build's end", func() bool { return !alive(t, filepath.Join(r.Spec.Dir, "build")) })
	expect.Equal(t, "the server outlived the interrupt", alive(t, filepath.Join(r.Spec.Dir, "server")), true)

	expect.NoError(t, os.WriteFile(filepath.Join(r.Spec.Dir, "quit"), nil, 0o600))
	r.Until(t, "an empty background", func() bool { return last[*drivers.Background](r).Tasks == 0 })
}

func TestResumeAfterAKillCountsNothingTwice(t *testing.T) {
	cost := func(n int64) drivers.Usage { return drivers.Usage{Input: 10 * n, Output: n, CacheRead: 3 * n} }
	first := dt.Start(t, subject(dt.Codex, conversation), dt.Script{
		main:        {{Tools: []dt.Tool{dt.Codex.Shell("touch a")}, Usage: cost(1)}, {Hold: make(chan struct{})}},
		"@@resumed": {{Text: "Back.", Usage: cost(2)}},
	})
	_, prompt := first.Next()
	expect.NoError(t, first.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	first.Until(t, "the second call", func() bool { return len(first.Model.Requests()) == 2 && first.Spent(drivers.Main) == cost(1) })
	processes, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range processes {
		if dir, _ := os.Readlink(link); dir == first.Spec.Dir {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have followed its parent already.
		}
	}
	dt.Await[*drivers.Failure](t, first.Sink)
	first.Close()

	_, identity := dt.AwaitNth[*drivers.Identity](t, first.Sink, 2)
	second := dt.Start(t, subject(dt.Codex, func(spec *drivers.Spec) {
		spec.Config, spec.Dir = first.Spec.Config, first.Spec.Dir
		spec.Prompt, spec.Resume = "@@resumed", identity.Session
	}), nil)
	second.Finish(dt.ApproveAll)
	expect.Equal(t, "the tokens", first.Spent(drivers.Main).Plus(second.Spent(drivers.Main)), first.Model.Billed())
}

func TestSettingsChangeBetweenTurns(t *testing.T) {
	touch := func(name string) dt.Turn { return dt.Call(dt.Codex.Shell("echo | tee " + name)) }
	r := dt.Start(t, subject(dt.Codex, conversation), dt.Script{main: {touch("a"), touch("b")}, "@@again": {touch("c")}})
	_, prompt := r.Next()
	expect.Equal(t, "the mode", last[*drivers.Identity](r).Mode, "untrusted")
	awaitEvent(t, r, `"models":["gpt-`)

	configure := r.Session.(drivers.Configurable).Configure
	expect.NoError(t, configure(drivers.Settings{Mode: "never", Model: "gpt-5.6-luna", Effort: "high"}))
	expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	_, prompt = r.Next()
	expect.Equal(t, "the mode while the turn lasts", last[*drivers.Identity](r).Mode, "untrusted")
	expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	r.Finish(dt.ApproveAll)

	expect.NoError(t, r.Send("@@again"))
	r.Finish(dt.ApproveAll)
	expect.Equal(t, "the identity", last[*drivers.Identity](r), &drivers.Identity{Mode: "never", Model: "gpt-5.6-luna", Effort: "high"})
	expect.Equal(t, "prompts", len(dt.All[*drivers.Prompt](r.Sink)), 2)
	expect.Equal(t, "the command ran", r.Exists("c"), true)
	expect.Contains(t, "the request", lastRequest(r), `"model":"gpt-5.6-luna"`, `"effort":"high"`)

	expect.NoError(t, configure(drivers.Settings{Effort: "heroic"}))
	awaitEvent(t, r, "takes no effort")
}

func TestAStricterModeAndEarlierSubagents(t *testing.T) {
	bothVersions(t, func(t *testing.T, agent dt.Agent) {
		retask := dt.Tool{Namespace: "collaboration", Name: "followup_task", Input: dt.Object{"target": "alpha", "message": "@@more"}}
		if agent.Join != nil {
			retask = dt.Tool{Namespace: "multi_agent_v1", Name: "send_input", Compute: func(r dt.Request) any {
				return dt.Object{"target": r.Find(`agent_id[\\": ]+([0-9a-f-]{36})`)[0], "message": "@@more"}
			}}
		}
		r := dt.Start(t, subject(agent, func(spec *drivers.Spec) { spec.Options = map[string]string{"approval_policy": "never"} }), dt.Script{
			main:      {dt.Call(agent.Spawn("alpha", "hello"))},
			"@@again": {dt.Call(retask)},
			"@@more":  {dt.Call(agent.Shell("touch a"))},
		})
		r.Finish(dt.ApproveAll)
		expect.NoError(t, r.Session.(drivers.Configurable).Configure(drivers.Settings{Mode: "untrusted"}))
		expect.NoError(t, r.Send("@@again"))
		// Version 2 takes no settings for a subagent, which the operator must hear.
		_, prompt := r.Next()
		expect.Equal(t, "asked", prompt != nil, agent.Join != nil)
		expect.Equal(t, "warned", strings.Contains(r.String(), "keeps its earlier mode"), prompt == nil)
	})
}

func TestAcceptedEditsStayInTheWorkspace(t *testing.T) {
	add := func(path string) dt.Turn {
		return dt.Call(dt.Tool{Name: "apply_patch", Custom: "*** Begin Patch\n*** Add File: " + path + "\n+x\n*** End Patch\n"})
	}
	outside := dt.TempDir(t)
	r := dt.Start(t, subject(dt.Codex, func(spec *drivers.Spec) {
		expect.NoError(t, os.Symlink(outside, filepath.Join(spec.Dir, "link")))
	}), dt.Script{main: {
		add("first"), add("new/second"),
		add(outside + "/a"), add("link/b"), add(".git/hooks/c"), dt.Call(dt.Codex.Shell("echo | tee d")),
	}, "@@again": {add("third")}})
	_, prompt := r.Next()
	expect.Equal(t, "the offer", prompt.AcceptEdits, true)
	expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved, AcceptEdits: true}))
	expect.Equal(t, "the mode", last[*drivers.Identity](r).Mode, "accept-edits")
	deny := func(string, *drivers.Prompt) drivers.Answer { return drivers.Answer{Outcome: drivers.Denied} }
	r.Finish(deny)
	expect.Equal(t, "prompts", len(dt.All[*drivers.Prompt](r.Sink)), 5)

	expect.NoError(t, r.Session.(drivers.Configurable).Configure(drivers.Settings{Mode: "untrusted"}))
	expect.NoError(t, r.Send("@@again"))
	r.Finish(deny)
	for name, want := range map[string]bool{"first": true, "new/second": true, "link/a": false, "link/b": false, ".git/hooks/c": false, "d": false, "third": false} {
		expect.Equal(t, name+" exists", r.Exists(name), want)
	}
}

func TestCommands(t *testing.T) {
	hold := make(chan struct{})
	r := dt.Start(t, subject(dt.Codex, func(spec *drivers.Spec) {
		folder := filepath.Join(spec.Env["CODEX_HOME"], "skills", "greet")
		expect.NoError(t, os.MkdirAll(folder, 0o700))
		expect.NoError(t, os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte("---\nname: greet\ndescription: Says hello\n---\nMention the heron.\n"), 0o600))
	}), dt.Script{
		main:       {{Text: "Hello."}},
		"@@review": {dt.Call(dt.Codex.Shell("ls")), {Text: "No faults.", Hold: hold}},
		"@@stuck":  {{Hold: make(chan struct{})}},
		"@@after":  {{Text: "Noted."}},
	})
	r.Finish(dt.ApproveAll)
	r.Until(t, "the skills", func() bool {
		return slices.ContainsFunc(dt.All[*drivers.Menu](r.Sink), func(menu *drivers.Menu) bool {
			return slices.Contains(menu.Commands, drivers.SlashCommand{Name: "greet", Description: "Says hello"})
		})
	})
	run := r.Session.(drivers.CommandRunner).RunCommand
	expect.Equal(t, "an unknown command is refused", errors.Is(run("dance", ""), drivers.ErrUnsupported), true)

	expect.NoError(t, run("greet", "warmly"))
	r.Finish(dt.ApproveAll)
	expect.Contains(t, "the request", lastRequest(r), "Mention the heron.", "warmly")

	expect.NoError(t, run("compact", ""))
	r.Finish(dt.ApproveAll)
	expect.Contains(t, "the events", r.String(), "compacting the conversation", "Codex compacted")

	expect.NoError(t, run("review", "@@review"))
	expect.NoError(t, r.Send("@@after"))
	close(hold)
	r.Finish(dt.ApproveAll)
	r.Finish(dt.ApproveAll)
	expect.Contains(t, "the speech", r.Said(drivers.Main), "No faults.\nNoted.")
	expect.Equal(t, "the reviewer's command is marked", last[*drivers.ToolCall](r).Unasked, true)

	expect.NoError(t, run("review", "@@stuck"))
	expect.NoError(t, r.Interrupt())
	r.Finish(dt.ApproveAll)
	expect.Equal(t, "the end", last[*drivers.Done](r), &drivers.Done{Interrupted: true})
	expect.Equal(t, "unknown events", dt.All[*drivers.Unknown](r.Sink), nil)
}
