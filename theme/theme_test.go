package theme

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func load(t *testing.T, name string, colours map[string]string, env ...string) *Theme {
	t.Helper()
	env = append([]string{"NO_COLOR", "", "TERM", "xterm-256color", "COLORTERM", ""}, env...)
	for i := 0; i < len(env); i += 2 {
		t.Setenv(env[i], env[i+1])
	}
	theme, err := Named(name, colours)
	if err != nil {
		t.Fatal(err)
	}
	return theme
}

func TestEveryGlyphIsOneCell(t *testing.T) {
	for _, name := range Names() {
		g := load(t, name, nil).Glyphs
		glyphs := g.Spark[:]
		for _, field := range reflect.ValueOf(g).Fields() {
			if field.Kind() == reflect.String {
				glyphs = append(glyphs, field.String())
			}
		}
		for i, glyph := range glyphs {
			if ansi.StringWidth(glyph) != 1 || name == "ascii" && len(glyph) != 1 {
				t.Errorf("%s: glyph %d is %q", name, i, glyph)
			}
		}
		for _, set := range [][]string{
			{g.Queued, g.Running, g.Waiting, g.Done, g.Failed, g.Stopped, g.Interrupted},
			{g.FillModel, g.FillTool, g.FillWaiting},
			g.Spark[:],
		} {
			for _, glyph := range set {
				if strings.Count(strings.Join(set, ""), glyph) != 1 {
					t.Errorf("%s: %q has two meanings in %q", name, glyph, set)
				}
			}
		}
	}
}

func TestEveryStyleHasARoleAndALook(t *testing.T) {
	styles := 0
	for field := range reflect.TypeFor[Theme]().Fields() {
		if field.Type == reflect.TypeFor[Style]() {
			styles++
		}
	}
	looks := dark.looks()
	if styles != len(Roles()) || styles != len(looks) {
		t.Errorf("%d styles, %d roles, %d looks", styles, len(Roles()), len(looks))
	}
	for _, role := range Roles() {
		if _, ok := looks[role]; !ok {
			t.Errorf("no look for %s", role)
		}
	}
}

func TestNoColorKeepsEmphasisOnly(t *testing.T) {
	attributesOnly := regexp.MustCompile(`^(\x1b\[\d(;\d)*m)?$`)
	for _, name := range Names() {
		theme := load(t, name, map[string]string{"selected": "on red"}, "NO_COLOR", "1")
		for role, style := range theme.roles() {
			if !attributesOnly.MatchString(style.Open) {
				t.Errorf("%s: %s opens with %q", name, role, style.Open)
			}
		}
		if got := theme.Select(theme.Strong.Paint("row")); got != "\x1b[7mrow\x1b[0m" {
			t.Errorf("%s: selected row is %q", name, got)
		}
		if theme.Strong.Open == "" || theme.Match.Open == "" || theme.Match == theme.Selected {
			t.Errorf("%s: strong %q, match %q", name, theme.Strong.Open, theme.Match.Open)
		}
	}
}

func TestDepthOfColourFollowsTheEnvironment(t *testing.T) {
	for _, c := range []struct{ theme, key, value, want string }{
		{"", "COLORTERM", "truecolor", `^\x1b\[94m$`},
		{"dark", "COLORTERM", "truecolor", `38;2;`},
		{"Dark", "CI", "1", `38;5;`},
		{"dark", "TERM", "vt100", `^\x1b\[[39]\dm$`},
	} {
		if got := load(t, c.theme, nil, c.key, c.value).Accent.Open; !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%v: accent opens with %q", c, got)
		}
	}
}

func TestSelectionResumesAfterASpan(t *testing.T) {
	theme := load(t, "dark", nil)
	want := theme.Selected.Open + theme.Done.Paint("ok") + theme.Selected.Paint(" row")
	if got := theme.Select(theme.Done.Paint("ok") + " row"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOwnColours(t *testing.T) {
	for _, c := range []struct{ role, colour, want string }{
		{"accent", "red", "31"},
		{" Accent", " Bright-Red ", "91"},
		{"accent", "208", "38;5;208"},
		{"accent", "#F00", "38;5;196"},
		{"dim", "white", "37"},
		{"strong", "default", "1"},
		{"selected", "blue", "7;34"},
		{"selected", "on blue", "44"},
		{"selected", "white on blue", "37;44"},
	} {
		got := load(t, "", map[string]string{c.role: c.colour}).roles()[normal(c.role)].Open
		if got != "\x1b["+c.want+"m" {
			t.Errorf("%s: %s opens with %q, want %s", c.role, c.colour, got, c.want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	refused := func(name, role, colour, want string) {
		if _, err := Named(name, map[string]string{role: colour}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s, %s, %q: got %v, want %q", name, role, colour, err, want)
		}
	}
	refused("neon", "dim", "red", `"neon": choose from terminal, dark`)
	refused("", "dimm", "red", `"dimm": choose from accent`)
	for _, colour := range []string{"", "256", "-1", "#12", "#12345g", "rouge", "on", "red on", "red blue", "red on rouge", "\x1b[31m"} {
		refused("", "dim", colour, "is no colour for dim")
	}
}

func TestNoColourRoundsToGrey(t *testing.T) {
	grey := regexp.MustCompile(`38;5;(23[2-9]|2[45][0-9])\b`)
	for _, name := range []string{"dark", "light"} {
		th := load(t, name, nil)
		for _, style := range []Style{th.Accent, th.Running, th.Waiting, th.Done, th.Failed, th.Added, th.Removed, th.Keyword} {
			if grey.MatchString(style.Open) {
				t.Errorf("%s has the grey %q where it means a colour", name, style.Open)
			}
		}
	}
}
