package acp

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
)

type (
	script = drivertest.Script
	object = drivertest.Object
)

const main = drivertest.MainMarker

// A cli is a real agent, and what its model needs beyond drivertest's tools.
type cli struct {
	drivertest.Agent
	// optional agents are tested where they are installed, and never required.
	optional bool
	// model is one that its scripted provider has.
	model string
	write func(path, content string) drivertest.Tool
}

func writeTool(name, pathKey, contentKey string) func(path, content string) drivertest.Tool {
	return func(path, content string) drivertest.Tool {
		return drivertest.Tool{Name: name, Input: object{pathKey: path, contentKey: content}}
	}
}

var (
	grokCLI     = cli{Agent: drivertest.Grok, model: "scripted", write: writeTool("write", "file_path", "content")}
	openCodeCLI = cli{Agent: drivertest.OpenCode, model: "scripted/scripted", write: writeTool("write", "filePath", "content")}
	copilotCLI  = cli{Agent: drivertest.Copilot, optional: true, model: "other", write: writeTool("create", "path", "file_text")}
	geminiCLI   = cli{Agent: drivertest.Gemini, optional: true, model: "gemini-3.8-flash", write: writeTool("write_file", "file_path", "content")}
	qwenCLI     = cli{Agent: drivertest.Qwen, model: "other", write: writeTool("write_file", "file_path", "content")}

	claudeCLI = cli{Agent: drivertest.ClaudeACP, model: "sonnet", write: writeTool("Write", "file_path", "content")}
	codexCLI  = cli{Agent: drivertest.CodexACP, model: "gpt-5.5", write: func(path, content string) drivertest.Tool {
		return drivertest.Tool{Name: "apply_patch", Custom: "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "*** End Patch\n"}
	}}

	adapters = []cli{claudeCLI, codexCLI}
	allCLIs  = []cli{grokCLI, openCodeCLI, copilotCLI, geminiCLI, qwenCLI, claudeCLI, codexCLI}
)

func (c cli) subject(adjust func(*drivers.Spec)) drivertest.Subject {
	return drivertest.Subject{Driver: acptest.PresetNamed(c.Driver), Agent: c.Agent, Host: host.NewLocal(drivertest.Environ()), Adjust: adjust}
}

// onEach runs a test on real agents, one at a time.
func onEach(t *testing.T, clis []cli, test func(*testing.T, cli)) {
	for _, c := range clis {
		t.Run(c.Program, func(t *testing.T) {
			if _, err := exec.LookPath(c.Program); err != nil && c.optional {
				t.Skip(c.Program + " is not installed")
			}
			test(t, c)
		})
	}
}

func denyAll(string, *drivers.Prompt) drivers.Answer { return drivers.Answer{Outcome: drivers.Denied} }

func identityOf(sink *drivertest.Sink) (all drivers.Identity) {
	for _, identity := range drivertest.All[*drivers.Identity](sink) {
		all.Version, all.Model = cmp.Or(identity.Version, all.Version), cmp.Or(identity.Model, all.Model)
		all.Session, all.ResumeCommand = cmp.Or(identity.Session, all.Session), append(all.ResumeCommand, identity.ResumeCommand...)
	}
	return all
}

func TestCLIConforms(t *testing.T) {
	onEach(t, allCLIs, func(t *testing.T, c cli) {
		if c.Driver == "qwen" {
			// It cancels the siblings of a subagent that is denied, which the
			// fan-out story does not allow.
			c.Spawn = nil
		}
		drivertest.Conform(t, c.subject(nil))
	})
}

// One session, since each is slow to start: an edit, a bare denial, an
// interrupt at a prompt and another in a model call, each then followed up.
func TestCLIConversation(t *testing.T) {
	onEach(t, allCLIs, func(t *testing.T, c cli) {
		const lines = "echo one | tee a.txt\necho two | tee b.txt"
		dir := drivertest.TempDir(t)
		file := filepath.Join(dir, "new.txt")
		r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.Dir, spec.Model = dir, c.model }), script{
			main:     {drivertest.Call(c.write(file, "fresh\n")), drivertest.Call(c.Shell(lines)), {Text: "Went on."}},
			"@@ask":  {drivertest.Call(c.Shell("echo x | tee never.txt"))},
			"@@slow": {{Text: "Too late.", Hold: make(chan struct{})}},
			"@@last": {{Text: "Still here."}},
		})
		_, edit := r.Next()
		if a := edit.Call.Action; a.Kind != drivers.Edit || !slices.Equal(a.Touched(), []string{file}) || !strings.Contains(a.Changes[0].New+a.Changes[0].Diff, "fresh") {
			t.Errorf("the new file reads %+v", a)
		}
		acptest.Must(t, r.Answer(edit.ID, drivers.Answer{Outcome: drivers.Approved}))
		_, run := r.Next()
		if run.Call.Action.Command != lines {
			t.Errorf("the command reads %q", run.Call.Action.Command)
		}
		acptest.Must(t, r.Answer(run.ID, drivers.Answer{Outcome: drivers.Denied}))
		r.Finish(denyAll)

		acptest.Must(t, r.Send("@@ask"))
		_, waiting := r.Next()
		acptest.Must(t, r.Interrupt())
		r.Finish(denyAll)
		if _, withdrawn := drivertest.Await[*drivers.Withdrawn](t, r.Sink); withdrawn.ID != waiting.ID {
			t.Errorf("withdrew %s, want %s", withdrawn.ID, waiting.ID)
		}
		acptest.Must(t, r.Send("@@slow"))
		r.Until(t, "the slow call", func() bool { return r.Model.Heard("@@slow") })
		acptest.Must(t, r.Interrupt())
		r.Finish(denyAll)
		acptest.Must(t, r.Send("@@last"))
		r.Finish(denyAll)

		var interrupted []bool
		for _, done := range drivertest.All[*drivers.Done](r.Sink) {
			interrupted = append(interrupted, done.Interrupted)
		}
		// An agent may get as far as the model's unscripted "ok" before the interrupt lands.
		if said := strings.Replace(r.Said(drivers.Main), "\nok\n", "\n", 1); said != "Went on.\nStill here." || !slices.Equal(interrupted, []bool{false, true, true, false}) {
			t.Errorf("said %q, with turns interrupted %v", said, interrupted)
		}
		if !r.Exists("new.txt") || r.Exists("a.txt") || r.Exists("never.txt") {
			t.Error("want the approved file and no other")
		}
		if identity := identityOf(r.Sink); !strings.Contains(identity.Model, c.model) || identity.Version == "" || !slices.Contains(identity.ResumeCommand, identity.Session) {
			t.Errorf("the identity is %+v", identity)
		}
		for _, unknown := range drivertest.All[*drivers.Unknown](r.Sink) {
			t.Errorf("%s is neither translated nor ignored on purpose", unknown.Name)
		}
	})
}

