package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/homedir"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui"
)

func (a *app) newCommand() *cobra.Command {
	var wanted api.Conversation
	var overrides suite.Overrides
	var detach bool
	var theme string
	c := &cobra.Command{
		Use: "new [PROMPT]", Short: "Start a conversation with an agent", Args: operands(0, 1), ValidArgsFunction: cobra.NoFileCompletions, Annotations: takesText,
		Long: `The agent stays open between turns, also after the screen has closed. Without a PROMPT, a form opens.
With - for PROMPT, it reads standard input. The agents and rules of the folder's fanloft.yaml apply, if it has one.`,
		RunE: action(func(operands []string) (err error) {
			if wanted.Prompt, err = messageFrom(first(operands)); err != nil {
				return err
			}
			wanted.Model, wanted.Effort, wanted.Workspace = overrides.Model, overrides.Effort, overrides.Workspace
			return a.converse(wanted, detach || !onTerminal(), theme)
		}),
	}
	flags := c.Flags()
	flags.StringVarP(&wanted.Agent, "agent", "a", "", "talk to this `AGENT` (default the case file's, or the last one)")
	flags.StringVarP(&wanted.Folder, "folder", "C", "", "work in this `FOLDER` (default the current one)")
	declareOverrides(flags, &overrides)
	flags.BoolVar(&detach, "detach", false, "open no screen, and print the conversation's id")
	declareTheme(flags, &theme)
	a.runs.declare(flags)
	return c
}

func (a *app) converse(wanted api.Conversation, detach bool, theme string) error {
	source, err := conversationSource(wanted.Folder)
	switch noPrompt := strings.TrimSpace(wanted.Prompt) == ""; {
	case err != nil:
		return usageError{err}
	case noPrompt && detach:
		return usageErrorf("give the first message, in quotes; without a screen there is no form")
	case noPrompt:
		wanted.Folder = source.Dir
		return a.showAll(theme, func(_ *client.Folder, _ *watch.Watcher, options *ui.Options) (api.Run, error) {
			options.NewConversation = &wanted
			return nil, nil
		})
	}
	if err := a.askIfUnknown(source); err != nil {
		return err
	}
	plan, err := source.Plan(a.drivers())
	if err != nil {
		return usageError{err}
	}
	if detach {
		folder, err := a.folder()
		if err != nil {
			return err
		}
		defer folder.Close()
		id, err := starter{a, folder}.start(source, plan, wanted)
		if err != nil {
			return err
		}
		return printLines(id)
	}
	return a.showAll(theme, func(folder *client.Folder, _ *watch.Watcher, options *ui.Options) (_ api.Run, err error) {
		options.Select, err = starter{a, folder}.start(source, plan, wanted)
		return nil, err
	})
}

// conversationSource has the folder's case file, if it has one, and as yet no prompt.
func conversationSource(dir string) (suite.Source, error) {
	dir, err := filepath.Abs(homedir.Expand(dir))
	if err != nil {
		return suite.Source{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return suite.Source{}, fmt.Errorf("there is no folder %s", dir)
	}
	source, err := suite.Read(filepath.Join(dir, defaultFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return source, err
	}
	source.Dir, source.Conversation = dir, true
	return source, nil
}

// A starter starts conversations, for the command and for the screen's form.
type starter struct {
	*app
	folder *client.Folder
}

// Offer implements [api.Starter].
func (s starter) Offer(folder string) (api.Offer, error) {
	source, plan, err := s.plan(folder)
	if err != nil {
		return api.Offer{}, err
	}
	offer := api.Offer{Folder: source.Dir, File: source.File, Efforts: map[string][]string{}}
	offer.Agents, offer.Default = s.agents(plan)
	for _, name := range offer.Agents {
		if c, err := plan.NewCase(name, name, name); err == nil {
			offer.Efforts[name] = c.Agent.Driver.Describe().Efforts
		}
	}
	review, err := s.unaccepted(source)
	offer.Unknown, offer.Fingerprint = review.Lines, review.Fingerprint
	return offer, err
}

func (s starter) plan(folder string) (suite.Source, *suite.Suite, error) {
	source, err := conversationSource(folder)
	if err != nil {
		return source, nil, err
	}
	plan, err := source.Plan(s.drivers())
	return source, plan, err
}

// agents returns the installed agents that one can talk to, and the default.
func (s starter) agents(plan *suite.Suite) (names []string, preferred string) {
	installed, _ := runner.Agents(plan)
	names = slices.DeleteFunc(installed, func(name string) bool { return name == journal.ReplayDriver }) // it takes no message
	if last := s.Last().Agent; slices.Contains(names, last) {
		preferred = last
	}
	return names, cmp.Or(plan.DefaultAgent(), preferred, first(names))
}

// Start implements [api.Starter].
func (s starter) Start(wanted api.Conversation) (string, error) {
	source, plan, err := s.plan(wanted.Folder)
	if err != nil {
		return "", err
	}
	switch review, err := s.unaccepted(source); {
	case err != nil:
		return "", err
	case review.Fingerprint != "" && review.Fingerprint != wanted.Accepted:
		return "", fmt.Errorf("%s is new to you or has changed, and has not been accepted", source.File)
	}
	s.remember(source)
	return s.start(source, plan, wanted)
}

func (s starter) start(source suite.Source, plan *suite.Suite, wanted api.Conversation) (id string, err error) {
	if wanted.Folder = source.Dir; wanted.Agent == "" {
		if _, wanted.Agent = s.agents(plan); wanted.Agent == "" {
			return "", usageErrorf("no agent is installed; fanloft doctor says how to get one")
		}
	}
	if c, err := plan.NewCase("", wanted.Agent, wanted.Prompt); err == nil { // the engine reports its mistakes
		if err := runner.FindProgram(&c); err != nil {
			return "", usageError{err}
		}
	}
	source.Agents, source.Prompts = []string{wanted.Agent}, []string{wanted.Prompt}
	source.Overrides = suite.Overrides{Model: wanted.Model, Effort: wanted.Effort, Workspace: wanted.Workspace}
	link, err := startLinked(s.folder, engineSpec{RunsDir: s.folder.Dir(), Source: source, Detached: true})
	if err != nil {
		return "", err
	}
	wanted.Prompt, wanted.Accepted = "", ""
	if data, err := json.Marshal(wanted); err == nil {
		_ = os.WriteFile(s.lastChoiceFile(), data, 0o600) // it is only a convenience
	}
	return link.Summary().ID, nil
}

func (s starter) lastChoiceFile() string { return filepath.Join(s.folder.Dir(), ".last-choice.json") }

// Last implements [api.Starter].
func (s starter) Last() (last api.Conversation) {
	if data, err := os.ReadFile(s.lastChoiceFile()); err == nil && json.Unmarshal(data, &last) != nil {
		return api.Conversation{}
	}
	return last
}
