package cli

import (
	"cmp"
	"embed"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// The scripts know no command or flag. They pass the words so far to
// completeCommand, and complete file names if it prints nothing.
//
//go:embed completion
var scripts embed.FS

const completeCommand = "__complete"

const completionDetails = `  bash   source <(fanloft completion bash)
  zsh    source <(fanloft completion zsh)
  fish   fanloft completion fish | source`

func printCompletion(operands []string) error {
	script, err := scripts.ReadFile("completion/" + first(operands))
	if err != nil {
		return mistakef("name a shell: bash, zsh or fish")
	}
	_, err = os.Stdout.Write(script)
	return err
}

type suggestion struct{ word, about string }

// A suggester goes by the flags that have been typed so far.
type suggester func(typed *pflag.FlagSet) []suggestion

var (
	shellNames = oneOf("bash", "zsh", "fish")

	flagValues = map[string]suggester{
		"agent":        agentNames,
		"case":         caseNames,
		"rerun-failed": runNames,
		"theme":        oneOf(theme.Names()...),
		"workspace":    oneOf("here", "worktree", "copy", "empty"),
		"answerer":     answererNames,
	}
)

func oneOf(words ...string) suggester {
	return func(*pflag.FlagSet) (all []suggestion) {
		for _, word := range words {
			all = append(all, suggestion{word: word})
		}
		return all
	}
}

func commandNames(*pflag.FlagSet) (all []suggestion) {
	for _, c := range commands() {
		if !c.hidden() {
			all = append(all, suggestion{c.name, c.summary})
		}
	}
	return all
}

func agentNames(*pflag.FlagSet) (all []suggestion) {
	for _, about := range agentsWithPrograms() {
		all = append(all, suggestion{about.Name, about.Title})
	}
	return all
}

func answererNames(*pflag.FlagSet) (all []suggestion) {
	for _, kind := range answerer.Kinds() {
		word := string(kind)
		if kind == answerer.Scripted || kind == answerer.Persona {
			word += ":" // a file or an agent must follow
		}
		all = append(all, suggestion{word: word})
	}
	return all
}

func typedRuns(typed *pflag.FlagSet) runsFlag {
	dir, _ := typed.GetString("runs-dir")
	return runsFlag(dir)
}

func runNames(typed *pflag.FlagSet) (all []suggestion) {
	entries, _ := typedRuns(typed).list()
	for _, entry := range entries {
		all = append(all, suggestion{entry.Name, text.Age(time.Since(entry.Started)) + " " + entry.File})
	}
	return all
}

func caseNames(typed *pflag.FlagSet) (all []suggestion) {
	switch typed.Name() {
	case "run":
		if plan, err := suite.Load(cmp.Or(typed.Arg(0), defaultFile), allDrivers(""), suite.Overrides{}); err == nil {
			for _, c := range plan.Cases {
				all = append(all, suggestion{word: c.ID})
			}
		}
	case "show":
		if stored, err := typedRuns(typed).load(typed.Arg(0)); err == nil {
			defer stored.Close()
			for _, c := range stored.Run.Cases {
				all = append(all, suggestion{c.ID, string(c.Status)})
			}
		}
	}
	return all
}

func flagNames(typed *pflag.FlagSet) (all []suggestion) {
	typed.VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		all = append(all, suggestion{"--" + flag.Name, usage})
	})
	return append(all, suggestion{"--help", "describe this command"})
}

func printSuggestions(words []string) error {
	var lines []string
	for _, s := range suggest(words) {
		lines = append(lines, strings.TrimSuffix(text.Line(s.word)+"\t"+text.Line(s.about), "\t"))
	}
	if len(lines) == 0 {
		return nil
	}
	return printLines(lines...)
}

// suggest completes the last of words, which follow the program's name.
func suggest(words []string) []suggestion {
	if len(words) < 2 {
		return starting(first(words), "", commandNames(nil))
	}
	c, err := findCommand(words[0])
	before, current := words[1:len(words)-1], words[len(words)-1]
	if err != nil || slices.Contains(before, "--") {
		return nil
	}
	typed, _ := c.flags()
	_ = typed.Parse(before) // the last flag may still lack its value
	valuesOf := func(flag *pflag.Flag) []suggestion {
		if flag == nil || flagValues[flag.Name] == nil {
			return nil
		}
		return flagValues[flag.Name](typed)
	}

	name, value, joined := strings.Cut(current, "=")
	previous := lookUp(typed, words[len(words)-2])
	switch {
	case current == "=": // bash makes words of its own of what is around one
		return valuesOf(previous)
	case words[len(words)-2] == "=":
		return starting(current, "", valuesOf(lookUp(typed, words[len(words)-3])))
	case previous != nil && previous.NoOptDefVal == "":
		return starting(current, "", valuesOf(previous))
	case joined:
		return starting(value, name+"=", valuesOf(lookUp(typed, name)))
	case strings.HasPrefix(current, "-"):
		return starting(current, "", flagNames(typed))
	case c.suggest != nil && typed.NArg() != c.maxOperands:
		return starting(current, "", c.suggest(typed))
	}
	return nil
}

// lookUp returns the flag that word is, or nil.
func lookUp(flags *pflag.FlagSet, word string) *pflag.Flag {
	if name, long := strings.CutPrefix(word, "--"); long {
		return flags.Lookup(name)
	}
	if len(word) == 2 && word[0] == '-' {
		return flags.ShorthandLookup(word[1:])
	}
	return nil
}

// starting keeps the suggestions that start with typed, and puts lead before each.
func starting(typed, lead string, all []suggestion) (kept []suggestion) {
	for _, s := range all {
		if strings.HasPrefix(s.word, typed) {
			kept = append(kept, suggestion{lead + s.word, s.about})
		}
	}
	return kept
}
