package rules

import (
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/internal/jsonwalk"
)

// Past these limits, which files a command names is not known.
const (
	maxFolders = 16
	maxPlaces  = 10000
	maxListed  = 50000
)

// mentions holds every place that a request may name.
type mentions struct {
	places []string
	// partial is set when it may name others too.
	partial bool
	// remoteGlobs could not be expanded, since their folder is on another host.
	remoteGlobs []string
	// listed counts the folders and entries that were read to expand globs.
	listed int
}

// folders returns each folder that the command may be in at some point.
func (s *subject) folders() (folders []folder, complete bool) {
	return reach([]folder{s.startFolder()}, s.command().runs)
}

// reach returns the folders in start, and those that runs may move to from there.
func reach(start []folder, runs [][]word) (folders []folder, complete bool) {
	folders = slices.Clip(start)
	var moves []word
	for _, words := range runs {
		switch {
		case words[0].text != "cd" && words[0].text != "pushd":
			moves = append(moves, workingFolders(words)...)
		case len(words) == 1:
			moves = append(moves, word{text: "~"})
		default:
			moves = append(moves, words[len(words)-1])
		}
	}
	for _, to := range moves {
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
	switch s.call.Action.Kind {
	case drivers.Other:
		m.addStrings(s.workspace(), s.call.Input)
	case drivers.Search:
		for _, f := range files {
			m.addFilters(s.workspace().enter(f.written), s.call)
		}
	case drivers.Fetch:
		m.addFileURL(s.workspace(), s.call.Action.Text)
	default:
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
	err := jsonwalk.Tokens(input, func(token jsontext.Token, isName bool) {
		// The name of a member may be that of a file, but is mostly a plain word.
		if text := token.String(); token.Kind() == '"' && (!isName || strings.ContainsAny(text, "./")) {
			m.add(dir, homeVariable.ReplaceAllString(text, "~/"))
			m.addFileURL(dir, text)
			// Some tools pass the arguments of another on as a string.
			if inner := drivers.JSON(text); (inner.Kind() == '{' || inner.Kind() == '[') && jsonx.Valid(inner) {
				m.addStrings(dir, inner)
			}
		}
	})
	m.partial = m.partial || err != nil
}

// addFilters adds the globs that narrow a search to some of a folder's files. Tools
// name that member differently, so it is any but the pattern that looks like one.
func (m *mentions) addFilters(dir folder, search drivers.ToolCall) {
	_ = jsonwalk.Values(search.Input, func(token jsontext.Token) { // The folder is judged either way.
		text := token.String()
		isFolder := slices.Contains(search.Action.Paths, text)
		if text != search.Action.Text && !isFolder && strings.ContainsAny(text, "./*") && !strings.HasPrefix(text, "!") {
			for _, glob := range alternatives(text) {
				m.add(dir, glob)
			}
		}
	})
}

// addFileURL adds the file that text is the address of, if any. Some tools take all that follows file:// for a path.
func (m *mentions) addFileURL(dir folder, text string) {
	if !strings.HasPrefix(text, "file:") {
		return
	}
	m.add(dir, strings.TrimPrefix(text, "file://"))
	if address, err := url.Parse(text); err == nil {
		m.add(dir, address.Path)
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
	m.addFileURL(dir, w.text)
	if mounted, _, found := strings.Cut(w.text, ":/"); found {
		m.add(dir, mounted) // docker run -v FILE:/x
	}
	switch {
	case !w.glob || strings.HasPrefix(w.text, "-"):
	case dir.real == "" && !strings.Contains(w.text, "**"):
		m.remoteGlobs = append(m.remoteGlobs, w.text)
	default:
		m.addMatches(dir, w.text)
	}
}

// addMatches expands a glob as the shell would, one name at a time.
func (m *mentions) addMatches(dir folder, glob string) {
	at := strings.IndexAny(glob, "*?[")
	if at < 0 {
		m.add(dir, glob)
		return
	}
	start := strings.LastIndexByte(glob[:at], '/') + 1
	pattern, rest, deeper := strings.Cut(glob[start:], "/")
	listed := dir.enter(glob[:start])
	if _, err := path.Match(pattern, ""); err != nil || listed.real == "" || strings.Contains(pattern, "[:") || strings.Contains(pattern, `\`) {
		m.partial = true
		return
	}
	if pattern == "**" && deeper {
		m.addMatches(listed, "./"+rest) // Zsh lets it stand for any number of folders.
	}
	for _, entry := range m.list(listed.real) {
		switch {
		case m.partial:
			return
		case !matchGlob(pattern, entry.Name()):
		case !deeper:
			m.add(listed, "./"+entry.Name())
		case pattern == "**" && entry.IsDir():
			m.addMatches(listed.enter("./"+entry.Name()), "**/"+rest)
		case !entry.Type().IsRegular():
			m.addMatches(listed.enter("./"+entry.Name()), "./"+rest)
		}
	}
}

// list returns a folder's entries, as far as the limit on all listings goes.
func (m *mentions) list(dir string) []os.DirEntry {
	if m.listed++; m.partial || m.listed > maxListed {
		m.partial = true
		return nil
	}
	// What cannot be listed gives the shell no matches either.
	opened, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer opened.Close()
	entries, _ := opened.ReadDir(maxListed - m.listed + 1)
	m.listed += len(entries)
	m.partial = m.listed > maxListed
	return entries
}

// matchGlob also takes brackets for plain ones, since they may have been quoted.
func matchGlob(pattern, name string) bool {
	asClass, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	asText, _ := path.Match(escape(pattern, "[]"), name)
	return (asClass || asText) && (!strings.HasPrefix(name, ".") || strings.HasPrefix(pattern, "."))
}
