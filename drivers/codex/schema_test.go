package codex

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A definition is as much of a JSON schema as it takes to list names.
type definition struct {
	Enum       []drivers.JSON          `json:"enum"`
	OneOf      []definition            `json:"oneOf"`
	AnyOf      []definition            `json:"anyOf"`
	Required   []string                `json:"required"`
	Properties map[string]drivers.JSON `json:"properties"`
}

// names lists the values of an enum, or the tags of a union's variants.
func (d definition) names() (names []string) {
	for _, tag := range []string{"method", "type", "mode"} {
		var tagged definition
		if jsonx.Decode(d.Properties[tag], &tagged) == nil {
			return tagged.names()
		}
	}
	for _, value := range d.Enum {
		names = append(names, jsonx.Text(value))
	}
	for _, variant := range slices.Concat(d.OneOf, d.AnyOf) {
		names = append(names, variant.names()...)
	}
	if names == nil {
		return d.Required // the one member of a variant that has no tag
	}
	return names
}

// reviewed has every value that the driver has been written for. The comments
// say what becomes of those that no code names.
var reviewed = map[string]string{
	// The user's messages and a hook's are shown when they are sent, and the text
	// of a review comes again as a message. The last four are plain calls.
	"ThreadItem": `userMessage hookPrompt agentMessage plan reasoning contextCompaction enteredReviewMode exitedReviewMode
		commandExecution fileChange imageView webSearch mcpToolCall collabAgentToolCall subAgentActivity
		functionCallOutput dynamicToolCall sleep imageGeneration`,

	// Only "completed" is a success.
	"TurnStatus":                "completed interrupted failed inProgress",
	"CommandExecutionStatus":    "completed inProgress failed declined",
	"PatchApplyStatus":          "completed inProgress failed declined",
	"McpToolCallStatus":         "completed inProgress failed",
	"DynamicToolCallStatus":     "completed inProgress failed",
	"CollabAgentToolCallStatus": "completed inProgress failed interrupted",
	"HookRunStatus":             "completed running failed blocked stopped",

	// Each fails the turn with Codex's message. Those on the last line have no advice of their own.
	"CodexErrorInfo": `contextWindowExceeded sessionBudgetExceeded usageLimitExceeded apiKeySpendLimitExceeded projectSpendLimitExceeded
		organizationSpendLimitExceeded rateLimitExceeded flexUnavailable serverOverloaded modelNotFound policyCapacityUnavailable
		cyberPolicy bioPolicy misalignmentPolicyViolation tooManyDenials internalServerError unauthorized inferenceHookDenied
		httpConnectionFailed responseStreamConnectionFailed responseStreamDisconnected responseTooManyFailedAttempts
		badRequest threadRollbackFailed sandboxError activeTurnNotSteerable other`,

	// A hook can halt a turn at the events on the first line.
	"HookEventName": `sessionStart userPromptSubmit subagentStart preModelRequest postModelRequest preCompact postCompact
		preToolUse permissionRequest postToolUse stop subagentStop sessionEnd interrupt`,
	"HookOutputEntryKind": "warning stop feedback error context",

	// Whether a subagent runs is taken from its own turns.
	"CollabAgentTool":      "spawnAgent sendInput closeAgent resumeAgent wait sendMessage followupTask interruptAgent listAgents",
	"CollabAgentStatus":    "errored notFound pendingInit running interrupted completed shutdown",
	"SubAgentActivityKind": "started interacted interrupted completed",

	"ThreadStatus":          "notLoaded idle active systemError",
	"ThreadGoalStatus":      "active complete paused blocked usageLimited budgetLimited",
	"McpServerStartupState": "starting ready failed cancelled",
	"AgentMessageDisplay":   "show hide block",
	"PatchChangeKind":       "add delete update",
	"TurnPlanStepStatus":    "pending inProgress completed",

	// Only "command" is covered by a rule for the command.
	"CommandExecutionApprovalKind": "command writeStdin humanCommand",
}

func TestTheWholeProtocolIsAccountedFor(t *testing.T) {
	dir := t.TempDir()
	generate := exec.CommandContext(t.Context(), dt.RequireAgent(t, "codex"), "app-server", "generate-json-schema", "--experimental", "--out", dir)
	generate.Env = append(dt.Environ(), "HOME="+dir, "CODEX_HOME="+dir)
	if output, err := generate.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var schema, inner struct {
		Definitions map[string]drivers.JSON `json:"definitions"`
	}
	text, err := os.ReadFile(filepath.Join(dir, "codex_app_server_protocol.schemas.json"))
	if err = cmp.Or(err, jsonx.Decode(text, &schema), jsonx.Decode(schema.Definitions["v2"], &inner.Definitions)); err != nil {
		t.Fatal(err)
	}
	maps.Copy(schema.Definitions, inner.Definitions)

	known := map[string][]string{
		"ServerNotification": slices.Concat(keys(listeners), keys(protocol.Translated), keys(protocol.Ignored)),
		"ServerRequest":      slices.Concat(keys(protocol.Requests), keys(protocol.Unsupported)),
	}
	for name, values := range reviewed {
		known[name] = strings.Fields(values)
	}
	for name, ours := range known {
		var d definition
		if err := jsonx.Decode(schema.Definitions[name], &d); err != nil || len(d.names()) == 0 {
			t.Errorf("the schema lists no %s (%v)", name, err)
		}
		for _, value := range d.names() {
			if i := slices.Index(ours, value); i < 0 {
				t.Errorf("%s has %q, which is neither translated nor ignored with a reason", name, value)
			} else if slices.Contains(ours[i+1:], value) {
				t.Errorf("%s %q is listed twice", name, value)
			}
		}
	}
}

func keys[V any](table map[string]V) []string { return slices.Collect(maps.Keys(table)) }
