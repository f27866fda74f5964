package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

const pruneDetails = `With no RUN and no flags, all but the newest 20 go. A run goes with its workspaces and their
branches. One that is still running is never deleted, and one that holds work found nowhere
else only after a question of its own, which names that work and which --yes does not answer.
A conversation is spared until it has been put away, unless it is named.`

const keptByDefault = 20

type pruning struct {
	*app
	keep        uint
	olderThan   age
	yes, dryRun bool
}

func (a *app) pruneCommand() *cobra.Command {
	c := &cobra.Command{Use: "prune [RUN...]", Short: "Delete old runs, after saying which", Long: pruneDetails, ValidArgsFunction: suggester(a.runNames).complete}
	p, flags := pruning{app: a}, c.Flags()
	flags.UintVar(&p.keep, "keep", 0, "spare the newest `N`")
	flags.Var(&p.olderThan, "older-than", "spare those younger than this `AGE`, such as 30d or 12h")
	flags.BoolVarP(&p.yes, "yes", "y", false, "do not ask; runs that hold unsaved work are kept")
	flags.BoolVar(&p.dryRun, "dry-run", false, "only say what would be deleted")
	p.runs.declare(flags)
	c.RunE = action(func(names []string) error {
		switch spares := flags.Changed("keep") || flags.Changed("older-than"); {
		case spares && len(names) > 0:
			return usageErrorf("give either runs or --keep and --older-than, not both")
		case !spares:
			p.keep = keptByDefault
		}
		chosen, err := p.choose(names)
		if err != nil {
			return err
		}
		return p.prune(chosen)
	})
	return c
}

// choose only ever picks from the runs folder, whatever folder is named.
func (p *pruning) choose(names []string) ([]store.Entry, error) {
	entries, err := p.runs.list()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return slices.DeleteFunc(entries[min(p.keep, uint(len(entries))):], func(e store.Entry) bool {
			return e.Live || time.Since(e.Started) < time.Duration(p.olderThan) || e.Conversation && !summaryOf(e).Archived
		}), nil
	}
	named := map[string]bool{}
	for _, name := range names {
		if name == "" {
			return nil, usageErrorf("the name of a run is empty")
		}
		dir, err := p.runs.find(name)
		if err != nil {
			return nil, p.refuseSession(name, err)
		}
		if !slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Dir == dir }) {
			return nil, usageErrorf("%s is not in the runs folder, and prune deletes nothing else", name)
		}
		named[dir] = true
	}
	return slices.DeleteFunc(entries, func(e store.Entry) bool { return !named[e.Dir] }), nil
}

func (p *pruning) prune(chosen []store.Entry) error {
	if len(chosen) == 0 {
		return printLines("There is nothing to delete.")
	}
	runs := text.Count(len(chosen), "run")
	var summaries []*api.Summary
	for _, entry := range chosen {
		summaries = append(summaries, summaryOf(entry))
	}
	if err := printLines(append([]string{"To delete, with their workspaces and branches:"}, report.List(summaries, widthOf(os.Stdout))...)...); err != nil {
		return err
	}
	if !p.dryRun && !p.yes && !confirm("Delete "+runs+"?") {
		return errors.New("nothing was deleted; to delete without being asked, add --yes")
	}
	deleted, failed := 0, false
	for _, entry := range chosen {
		switch gone, err := p.remove(entry); {
		case err != nil:
			failed = true
			warn("%s is kept: %v", entry.Name, err)
		case gone:
			deleted++
		}
	}
	outcome := fmt.Sprintf("Deleted %d of %s.", deleted, runs)
	if p.dryRun {
		outcome = "This was a dry run, so nothing was deleted."
	}
	if err := printLines(outcome); err != nil || !failed {
		return err
	}
	return exitStatus(1)
}

func (p *pruning) remove(entry store.Entry) (gone bool, err error) {
	ctx, name := context.Background(), text.Line(entry.Name)
	removal, err := store.PlanRemoval(ctx, entry.Dir)
	if err != nil {
		return false, err
	}
	if removal.LosesWork() {
		if err := printLines(append([]string{name + " holds work that exists nowhere else:"}, losses(removal)...)...); err != nil {
			return false, err
		}
		if p.dryRun {
			return false, printLines(name + " would be deleted only if you answered a second question about that work.")
		}
		if p.yes || !confirm("Delete "+name+" and lose all of that?") {
			return false, printLines(name + " is kept. To delete it all the same, name it without --yes and answer both questions.")
		}
	}
	if p.dryRun {
		return false, nil
	}
	return true, removal.Do(ctx)
}

func losses(removal store.Removal) []string {
	var lines []string
	for _, removed := range removal.Workspaces {
		if !removed.Losses.None() {
			lines = append(lines, "  in "+text.Line(removed.Root))
		}
		for _, commit := range removed.Losses.Commits {
			lines = append(lines, "    commit "+text.Line(commit))
		}
		for _, file := range removed.Losses.Files {
			lines = append(lines, "    file "+text.Line(file))
		}
	}
	for _, folder := range removal.Unknown {
		lines = append(lines, "  all of "+text.Line(folder)+", which the journal does not account for")
	}
	return lines
}

// An age is a duration that can also be given in days.
type age time.Duration

func (a *age) Type() string   { return "age" }
func (a *age) String() string { return strings.TrimPrefix(time.Duration(*a).String(), "0s") }

func (a *age) Set(value string) error {
	if days, err := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 16); err == nil && strings.HasSuffix(value, "d") {
		value = fmt.Sprintf("%dh", 24*days)
	}
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 {
		return errors.New("an age looks like 30d or 12h")
	}
	*a = age(d)
	return nil
}
