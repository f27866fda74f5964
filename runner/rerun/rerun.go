// Package rerun restarts a run whenever its case file or an agent's source
// changes. A round is one stretch of the run's work. No round is cut short, and
// what a round writes cannot keep the run going.
package rerun

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
)

const (
	// The rest between two scans is longer where scanning is slow.
	leastRest = 250 * time.Millisecond
	restRatio = 20
	// echoTime is how long fanloft's output may take to reach a file through a pipe.
	echoTime = time.Second
	// maxFollowUps bounds the rounds in a row that are caused by changes during
	// the round before, in case those are the agents' after all.
	maxFollowUps = 3
)

// Config says what to watch, and how the run's plan was made.
type Config struct {
	Globs  []string
	Source suite.Source
	// Only, if set, has the ids of the cases to keep.
	Only    map[string]bool
	Drivers []drivers.Driver
}

// A Loop watches the files of one run.
type Loop struct {
	config     Config
	runner     *runner.Runner
	scanner    *scanner
	classifier *classifier
	cancel     context.CancelFunc
	done       chan struct{}

	// files is the latest listing, and atRest the last from before the round under way.
	files, atRest listing
	// finished is the runner's Idle channel for the last round that was dealt with.
	finished <-chan struct{}
	// edits wait for a restart. announced is set once the operator has been told so.
	edits     []string
	announced bool
	followUps int
	printed   time.Time
	// accepted is the fingerprint of what the run's plan runs and allows. suspect
	// is set if that changed during a round, until the user saves the case file.
	accepted string
	suspect  bool
}

// Start is [runner.Start] with a loop, which the caller stops before it closes the runner.
func Start(plan *suite.Suite, options runner.Options, config Config) (*runner.Runner, *Loop, error) {
	scanner, err := newScanner(config.Globs, config.Source.File, options.RunsDir, options.ConfigDir)
	if err != nil {
		return nil, nil, err
	}
	l := &Loop{config: config, scanner: scanner, classifier: newClassifier(), files: scanner.scan(), done: make(chan struct{})}
	l.atRest, l.accepted = l.files, l.fingerprint(config.Source)
	l.classifier.addSources(plan)
	for _, glob := range scanner.globs {
		if len(scanner.matches(glob)) == 0 {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("--rerun-on %q matches no file yet", glob))
		}
	}
	observe := options.Observe
	options.Observe = func(run *state.Run, record *journal.Record) {
		if l.classifier.observe(run, record); observe != nil {
			observe(run, record)
		}
	}
	if l.runner, err = runner.Start(plan, options); err != nil {
		return nil, nil, err
	}
	var ctx context.Context
	ctx, l.cancel = context.WithCancel(context.Background())
	go l.watch(ctx)
	return l.runner, l, nil
}

// Stop returns once the loop will restart nothing more. A nil one needs no stopping.
func (l *Loop) Stop() {
	if l != nil {
		l.cancel()
		<-l.done
	}
}

func (l *Loop) watch(ctx context.Context) {
	defer close(l.done)
	for rest := leastRest; ; {
		roundOver := l.runner.Idle()
		if chans.Closed(roundOver) && (roundOver == l.finished || l.runner.Notifying()) {
			roundOver = nil
		}
		select {
		case <-ctx.Done():
		case <-roundOver:
		case <-time.After(rest):
		}
		if ctx.Err() != nil || chans.Closed(l.runner.Closing()) {
			return
		}
		rest = max(leastRest, restRatio*l.step())
	}
}

// step scans once and acts on what it finds. It returns how long the scan took.
func (l *Loop) step() time.Duration {
	round, started := l.runner.Idle(), time.Now()
	resting := chans.Closed(round) && !l.runner.Notifying()
	files := l.scanner.scan()
	changed, took := files.since(l.files), time.Since(started)
	l.files = files
	switch {
	case !resting || l.runner.Idle() != round:
		l.announce(changed)
		return took
	case round != l.finished:
		l.finished = round
		l.endRound()
	default:
		edits := l.classifier.betweenRounds(changed, time.Since(l.printed) < echoTime+took*restRatio)
		if len(edits) > 0 {
			l.edits, l.followUps = append(l.edits, edits...), 0
			l.suspect = l.suspect && !slices.Contains(edits, l.config.Source.File)
		} else if len(l.edits) > 0 { // a burst of saves is over
			l.restart()
		}
	}
	l.atRest = files
	return took
}

