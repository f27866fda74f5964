package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/runner/internal/runtest"
)

func diffOf(t *testing.T, info Info, scope Scope) Diff {
	t.Helper()
	diff, err := info.Diff(t.Context(), scope)
	if err != nil {
		t.Fatal(err)
	}
	return diff
}

func revert(t *testing.T, info Info, ref HunkRef) {
	t.Helper()
	if _, err := info.Revert(t.Context(), ref); err != nil {
		t.Fatal(err)
	}
}

// everyKind tests with an agent that is still open, and with one that has ended.
func everyKind(t *testing.T, before, agent string, test func(t *testing.T, m *Maker, info Info)) {
	for _, kind := range []Kind{Here, Worktree, Copy} {
		for _, state := range []string{"open", "ended"} {
			t.Run(string(kind)+"/"+state, func(t *testing.T) {
				dir, m := project(t, before)
				info := prepare(t, m, kind, dir)
				sh(t, info.Dir, agent)
				if state == "ended" {
					info = m.Finish(t.Context(), info)
					runtest.Equal(t, "closing", m.Close(), nil)
				}
				test(t, m, info)
			})
		}
	}
}

func TestHunks(t *testing.T) {
	dir, m := project(t, "(echo func; seq 2 30) >a"+commitAll)
	info := prepare(t, m, Worktree, dir)
	sh(t, info.Dir, "change '10d;30d' a; printf '@@ end' >>a")
	diff := diffOf(t, info, WholeCase)
	runtest.Equal(t, "file", diff.Files[0].File, info.Root+"/a")
	runtest.Equal(t, "hunks", diff.Files[0].Hunks, []Hunk{
		{HunkRef{diff.From, diff.To, "a", 1}, Range{7, 7}, Range{7, 6}, "func", " 7\n 8\n 9\n-10\n 11\n 12\n 13\n", 0, 1, 10},
		{HunkRef{diff.From, diff.To, "a", 2}, Range{27, 4}, Range{26, 4}, "func", " 27\n 28\n 29\n-30\n+@@ end\n\\ No newline at end of file\n", 1, 1, 29},
	})
}

func TestTheLastTurn(t *testing.T) {
	everyKind(t, dirty, "echo first >>b", func(t *testing.T, m *Maker, info Info) {
		runtest.Equal(t, "the first turn", texts(t, info, LastTurn), texts(t, info, WholeCase))
		info = m.BeginTurn(t.Context(), info)
		sh(t, info.Dir, "echo second >>untracked")
		runtest.Equal(t, "the second turn", texts(t, info, LastTurn), map[string]string{"untracked": " new\n+second\n"})
		runtest.Equal(t, "the whole case", changed(t, info), []string{"b", "untracked"})
	})
}

func TestRevertOneOfTwoTwins(t *testing.T) {
	const before = "echo 'code text eol=crlf' >.gitattributes; " + twins + "; crlf <code >x; mv x code" + commitAll
	everyKind(t, before, "(seq 10 | crlf; sed 's/retry 3/retry 5/' code) >x; mv x code; chmod 600 code", func(t *testing.T, _ *Maker, info Info) {
		hunks := diffOf(t, info, WholeCase).Files[0].Hunks
		revert(t, info, hunks[1].Ref)
		runtest.Equal(t, "code", sh(t, info.Dir, "grep -n retry code; perm code"), "16:retry 5\r\n26:retry 3\r\n-rw-------")
		runtest.Equal(t, "hunks left", len(diffOf(t, info, WholeCase).Files[0].Hunks), 1)
		_, err := info.Revert(t.Context(), hunks[0].Ref)
		wantError(t, err, errChanged, "code")
		if info.Kind != Here {
			apply(t, info)
			runtest.Equal(t, "applied", contents(t, info.Source)["/code"], contents(t, info.Root)["/code"])
		}
	})
}

func TestRevertEachKindOfChange(t *testing.T) {
	everyKind(t, dirty, edits, func(t *testing.T, _ *Maker, info Info) {
		for _, file := range diffOf(t, info, WholeCase).Files {
			if len(file.Hunks) > 0 {
				file.Ref = file.Hunks[0].Ref
			}
			revert(t, info, file.Ref)
		}
		runtest.Equal(t, "changes", changed(t, info), nil)
		runtest.Equal(t, "files", sh(t, info.Dir, "tail -n1 a; cat b untracked; perm .gitignore; test ! -e moved; test ! -e bin"), "20\nb\nstaged\nnew\n-rw-r--r--")
	})
}

