package cli

import (
	"cmp"
	"embed"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

// The scripts know no command or flag, so a saved one keeps working. They pass the
// words so far to __complete, and complete file names if it prints nothing. Cobra's
// own are not used, since that for bash needs a package which many lack.
//
//go:embed completion
var completionScripts embed.FS

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "completion bash|zsh|fish", Short: "Print a shell's completion script", Args: operands(0, 1),
		Long: `  bash   source <(fanloft completion bash)
  zsh    source <(fanloft completion zsh)
  fish   fanloft completion fish | source`,
		ValidArgsFunction: firstOperand(oneOf("bash", "zsh", "fish")),
		RunE: action(func(operands []string) error {
			script, err := completionScripts.ReadFile("completion/" + first(operands))
			if err != nil {
				return usageErrorf("name a shell: bash, zsh or fish")
			}
			_, err = os.Stdout.Write(script)
			return err
		}),
	}
}

// printSuggestions completes the last of the words that follow the program's name.
// It prints cobra's suggestions as whole words, and leaves out its directive.
func printSuggestions(root *cobra.Command, words []string) {
	var flagPart string
	request := []string{cobra.ShellCompRequestCmd}
	for i, word := range words {
		if i > 0 && (word == "=" || words[i-1] == "=") { // bash makes words of what is around one
			request[len(request)-1] += word
		} else if request = append(request, word); i == len(words)-1 && strings.HasPrefix(word, "-") {
			flagPart = word[:strings.Index(word, "=")+1]
		}
	}
	var reply strings.Builder
	root.SetArgs(request)
	root.SetOut(&reply)
	root.SetErr(io.Discard)
	_ = root.Execute() // with a mistake in the words, there is nothing to suggest
	for line := range strings.Lines(reply.String()) {
		if !strings.HasPrefix(line, ":") {
			fmt.Print(flagPart, line)
		}
	}
}

// A suggester lists the values that could come next, given the operands so far.
type suggester func(operands []string) []cobra.Completion

func suggestion(word, about string) cobra.Completion {
	return strings.TrimSuffix(cobra.CompletionWithDesc(text.Line(word), text.Line(about)), "\t")
}

// complete keeps the suggestions that start with what has been typed.
func (s suggester) complete(_ *cobra.Command, operands []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return slices.DeleteFunc(s(operands), func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveNoFileComp
}

func firstOperand(s suggester) cobra.CompletionFunc {
	return suggester(func(operands []string) []cobra.Completion {
		if len(operands) > 0 {
			return nil
		}
		return s(nil)
	}).complete
}

// completeFlags gives flags of the same name the same values in every command.
func (a *app) completeFlags(c *cobra.Command) {
	cases := a.storedCaseNames
	if c.Name() == "run" {
		cases = a.plannedCaseNames
	}
	for flag, values := range map[string]suggester{
		"agent": a.agentNames, "case": cases, "tag": a.tagNames, "rerun-failed": a.runNames, "answerer": answererNames,
		"theme": oneOf(theme.Names()...), "workspace": oneOf("here", "worktree", "copy", "empty"),
	} {
		_ = c.RegisterFlagCompletionFunc(flag, values.complete) // it fails if the command has no such flag
	}
}

func oneOf(words ...string) suggester {
	return func([]string) []cobra.Completion { return slices.Clone(words) }
}

func (a *app) agentNames([]string) (all []cobra.Completion) {
	for _, about := range a.agentsWithPrograms() {
		all = append(all, suggestion(about.Name, about.Title))
	}
	return all
}

func answererNames([]string) (all []cobra.Completion) {
	for _, kind := range answerer.Kinds() {
		word := string(kind)
		if kind == answerer.Scripted || kind == answerer.Persona {
			word += ":" // a file or an agent must follow
		}
		all = append(all, word)
	}
	return all
}

func (a *app) runNames([]string) (all []cobra.Completion) {
	entries, _ := a.runs.list()
	for _, entry := range entries {
		all = append(all, suggestion(entry.Name, text.Age(time.Since(entry.Started))+" "+cmp.Or(entry.File, entry.Folder)))
	}
	return all
}

func (a *app) promptIDs([]string) (all []cobra.Completion) {
	waiting, _ := a.waiting()
	for _, prompt := range waiting.Prompts {
		all = append(all, suggestion(prompt.Key(), report.Gist(prompt.Prompt)))
	}
	return all
}

func (a *app) plannedCaseNames(operands []string) (all []cobra.Completion) {
	if plan, err := suite.Load(cmp.Or(first(operands), defaultFile), a.drivers(), suite.Overrides{}); err == nil {
		for _, c := range plan.Cases {
			all = append(all, suggestion(c.ID, ""))
		}
	}
	return all
}

func (a *app) tagNames(operands []string) (all []cobra.Completion) {
	if plan, err := suite.Load(cmp.Or(first(operands), defaultFile), a.drivers(), suite.Overrides{}); err == nil {
		for _, c := range plan.Cases {
			all = append(all, c.Tags...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (a *app) storedCaseNames(operands []string) (all []cobra.Completion) {
	if stored, err := a.runs.load(first(operands)); err == nil {
		defer stored.Close()
		for _, c := range stored.Run.Cases {
			all = append(all, suggestion(c.ID, string(c.Status)))
		}
	}
	return all
}