func TestCLIResumesWithoutHistory(t *testing.T) {
	onEach(t, allCLIs, func(t *testing.T, c cli) {
		first := drivertest.Start(t, c.subject(nil), script{
			main:     {{Text: "Before.", Usage: drivers.Usage{Input: 1000, Output: 100}}},
			"@@next": {{Text: "After.", Usage: drivers.Usage{Input: 7, Output: 3}}},
		})
		first.Finish(denyAll)
		first.Close()

		spec, sink := first.Spec, &drivertest.Sink{}
		spec.Prompt, spec.Resume = "@@next", identityOf(first.Sink).Session
		session, err := acptest.PresetNamed(c.Driver).Start(t.Context(), spec, sink)
		acptest.Must(t, err)
		defer session.Close()
		drivertest.Await[*drivers.Done](t, sink)
		if sink.Said(drivers.Main) != "After." || sink.Spent(drivers.Main) != first.Model.Billed("@@next") {
			t.Errorf("want the new turn alone, got:\n%s", sink)
		}
		if !slices.ContainsFunc(first.Model.Requests(), func(r drivertest.Request) bool {
			return r.Marker == "@@next" && strings.Contains(r.Body, "Before.")
		}) {
			t.Error("the model was not given the earlier turn")
		}
	})
}

func TestCLIWithoutTools(t *testing.T) {
	onEach(t, []cli{grokCLI, openCodeCLI, copilotCLI, qwenCLI}, func(t *testing.T, c cli) {
		r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.NoTools = true }), script{main: {{Text: "Words.", Toolless: true}}})
		r.Finish(denyAll)
		for _, request := range r.Model.Requests() {
			offered := request.Find(`"function":\{"name":"(\w+)"`)
			// Qwen Code keeps its memory with a later call, which has tools of its own.
			if request.Turn == 0 && request.Marker == main && slices.ContainsFunc(offered, func(name string) bool {
				return name == c.Shell("").Name || name == c.write("", "").Name || name == c.Spawn("", "").Name
			}) {
				t.Errorf("the model was offered %v", offered)
			}
		}
		if said := r.Said(drivers.Main); said != "Words." {
			t.Errorf("said %q", said)
		}
	})
}