func TestAnEditByHand(t *testing.T) {
	everyKind(t, dirty, "echo agent >>a", func(t *testing.T, _ *Maker, info Info) {
		file := diffOf(t, info, WholeCase).Files[0]
		sh(t, info.Dir, "echo mine >>a")
		_, err := info.Revert(t.Context(), file.Hunks[0].Ref)
		wantError(t, err, errChanged, "a")
		_, err = info.Revert(t.Context(), HunkRef{From: "--output=x", To: file.Ref.To, Path: "a"})
		wantError(t, err, nil, "no such hunk")
		runtest.Equal(t, "amending", info.Amend(t.Context(), file.Ref), nil)
		runtest.Equal(t, "diff", texts(t, info, WholeCase), map[string]string{"a": " 18\n 19\n 20\n+agent\n+mine\n"})
	})
}

// foreground runs what Commit or Merge has returned. An error ends in what git printed.
func foreground(command *Command, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var printed strings.Builder
	text, err := command.Run(context.Background(), nil, &printed, &printed)
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &printed)
	}
	return text, err
}

func commit(t *testing.T, info Info) string {
	t.Helper()
	text, err := foreground(info.Commit(t.Context(), "The work"))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// committer has an identity, and hooks in an ignored folder, as husky does.
const committer = dirty + `git config user.name User; git config user.email user@example.com; git reset -q
mkdir hooks; echo '*' >hooks/.gitignore; git config core.hooksPath hooks
hook() { printf '#!/bin/sh\n%s\n' "$2" >hooks/$1; chmod +x hooks/$1; }
`

func TestCommitAndMergeAsTheUser(t *testing.T) {
	drivertest.Require(t, "ssh-keygen")
	dir, m := project(t, committer+`hook commit-msg 'echo "Hooked: $GPG_TTY" >>"$1"'
ssh-keygen -q -t ed25519 -N '' -f ../key; git config gpg.format ssh; git config user.signingKey "$HOME/key"; git config commit.gpgSign true`)
	t.Setenv("GPG_TTY", "/dev/pts/99")
	t.Setenv("GIT_EDITOR", "echo Typed >")
	info := prepare(t, m, Worktree, dir)
	_, err := info.Commit(t.Context(), "")
	wantError(t, err, errNothingToCommit, "")
	sh(t, info.Dir, "echo 21 >>a; echo new >made; git add -A")
	info = m.Finish(t.Context(), info)
	sh(t, info.Dir, "echo teardown | tee coverage >>made")
	_, err = info.Merge(t.Context())
	wantError(t, err, errNothingToMerge, "commit the case's work first")

	_, err = foreground(info.Commit(t.Context(), ""))
	runtest.Equal(t, "committing", err, nil)
	const look = "git log -1 --format='%an %B'; git cat-file commit HEAD | grep -c gpgsig"
	runtest.Equal(t, "the commit", sh(t, info.Dir, look+"; git diff --name-only HEAD~ HEAD; git show HEAD:made"), "User Typed\nHooked: /dev/pts/99\n\n1\na\nmade\nnew")

	sh(t, dir, "git commit -qm mine b")
	text, err := foreground(info.Merge(t.Context()))
	runtest.Equal(t, "merging", []any{text, err}, []any{"Merged " + info.Branch + " into main.", nil})
	runtest.Equal(t, "the merge", sh(t, dir, "git log -1 --format=%an; git cat-file commit HEAD | grep -c -e gpgsig -e Hooked; git status --porcelain"), "User\n2\n M sub/c\n?? untracked")
	_, err = info.Merge(t.Context())
	wantError(t, err, errNothingToMerge, "main has all")
	sh(t, dir, `rm -rf "$HOME/the: runs"; git worktree prune; git fsck`)
}

func TestWhatWasCommittedCanBeReverted(t *testing.T) {
	dir, m := project(t, committer)
	info := prepare(t, m, Worktree, dir)
	sh(t, info.Dir, "echo 21 >>a")
	commit(t, info)
	_, err := foreground(info.Merge(t.Context()))
	runtest.Equal(t, "merging", err, nil)

	revert(t, info, diffOf(t, info, WholeCase).Files[0].Ref)
	sh(t, info.Dir, "echo more >>b")
	if text := commit(t, info); !strings.HasSuffix(text, "It includes what was uncommitted in b before the case began.") {
		t.Error(text)
	}
	runtest.Equal(t, "the branch", sh(t, info.Dir, "git diff --name-only HEAD~2 HEAD"), "b")
	apply(t, info)
	runtest.Equal(t, "applied", sh(t, dir, "tail -n1 a"), "20")
}

func TestAHookRefusesTheCommit(t *testing.T) {
	dir, m := project(t, committer+"hook pre-commit 'echo lint failed; exit 1'")
	info := prepare(t, m, Worktree, dir)
	sh(t, info.Dir, "echo 21 >>a")
	_, err := foreground(info.Commit(t.Context(), "The work"))
	wantError(t, err, nil, "nothing was committed: git failed (exit status 1): lint failed")
}

func TestACancelledCommitEndsItsHook(t *testing.T) {
	dir, m := project(t, committer+"hook pre-commit 'sleep 100 & echo started; wait'")
	info := prepare(t, m, Worktree, dir)
	sh(t, info.Dir, "echo 21 >>a")
	command, errCommit := info.Commit(t.Context(), "The work")
	printed, terminal, errPipe := os.Pipe()
	if err := errors.Join(errCommit, errPipe); err != nil {
		t.Fatal(err)
	}
	defer printed.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = printed.Read(make([]byte, 1))
		cancel()
	}()
	_, err := command.Run(ctx, nil, terminal, terminal)
	wantError(t, err, nil, "nothing was committed")

	// The pipe ends only once no process has it.
	terminal.Close()
	_ = printed.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(printed); err != nil {
		t.Errorf("the hook goes on: %v", err)
	}
}

