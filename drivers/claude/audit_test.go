package claude

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
)

// These tests hold the driver to the typings of the pinned Agent SDK. A new
// release fails them until each new kind, reason or failure field is decided on.

// typings maps the name of each declared type to its text, without comments.
type typings map[string]string

var (
	comments     = regexp.MustCompile(`(?s)/\*.*?\*/`)
	declarations = regexp.MustCompile(`(?m)^(?:export )?declare `)
	typeAlias    = regexp.MustCompile(`(?s)^type (\w+) = (.*);`)
	literals     = regexp.MustCompile(`'([\w-]+)'`)
	memberNames  = regexp.MustCompile(`(?m)^\s+(\w+)\??: `)
)

func readTypings(t *testing.T) typings {
	text, err := os.ReadFile(filepath.Join(dt.NodePackage(t, "@anthropic-ai/claude-agent-sdk"), "sdk.d.ts"))
	must(t, err)
	all := typings{}
	for _, declaration := range declarations.Split(comments.ReplaceAllString(string(text), ""), -1) {
		if match := typeAlias.FindStringSubmatch(declaration); match != nil {
			all[match[1]] = match[2]
		}
	}
	return all
}

// objects returns the text of each object type in a union.
func (all typings) objects(t *testing.T, name string) (objects []string) {
	text, ok := all[strings.TrimPrefix(name, "coreTypes.")]
	if !ok {
		t.Fatalf("the typings lack %s", name)
	}
	if strings.HasPrefix(text, "{") {
		return []string{text}
	}
	for member := range strings.SplitSeq(text, "|") {
		objects = append(objects, all.objects(t, strings.TrimSpace(member))...)
	}
	return objects
}

func submatches(t *testing.T, pattern *regexp.Regexp, text string) (found []string) {
	t.Helper()
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("found no %s in %q", pattern, text)
	}
	return found
}

// values returns the strings that one of an object's own members can be.
func values(t *testing.T, object, member string) []string {
	t.Helper()
	return submatches(t, literals, submatches(t, regexp.MustCompile(`(?m)^    `+member+`\??: (.*);`), object)[0])
}

func kindOf(t *testing.T, object string) string {
	l := line{typ: values(t, object, "type")[0]}
	if l.typ == "system" {
		l.subtype = values(t, object, "subtype")[0]
	}
	return l.kind()
}

func TestAuditKinds(t *testing.T) {
	for _, object := range readTypings(t).objects(t, "StdoutMessage") {
		if kind := kindOf(t, object); (handlers[kind] != nil) == (ignored[kind] != "" || kind == keepAlive) {
			t.Errorf("%s must be either handled or ignored", kind)
		}
	}
}

func TestAuditEndReasons(t *testing.T) {
	all := readTypings(t)
	reasons := submatches(t, literals, all["TerminalReason"])
	for _, object := range all.objects(t, "SDKResultMessage") {
		reasons = append(reasons, values(t, object, "subtype")...)
	}
	for _, reason := range reasons {
		if _, ok := endReasons[reason]; !ok {
			t.Errorf("the end reason %s has no meaning", reason)
		}
	}
	for _, category := range submatches(t, literals, all["SDKAssistantMessageError"]) {
		if advise(&result{}, category, "") == "" && !slices.Contains([]string{"invalid_request", "max_output_tokens", "unknown"}, category) {
			t.Errorf("the API failure %s has no advice, and is not among those whose own words must do", category)
		}
	}
}

func TestAuditChoices(t *testing.T) {
	all := readTypings(t)
	var modes []string
	for _, mode := range translate.Modes() {
		modes = append(modes, wireMode(mode.ID))
	}
	for name, c := range map[string]struct{ typed, known []string }{
		"modes":         {submatches(t, literals, all["PermissionMode"]), modes},
		"efforts":       {submatches(t, literals, all["EffortLevel"]), efforts},
		"states":        {values(t, all["SDKSessionStateChangedMessage"], "state"), []string{"idle", "running", "requires_action"}},
		"ends of tasks": {values(t, all["SDKTaskNotificationMessage"], "status"), []string{"completed", "failed", "stopped"}},
		"ends of hooks": {values(t, all["SDKHookResponseMessage"], "outcome"), []string{"success", "error", "cancelled"}},
		"rate limits":   {values(t, all["SDKRateLimitInfo"], "status"), []string{"allowed", "allowed_warning", "rejected"}},
	} {
		if !slices.Equal(slices.Sorted(slices.Values(c.typed)), slices.Sorted(slices.Values(c.known))) {
			t.Errorf("the %s are %v, but the driver knows %v", name, c.typed, c.known)
		}
	}
}

