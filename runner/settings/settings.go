// Package settings reads the user's own config.yaml.
package settings

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/homedir"
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
	"github.com/fanloft/fanloft/runner/prices"
)

// Settings are the user's choices for every run. The zero value is the default.
type Settings struct {
	// Path is that of the file, whether or not it exists.
	Path string

	// Theme, Colours and Keys are for the screen to judge, which knows their names.
	Theme        Entry
	Colours      []Entry
	Keys         []Binding
	Mouse, Quiet bool

	// Notify and Prices yield to those of a case file.
	Notify string
	Prices prices.Table
	// DetachOnClose leaves a run going when its terminal goes away.
	DetachOnClose bool
	// AgentsMayAnswer lets the processes of agents answer prompts.
	AgentsMayAnswer bool
	Watch           Watch
}

// An Entry is a setting with its line.
type Entry struct {
	Name, Value string
	Line        int
}

// A Binding gives an action other keys, or none.
type Binding struct {
	Action string
	Keys   []string
	Line   int
}

// Watch says which of the sessions that were started elsewhere are left alone.
type Watch struct {
	// Off names agents: claude-code and codex.
	Off []string
	// Ignore holds absolute folders.
	Ignore []string
}

var watchedAgents = []string{"claude-code", "codex"}

type configFile struct {
	Theme   yamlfile.Opt[string]                  `key:"theme"`
	Colours yamlfile.Table[string]                `key:"colours"`
	Colors  yamlfile.Table[string]                `key:"colors"`
	Keys    yamlfile.Table[yamlfile.List[string]] `key:"keys"`
	Mouse   bool                                  `key:"mouse"`
	Quiet   bool                                  `key:"quiet"`

	Notify          string         `key:"notify"`
	Prices          prices.Entries `key:"prices"`
	OnClose         string         `key:"on_close" enum:"stop,detach"`
	AgentsMayAnswer bool           `key:"agents_may_answer"`
	Watch           watchEntry     `key:"watch"`
}

type watchEntry struct {
	Off     yamlfile.List[string]               `key:"off" enum:"claude-code,codex"`
	Ignore  yamlfile.List[yamlfile.Opt[string]] `key:"ignore"`
	Enabled yamlfile.Opt[bool]                  `key:"enabled" short:""`
}

var format = yamlfile.Format{Name: "the settings file", MaxMiB: 1, Lenient: true}

// Load reads the settings in configDir, if there are any. Its error has a line
// for each mistake, in the form "file:line: cause".
func Load(configDir string) (Settings, error) {
	path := filepath.Join(configDir, "config.yaml")
	content, err := format.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{Path: path}, nil
	} else if err != nil {
		return Settings{Path: path}, err
	}
	var config configFile
	file := format.File(path)
	file.Decode(content, &config)
	s := Settings{
		Path: path, Theme: Entry{"theme", strings.ToLower(config.Theme.Value), config.Theme.Line},
		Mouse: config.Mouse, Quiet: config.Quiet, Notify: config.Notify, Prices: prices.From(config.Prices, file),
		DetachOnClose: config.OnClose == "detach", AgentsMayAnswer: config.AgentsMayAnswer, Watch: config.Watch.read(file),
	}
	for _, row := range slices.Concat(config.Colours, config.Colors) {
		s.Colours = append(s.Colours, Entry{strings.ToLower(row.Key), row.Value, row.Line})
	}
	for _, row := range config.Keys {
		s.Keys = append(s.Keys, Binding{strings.ToLower(row.Key), row.Value.Items, row.Line})
	}
	if err := file.Err(); err != nil {
		return Settings{Path: path}, err
	}
	return s, nil
}

func (e watchEntry) read(file *yamlfile.File) Watch {
	watch := Watch{Off: e.Off.Items}
	if e.Enabled.Set && !e.Enabled.Value {
		watch.Off = slices.Clone(watchedAgents)
	}
	for _, item := range e.Ignore.Items {
		folder := homedir.Expand(item.Value)
		if !filepath.IsAbs(folder) && !item.Bad {
			file.Add(item.Line, "a folder to ignore starts with / or ~/, unlike %s", yamlfile.Quote(folder))
		}
		watch.Ignore = append(watch.Ignore, filepath.Clean(folder))
	}
	return watch
}
