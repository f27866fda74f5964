package cli

import (
	"context"
	"os"
	"slices"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/settings"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/ui"
	"github.com/fanloft/fanloft/ui/report"
)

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
		lines := append([]string{"Still running; fanloft watch comes back, and fanloft stop RUN ends one:"}, report.Running(going)...)
		_ = printLines(lines...) // the terminal may have gone
	}
}

// runOnScreen starts a run and shows it. Unless the operator leaves it running,
// no process of it is left afterwards, however this one ends.
func (l *launch) runOnScreen() error {
	look, err := screenSettings(l.theme)
	if err != nil {
		return err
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