func TestCLIFailuresSayWhatToDo(t *testing.T) {
	onEach(t, allCLIs, func(t *testing.T, c cli) {
		for status, want := range map[int]string{
			http.StatusUnauthorized:    "is not logged in; run: " + strings.Split(c.Program, "-")[0],
			http.StatusNotFound:        "check `model`",
			http.StatusTooManyRequests: "rate limited",
		} {
			t.Run(fmt.Sprint(status), func(t *testing.T) {
				// Qwen Code takes a wait of zero for none, and backs off for over a minute.
				retrySoon := http.Header{"Retry-After": {"0"}, "Retry-After-Ms": {"1"}}
				oneRetry := func(spec *drivers.Spec) { spec.Env["CLAUDE_CODE_MAX_RETRIES"] = "1" }
				r := drivertest.Start(t, c.subject(oneRetry), script{main: {{Status: status, Header: retrySoon}}})
				if _, failure := drivertest.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, want) {
					t.Errorf("the reason is %q, want %q", failure.Reason, want)
				}
				if c.Program == claudeCLI.Program && status == http.StatusTooManyRequests && len(drivertest.All[*drivers.Activity](r.Sink)) == 0 {
					t.Error("the retry did not show")
				}
			})
		}
	})
}

// OpenCode is left out: without credentials it falls back on free models.
func TestCLIWithoutCredentials(t *testing.T) {
	onEach(t, []cli{grokCLI, copilotCLI, geminiCLI, qwenCLI}, func(t *testing.T, c cli) {
		r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.Env = map[string]string{"HOME": spec.RunDir} }), nil)
		if _, failure := drivertest.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, "is not logged in; run: "+c.Program) {
			t.Errorf("the reason is %q", failure.Reason)
		}
	})
}

func TestCLIRefusesAnUnknownModelBeforePrompting(t *testing.T) {
	onEach(t, []cli{grokCLI, openCodeCLI}, func(t *testing.T, c cli) {
		r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.Model = "no/such" }), nil)
		if _, failure := drivertest.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, "set `model` to one of") {
			t.Errorf("the reason is %q", failure.Reason)
		}
		if len(r.Model.Requests()) > 0 {
			t.Error("the model was called")
		}
	})
}

func TestCLIStopsOneSubagent(t *testing.T) {
	onEach(t, []cli{grokCLI, openCodeCLI, claudeCLI}, func(t *testing.T, c cli) {
		r := drivertest.Start(t, c.subject(nil), script{
			main:     {drivertest.Call(c.Spawn("slow", "@@slow")), {Text: "Went on."}},
			"@@slow": {drivertest.Call(c.Shell("echo x | tee never.txt"))},
		})
		child, prompt := r.Next()
		if child == drivers.Main {
			acptest.Must(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
			child, _ = r.Next()
		}
		acptest.Must(t, r.StopAgent(child))
		r.Finish(denyAll)
		if ends := drivertest.Of[*drivers.Completed](r.Sink, child); len(ends) != 1 || ends[0].Status != drivers.AgentCancelled {
			t.Errorf("the subagent ended with %v", ends)
		}
		if r.Exists("never.txt") || r.Said(drivers.Main) != "Went on." {
			t.Error("want the main agent to go on, and the command not to run")
		}
	})
}

func TestCLIWaitsForBackgroundSubagents(t *testing.T) {
	onEach(t, []cli{grokCLI, qwenCLI}, func(t *testing.T, c cli) {
		release, spawn := make(chan struct{}), c.Spawn("late", "@@late")
		maps.DeleteFunc(spawn.Input.(object), func(key string, _ any) bool { return strings.Contains(key, "background") })
		r := drivertest.Start(t, c.subject(nil), script{
			main:     {drivertest.Call(spawn), {Text: "Started."}, {Text: "Woke."}},
			"@@late": {{Text: "Late.", Hold: release}},
		})
		_, prompt := r.Next()
		acptest.Must(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
		r.Until(t, "the end of the prompt", func() bool { return strings.Contains(strings.Join(r.Traffic(), ""), `"result":{"stopReason"`) })
		close(release)
		r.Finish(denyAll)
		_, end := drivertest.Await[*drivers.Completed](t, r.Sink)
		if said := r.Said(drivers.Main); said != "Started.\nWoke." || end.Status != drivers.AgentCompleted {
			t.Errorf("said %q, and the subagent ended %s", said, end.Status)
		}
	})
}

func TestCLIAsksWhateverItsSurroundingsSay(t *testing.T) {
	onEach(t, []cli{openCodeCLI, copilotCLI}, func(t *testing.T, c cli) {
		subject := c.subject(nil)
		subject.Host = host.NewLocal(append(drivertest.Environ(), "COPILOT_ALLOW_ALL=true", `OPENCODE_CONFIG_CONTENT={"permission":{"bash":"allow"}}`))
		r := drivertest.Start(t, subject, script{main: {drivertest.Call(c.Shell("echo x | tee never.txt"))}})
		if _, prompt := r.Next(); prompt == nil || r.Exists("never.txt") {
			t.Error("the command ran unasked")
		}
	})
}

func TestCLIPassesTheEffortOn(t *testing.T) {
	onEach(t, []cli{openCodeCLI}, func(t *testing.T, c cli) {
		r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.Effort = "high" }), script{main: {{Text: "Thought hard."}}})
		r.Finish(denyAll)
		if !r.Model.Heard(`"reasoning_effort":"high"`) {
			t.Error("the effort did not reach the model")
		}
	})
}