func TestAFailedMergeLeavesTheCheckoutAsItWas(t *testing.T) {
	for meanwhile, want := range map[string]string{
		"echo mine >>a; git commit -qm mine a":                "the branches conflict in a",
		"echo mine >>a":                                       "not committed in a",
		"echo made >.git/info/exclude; echo mine >made":       "not committed in made",
		"git commit -qm mine b; git add sub":                  "sub/c",
		"git commit -qm mine b; git config merge.ff only":     "fast-forward",
		"git commit -qm mine b; mv hooks/no hooks/commit-msg": "not today",
		"git checkout -q --detach":                            "not on a branch",
		"git rev-parse HEAD >.git/MERGE_HEAD":                 "in the middle of a merge",
	} {
		t.Run(want, func(t *testing.T) {
			dir, m := project(t, committer+"hook no 'echo not today; exit 1'")
			info := prepare(t, m, Worktree, dir)
			sh(t, info.Dir, "echo 21 >>a; echo new >made")
			commit(t, info)
			const look = "git status; git rev-parse HEAD; git diff; git diff --cached; cat * 2>/dev/null || :"
			before := sh(t, dir, meanwhile+"\n"+look)
			_, err := foreground(info.Merge(t.Context()))
			wantError(t, err, nil, want)
			runtest.Equal(t, "the checkout", sh(t, dir, look), before)
		})
	}
}

func TestUncommittedChangesAreReadWithoutWriting(t *testing.T) {
	for name, before := range map[string]string{"a commit": "echo 1 >a; git add a; git commit -qm start", "no commit": ""} {
		t.Run(name, func(t *testing.T) {
			dir, _ := project(t, "git init -q; "+before+"\necho 2 >>a; echo new >made")
			const look = "find . -type f | sort | xargs cksum"
			files := sh(t, dir, look)
			diff, err := Uncommitted(t.Context(), dir)
			if err != nil {
				t.Fatal(err)
			}
			var added []string
			for _, file := range diff.Files {
				added = append(added, fmt.Sprint(file.Path, "+", file.Hunks[0].Added))
			}
			runtest.Equal(t, "the diff", added, []string{"a+1", "made+1"})
			runtest.Equal(t, "the folder", sh(t, dir, look), files)
		})
	}
}
