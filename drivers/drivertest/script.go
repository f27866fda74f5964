// Package drivertest tests drivers with no account and no network.
//
// A [Model] follows a [Script] on loopback and keeps a ledger, so that a real
// agent does what a test says and its figures can be checked to the token.
// [Conform] runs any driver on any host through the same stories, and [Start]
// sets up a story of your own. A [Tape] keeps a real session, to be played to
// its driver where the agent is not installed.
package drivertest

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A Script says what the model answers. Its keys are markers such as "@@main".
//
// The last marker that a conversation's user messages mention picks the list,
// and the number of replies since then picks the turn. So a subagent follows
// its own list when its prompt holds another marker. Whatever the script does
// not cover is answered "ok", free of charge.
type Script map[string][]Turn

// A Turn is one reply of the model.
type Turn struct {
	Thinking string
	Text     string
	Tools    []Tool
	// Usage is what the turn costs. Only Anthropic's API has CacheCreation;
	// the others neither report nor bill it.
	Usage drivers.Usage

	// Status, if set, refuses the request with that HTTP status, Header, and
	// Text as the message. It does so every time, or else Refusals times.
	Status   int
	Header   http.Header
	Refusals int

	// Hold keeps the reply back until it is closed, and Delay for that long.
	Hold  <-chan struct{}
	Delay time.Duration
	// Pace is a pause after each streamed event.
	Pace time.Duration

	// Toolless lets the turn answer a request that offers no choice of tools.
	// Otherwise those are taken for an agent's side requests, such as making a title
	// from the prompt, and are not part of the script.
	Toolless bool
}

// Call is a turn that calls tools and says nothing.
func Call(tools ...Tool) Turn { return Turn{Tools: tools} }

// A Tool is a call that the model makes.
type Tool struct {
	// ID is made up if it is empty.
	ID   string
	Name string
	// Input is encoded as JSON. Compute, if set, makes it from the request,
	// for input that names something the agent chose, such as a child's id.
	Input   any
	Compute func(Request) any

	// Namespace and Custom, which is free text in place of Input, exist only
	// in the Responses API.
	Namespace string
	Custom    string
}

// An Object is a JSON object in a vendor's format.
type Object = map[string]any

// A Request is one call to the model.
type Request struct {
	Path   string
	Header http.Header
	Body   string
	// Marker and Turn say where in the script it was. Marker is empty for
	// side requests and for conversations that mention none.
	Marker string
	Turn   int
}

// Find returns the distinct matches of pattern's last group in the body.
func (r Request) Find(pattern string) []string {
	var found []string
	seen := map[string]bool{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(r.Body, -1) {
		if text := match[len(match)-1]; !seen[text] {
			seen[text], found = true, append(found, text)
		}
	}
	return found
}

// conversation is what the four APIs' requests have in common.
type conversation struct {
	Model    string       `json:"model"`
	Stream   bool         `json:"stream"`
	Messages []entry      `json:"messages"`
	Contents []entry      `json:"contents"`
	Input    drivers.JSON `json:"input"`
	Tools    []struct {
		Functions []drivers.JSON `json:"functionDeclarations"`
	} `json:"tools"`
	Text struct {
		Format drivers.JSON `json:"format"`
	} `json:"text"`
}

type entry struct {
	Role    string       `json:"role"`
	Type    string       `json:"type"`
	Content drivers.JSON `json:"content"`
	Parts   drivers.JSON `json:"parts"`
}

func (c conversation) entries() []entry {
	var input []entry
	if len(c.Input) > 0 && jsonx.Decode(c.Input, &input) != nil {
		input = []entry{{Role: "user", Content: c.Input}}
	}
	return append(append(input, c.Messages...), c.Contents...)
}

// isSideRequest reports whether the model has no choice of tools. Codex may list
// its tools among the input, but asks for a format when it makes a title.
func (c conversation) isSideRequest() bool {
	offered := 0
	for _, tool := range c.Tools {
		offered += max(len(tool.Functions), 1)
	}
	return offered < 2 && len(c.Input) == 0 || c.Text.Format.Kind() == '{'
}

func (e entry) isModels() bool {
	switch e.Type {
	case "function_call", "custom_tool_call", "reasoning":
		return true
	}
	return e.Role == "assistant" || e.Role == "model"
}

// said returns what the user wrote, without tool results: those may well quote
// the marker of a subagent.
func (e entry) said() string {
	if e.Role != "user" && e.Type != "agent_message" {
		return ""
	}
	content := e.Content
	if len(content) == 0 {
		content = e.Parts
	}
	var parts []struct {
		Text   string `json:"text"`
		Sealed string `json:"encrypted_content"`
	}
	if jsonx.Decode(content, &parts) != nil {
		return jsonx.Text(content)
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text + " " + part.Sealed + " ")
	}
	return text.String()
}

var markerPattern = regexp.MustCompile(`@@[\w-]+`)

// locate finds a conversation's place in the script.
func (s Script) locate(c conversation) (marker string, turn int) {
	replying := false
	for _, e := range c.entries() {
		for _, mention := range markerPattern.FindAllString(e.said(), -1) {
			if _, ok := s[mention]; ok {
				marker, turn = mention, 0
			}
		}
		if e.isModels() && !replying {
			turn++
		}
		replying = e.isModels()
	}
	return marker, turn
}
