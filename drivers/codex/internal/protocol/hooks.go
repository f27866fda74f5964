package protocol

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// HookNews tells of a run of one of the user's hooks.
type HookNews struct {
	Run struct {
		Event   string `json:"eventName"`
		Mode    string `json:"executionMode"`
		Status  string `json:"status"`
		Label   string `json:"statusMessage"`
		Entries []struct {
			Kind string `json:"kind"`
			Text string `json:"text"`
		} `json:"entries"`
	} `json:"run"`
}

func (h HookNews) started() drivers.Body {
	if h.Run.Mode == "async" {
		return &drivers.Alive{}
	}
	return &drivers.Activity{Text: cmp.Or(h.Run.Label, "running a "+h.Run.Event+" hook")}
}

// Complaint is what a hook that has ended did or said, if the operator should know.
func (h HookNews) Complaint() string {
	var words []string
	for _, entry := range h.Run.Entries {
		if entry.Kind != "context" { // which is meant for the model
			words = append(words, entry.Text)
		}
	}
	verb, known := hookVerbs[h.Run.Status]
	switch {
	case !known:
		verb = "ended as " + h.Run.Status
	case h.Run.Status == "completed" && len(words) == 0:
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("a %s hook %s: %s", h.Run.Event, verb, strings.Join(words, "\n")), ": ")
}

var hookVerbs = map[string]string{"completed": "said", "failed": "failed", "blocked": "blocked Codex", "stopped": "stopped Codex"}

// After one of these hooks the model goes on, or has finished already.
var harmlessHooks = []string{"preToolUse", "permissionRequest", "postToolUse", "stop", "subagentStop", "sessionEnd", "interrupt"}

// Halts reports whether the hook may have cut its turn short. Codex calls such
// a turn completed.
func (h HookNews) Halts() bool {
	return h.Run.Status != "completed" && h.Run.Status != "failed" && !slices.Contains(harmlessHooks, h.Run.Event)
}
