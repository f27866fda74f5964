package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/settings"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui"
	"github.com/fanloft/fanloft/ui/report"
)

// The commands that open the screen.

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

// watchOrStart is watch that opens on the form for a conversation here, unless a run is going on.
func (a *app) watchOrStart() error {
	return a.showAll("", func(folder *client.Folder, _ *watch.Watcher, options *ui.Options) (api.Run, error) {
		if len(folder.Live()) == 0 {
			options.NewConversation = &api.Conversation{Folder: "."}
		}
		return nil, nil
	})
}

// showAll opens a screen that owns no run. prepare says what it starts on, and
// returns the one run to show, or nil for all.
func (a *app) showAll(theme string, prepare func(*client.Folder, *watch.Watcher, *ui.Options) (api.Run, error)) error {
	look, err := ui.LoadSettings(configDir(), theme)
	if err != nil {
		return usageError{err}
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

// clientOf starts with the runs that have been opened, so that the first frame has them.
func clientOf(folder *client.Folder, scope client.Scope, more ...api.Source) *client.Client {
	runs := client.New(append(more, folder.Source(scope))...)
	for _, link := range folder.Links() {
		runs.Add(link)
	}
	return runs
}

// sayWhatRuns tells someone who leaves the screen what goes on without it.
func sayWhatRuns(folder *client.Folder) {
	var going []*api.Summary
	for _, link := range folder.Links() {
		if summary := link.Summary(); summary.Live && !summary.Ended {
			going = append(going, summary)
		}
	}
	if len(going) > 0 {
		slices.SortFunc(going, func(a, b *api.Summary) int { return b.Started.Compare(a.Started) })
		lines := append([]string{"Still running; fanloft watch comes back, and fanloft stop RUN ends one:"}, report.List(going)...)
		_ = printLines(lines...) // the terminal may have gone
	}
}

// runOnScreen starts a run and shows it. Unless the operator leaves it running,
// no process of it is left afterwards, however this one ends.
func (l *launch) runOnScreen() error {
	look, err := ui.LoadSettings(configDir(), l.theme)
	if err != nil {
		return usageError{err}
	}
	user, _ := settings.Load(configDir()) // it has just been read
	folder, err := l.folder()
	if err != nil {
		return err
	}
	defer folder.Close()
	signals := catchSignals()
	defer signals.release()
	var beside demoRuns
	if l.spec.Demo {
		if err := beside.start(); err != nil {
			warn("the demo goes ahead with its cases alone: %v", err)
		}
		defer beside.close()
	}
	l.spec.Owned = !user.DetachOnClose
	link, err := startLinked(folder, l.spec)
	if err != nil {
		return err
	}
	if l.spec.Owned {
		// The agents must end even if the screen cannot, as on a frozen terminal.
		defer signals.shutDownOn(link)()
	}
	options := ui.Options{Settings: look, Run: link.Summary().ID, Started: true, ExitWhenDone: l.exitWhenDone}
	options.Beside = beside.ids
	runs := clientOf(folder, client.AllLive, beside.sources...)
	screenErr := ui.Show(signals.first, runs, options)
	runs.Close()
	if summary := link.Summary(); summary.Live && !summary.Owned && !summary.Closing && !summary.Ended {
		if signals.letEnd(); signals.caught() != 0 {
			return statusAfter(signals.caught())
		}
		sayWhatRuns(folder)
		return screenErr
	}
	ending := l.end(link, signals)
	if screenErr != nil {
		ending.Failure += "\n" + screenErr.Error()
	}
	return conclude(os.Stdout, ending, link.Summary(), signals.caught())
}

// end shuts the run down, and waits for its engine to go.
func (l *launch) end(link *client.Link, signals *signals) api.Ending {
	progress := newProgress(os.Stderr)
	defer progress.Close()
	defer signals.letEnd()
	defer sayIfSlow(progress).Stop()
	defer signals.shutDownOn(link)()
	_, _ = link.Do(context.Background(), api.Shutdown{Reason: signals.reason()}) // an engine that has gone needs none
	if ending := link.Ending(context.Background()); ending != nil {
		return *ending
	}
	stored, err := store.Load(link.Summary().Dir)
	if err != nil {
		return api.Ending{Failure: err.Error()}
	}
	defer stored.Close()
	return endingOf(stored.Run, l.spec, stored.Dir)
}

func (a *app) replayCommand() *cobra.Command {
	var theme string
	c := &cobra.Command{
		Use: "replay [RUN]", Short: "Open a stored run on the screen at any moment, or follow a live one", Long: runOperand,
		Args: operands(0, 1), ValidArgsFunction: firstOperand(a.runNames),
		RunE: action(func(operands []string) error { return a.replay(first(operands), theme) }),
	}
	declareTheme(c.Flags(), &theme)
	a.runs.declare(c.Flags())
	return c
}

func (a *app) replay(name, theme string) error {
	run, source, done, err := a.reach(name)
	if err != nil {
		return err
	}
	defer done()
	look, err := ui.LoadSettings(configDir(), theme)
	if err != nil {
		return usageError{err}
	} else if !onTerminal() {
		return usageErrorf("replay needs a terminal; fanloft show prints a run")
	}
	signals, runs := catchSignals(), client.New(client.ReadOnlySource(source))
	defer signals.release()
	defer runs.Close()
	runs.Add(client.ReadOnly(run))
	if err := ui.Show(signals.first, runs, ui.Options{Settings: look, Run: run.Summary().ID, Replay: true}); signals.caught() == 0 {
		return err
	}
	return statusAfter(signals.caught())
}
