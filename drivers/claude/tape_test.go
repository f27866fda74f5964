package claude

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
)

var longText = regexp.MustCompile(`"text":"(?:[^"\\]|\\.){120,}"`)

// tape names a recording of the real CLI, less its prose and bookkeeping.
func tape(t *testing.T, name string) dt.Tape {
	path := "testdata/" + name + ".tape"
	if os.Getenv("FANLOFT_RECORD") != "" {
		t.Cleanup(func() {
			text, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, longText.ReplaceAll(text, []byte(`"text":"[trimmed]"`)), 0o644))
		})
	}
	return dt.Tape{
		Path: path,
		Omit: strings.Fields(`commands agents models account tools slash_commands terminal_slash_commands skills plugins
			capabilities available_output_styles attachment rendered toolUseResult tool_use_result permission_suggestions
			content_block_index uuid parentUuid promptId timestamp written_at output_file filePath transcript_path
			memory_paths messaging_socket_path subagent_stats model_usage_since_last_result server_tool_use cache_creation
			user_message_uuid user_message_uuids sessionId pid systemPrompt cwd entrypoint gitBranch isSidechain userType version
			renderedRole work_in_flight user_output_styles_dir output_tokens_details fallback_credit inference_geo
			iterations service_tier speed stop_details stop_sequence context_management requestRef`),
		// A reply about cost would start the clock for the next one, which playback cannot keep to.
		Skip: regexp.MustCompile(`"rate_limits_available"|"subtype":"(status|task_progress|task_updated)"|content_block_stop|input_json_delta`),
	}
}

func TestRecordedFanOut(t *testing.T) {
	script := dt.Script{
		"@@main":  {calls(1, agent.Spawn("outer", "@@outer")), says("All done.", 2)},
		"@@outer": {calls(4, agent.Spawn("inner", "@@inner")), says("Outer done.", 8)},
		"@@inner": {calls(16, touch("a")), says("Inner done.", 32)},
	}
	r := tape(t, "nested").Start(t, subject(), script)
	inner, prompt := nextPrompt(t, r)
	must(t, r.Answer(prompt.ID, approved))
	awaitDone(t, r)

	outer := dt.Of[*drivers.Spawn](r.Sink, inner)[0].Parent
	for id, want := range map[string]struct {
		said  string
		spent drivers.Usage
	}{drivers.Main: {"All done.", tokens(3)}, outer: {"Outer done.", tokens(12)}, inner: {"Inner done.", tokens(48)}} {
		if r.Said(id) != want.said || r.Spent(id) != want.spent {
			t.Errorf("agent %q said %q and spent %+v, want %+v", id, r.Said(id), r.Spent(id), want)
		}
	}
	if prompt.Call.Action.Command != "touch a" || len(dt.All[*drivers.Completed](r.Sink)) != 2 {
		t.Error("want a request for the command, and both subagents to complete")
	}
	wantTotals(t, r.Sink, tokens(63))
}

func TestRecordedRefusal(t *testing.T) {
	r := tape(t, "rate-limited").Start(t, subject(env("CLAUDE_CODE_MAX_RETRIES", "1")), dt.Script{"@@main": {{Status: 429}}})
	_, failure := dt.Await[*drivers.Failure](t, r.Sink)
	if !strings.HasPrefix(failure.Reason, "rate limited") || !noticed(r.Sink, "retry 1 of 1") || len(dt.All[*drivers.Spend](r.Sink)) > 0 {
		t.Error("want a retry, then a failure that names the rate limit, and nothing spent")
	}
}