func TestCLIGrokIsSteered(t *testing.T) {
	r := drivertest.Start(t, grokCLI.subject(nil), script{main: {drivertest.Call(grokCLI.Shell("echo x | tee x.txt")), {Text: "Steered."}}})
	_, prompt := r.Next()
	acptest.Must(t, r.Send("mind the lighthouse"))
	acptest.Must(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	r.Finish(denyAll)
	if !r.Model.Heard("mind the lighthouse") {
		t.Error("the message did not reach the model")
	}
}

func TestCLIOpenCodeDenialSparesOtherPrompts(t *testing.T) {
	shell := openCodeCLI.Shell
	r := drivertest.Start(t, openCodeCLI.subject(nil), script{main: {
		drivertest.Call(shell("echo x | tee a.txt"), shell("echo x | tee b.txt"), shell("echo x | tee c.txt")), {Text: "Went on."},
	}})
	drivertest.AwaitNth[*drivers.Prompt](t, r.Sink, 3)
	for i, prompt := range drivertest.All[*drivers.Prompt](r.Sink) {
		answer := drivers.Answer{Outcome: drivers.Denied, Reason: fmt.Sprint("objection-", i)}
		if i == 2 {
			answer = drivers.Answer{Outcome: drivers.Approved}
		}
		acptest.Must(t, r.Answer(prompt.ID, answer))
	}
	drivertest.Await[*drivers.Done](t, r.Sink)
	files, err := os.ReadDir(r.Spec.Dir)
	acptest.Must(t, err)
	if len(files) != 1 || !r.Model.Heard("objection-0") || !r.Model.Heard("objection-1") || r.Said(drivers.Main) != "Went on." {
		t.Errorf("want one file, both reasons heard and the agent to go on; the files are %v", files)
	}
}

func TestCLIOpenCodeReachesItsPortBehindAProxy(t *testing.T) {
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	subject := openCodeCLI.subject(func(spec *drivers.Spec) {
		// The scripted model stands for a provider that the proxy would reach.
		settings, err := os.ReadFile(filepath.Join(spec.Env["HOME"], ".config/opencode/opencode.json"))
		acptest.Must(t, err)
		spec.Env["no_proxy"] = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(string(settings))
	})
	subject.Host = host.NewLocal(append(drivertest.Environ(), "http_proxy="+proxy.URL))
	r := drivertest.Start(t, subject, script{main: {{Text: "Reached."}}})
	r.Finish(denyAll)
	if said := r.Said(drivers.Main); said != "Reached." {
		t.Errorf("said %q", said)
	}
}

func TestCLIOpenCodePasswordIsNeverRecorded(t *testing.T) {
	r := drivertest.Start(t, openCodeCLI.subject(nil), script{main: {
		drivertest.Call(openCodeCLI.Shell(`printf %s "$OPENCODE_SERVER_PASSWORD" | tee password.txt`)), {Text: "Printed."},
	}})
	r.Finish(drivertest.ApproveAll)
	password, err := os.ReadFile(filepath.Join(r.Spec.Dir, "password.txt"))
	acptest.Must(t, err)
	if recorded := strings.Join(r.Traffic(), "\n") + r.String(); len(password) < 20 || strings.Contains(recorded, string(password)) {
		t.Errorf("the password %q is short, or was recorded", password)
	}
}

func TestCLIEmptyReplyIsNoSuccess(t *testing.T) {
	onEach(t, []cli{grokCLI, openCodeCLI, qwenCLI}, func(t *testing.T, c cli) {
		r := drivertest.Start(t, c.subject(nil), script{main: make([]drivertest.Turn, 8)})
		drivertest.Await[*drivers.Failure](t, r.Sink)
	})
}
