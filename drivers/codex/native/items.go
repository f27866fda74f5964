package native

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A storedItem is a finished step of a turn, as a rollout spells it.
type storedItem struct {
	Type     string `json:"type"`
	ID       string `json:"id"`
	Status   string `json:"status"`
	Duration struct {
		Secs  int64 `json:"secs"`
		Nanos int64 `json:"nanos"`
	} `json:"duration"`

	Content jsontext.Value `json:"content"`
	Text    string         `json:"text"`
	Summary []string       `json:"summary_text"`
	Thought []string       `json:"raw_content"`
	Query   string         `json:"query"`
	Path    string         `json:"path"`

	Command  []string                `json:"command"`
	Dir      string                  `json:"cwd"`
	Output   string                  `json:"aggregated_output"`
	Stderr   string                  `json:"stderr"`
	ExitCode *int64                  `json:"exit_code"`
	Changes  map[string]storedChange `json:"changes"`

	Server    string          `json:"server"`
	Tool      string          `json:"tool"`
	Arguments jsontext.Value  `json:"arguments"`
	Result    *jsontext.Value `json:"result"`
	Error     *jsontext.Value `json:"error"`

	Kind        string   `json:"kind"`
	AgentThread string   `json:"agent_thread_id"`
	AgentPath   string   `json:"agent_path"`
	Receivers   []string `json:"receiver_thread_ids"`
	Prompt      string   `json:"prompt"`
	Model       string   `json:"model"`
}

type storedChange struct {
	Type    string `json:"type"`
	Content string `json:"content"`
	Diff    string `json:"unified_diff"`
	MoveTo  string `json:"move_path"`
}

// respell gives the item as the protocol has it.
func (s *storedItem) respell(raw jsontext.Value) *protocol.Item {
	it := &protocol.Item{
		Type: strings.ToLower(s.Type[:1]) + s.Type[1:], ID: s.ID, Status: s.Status, Raw: raw,
		DurationMs: s.Duration.Secs*1e3 + s.Duration.Nanos/1e6,
		Text:       cmp.Or(s.Text, s.Query, localPath(s.Path), s.Prompt, strings.Join(s.Summary, "\n\n"), strings.Join(s.Thought, "\n\n")),
		Command:    shellJoin(s.Command), Dir: localPath(s.Dir), Output: cmp.Or(s.Output, s.Stderr),
		Server: s.Server, Tool: s.Tool, Arguments: s.Arguments, Kind: s.Kind, AgentPath: s.AgentPath,
	}
	if s.Content != nil {
		it.Text = protocol.ResultText(s.Content)
	}
	if s.ExitCode != nil {
		it.ExitCode = *s.ExitCode
	}
	if s.Result != nil {
		it.Result = *s.Result
	}
	if s.Error != nil {
		it.Error = *s.Error
	}
	if it.Type == "collabAgentToolCall" && it.Tool == "spawn_agent" {
		it.Tool = "spawnAgent"
	}
	for _, path := range slices.Sorted(maps.Keys(s.Changes)) {
		stored := s.Changes[path]
		change := protocol.FileChange{Path: path, Diff: cmp.Or(stored.Diff, stored.Content)}
		change.Kind.Type, change.Kind.MoveTo = stored.Type, stored.MoveTo
		it.Changes = append(it.Changes, change)
	}
	return it
}

// localPath takes a path, or a file: URL.
func localPath(path string) string {
	if parsed, err := url.Parse(path); err == nil && parsed.Scheme == "file" {
		return parsed.Path
	}
	return path
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellJoin(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func (rd *reader) item(t *thread, raw jsontext.Value) {
	var stored storedItem
	if jsonx.Decode(raw, &stored) != nil || stored.Type == "" {
		return
	}
	it := stored.respell(raw)
	call := it.Call()
	if call == nil {
		if it.Type == "userMessage" {
			rd.userSaid(t, it.Text)
		} else if event := it.Completed(); event != nil {
			rd.emit(t, event)
		}
		return
	}
	result := it.Outcome()
	if t.calls[it.ID] == nil {
		t.noteInnerCall(result.Failed)
	}
	delete(t.calls, it.ID)
	rd.emit(t, call)
	switch {
	case it.Type == "subAgentActivity" && it.Kind == "started":
		rd.spawned(t, stored.AgentThread, drivers.Spawn{CallID: it.ID, Name: path.Base(it.AgentPath), Model: stored.Model})
	case call.Name == "spawnAgent" && len(stored.Receivers) > 0:
		rd.spawned(t, stored.Receivers[0], drivers.Spawn{CallID: it.ID, Name: protocol.NameFromTask(it.Text), Model: stored.Model, Prompt: it.Text})
	case it.Status == "declined":
		rd.decided(t, call, drivers.Denied)
	case stored.ExitCode != nil || it.Type == "fileChange" && it.Status == "completed":
		rd.decided(t, call, drivers.Approved)
	}
	rd.emit(t, result)
}

// decided gives the outcome of an approval. The file does not say whether a call
// that ran was asked about.
func (rd *reader) decided(t *thread, call *drivers.ToolCall, outcome drivers.Outcome) {
	prompt := &drivers.Prompt{Type: drivers.Approve, Call: new(*call)}
	rd.emit(t, &native.Decided{Prompt: prompt, Answer: drivers.Answer{Outcome: outcome}, IfAsked: outcome == drivers.Approved})
}
