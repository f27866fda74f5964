package rules

import (
	"strings"
	"testing"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

func TestParseTidiesALine(t *testing.T) {
	for line, want := range map[string]string{
		`allow command="go test *"`:              `allow command="go test *"`,
		"  DENY  Path=.env\treason='keep out'\r": `deny path=".env" reason="keep out"`,
		`ask case=a agent=b tool=c`:              `ask tool="c" agent="b" case="a"`,
		`allow command="ls \\*.go"`:              `allow command='ls \*.go'`,
		`allow command="a\nb\u202e"`:             `allow command="a\nb\u202e"`,
	} {
		if got := parseAll(t, line)[0].String(); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for line, want := range map[string]string{
		``:                           "starts with allow, ask or deny",
		`permit tool=x`:              `not "permit"`,
		`allow`:                      "needs a tool",
		`deny reason=x`:              "needs a tool",
		`allow command=go test`:      "needs quotes",
		`allow comand=x`:             `unknown key "comand"`,
		`allow tool=a tool=b`:        "twice",
		`allow tool=Bash command=""`: "command is empty",
		`allow command=" "`:          "blank",
		`allow command="go`:          "closing",
		`allow command='go`:          "closing",
		`deny path="[a"`:             "not a valid pattern",
		`allow command=cat path=x`:   "not both",
	} {
		if _, err := Parse(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestLiteralMatchesJustItsText(t *testing.T) {
	texts := rapid.StringOfN(rapid.RuneFrom([]rune(`a *?[]{},\"'~é`)), 1, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		text, other := texts.Draw(t, "text"), texts.Draw(t, "other")
		for _, candidate := range []string{text, other, text + other} {
			want := candidate == text
			if matchCommand(literal(text), candidate) != want || matchCommand(literalCommand(text), candidate) != want ||
				doublestar.MatchUnvalidated(literal(text), candidate) != want {
				t.Fatalf("the literal of %q is wrong about %q", text, candidate)
			}
		}
	})
}

func FuzzRuleLine(f *testing.F) {
	for _, seed := range []string{`allow command="go test *"`, `deny path='a\*' reason=x`, "it's \"\\\n\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := Parse(text)
		if err != nil {
			rule = Rule{Effect: Deny, Command: "x" + text, Reason: text}
		}
		line := rule.String()
		if back, err := Parse(line); err != nil || back != rule || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("%#v became %q and then %#v, %v", rule, line, back, err)
		}
	})
}
