package demo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A call is a tool call that has no result yet.
type call struct {
	by       *actor
	id, name string
	input    object
}

func (a *actor) start(name string, input object) call {
	c := call{by: a, id: a.newID(), name: name, input: input}
	a.progress("tool-call", c.described())
	return c
}

func (c call) described() object { return object{"name": c.name, "toolUseId": c.id, "input": c.input} }

func (c call) end(text string, failed bool) {
	c.by.progress("tool-result", object{"name": c.name, "toolUseId": c.id, "text": text, "content": text, "isError": failed})
}

func (c call) endWith(text string, err error) {
	if err != nil {
		text = err.Error()
	}
	c.end(text, err != nil)
}

// permit asks for approval. A denial ends the call, and the actor takes note.
func (c call) permit(why string) (answer reply, approved bool) {
	answer = c.by.interrupt(object{"kind": "approve", "agent": c.by.who, "request": why, "context": object{"tool": c.described()}})
	switch {
	case answer.Type == "approve":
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

func (a *actor) read(path string) {
	a.consider(path)
	c := a.start("Read", object{"file_path": path})
	a.pause(beat / 4)
	content, err := os.ReadFile(path)
	c.endWith(string(content), err)
}

func (a *actor) grep(word, glob string) {
	a.consider(word)
	c := a.start("Grep", object{"pattern": word, "glob": glob})
	a.pause(beat / 2)
	var matches strings.Builder
	paths, err := filepath.Glob(glob)
	for _, path := range paths {
		content, _ := os.ReadFile(path) // what cannot be read has no matches
		for i, line := range strings.Split(string(content), "\n") {
			if strings.Contains(line, word) {
				fmt.Fprintf(&matches, "%s:%d:%s\n", path, i+1, line)
			}
		}
	}
	c.endWith(matches.String(), err)
}

// edit reports whether the edit was approved and made.
func (a *actor) edit(why, path, before, after string) bool {
	a.consider(after)
	c := a.start("Edit", object{"file_path": path, "old_string": before, "new_string": after})
	if _, approved := c.permit(why); !approved {
		return false
	}
	err := replace(path, before, after)
	c.endWith("Edited "+path, err)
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
		return fmt.Errorf("%s does not have the text to replace", path)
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
	c := a.start("Bash", object{"command": cmd.text})
	answer, approved := c.permit(cmd.why)
	if !approved {
		return false
	}
	if edited := answer.Input.Command; edited != "" && edited != cmd.text {
		c.input = object{"command": edited}
		a.progress("tool-call", c.described())
		a.pause(cmd.takes)
		c.end("(The demo runs no real commands, and has no output for this one.)", false)
		a.say("I took your command in place of mine:\n\n```sh\n" + edited + "\n```")
		return false
	}
	a.pause(cmd.takes)
	c.end(cmd.output, cmd.fails)
	return true
}
