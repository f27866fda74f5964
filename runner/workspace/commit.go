package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers/host/environ"
	"github.com/fanloft/fanloft/drivers/host/proc"
)

// A Command is a git command that runs as the user's own would: with their
// hooks, identity and signing. It may ask for a passphrase or open an editor,
// so it is to be run in the foreground, on their terminal.
type Command struct {
	dir  string
	args []string
	// outcome is given why git failed, if it did, and tidies up after it.
	outcome func(ctx context.Context, failure error) (string, error)
}

// Run runs the command once, and says in words for the operator how things are
// left. Git and its hooks write to the terminal itself, since many look for one.
func (c *Command) Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (string, error) {
	cmd := exec.CommandContext(ctx, "git", c.args...)
	cmd.Dir, cmd.Env = c.dir, environ.Without(os.Environ(), locators...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	// SIGTERM lets git and its hooks tidy up. Git would not pass it on to them.
	cmd.Cancel = func() error {
		proc.Terminate(cmd.Process.Pid)
		return nil
	}
	cmd.WaitDelay = 2 * time.Second
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("git failed (%w)", err)
	}
	return c.outcome(context.WithoutCancel(ctx), err)
}

// errNothingToCommit reports that the worktree's branch has all of the case's work.
var errNothingToCommit = errors.New("there is nothing to commit")

// Commit stages the case's work in its worktree, and returns the command that
// commits it. With no message, that opens the user's editor. Files that only
// the user, setup or the checks have changed stay uncommitted.
func (i Info) Commit(ctx context.Context, message string) (*Command, error) {
	head, work, err := i.uncommittedWork(ctx)
	if err != nil {
		return nil, err
	}
	if len(work) == 0 {
		return nil, errNothingToCommit
	}
	if operation := operationIn(i.GitDir); operation != "" {
		return nil, fmt.Errorf("the worktree is in the middle of a %s", operation)
	}
	mixed, err := i.changedBefore(ctx, head, work)
	if err != nil {
		return nil, err
	}
	// A relative hooks folder is often ignored, and so missing from the worktree.
	user := checkout(i.Source)
	user.asUser = true
	hooks, err := user.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return nil, err
	}
	if err := i.stage(ctx, work); err != nil {
		return nil, err
	}
	args := []string{"--git-dir=" + i.GitDir, "--work-tree=" + i.Root, "-c", "core.hooksPath=" + hooks, "commit"}
	if message != "" {
		args = append(args, "--message="+message)
	}
	return &Command{i.Root, args, func(ctx context.Context, failure error) (string, error) {
		now, err := i.worktree().run(ctx, "rev-parse", "HEAD")
		if err != nil {
			return "", errors.Join(failure, err)
		}
		if now == head {
			return "", fmt.Errorf("nothing was committed: %w", cmp.Or(failure, errors.New("git made no commit")))
		}
		text := fmt.Sprintf("Committed %.7s in the worktree.", now)
		if len(mixed) > 0 {
			text += " It includes what was uncommitted in " + listOf(mixed) + " before the case began."
		}
		return text, nil
	}}, nil
}

// uncommittedWork returns the worktree's commit, and what that lacks of the case's work.
func (i Info) uncommittedWork(ctx context.Context) (head string, work []change, err error) {
	if i.Kind != Worktree {
		return "", nil, fmt.Errorf("only a worktree has a branch of its own, and this workspace is %q", i.Kind)
	}
	end, err := i.end(ctx)
	if err != nil {
		return "", nil, err
	}
	if head, err = i.worktree().run(ctx, "rev-parse", "HEAD"); err != nil {
		return "", nil, err
	}
	changed, errChanged := i.compare(ctx, i.Base, end)
	// What was committed and then reverted is no change since Base.
	committed, errCommitted := i.compare(ctx, i.Start, head)
	work, err = i.compare(ctx, head, end)
	touched := pathsOf(slices.Concat(changed, committed))
	return head, slices.DeleteFunc(work, func(c change) bool { return !touched[c.path] }), errors.Join(errChanged, errCommitted, err)
}

// changedBefore names the files of work whose changes from before the case are
// about to be committed with it.
func (i Info) changedBefore(ctx context.Context, head string, work []change) (names []string, err error) {
	before, errBefore := i.compare(ctx, i.Start, i.Base)
	committed, errCommitted := i.compare(ctx, i.Start, head)
	carried, done := pathsOf(before), pathsOf(committed)
	for _, c := range work {
		if carried[c.path] && !done[c.path] && !c.new.absent() {
			names = append(names, c.path)
		}
	}
	return names, errors.Join(errBefore, errCommitted)
}

// stage makes the worktree's index hold its commit with work on top. The
// contents come from the store, since the files may have changed after the end.
func (i Info) stage(ctx context.Context, work []change) error {
	var blobs strings.Builder
	entries := map[string]entry{}
	for _, c := range work {
		if entries[c.path] = c.new; c.new.blob() {
			fmt.Fprintln(&blobs, c.new.hash)
		}
	}
	var pack bytes.Buffer
	if err := i.git(i.Root).reading(strings.NewReader(blobs.String())).stream(ctx, &pack, "pack-objects", "--quiet", "--stdout", "--window=0"); err != nil {
		return err
	}
	g := i.worktree()
	if _, err := g.reading(&pack).run(ctx, "unpack-objects", "-q"); err != nil {
		return err
	}
	if _, err := g.run(ctx, "read-tree", "--no-recurse-submodules", "--reset", "HEAD"); err != nil {
		return err
	}
	return g.setEntries(ctx, entries)
}

// operationIn names what git has begun and not finished in a checkout.
func operationIn(gitDir string) string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if exists(filepath.Join(gitDir, sign[0])) {
			return sign[1]
		}
	}
	return ""
}
