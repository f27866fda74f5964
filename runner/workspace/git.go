package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fanloft/fanloft/drivers/host/environ"
)

// A git runs git commands in one folder.
type git struct {
	dir string
	// config holds NAME=value settings, on top of [bookkeeping].
	config []string
	// asUser leaves [bookkeeping] out, to ask what the user's own settings are.
	asUser bool
	env    []string
	stdin  io.Reader
}

// bookkeeping keeps the user's hooks, monitors and output settings out of fanloft's own use of git.
var bookkeeping = []string{
	"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "core.ignoreStat=false", "core.safecrlf=false",
	"core.quotePath=false", "diff.suppressBlankEmpty=false", "gc.auto=0", "maintenance.auto=false",
}

// locators are set when fanloft runs in a git hook, and would point every
// command at that repository and its index.
var locators = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) setting(config ...string) git {
	g.config = slices.Concat(g.config, config)
	return g
}

// given passes a command its paths or other records, each ended by a NUL.
func (g git) given(records []string) git {
	var input strings.Builder
	for _, record := range records {
		input.WriteString(record + "\x00")
	}
	return g.reading(strings.NewReader(input.String()))
}

func (g git) reading(stdin io.Reader) git {
	g.stdin = stdin
	return g
}

// run returns what a command prints, without the last newline.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	err := g.stream(ctx, &stdout, args...)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// names runs a command that ends each name with a NUL.
func (g git) names(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func (g git) stream(ctx context.Context, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	config := g.config
	if !g.asUser {
		config = slices.Concat(bookkeeping, config)
	}
	var options []string
	for _, setting := range config {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, args)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, g.stdin, stdout, &stderr
	inherited := environ.WithoutTerminal(environ.Without(os.Environ(), locators...))
	cmd.Env = slices.Concat(inherited, []string{"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"}, g.env)
	// In a session of its own, git is spared the terminal's Ctrl-C half way
	// through a change, and it ends together with its filters. SIGTERM lets it
	// remove its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second

	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return &gitError{args[0], strings.TrimSpace(stderr.String()), err}
}

type gitError struct {
	command, stderr string
	err             error
}

func (e *gitError) Unwrap() error { return e.err }

func (e *gitError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s: %v", e.command, e.err)
	}
	return fmt.Sprintf("git %s: %s", e.command, e.stderr)
}

// exitedOne reports exit code 1, with which git answers a question in the negative.
func exitedOne(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// A repository is the checkout that tracks some folder.
type repository struct {
	top string
	// prefix is that folder's path below top: empty, or ending in a slash.
	prefix string
	// common is the git folder that all the worktrees share.
	common string
	// objectFormat is sha1 or sha256.
	objectFormat string
}

func findRepository(ctx context.Context, dir string) (repository, error) {
	g := git{dir: dir}
	out, err := g.run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--show-prefix", "--git-common-dir", "--show-object-format")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return repository{}, fmt.Errorf("%q is not in a git repository", dir)
	} else if err != nil {
		return repository{}, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return repository{}, fmt.Errorf("%q: a worktree needs git 2.31 or later, and a path without a line break", dir)
	}
	repo := repository{top: lines[0], prefix: lines[1], common: lines[2], objectFormat: lines[3]}
	if repo.prefix != "" {
		if _, err := g.run(ctx, "check-ignore", "--quiet", "."); !exitedOne(err) {
			return repository{}, errors.Join(fmt.Errorf("git ignores %q", dir), err)
		}
	}
	return repo, nil
}

// CanBranch reports whether a [Worktree] can be made from dir: it is in a git
// repository, which does not ignore it.
func CanBranch(dir string) bool {
	_, err := findRepository(context.Background(), dir)
	return err == nil
}
