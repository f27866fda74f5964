package rules

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
)

// Past these limits, which files a command names is not known.
const (
	maxFolders = 16
	maxPlaces  = 10000
)

// A subject is a request being looked into. What costs time is found when it is
// first needed.
type subject struct {
	Request
	// call is the zero value if the agent did not say what it wants to do.
	call drivers.ToolCall

	script    *script
	spellings []string
	root      *folder
	named     *mentions
}

// mentions holds every place that a request may name.
type mentions struct {
	places []string
	// partial is set when it may name others too.
	partial bool
}

// newSubject returns nil for a prompt that rules have no say in.
func newSubject(r Request) *subject {
	if r.Prompt == nil || r.Prompt.Type != drivers.Approve {
		return nil
	}
	s := &subject{Request: r}
	if r.Prompt.Call != nil {
		s.call = *r.Prompt.Call
	}
	return s
}

func (s *subject) hasCommand() bool {
	return s.call.Action.Kind == drivers.Run || s.call.Action.Command != ""
}

func (s *subject) command() *script {
	if s.script == nil {
		s.script = readScript(s.call.Action.Command)
	}
	return s.script
}

func (s *subject) workspace() folder {
	if s.root == nil {
		s.root = new(workspaceOf(s.Request))
	}
	return *s.root
}

// leavesWorkspace reports whether a command starts in some other folder.
func (s *subject) leavesWorkspace() bool {
	dir := s.call.Action.Dir
	return dir != "" && dir != s.Workspace && !s.workspace().holds(s.workspace().locate(dir))
}

// obstacle says why no command pattern can cover the request, if none can.
func (s *subject) obstacle() string {
	switch {
	case s.call.Action.Kind != drivers.Run || len(s.call.Action.Changes) > 0:
		return "is not all that the call does"
	case s.leavesWorkspace():
		return "starts outside the workspace"
	}
	return s.command().obstacle
}

// touchesFiles reports whether the call's paths are all that it touches.
func (s *subject) touchesFiles() bool {
	kind := s.call.Action.Kind
	return kind == drivers.Read || kind == drivers.Edit || kind == drivers.Search
}

// files returns what the call says that it touches.
func (s *subject) files() []file {
	names := s.call.Action.Touched()
	if len(names) == 0 && s.call.Action.Kind == drivers.Search {
		names = []string{"."}
	}
	files := make([]file, len(names))
	for i, name := range names {
		if name != "" {
			files[i] = s.workspace().locate(name)
		}
	}
	return files
}

// realPlaces returns where the call's paths lead, or nil unless all are known.
func (s *subject) realPlaces() []string {
	var places []string
	for _, f := range s.files() {
		if len(f.real) == 0 {
			return nil
		}
		places = append(places, f.real...)
	}
	return places
}

// folders returns each folder that the command may be in at some point.
func (s *subject) folders() (folders []folder, complete bool) {
	folders = []folder{s.workspace()}
	if dir := s.call.Action.Dir; dir != "" && dir != s.Workspace {
		folders[0] = folders[0].enter(dir)
	}
	for _, words := range s.command().runs {
		if words[0].text != "cd" && words[0].text != "pushd" {
			continue
		}
		to := words[len(words)-1]
		if len(words) == 1 {
			to.text = "~"
		}
		if to.glob || to.text == "-" {
			return folders, false
		}
		// Whether a cd is reached, and succeeds, is not known.
		for _, from := range folders {
			if next := from.enter(to.text); !slices.Contains(folders, next) {
				folders = append(folders, next)
			}
		}
		if len(folders) > maxFolders {
			return folders, false
		}
	}
	return folders, true
}

func (s *subject) mentions() *mentions {
	if s.named != nil {
		return s.named
	}
	m := &mentions{}
	s.named = m
	files := s.files()
	m.partial = len(files) == 0 && s.touchesFiles()
	for _, f := range files {
		m.places = append(m.places, f.places()...)
		m.partial = m.partial || len(f.real) == 0
	}
	if s.call.Action.Kind == drivers.Other && len(s.call.Input) > 0 {
		m.addStrings(s.workspace(), s.call.Input)
	}
	if !s.hasCommand() {
		return m
	}
	folders, complete := s.folders()
	m.partial = m.partial || !complete
	for _, dir := range folders {
		if dir != s.workspace() {
			m.add(dir, ".")
		}
		for _, operand := range s.command().operands {
			m.addOperand(dir, operand)
		}
	}
	return m
}

func (m *mentions) add(dir folder, name string) {
	if len(m.places) > maxPlaces {
		m.partial = true
	} else if name != "" && len(name) <= maxPathBytes {
		m.places = append(m.places, dir.locate(name).places()...)
	}
}

// addStrings takes every string in the input of an unfamiliar tool for a path.
func (m *mentions) addStrings(dir folder, input drivers.JSON) {
	decoder := jsontext.NewDecoder(bytes.NewReader(input))
	for {
		// An odd count of tokens in an object means that a value comes next.
		kind, count := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			m.partial = m.partial || !errors.Is(err, io.EOF)
			return
		}
		if token.Kind() == '"' && (kind != '{' || count%2 == 1) {
			m.add(dir, token.String())
		}
	}
}

func (m *mentions) addOperand(dir folder, w word) {
	if !strings.HasPrefix(w.text, "-") {
		m.add(dir, w.text)
	} else if len(w.text) > 2 && w.text[1] != '-' {
		m.add(dir, w.text[2:]) // -fFILE
	}
	if i := strings.LastIndexAny(w.text, "=:@"); i >= 0 {
		m.add(dir, w.text[i+1:]) // --file=FILE, HEAD:FILE, @FILE
	}
	if w.glob && !strings.HasPrefix(w.text, "-") {
		m.addMatches(dir, w.text)
	}
}

// addMatches expands a glob that needs no more than the listing of one folder.
func (m *mentions) addMatches(dir folder, glob string) {
	parent, pattern := path.Split(glob)
	listed := dir.enter(parent)
	if listed.real == "" || len(m.places) > maxPlaces || strings.ContainsAny(parent, "*?[") || strings.ContainsAny(pattern, `[\`) {
		m.partial = true
		return
	}
	// What cannot be listed gives the shell no matches either.
	entries, _ := os.ReadDir(listed.real)
	for _, entry := range entries {
		hidden := strings.HasPrefix(entry.Name(), ".") && !strings.HasPrefix(pattern, ".")
		if matched, _ := path.Match(pattern, entry.Name()); matched && !hidden {
			m.add(listed, "./"+entry.Name())
		}
	}
}
