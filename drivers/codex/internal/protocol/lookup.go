package protocol

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

var lookupProgram = regexp.MustCompile(`^(cat|head|tail|nl|sed -n|ls|rg|grep)( |$)`)

// lookup returns the read or search that Codex takes a command for. Its account
// may leave out a redirection or a stage of a pipe, so it counts only for a lone
// command of a few programs.
func (it *Item) lookup() *drivers.Action {
	var actions []struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Path    string `json:"path"`
		Query   string `json:"query"`
	}
	if strings.ContainsAny(it.Command, "|;&<>$`\n") || jsonx.Decode(it.Actions, &actions) != nil || len(actions) != 1 || !lookupProgram.MatchString(actions[0].Command) {
		return nil
	}
	switch a := actions[0]; a.Type {
	case "read":
		return &drivers.Action{Kind: drivers.Read, Paths: []string{a.Path}}
	case "search", "listFiles":
		return &drivers.Action{Kind: drivers.Search, Text: a.Query, Paths: []string{cmp.Or(a.Path, ".")}}
	}
	return nil
}
