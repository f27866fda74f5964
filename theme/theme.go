// Package theme holds every colour and glyph of the screen, named by role.
//
// No theme asks the terminal anything. Each state has a glyph of its own and
// emphasis never rests on colour alone, so the screen still reads under
// NO_COLOR. Every glyph is one cell wide, and none is an emoji.
package theme

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Default names the theme that uses the terminal's own palette.
const Default = "terminal"

// A Theme is a style for each role, and the glyphs to draw with.
type Theme struct {
	Name   string
	Glyphs Glyphs

	Text, Dim, Strong, Accent Style
	// Border frames a pane, and Focus the one that has the keys.
	Border, Focus Style
	// Selected marks the row under the cursor; see [Theme.Select].
	Selected Style
	// Match marks a search hit, and Hidden the spelling of a character that
	// could not otherwise be seen.
	Match, Hidden Style

	// User is for what the user said.
	User Style

	Running, Waiting, Done, Failed, Stopped, Warning Style

	// AddedSpan and RemovedSpan mark the part of a line that changed.
	Added, Removed, AddedSpan, RemovedSpan Style
	// AddedLine and RemovedLine lie behind a changed line of highlighted code.
	// They are empty where the terminal's background is not known.
	AddedLine, RemovedLine Style

	Heading, Emphasis, Struck, Link, Code Style

	Program, Flag, Keyword, String, Number, Variable, Operator, Comment, Function, Type Style

	selectsByReverse bool
}

// Names lists the themes, the default first.
func Names() []string {
	names := make([]string, len(designs))
	for i, design := range designs {
		names[i] = design.name
	}
	return names
}

// Roles lists, in order, the roles whose colours the user can set.
func Roles() []string { return slices.Sorted(maps.Keys(new(Theme).roles())) }

// Named returns a theme, the default if name is empty, with the user's colours
// by role laid over it. A colour is a name such as "bright-blue", a number up
// to 255, "#rrggbb" or "default"; "white on blue" sets the background too.
func Named(name string, colours map[string]string) (*Theme, error) {
	index := 0
	if name != "" {
		index = slices.Index(Names(), normal(name))
	}
	if index < 0 {
		return nil, fmt.Errorf("unknown theme %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	design := designs[index]
	looks := design.palette.looks()
	if err := recolour(looks, colours); err != nil {
		return nil, err
	}
	if os.Getenv("NO_COLOR") != "" {
		looks = monochrome()
	}

	theme := &Theme{Name: design.name, Glyphs: design.glyphs, selectsByReverse: looks["selected"].has(reverse)}
	renderer := newRenderer()
	for role, style := range theme.roles() {
		*style = looks[role].compile(renderer)
	}
	return theme, nil
}

// Select marks a styled row as the one under the cursor. In reverse video the
// row gives up its own colours, which would turn into patches of background.
func (t *Theme) Select(row string) string {
	if t.selectsByReverse {
		return t.Selected.Paint(ansi.Strip(row))
	}
	return t.Selected.Over(row)
}

func (t *Theme) roles() map[string]*Style {
	return map[string]*Style{
		"text": &t.Text, "dim": &t.Dim, "strong": &t.Strong, "accent": &t.Accent,
		"border": &t.Border, "focus": &t.Focus, "selected": &t.Selected, "match": &t.Match, "hidden": &t.Hidden,
		"user":    &t.User,
		"running": &t.Running, "waiting": &t.Waiting, "done": &t.Done,
		"failed": &t.Failed, "stopped": &t.Stopped, "warning": &t.Warning,
		"added": &t.Added, "removed": &t.Removed, "added-span": &t.AddedSpan, "removed-span": &t.RemovedSpan,
		"heading": &t.Heading, "emphasis": &t.Emphasis, "struck": &t.Struck, "link": &t.Link, "code": &t.Code,
		"program": &t.Program, "flag": &t.Flag, "keyword": &t.Keyword, "string": &t.String,
		"number": &t.Number, "variable": &t.Variable, "operator": &t.Operator, "comment": &t.Comment,
		"function": &t.Function, "type": &t.Type, "added-line": &t.AddedLine, "removed-line": &t.RemovedLine,
	}
}