// announce explains, once in a round, why a save has no effect yet.
func (l *Loop) announce(changed []string) {
	if i := slices.IndexFunc(changed, l.classifier.isSource); i >= 0 && !l.announced {
		l.announced = true
		l.say("%s changed; waiting for the cases at work to end", l.name(changed[i:i+1]))
	}
}

func (l *Loop) endRound() {
	edits, output := l.classifier.duringRound(l.files.since(l.atRest), l.atRest)
	if source, _ := l.read(); l.fingerprint(source) != l.accepted { // one that is gone has none
		l.suspect = true
	}
	if len(output) > 0 {
		l.say("no rerun for %s, which the run seems to have written itself", l.name(output))
	}
	if l.announced = false; len(edits) > 0 && l.followUps == maxFollowUps {
		l.warn("files keep changing while the cases are at work, last %s; save again to rerun", l.name(edits))
	} else if len(edits) > 0 {
		l.edits, l.followUps = append(l.edits, edits...), l.followUps+1
	}
	summary := l.runner.Summary()
	if len(l.edits) > 0 {
		l.say("%d of %d passed", summary.Passed, summary.Counted())
	} else {
		l.say("%d of %d passed; waiting for a change", summary.Passed, summary.Counted())
	}
}

func (l *Loop) restart() {
	plan, fingerprint, err := l.plan()
	if err == nil {
		err = l.runner.Restart(plan, l.name(l.edits)+" changed, so the cases run again")
	}
	switch {
	case errors.Is(err, runner.ErrAtWork):
		return
	case err != nil:
		l.warn("not rerun: %v", err)
	default:
		l.accepted, l.suspect = fingerprint, false
		l.classifier.addSources(plan)
	}
	l.edits = nil
}

func (l *Loop) plan() (plan *suite.Suite, fingerprint string, err error) {
	source, err := l.read()
	if err != nil {
		return nil, "", err
	}
	if plan, err = source.Plan(l.config.Drivers); err != nil {
		return nil, "", err
	}
	// Or an agent could approve its own requests by editing the case file.
	if fingerprint = l.fingerprint(source); l.suspect && fingerprint != l.accepted {
		return nil, "", fmt.Errorf("what %s runs or allows changed while agents were at work; if that was you, save it again", source.Name)
	}
	if only := l.config.Only; only != nil {
		plan.Cases = slices.DeleteFunc(plan.Cases, func(c suite.Case) bool { return !only[c.ID] })
	}
	return plan, fingerprint, nil
}

// read returns the run's source with its case file as it is now.
func (l *Loop) read() (suite.Source, error) {
	source := l.config.Source
	if source.File == "" {
		return source, nil
	}
	now, err := suite.Read(source.File)
	source.Content = now.Content
	return source, err
}

// fingerprint is empty for a source that has mistakes, or no case file.
func (l *Loop) fingerprint(source suite.Source) string {
	if source.File == "" {
		return ""
	}
	review, _ := source.Review(l.config.Drivers)
	return review.Fingerprint
}

// name calls files by the first of them.
func (l *Loop) name(paths []string) string {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	name := paths[0]
	here, _ := filepath.Abs(".") // without it, the path stays whole
	if relative, err := filepath.Rel(here, name); err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	if len(paths) > 1 {
		name += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	return name
}

func (l *Loop) say(format string, args ...any) {
	l.printed = time.Now()
	l.runner.Say(drivers.Notice{Text: fmt.Sprintf(format, args...)})
}

func (l *Loop) warn(format string, args ...any) {
	l.printed = time.Now()
	l.runner.Say(drivers.Notice{Warning: true, Text: fmt.Sprintf(format, args...)})
}
