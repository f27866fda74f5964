package demo

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// A call is a tool call that has no result yet.
type call struct {
	drivers.ToolCall
	by *actor
	// begun is false if the turn had already been interrupted.
	begun bool
}

func (a *actor) start(name string, action drivers.Action) call {
	c := call{ToolCall: drivers.ToolCall{ID: a.newID(), Name: name, Action: action}, by: a}
	c.begun = a.emit(c.described())
	return c
}

// described shares no memory with c, since the sink may change what it is given.
func (c call) described() *drivers.ToolCall {
	c.Action.Changes = append([]drivers.Change(nil), c.Action.Changes...)
	return &c.ToolCall
}

func (c call) end(text string, failed bool) {
	if c.begun {
		c.by.finish(&drivers.ToolResult{ID: c.ID, Text: text, Failed: failed}, &drivers.ToolResult{ID: c.ID, Text: "Interrupted.", Failed: true})
	}
}

func (c call) endWith(text string, err error) {
	if err != nil {
		text = err.Error()
	}
	c.end(text, err != nil)
}

// permit asks for approval. A denial ends the call, and the actor takes note.
func (c call) permit(why string) (answer drivers.Answer, approved bool) {
	answer = c.by.prompt(drivers.Prompt{
		Type: drivers.Approve, Text: why, Call: c.described(),
		Editable: c.Action.Kind == drivers.Run, AcceptEdits: c.Action.Kind == drivers.Edit,
	})
	switch {
	case answer.Outcome == drivers.Approved:
		return answer, true
	case answer.Reason == "":
		c.end("Denied.", true)
		c.by.say("That was denied, so I will do without it.")
	default:
		c.end("Denied: "+answer.Reason, true)
		c.by.say("That was denied, so I will do without it. I was told:\n\n> " + answer.Reason)
	}
	return answer, false
}

func (a *actor) read(paths ...string) {
	for _, path := range paths {
		a.consider(path)
		c := a.start("Read", drivers.Action{Kind: drivers.Read, Paths: []string{path}})
		a.pause(thinkingTime / 4)
		content, err := os.ReadFile(filepath.Join(a.dir, path))
		c.endWith(string(content), err)
	}
}

func (a *actor) grep(word, glob string) {
	a.consider(word)
	c := a.start("Grep", drivers.Action{Kind: drivers.Search, Text: word})
	a.pause(thinkingTime / 2)
	var matches strings.Builder
	workspace := os.DirFS(a.dir)
	paths, err := fs.Glob(workspace, glob)
	for _, path := range paths {
		content, _ := fs.ReadFile(workspace, path) // what cannot be read has no matches
		for i, line := range strings.Split(string(content), "\n") {
			if strings.Contains(line, word) {
				fmt.Fprintf(&matches, "%s:%d:%s\n", path, i+1, line)
			}
		}
	}
	c.endWith(matches.String(), err)
}

// edit reports whether the edit was allowed and made.
func (a *actor) edit(why, path, before, after string) bool {
	a.consider(after)
	c := a.start("Edit", drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{{Path: path, Old: before, New: after, Fragment: true}}})
	if a.current().Mode != acceptsEdits || a.turn.Err() != nil {
		answer, approved := c.permit(why)
		if !approved {
			return false
		} else if answer.AcceptEdits {
			_ = a.Configure(drivers.Settings{Mode: acceptsEdits}) // it cannot fail
		}
	}
	a.pause(thinkingTime / 4)
	err := replace(filepath.Join(a.dir, path), before, after)
	c.endWith("", err)
	return err == nil
}

// replace can only change the made-up project: no other has the text before.
func replace(path, before, after string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	head, tail, found := strings.Cut(string(content), before)
	if !found {
		return fmt.Errorf("%s does not have the text to replace", filepath.Base(path))
	}
	return os.WriteFile(path, []byte(head+after+tail), 0o644)
}

// A command is never run. It takes its time, and has its output written out.
type command struct {
	why, text string
	takes     time.Duration
	output    string
	fails     bool
}

// run reports whether the command was approved as it stands.
func (a *actor) run(cmd command) bool {
	a.consider(cmd.text)
	c := a.start("Bash", drivers.Action{Kind: drivers.Run, Command: cmd.text})
	answer, approved := c.permit(cmd.why)
	if !approved {
		return false
	}
	if edited := answer.Command; edited != "" && edited != cmd.text {
		c.Action.Command = edited
		a.emit(c.described())
		a.pause(cmd.takes)
		c.end("(The demo runs no real commands, and has no output for this one.)", false)
		a.say("I took your command in place of mine:\n\n```sh\n" + edited + "\n```")
		return false
	}
	a.pause(cmd.takes)
	c.end(cmd.output, cmd.fails)
	return true
}