// unservedRequests are those that the CLI never sends to this driver, by reason.
var unservedRequests = map[string]string{
	"only for what initialize declares": "mcp_message request_user_dialog",
	"only from a host to the CLI": `initialize interrupt stop_task get_usage set_permission_mode set_model apply_flag_settings
		set_max_thinking_tokens rename_session set_color mcp_status get_context_usage get_session_cost list_models
		get_binary_version mcp_call file_suggestions rewind_files cancel_async_message read_file seed_read_state
		mcp_set_servers register_repo_root reload_plugins reload_skills reload_output_styles mcp_reconnect mcp_toggle
		set_has_subscribers background_tasks get_task_output get_settings get_hooks_listing update_settings
		list_permission_rules mcp_read_resource`,
}

func listed(byReason map[string]string) (names []string) {
	for _, list := range byReason {
		names = append(names, strings.Fields(list)...)
	}
	return names
}

func TestAuditRequests(t *testing.T) {
	known := append(listed(unservedRequests), permissionRequest, formRequest, hookRequest)
	for _, object := range readTypings(t).objects(t, "SDKControlRequestInner") {
		if subtype := values(t, object, "subtype")[0]; !slices.Contains(known, subtype) {
			t.Errorf("the request %s is neither served nor listed", subtype)
		}
	}
}

var troubling = regexp.MustCompile(`(?i)error|fail|warn|deni|refus|abort|lost|invalid|prevent|stop_|expire|retry|retract|supersede|disabled`)

// troubleFields has each field whose name suggests trouble, by what becomes of it.
var troubleFields = map[string]string{
	"shown, or decides the outcome": `assistant.error assistant.aborted auth_status.error tool_progress.subagent_retry
		tool_progress.retry_delay_ms tool_progress.error_status tool_progress.error_category
		result.is_error result.errors result.api_error_status result.stop_reason
		system/init.plugin_errors system/status.compact_error system/informational.prevent_continuation
		system/api_retry.error system/api_retry.error_status system/api_retry.retry_delay_ms
		system/plugin_install.error system/files_persisted.failed system/files_persisted.error system/mirror_error.error
		system/session_writes_lost.error_code
		system/model_refusal_fallback.api_refusal_explanation system/model_refusal_no_fallback.api_refusal_explanation`,
	"a detail of something that is shown in words": `result.startup_failure_reason result.invalid_config_file
		system/api_retry.retry_wait_ms system/session_writes_lost.lost
		system/model_refusal_fallback.api_refusal_category system/model_refusal_fallback.refused_user_message_uuid
		system/model_refusal_no_fallback.api_refusal_category system/model_refusal_no_fallback.refused_user_message_uuid`,
	"each denial is a failed call":               "result.permission_denials",
	"the stream keeps what was once said":        "assistant.supersedes system/model_refusal_fallback.retracted_message_uuids",
	"fanloft never asks for fast mode":           "system/init.fast_mode_disabled_reason result.fast_mode_disabled_reason",
	"a time; a login that runs out fails a turn": "result.credential_expires_at",
}

func TestAuditTroubleFields(t *testing.T) {
	known := listed(troubleFields)
	for _, object := range readTypings(t).objects(t, "StdoutMessage") {
		kind := kindOf(t, object)
		for _, name := range submatches(t, memberNames, object) {
			if troubling.MatchString(name) && ignored[kind] == "" && !slices.Contains(known, kind+"."+name) {
				t.Errorf("%s.%s may report trouble, and is not listed", kind, name)
			}
		}
	}
}
