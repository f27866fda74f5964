// Package claudetest writes the files that Claude Code keeps of a session, for
// tests that need them without the program.
package claudetest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// Model is the one that every reply is from. It has a list price.
const Model = "claude-opus-4-5"

// An Object is a row of a transcript, or a part of one.
type Object = map[string]any

// A Session is one in a scratch folder.
type Session struct {
	t                testing.TB
	Home, ID, Folder string
	// Now is the time of the latest row. Each is a second after the last.
	Now time.Time
	// Process stands in for Claude Code once the session has been opened.
	Process *exec.Cmd
}

// New returns a session that has no file yet.
func New(t testing.TB, home, id string) *Session {
	return &Session{t: t, Home: home, ID: id, Folder: "/work/shop", Now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
}

// Path returns that of an agent's transcript.
func (s *Session) Path(agent string) string {
	own := filepath.Join(s.Home, "projects", "-work-shop", s.ID)
	if agent == drivers.Main {
		return own + ".jsonl"
	}
	return filepath.Join(own, "subagents", "agent-"+agent+".jsonl")
}

// Append adds text to a file.
func (s *Session) Append(path, text string) {
	s.t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		var file *os.File
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
			_, err = file.WriteString(text)
			file.Close()
		}
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// Lines returns rows as the session's next lines.
func (s *Session) Lines(rows ...Object) (text string) {
	for _, row := range rows {
		s.Now = s.Now.Add(time.Second)
		whole := Object{"sessionId": s.ID, "cwd": s.Folder, "gitBranch": "main", "timestamp": s.Now.Format(time.RFC3339), "uuid": fmt.Sprint(s.Now.Unix())}
		maps.Copy(whole, row)
		text += string(jsonx.Encode(whole)) + "\n"
	}
	return text
}

// Write adds rows to an agent's transcript.
func (s *Session) Write(agent string, rows ...Object) {
	s.t.Helper()
	s.Append(s.Path(agent), s.Lines(rows...))
}

// Spawn writes the meta file of a subagent in the background, and its task.
func (s *Session) Spawn(agent, parent, callID string) {
	meta := Object{"description": agent, "toolUseId": callID, "parentAgentId": parent, "requestShape": "background"}
	s.Append(s.Path(agent)[:len(s.Path(agent))-len(".jsonl")]+".meta.json", string(jsonx.Encode(meta)))
	s.Write(agent, User("the task of "+agent))
}

// SetStatus opens the session if need be, and puts it in the registry.
func (s *Session) SetStatus(status string) {
	s.t.Helper()
	if s.Process == nil {
		s.Process = exec.Command("sleep", "600")
		s.Process.Env = []string{"TMUX=/no/server,1,0", "TMUX_PANE=%7"}
		if err := s.Process.Start(); err != nil {
			s.t.Fatal(err)
		}
		s.t.Cleanup(s.Kill)
	}
	entry := Object{
		"pid": s.Process.Process.Pid, "sessionId": s.ID, "cwd": s.Folder, "startedAt": s.Now.UnixMilli(),
		"status": status, "statusUpdatedAt": time.Now().UnixMilli(),
	}
	s.Append(s.entry(), "")
	if err := os.WriteFile(s.entry(), jsonx.Encode(entry), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *Session) entry() string {
	return filepath.Join(s.Home, "sessions", fmt.Sprint(s.Process.Process.Pid, ".json"))
}

// Kill ends the process, and leaves its entry in the registry.
func (s *Session) Kill() {
	_ = s.Process.Process.Kill()
	_ = s.Process.Wait()
}

// Exit ends the process in good order.
func (s *Session) Exit() {
	os.Remove(s.entry())
	s.Kill()
}

// HookInput returns what the hook is given for a shell command.
func (s *Session) HookInput(agent, command string) []byte {
	return jsonx.Encode(Object{
		"hook_event_name": "PermissionRequest", "session_id": s.ID, "transcript_path": s.Path(drivers.Main), "cwd": s.Folder,
		"agent_id": agent, "tool_name": "Bash", "tool_input": Object{"command": command},
	})
}

// Getenv is the hook's environment.
func (s *Session) Getenv(name string) string {
	return map[string]string{"CLAUDE_CONFIG_DIR": s.Home, "CLAUDE_PID": fmt.Sprint(s.Process.Process.Pid), "CLAUDE_CODE_ENTRYPOINT": "cli"}[name]
}

// With returns a row with more members.
func With(row, more Object) Object {
	row = maps.Clone(row)
	maps.Copy(row, more)
	return row
}

// User is a row with text, or with blocks.
func User(content any) Object {
	return Object{"type": "user", "message": Object{"role": "user", "content": content}}
}

// Tokens is the usage of a reply of some weight.
func Tokens(weight int64) drivers.Usage {
	return drivers.Usage{Input: 1000 * weight, Output: 100 * weight, CacheRead: 10 * weight, CacheCreation: weight}
}

// Reply is an assistant row with one block. A stop of nil is that of older versions.
func Reply(id string, weight int64, stop any, block Object) Object {
	u := Tokens(weight)
	return Object{"type": "assistant", "message": Object{
		"id": id, "model": Model, "stop_reason": stop, "content": []Object{block},
		"usage": Object{"input_tokens": u.Input, "output_tokens": u.Output, "cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheCreation},
	}}
}

// Says is a reply that ends a turn.
func Says(id string, weight int64, text string) Object {
	return Reply(id, weight, "end_turn", Object{"type": "text", "text": text})
}

// Runs is a reply with a shell command. The call has the message's id.
func Runs(id string, weight int64, command string) Object {
	return Reply(id, weight, "tool_use", Object{"type": "tool_use", "id": id, "name": "Bash", "input": Object{"command": command}})
}

// Delegates is a reply that starts a subagent.
func Delegates(id string, weight int64, agent string) Object {
	input := Object{"description": agent, "prompt": "the task of " + agent}
	return Reply(id, weight, "tool_use", Object{"type": "tool_use", "id": id, "name": "Agent", "input": input})
}

// Result ends a call.
func Result(id, text string) Object {
	return User([]Object{{"type": "tool_result", "tool_use_id": id, "content": text}})
}

// Launched is the result of a call that has started a subagent in the background.
func Launched(id, agent string) Object {
	return With(Result(id, "launched"), Object{"toolUseResult": Object{"status": "async_launched", "agentId": agent}})
}

// Decided is a result that says who allowed or refused the call.
func Decided(id, decision, source string) Object {
	return With(Result(id, "the result"), Object{"permissionDecision": Object{"decision": decision, "source": source}})
}

// Notified ends a subagent in the background.
func Notified(agent, status string) Object {
	content := fmt.Sprintf("<task-notification><task-id>%s</task-id><status>%s</status><result>the report</result></task-notification>", agent, status)
	return Object{"type": "queue-operation", "operation": "enqueue", "content": content}
}
