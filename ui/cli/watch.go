package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui"
)

func (a *app) watchCommand() *cobra.Command {
	var theme string
	c := &cobra.Command{
		Use: "watch [RUN]", Aliases: []string{"attach"}, Short: "Open the screen on everything that runs, or on one run",
		Long: "Closing the screen stops nothing.", Args: operands(0, 1), ValidArgsFunction: firstOperand(a.runNames),
		RunE: action(func(operands []string) error { return a.watch(first(operands), theme) }),
	}
	declareTheme(c.Flags(), &theme)
	a.runs.declare(c.Flags())
	return c
}

func (a *app) watch(name, theme string) error {
	return a.showAll(theme, func(folder *client.Folder, watcher *watch.Watcher, _ *ui.Options) (api.Run, error) {
		if name == "" {
			return nil, nil
		}
		link, notOurs := a.link(folder, name)
		if notOurs == nil {
			return link, nil
		}
		session, err := a.session(folder, watcher, name)
		if session == nil {
			return nil, cmp.Or(err, notOurs)
		}
		return session, nil
	})
}

// watchOrStart is watch that opens on the form for a conversation here, unless a run or a session is going on.
func (a *app) watchOrStart() error {
	return a.showAll("", func(folder *client.Folder, watcher *watch.Watcher, options *ui.Options) (api.Run, error) {
		if len(folder.Live()) == 0 && len(watcher.Live(context.Background())) == 0 {
			options.NewConversation = &api.Conversation{Folder: "."}
		}
		return nil, nil
	})
}

// showAll opens a screen that owns no run. prepare says what it starts on, and
// returns the one run to show, or nil for all.
func (a *app) showAll(theme string, prepare func(*client.Folder, *watch.Watcher, *ui.Options) (api.Run, error)) error {
	look, err := screenSettings(theme)
	if err != nil {
		return err
	} else if !onTerminal() {
		return usageErrorf("the screen needs a terminal; fanloft ls, inbox and show print what runs")
	}
	folder, err := a.folder()
	if err != nil {
		return err
	}
	defer folder.Close()
	watcher, err := a.watcher(folder)
	if err != nil {
		return err
	}
	defer watcher.Close()
	options, scope := ui.Options{Settings: look, Starter: starter{a, folder}, SpentSince: spentSince(watcher)}, client.All
	options.CommentsDir = filepath.Join(folder.Dir(), ".comments")
	only, err := prepare(folder, watcher, &options)
	if err != nil {
		return err
	}
	var sessions api.Source = watcher
	if only != nil {
		options.Run, scope, sessions = only.Summary().ID, client.AllLive, watcher.Beside(only.Summary())
	}
	signals, runs := catchSignals(), clientOf(folder, scope, sessions)
	defer signals.release()
	defer runs.Close()
	if only != nil {
		runs.Add(only)
	}
	if err := ui.Show(signals.first, runs, options); signals.caught() != 0 {
		return statusAfter(signals.caught())
	} else if err != nil {
		return err
	}
	sayWhatRuns(folder)
	return nil
}

func spentSince(watcher *watch.Watcher) func(context.Context, time.Time) map[string]state.Tally {
	return func(ctx context.Context, since time.Time) map[string]state.Tally {
		rows, _ := watcher.Usage(ctx, watch.BySession, since) // what could be read is there all the same
		spent := map[string]state.Tally{}
		for _, row := range rows {
			spent[row.Key] = row.Tally
		}
		return spent
	}
}
