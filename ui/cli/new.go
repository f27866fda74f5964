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
	"github.com/fanloft/fanloft/runner/playback"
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
The agents and rules of the folder's fanloft.yaml apply, if it has one.`,
		RunE: action(func(operands []string) error {
			wanted.Model, wanted.Effort, wanted.Workspace, wanted.Prompt = overrides.Model, overrides.Effort, overrides.Workspace, first(operands)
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
	source, err := conversationSource(wanted)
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
	if source.File != "" {
		if err := a.askIfUnknown(source); err != nil {
			return err
		}
	}
	if detach {
		folder, err := a.folder()
		if err != nil {
			return err
		}
		defer folder.Close()
		id, err := starter{a, folder}.start(source, wanted)
		if err != nil {
			return err
		}
		return printLines(id)
	}
	return a.showAll(theme, func(folder *client.Folder, _ *watch.Watcher, options *ui.Options) (_ api.Run, err error) {
		options.Select, err = starter{a, folder}.start(source, wanted)
		return nil, err
	})
}

// conversationSource has the folder's case file, if it has one, and as yet no prompt.
func conversationSource(wanted api.Conversation) (suite.Source, error) {
	dir := wanted.Folder
	if home, err := os.UserHomeDir(); err == nil && (dir == "~" || strings.HasPrefix(dir, "~/")) {
		dir = home + dir[1:]
	}
	dir, err := filepath.Abs(dir)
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
	source, err := conversationSource(api.Conversation{Folder: folder})
	if err != nil {
		return api.Offer{}, err
	}
	return s.offer(source)
}

func (s starter) offer(source suite.Source) (api.Offer, error) {
	plan, err := source.Plan(s.drivers())
	if err != nil {
		return api.Offer{}, err
	}
	offer := api.Offer{Folder: source.Dir, File: source.File, Efforts: map[string][]string{}}
	installed, _ := runner.Agents(plan)
	offer.Agents = slices.DeleteFunc(installed, func(name string) bool { return name == playback.Driver{}.Describe().Name }) // it takes no message
	for _, name := range offer.Agents {
		if c, err := plan.NewCase(name, name, name); err == nil {
			offer.Efforts[name] = c.Agent.Driver.Describe().Efforts
		}
	}
	if offer.Default = plan.DefaultAgent(); offer.Default == "" && slices.Contains(offer.Agents, s.Last().Agent) {
		offer.Default = s.Last().Agent
	}
	offer.Default = cmp.Or(offer.Default, first(offer.Agents))
	if source.File != "" {
		review, err := source.Review(s.drivers())
		if err != nil {
			return offer, err
		} else if !review.Known(configDir()) {
			offer.Unknown, offer.Fingerprint = review.Lines, review.Fingerprint
		}
	}
	return offer, nil
}

// Start implements [api.Starter].
func (s starter) Start(wanted api.Conversation) (string, error) {
	source, err := conversationSource(wanted)
	if err != nil {
		return "", err
	}
	offer, err := s.offer(source)
	switch {
	case err != nil:
		return "", err
	case offer.Fingerprint != "" && offer.Fingerprint != wanted.Accepted:
		return "", fmt.Errorf("%s is new to you or has changed, and has not been accepted", source.File)
	}
	s.remember(source)
	return s.start(source, wanted)
}

func (s starter) start(source suite.Source, wanted api.Conversation) (id string, err error) {
	if wanted.Folder = source.Dir; wanted.Agent == "" {
		offer, err := s.offer(source)
		if wanted.Agent = offer.Default; wanted.Agent == "" {
			return "", usageError{cmp.Or(err, errors.New("no agent is installed; fanloft doctor says how to get one"))}
		}
	}
	source.Agents, source.Prompts = []string{wanted.Agent}, []string{wanted.Prompt}
	source.Overrides = suite.Overrides{Model: wanted.Model, Effort: wanted.Effort, Workspace: wanted.Workspace}
	if plan, err := source.Plan(s.drivers()); err == nil && len(plan.Cases) > 0 { // the engine reports its mistakes
		if err := runner.FindProgram(&plan.Cases[0]); err != nil {
			return "", usageError{err}
		}
	}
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
