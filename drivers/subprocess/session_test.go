package subprocess_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

// start runs an agent that prints lines and then runs a shell script.
func start(t *testing.T, spec drivers.Spec, script string, lines ...string) (drivers.Session, *drivertest.Sink) {
	t.Helper()
	spec.Host = host.NewLocal(drivertest.Environ())
	spec.Command, spec.Args = "sh", append([]string{"-c", `printf '%s\n' "$@"; ` + script, "agent"}, lines...)
	sink := &drivertest.Sink{}
	session, err := subprocess.Driver{}.Start(t.Context(), spec, sink)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session, sink
}

// echoOne makes the agent fail with the first line of its input as its stderr.
const echoOne = `head -n 1 >&2`

func TestReplies(t *testing.T) {
	var (
		shell  = approval(`{"tool":{"name":"sh","input":{"command":"ls","timeout":1.50}}}`)
		ask    = `{"type":"interrupt","kind":"ask","id":"p","question":"Q","context":{"questions":[{"header":"Colour"},{"question":"Sizes?"}]}}`
		custom = `{"type":"interrupt","kind":"custom","id":"p","payload":1}`
		turn   = `{"type":"interrupt","kind":"custom","id":"p","payload":{"type":"lux.conversation-turn.v1","message":"More?"}}`

		denied  = drivers.Answer{Outcome: drivers.Denied, Reason: "no\nway"}
		edited  = drivers.Answer{Outcome: drivers.Approved, Command: "pwd"}
		replied = func(replies ...[]string) drivers.Answer {
			return drivers.Answer{Outcome: drivers.Answered, Replies: replies}
		}
		paid = func(payload string) drivers.Answer {
			return drivers.Answer{Outcome: drivers.Answered, Payload: drivers.JSON(payload)}
		}
	)
	for name, test := range map[string]struct {
		prompt string
		answer drivers.Answer
		want   string
	}{
		"approved":          {shell, drivers.Answer{Outcome: drivers.Approved}, `{"type":"approve","id":"p"}`},
		"denied":            {shell, denied, `{"type":"deny","id":"p","reason":"no\nway"}`},
		"no outcome":        {shell, drivers.Answer{}, `{"type":"deny","id":"p"}`},
		"edited":            {shell, edited, `{"type":"approve","id":"p","input":{"command":"pwd","timeout":1.50}}`},
		"nothing to edit":   {approval("null"), edited, `{"type":"deny","id":"p","reason":"Another command was approved in its place: pwd"}`},
		"one answer":        {ask, replied([]string{"red", "blue"}), `{"type":"answer","id":"p","text":"red, blue"}`},
		"an empty answer":   {ask, replied(nil), `{"type":"answer","id":"p","text":""}`},
		"several answers":   {ask, replied([]string{"red"}, []string{"S", "M"}), `{"type":"answer","id":"p","text":"Colour: red\nSizes?: S, M"}`},
		"declined":          {ask, denied, `{"type":"answer","id":"p","text":"The question was declined. no\nway"}`},
		"custom":            {custom, paid("{\n\"ok\": 1}"), `{"type":"customToolResponse","id":"p","payload":{"ok":1}}`},
		"custom but broken": {custom, paid("{"), `{"type":"customToolResponse","id":"p","payload":null}`},
		"custom, declined":  {custom, denied, `{"type":"customToolResponse","id":"p","payload":null}`},
		"another turn":      {turn, replied([]string{"go on"}), `{"type":"customToolResponse","id":"p","payload":{"action":"reply","text":"go on"}}`},
		"a blank turn":      {turn, replied([]string{" "}), `{"type":"customToolResponse","id":"p","payload":{"action":"stop"}}`},
		"no more turns":     {turn, denied, `{"type":"customToolResponse","id":"p","payload":{"action":"stop"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			session, sink := start(t, drivers.Spec{}, echoOne, ready, test.prompt)
			drivertest.Await[*drivers.Prompt](t, sink)
			answer(t, session, "p", test.answer)
			if _, exit := drivertest.Await[*drivers.Failure](t, sink); exit.Stderr != test.want {
				t.Errorf("the agent read %s, want %s", exit.Stderr, test.want)
			}
		})
	}
}

func answer(t *testing.T, session drivers.Session, id string, answer drivers.Answer) {
	t.Helper()
	if err := session.Answer(id, answer); err != nil {
		t.Fatal(err)
	}
}

func TestEachPromptGetsOneReplyInAnyOrder(t *testing.T) {
	named := func(id string) string { return strings.Replace(approval("null"), `"p"`, `"`+id+`"`, 1) }
	session, sink := start(t, drivers.Spec{}, "cat >/dev/null", ready,
		named("first"), named("gone"), named("twin"), named("twin"), `{"type":"withdraw","id":"gone"}`, hello)
	drivertest.Await[*drivers.Message](t, sink) // progress does not wait behind prompts
	for _, id := range []string{"twin", "gone", "first", "first", "twin", "twin", "never asked"} {
		answer(t, session, id, drivers.Answer{Outcome: drivers.Denied})
	}
	got := slices.DeleteFunc(slices.Clone(sink.Traffic()), func(line string) bool { return line[0] != byte(drivers.ToAgent) })
	want := []string{`> {"type":"deny","id":"twin"}`, `> {"type":"deny","id":"first"}`, `> {"type":"deny","id":"twin"}`}
	if !slices.Equal(got, want) {
		t.Errorf("sent %q, want %q", got, want)
	}
}

func TestEnvironment(t *testing.T) {
	dir := drivertest.TempDir(t)
	_, sink := start(t, drivers.Spec{
		Config: drivers.Config{Model: "m", Env: map[string]string{"OWN": "own", "LUX_CASE_ID": "overruled"}},
		CaseID: "a/b#1", Prompt: "$(id) 'two'\nlines", Dir: dir, RunDir: "/run", ArtifactsDir: "/run/artifacts",
	}, `printf '%s|' "$LUX_PROMPT" "$LUX_CASE_ID" "$LUX_RUN_DIR" "$LUX_ARTIFACTS_DIR" "$LUX_FIXTURE_VALUES" "$FANLOFT_MODEL" "$OWN" "$(pwd)" >&2`)
	want := "$(id) 'two'\nlines|a/b#1|/run|/run/artifacts|[]|m|own|" + dir + "|"
	if _, exit := drivertest.Await[*drivers.Failure](t, sink); exit.Stderr != want {
		t.Errorf("got %q, want %q", exit.Stderr, want)
	}
}

func TestTheLastWordBeatsTheExitCode(t *testing.T) {
	for name, test := range map[string]struct{ last, script, want string }{
		"done":  {done, "exit 3", "done"},
		"error": {`{"type":"error","reason":"no key"}`, "exit 0", "no key"},
		"unreadable error": {`{"type":"error","message":"no key"}` + "\n" + done, "exit 0",
			"the agent reported an error that could not be read (reason must be a string); the case's log has it"},
		"silent": {hello, "exit 0", "the agent ended before it was done (exit code 0)"},
	} {
		t.Run(name, func(t *testing.T) {
			session, sink := start(t, drivers.Spec{}, test.script, ready, test.last)
			endings := func() (endings []string) {
				for range drivertest.All[*drivers.Done](sink) {
					endings = append(endings, "done")
				}
				for _, failure := range drivertest.All[*drivers.Failure](sink) {
					endings = append(endings, failure.Reason)
				}
				return endings
			}
			sink.Until(t, "the end", func() bool { return len(endings()) > 0 })
			session.Close()
			if got := endings(); !slices.Equal(got, []string{test.want}) {
				t.Errorf("ended with %q, want %q", got, test.want)
			}
		})
	}
}

func TestDeepNestingCostsOnlyItsLine(t *testing.T) {
	const depth = 100_000
	for _, deep := range []string{strings.Repeat("[", depth) + strings.Repeat("]", depth), strings.Repeat(`{"a":`, depth)} {
		sink := translate(deep, progress("note", deep), approval(deep), done)
		logs := drivertest.All[*drivers.Log](sink)
		if len(logs) != 3 || !strings.Contains(logs[2].Text[:100], "exceeded max depth") ||
			len(drivertest.All[*drivers.Notice](sink)) != 1 || len(drivertest.All[*drivers.Done](sink)) != 1 {
			t.Errorf("got:\n%s", sink)
		}
	}
}
