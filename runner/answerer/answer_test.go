package answerer

import (
	"os"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
)

func approval(tool string, action drivers.Action) *drivers.Prompt {
	return &drivers.Prompt{ID: "p", Type: drivers.Approve, Call: &drivers.ToolCall{Name: tool, Action: action}}
}

func command(text string) *drivers.Prompt {
	return approval("Bash", drivers.Action{Kind: drivers.Run, Command: text})
}

func withExtra(prompt *drivers.Prompt) *drivers.Prompt {
	prompt.Extra = []string{"network access"}
	return prompt
}

func questions(texts ...string) *drivers.Prompt {
	prompt := &drivers.Prompt{ID: "p", Type: drivers.Ask}
	for _, text := range texts {
		prompt.Questions = append(prompt.Questions, drivers.Question{Text: text})
	}
	return prompt
}

func custom(id string) *drivers.Prompt { return &drivers.Prompt{ID: id, Type: drivers.Custom} }

func about(prompt *drivers.Prompt) Query {
	return Query{Request: rules.Request{Case: "fix", Prompt: prompt, Workspace: "/ws"}}
}

// summary is an answer on one line.
func summary(answer drivers.Answer) string {
	fields := []string{string(answer.Outcome), answer.Reason + answer.Command + string(answer.Payload)}
	for _, reply := range answer.Replies {
		fields = append(fields, "["+strings.Join(reply, ",")+"]")
	}
	return strings.Join(strings.Fields(strings.Join(fields, " ")), " ")
}

func TestOnlyApproveApprovesWithNothingToGoOn(t *testing.T) {
	for _, kind := range append(Kinds(), "", "unknown") {
		for _, prompt := range []*drivers.Prompt{command("ls"), {Type: drivers.Approve}, questions("?"), custom("c"), nil} {
			got := Config{Kind: kind}.Answer(t.Context(), about(prompt))
			if kind == Approve && prompt != nil && prompt.Type == drivers.Approve {
				if got.Outcome != drivers.Approved {
					t.Errorf("approve gave %+v", got)
				}
			} else if got.Outcome != drivers.Denied || got.Reason == "" {
				t.Errorf("%q answered %+v with %+v", kind, prompt, got)
			}
		}
	}
}

func TestFileEffectsAreConfinedToTheWorkspace(t *testing.T) {
	workspace := t.TempDir()
	if err := os.Symlink(t.TempDir(), workspace+"/out"); err != nil {
		t.Fatal(err)
	}
	read := func(path string) *drivers.Prompt {
		return approval("Read", drivers.Action{Kind: drivers.Read, Paths: []string{path}})
	}
	edit := func(changes ...drivers.Change) *drivers.Prompt {
		return approval("Edit", drivers.Action{Kind: drivers.Edit, Changes: changes})
	}
	for name, test := range map[string]struct {
		prompt          *drivers.Prompt
		readOnly, write bool
	}{
		"read":           {read(workspace + "/a"), true, true},
		"search":         {approval("Grep", drivers.Action{Kind: drivers.Search}), true, true},
		"read outside":   {read("../a"), false, false},
		"new file":       {edit(drivers.Change{Path: "new/.a"}), false, true},
		"gitignore":      {edit(drivers.Change{Path: ".gitignore"}), false, true},
		"git hook":       {edit(drivers.Change{Path: ".git/hooks/pre-commit"}), false, false},
		"case file":      {edit(drivers.Change{Path: "fanloft.yaml"}), false, false},
		"agent settings": {edit(drivers.Change{Path: "a", MoveTo: ".claude/settings.json"}), false, false},
		"read settings":  {read(".claude/settings.json"), true, true},
		"read and more":  {withExtra(read("a")), false, false},
		"through a link": {edit(drivers.Change{Path: "a"}, drivers.Change{Path: "out/a"}), false, false},
		"move out":       {edit(drivers.Change{Path: "a", MoveTo: "../a"}), false, false},
		"command":        {command("ls"), false, false},
		"named read":     {approval("read", drivers.Action{Paths: []string{"a"}}), false, false},
	} {
		for kind, want := range map[Kind]bool{ReadOnly: test.readOnly, WorkspaceWrite: test.write} {
			for _, remote := range []bool{false, true} {
				q := Query{Request: rules.Request{Prompt: test.prompt, Workspace: workspace, Remote: remote}}
				if got := (Config{Kind: kind}).Answer(t.Context(), q); (got.Outcome == drivers.Approved) != (want && !remote) {
					t.Errorf("%s, %s, remote %v: got %+v", name, kind, remote, got)
				}
			}
		}
	}
}
