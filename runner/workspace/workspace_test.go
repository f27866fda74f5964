package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/runner/internal/runtest"
)

// project returns a folder that script has filled, and a maker for it.
func project(t testing.TB, script string) (string, *Maker) {
	t.Helper()
	drivertest.Require(t, "git")
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", base)
	t.Setenv("XDG_CONFIG_HOME", base)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CEILING_DIRECTORIES", base)
	sh(t, base, `mkdir 'my: "project"'`)
	dir := filepath.Join(base, `my: "project"`)
	sh(t, dir, script)
	return dir, NewMaker(filepath.Join(base, "the: runs", "run-1"))
}

func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `git() { command git -c core.hooksPath=/dev/null -c user.name=t -c user.email=t@example.com "$@"; }`+"\n"+helpers+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

const (
	files = `mkdir sub; seq 20 >a; echo b >b; echo c >sub/c; echo '*.log' >.gitignore; echo noise >x.log
`
	dirty = files + `git init -qb main; git add .; git commit -qm first
echo staged >>b; git add b; echo unstaged >>sub/c; echo new >untracked
`
)

// prepare passes the Info through JSON, as a later process would get it.
func prepare(t testing.TB, m *Maker, kind Kind, cwd string, files ...File) (info Info) {
	t.Helper()
	made, err := m.Prepare(t.Context(), "../fix/it#1", kind, cwd, files)
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(made)
	if err = errors.Join(err, json.Unmarshal(data, &info)); err != nil {
		t.Fatal(err)
	}
	return info
}

// contents maps every path under dir to what it holds.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path)
			all[strings.TrimPrefix(path, dir)] = entry.Type().String() + string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func changed(t *testing.T, info Info) (names []string) {
	t.Helper()
	changes, err := info.Changes(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range changes {
		switch {
		case c.Delete:
			names = append(names, "-"+c.Path)
		case c.MoveTo != "":
			names = append(names, c.Path+">"+c.MoveTo)
		default:
			names = append(names, c.Path)
		}
	}
	return names
}

func losses(t *testing.T, info Info) Losses {
	t.Helper()
	l, err := info.Losses(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func isolated(t *testing.T, test func(t *testing.T, dir string, info Info)) {
	for _, kind := range []Kind{Worktree, Copy} {
		t.Run(string(kind), func(t *testing.T) {
			dir, m := project(t, dirty)
			test(t, dir, prepare(t, m, kind, dir))
		})
	}
}

func TestWorktreeCarriesUncommittedWork(t *testing.T) {
	dir, m := project(t, dirty+"rm a; printf '#!/bin/sh\ntouch hooked' >hook; chmod +x hook; mkdir -p .git/hooks; mv hook .git/hooks/post-index-change")
	index := contents(t, dir)["/.git/index"]
	info := prepare(t, m, Worktree, dir+"/sub")

	runtest.Equal(t, "dir", info.Dir, info.Root+"/sub")
	runtest.Equal(t, "branch", sh(t, info.Dir, "git branch --show-current"), "fanloft-run-1/fix-it-1")
	runtest.Equal(t, "status", sh(t, info.Root, "git --no-optional-locks status --porcelain --ignored"), " D a\n M b\n M sub/c\n?? untracked")
	runtest.Equal(t, "changes", changed(t, info), nil)
	runtest.Equal(t, "the user's index", contents(t, dir)["/.git/index"], index)
	runtest.Equal(t, "nothing to lose", losses(t, info).None(), true)
	sh(t, info.Dir, "echo more >>c; echo more >>../b; git commit -qm sound c; git fsck")
	runtest.Equal(t, "changes", changed(t, info), []string{"../b", "c"})
}

func TestWorktreeOfARepositoryWithNoCommit(t *testing.T) {
	dir, m := project(t, files+"git init -q")
	info := prepare(t, m, Worktree, dir)
	runtest.Equal(t, "files", sh(t, info.Dir, "cat b"), "b")
	if err := info.Remove(t.Context(), Losses{}); err != nil {
		t.Error(err)
	}
}

func TestAWorktreeIsReadThroughTheUsersRepository(t *testing.T) {
	dir, m := project(t, dirty)
	info := prepare(t, m, Worktree, dir)
	sh(t, info.Dir, "rm .git; git init -q; git config filter.f.clean 'touch filtered; cat'; echo '* filter=f' >.gitattributes")
	runtest.Equal(t, "changes", changed(t, info), []string{".gitattributes"})
	runtest.Equal(t, "losses", losses(t, info).Files, []string{".git/", ".gitattributes"})
	runtest.Equal(t, "the agent's filter ran", exists(info.Dir+"/filtered"), false)
}

func TestSubmodulesAndConvertedLineEnds(t *testing.T) {
	dir, m := project(t, dirty+`git init -q lib; git -C lib commit -qm one --allow-empty; git add lib 2>/dev/null
echo '*.bat text eol=crlf' >.gitattributes; printf 'a\r\n' >x.bat; git add .; git commit -qm second`)
	info := prepare(t, m, Worktree, dir)
	sh(t, info.Dir, `printf 'b\r\n' >>x.bat; echo x >lib/x`)
	if _, err := info.Apply(t.Context()); err != nil {
		t.Fatal(err)
	}
	runtest.Equal(t, "x.bat", contents(t, dir)["/x.bat"], "----------a\r\nb\r\n")
	runtest.Equal(t, "losses", losses(t, info).Files, []string{"lib/x"})
}

func TestCanBranch(t *testing.T) {
	dir, _ := project(t, "mkdir plain repo; cd repo; git init -q; mkdir in out; echo out >.gitignore")
	for path, want := range map[string]bool{"plain": false, "repo": true, "repo/in": true, "repo/out": false} {
		runtest.Equal(t, path, CanBranch(filepath.Join(dir, path)), want)
	}
}

func TestManyWorktreesAtOnce(t *testing.T) {
	dir, m := project(t, dirty)
	var cases sync.WaitGroup
	for n := range 16 {
		cases.Go(func() {
			info, err := m.Prepare(t.Context(), "same", Worktree, dir, nil)
			if err == nil && n%2 == 0 {
				err = info.Remove(t.Context(), Losses{})
			}
			if err != nil || info.NoDiff != "" {
				t.Error(err, info.NoDiff)
			}
		})
	}
	cases.Wait()
	runtest.Equal(t, "branches", strings.Count(sh(t, dir, "git branch"), "fanloft"), 8)
	runtest.Equal(t, "worktrees", strings.Count(sh(t, dir, "git worktree list"), "fanloft-run"), 8)
}

const edits = `mv a moved; rm b; ln -s moved b; rm untracked; printf '\0\1' >bin; echo more >>sub/c; chmod +x .gitignore
mkdir new; printf 'diff --git a/x b/x\r\nindex 1 \r\n' >'new/é "$(x)"'; echo ignored >y.log`

var edited = []string{".gitignore", "b", "bin", "a>moved", `new/é "$(x)"`, "sub/c", "-untracked"}

func TestChangesAndApply(t *testing.T) {
	isolated(t, func(t *testing.T, dir string, info Info) {
		if _, err := info.Apply(t.Context()); !errors.Is(err, ErrNothingToApply) {
			t.Errorf("with no change: %v", err)
		}
		sh(t, info.Dir, edits+"; git add sub; git commit -qm part sub")
		runtest.Equal(t, "changes", changed(t, info), edited)
		changes, _ := info.Changes(t.Context())
		runtest.Equal(t, "diff", changes[5].Diff, "--- a/sub/c\n+++ b/sub/c\n@@ -1,2 +1,3 @@\n c\n unstaged\n+more\n")

		index := contents(t, dir)["/.git/index"]
		if _, err := info.Apply(t.Context()); err != nil {
			t.Fatal(err)
		}
		sh(t, dir, "test -x .gitignore; diff -r -x .git -x '*.log' . '"+info.Dir+"'")
		runtest.Equal(t, "the user's index", contents(t, dir)["/.git/index"], index)
		runtest.Equal(t, "left to lose", losses(t, info).Files, []string{"y.log"})
		if _, err := info.Apply(t.Context()); !errors.Is(err, ErrNothingToApply) {
			t.Errorf("a second time: %v", err)
		}
	})
}

func TestApplyKeepsTheUsersOtherEdits(t *testing.T) {
	isolated(t, func(t *testing.T, dir string, info Info) {
		sh(t, info.Dir, "echo 21 >>a")
		sh(t, dir, "seq 0 20 >a")
		if _, err := info.Apply(t.Context()); err != nil {
			t.Fatal(err)
		}
		runtest.Equal(t, "a", sh(t, dir, "cat a"), sh(t, dir, "seq 0 21"))
	})
}

func TestAConflictChangesNothing(t *testing.T) {
	for name, meanwhile := range map[string]string{
		"same lines":          "echo mine >>sub/c",
		"same new file":       "echo mine >bin",
		"edited deleted file": "echo mine >untracked",
		"file in the way":     "echo mine >new",
		"folder in the way":   "mkdir moved; echo mine >moved/keep",
		"symlink in the way":  "ln -s sub new",
	} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(t *testing.T, dir string, info Info) {
				sh(t, info.Dir, edits)
				sh(t, dir, meanwhile)
				before := contents(t, dir)
				if _, err := info.Apply(t.Context()); !errors.Is(err, ErrConflict) {
					t.Errorf("got %v", err)
				}
				runtest.Equal(t, "the user's files", contents(t, dir), before)
			})
		})
	}
}

func TestHere(t *testing.T) {
	dir, _ := project(t, dirty)
	m := NewMaker(dir + "/runs/run-1")
	repository := contents(t, dir+"/.git")
	info := prepare(t, m, Here, dir)
	sh(t, dir, edits+"; echo event >runs/run-1/journal")
	runtest.Equal(t, "while it runs", changed(t, info), edited)
	info = m.Finish(t.Context(), info)
	sh(t, dir, "echo later >mine")
	runtest.Equal(t, "afterwards", changed(t, info), edited)
	runtest.Equal(t, "the user's repository", contents(t, dir+"/.git"), repository)
	if err := info.Remove(t.Context(), Losses{}); err != nil || !exists(dir+"/mine") {
		t.Errorf("removed the user's folder: %v", err)
	}
}

func TestWithoutGit(t *testing.T) {
	dir, m := project(t, files)
	if _, err := prepare(t, m, Here, dir).Changes(t.Context()); !errors.Is(err, ErrNoDiff) {
		t.Errorf("outside a repository: %v", err)
	}
	t.Setenv("PATH", "")
	info := prepare(t, m, Copy, dir)
	if _, err := info.Changes(t.Context()); !errors.Is(err, ErrNoDiff) || !exists(info.Dir+"/sub/c") {
		t.Errorf("with no git installed: %v", err)
	}
	if err := info.Remove(t.Context(), Losses{}); err != nil {
		t.Error(err)
	}
}

func TestSetupIsNotPartOfTheDiff(t *testing.T) {
	dir, m := project(t, files)
	info := prepare(t, m, Empty, dir, File{To: "in/a.txt", Content: "a"}, File{To: ".", From: dir + "/sub"})
	runtest.Equal(t, "files", sh(t, info.Dir, "find . -type f | sort; echo made >made"), "./c\n./in/a.txt")
	info = m.Begin(t.Context(), info)
	sh(t, info.Dir, "echo out >out; echo made >.gitignore")
	runtest.Equal(t, "changes", changed(t, info), []string{".gitignore", "out"})
}

func TestChecksAndTeardownAreNotPartOfTheDiff(t *testing.T) {
	for _, kind := range []Kind{Worktree, Copy} {
		dir, m := project(t, dirty+"yes | head -20 >same")
		info := prepare(t, m, kind, dir)
		sh(t, info.Dir, "echo y >>same")
		info = m.Finish(t.Context(), info)
		sh(t, info.Dir, "echo 80% >coverage; yes | head -20 >same; rm a")
		runtest.Equal(t, "changes", changed(t, info), []string{"same"})
		runtest.Equal(t, "first", apply(t, info), "Applied, except a, coverage, same (changed after the agent ended). Nothing was staged or committed.")
		if _, err := info.Apply(t.Context()); !errors.Is(err, ErrNothingToApply) {
			t.Errorf("a second time: %v", err)
		}
		runtest.Equal(t, "the user's files", sh(t, dir, "grep -c y same; ls"), "21\na\nb\nsame\nsub\nuntracked\nx.log")
	}
}

func TestCopyLeadsNowhereBack(t *testing.T) {
	dir, m := project(t, dirty+`git worktree add -q linked; cd linked; ln -s "$PWD/b" link; mkfifo pipe`)
	info := prepare(t, NewMaker(dir+"/linked/runs/1"), Copy, dir+"/linked")
	runtest.Equal(t, "files", sh(t, info.Dir, "LC_ALL=C ls -A; readlink link"), ".gitignore\na\nb\nlink\nsub\nb")
	runtest.Equal(t, "worktrees", exists(prepare(t, m, Copy, dir).Dir+"/.git/worktrees"), false)
}

func TestFilesHarmNothing(t *testing.T) {
	dir, m := project(t, dirty+`mkdir ../outside; ln -s ../outside up; ln -s "$PWD/../outside" far`)
	prepare(t, m, Here, dir, File{To: "sub", From: dir + "/sub"}, File{To: "untracked", Content: "new\n"})
	before := contents(t, dir)
	for kind, file := range map[Kind]File{Here: {To: "b"}, Worktree: {To: "far/x"}, Copy: {To: "far/x"}, Empty: {To: "../x"}} {
		if _, err := m.Prepare(t.Context(), "c", kind, dir, []File{file}); err == nil {
			t.Errorf("%s: %s was written", kind, file.To)
		}
	}
	runtest.Equal(t, "left behind", sh(t, dir, "ls ../outside; ls ../the*/run-1/workspaces; git branch"), "* main")
	runtest.Equal(t, "b", contents(t, dir)["/b"], before["/b"])
}

func TestAStoppedPreparationLeavesNothing(t *testing.T) {
	dir, m := project(t, dirty)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, kind := range []Kind{Worktree, Copy, Empty} {
		if _, err := m.Prepare(ctx, "c", kind, dir, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", kind, err)
		}
	}
	runtest.Equal(t, "left behind", sh(t, dir, "ls ../the*/run-1/workspaces"), "")
	prepare(t, m, Worktree, dir)
}

func TestRemovalNamesWhatWouldBeLost(t *testing.T) {
	isolated(t, func(t *testing.T, dir string, info Info) {
		sh(t, info.Dir, `git commit -qm 'On the branch' b; git checkout -q --detach; git commit -qm Detached --allow-empty
echo x >>a; echo x >notes; echo x >y.log; git init -q nested; mkdir -p ro/in; chmod 555 ro`)
		l := losses(t, info)
		runtest.Equal(t, "files", l.Files, []string{"a", "nested/", "notes", "ro/", "y.log"})
		if all := strings.Join(l.Commits, ","); len(l.Commits) != 2 || !strings.Contains(all, " On the branch") || !strings.Contains(all, " Detached") {
			t.Errorf("commits: %q", l.Commits)
		}
		sh(t, info.Dir, "echo x >later")
		for _, agreed := range []Losses{{}, l} {
			if err := info.Remove(t.Context(), agreed); !errors.Is(err, errWouldLose) || !exists(info.Dir+"/notes") {
				t.Fatalf("removed more than was agreed: %v", err)
			}
		}
		for range 2 {
			if err := info.Remove(t.Context(), losses(t, info)); err != nil || exists(info.Root) {
				t.Fatalf("not removed: %v", err)
			}
		}
		runtest.Equal(t, "the user's repository", sh(t, dir, "git branch; git worktree list | grep -c ."), "* main\n1")
	})
}

func TestMergedCommitsAreNoLoss(t *testing.T) {
	isolated(t, func(t *testing.T, dir string, info Info) {
		sh(t, info.Dir, "echo x >x; git add x; git commit -qm work x")
		sh(t, dir, "git commit -qam mine; git pull -q --no-rebase --no-edit '"+info.Root+"' HEAD")
		runtest.Equal(t, "losses", losses(t, info).None(), true)
	})
}

func TestABranchOutlivesItsDeletedFolder(t *testing.T) {
	dir, m := project(t, dirty)
	info := prepare(t, m, Worktree, dir)
	sh(t, info.Dir, `git commit -qam work; rm -rf "$PWD"`)
	if err := info.Remove(t.Context(), Losses{}); !errors.Is(err, errWouldLose) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyWorkspacesAreRemoved(t *testing.T) {
	dir, _ := project(t, files)
	if err := (Info{Kind: Copy, Root: dir, Source: dir}).Remove(t.Context(), Losses{}); err == nil || !exists(dir+"/a") {
		t.Errorf("got %v", err)
	}
}

func TestAnOversizedDiffStillNamesEveryFile(t *testing.T) {
	dir, m := project(t, "")
	info := prepare(t, m, Empty, dir)
	sh(t, info.Dir, "for n in 1 2 3 4 5 6; do yes "+strings.Repeat("x", 200)+" | head -c 6000000 >$n; done")
	changes, err := info.Changes(t.Context())
	if err != nil || len(changes) != 6 || len(changes[4].Diff) < 6e6 || changes[5].Diff != tooLarge {
		t.Errorf("got %d changes, %v", len(changes), err)
	}
}

func TestCollect(t *testing.T) {
	dir, _ := project(t, `mkdir -p kept/.cache kept/lib kept/d work/dist work/out/deep work/private; echo s >secret
touch kept/.dot kept/.cache/x kept/lib/x work/private/p; echo 1 >kept/d/f; ln -s ../secret kept/link
cd work; echo 12 >dist/app.js; touch out/deep/r a.xml other; ln -s ../secret b.xml; ln -s private door; ln -s .. out/up; mkfifo c.xml`)
	found, err := Collect(t.Context(), dir+"/kept", dir+"/work", []string{"*.xml", "dist/*", "out", "door/*", "door/p", "a.xml", "none"})
	runtest.Equal(t, "error", err, nil)
	runtest.Equal(t, "artifacts", found, Artifacts{Files: []Artifact{{Path: ".dot", Size: 0}, {Path: "a.xml", Size: 0}, {Path: "d/f", Size: 2}, {Path: "dist/app.js", Size: 3}, {Path: "out/deep/r", Size: 0}}})
	runtest.Equal(t, "copy", sh(t, dir, "cat kept/dist/app.js; ln -s work swapped"), "12")
	if found, err := Collect(t.Context(), dir+"/swapped", dir, nil); err == nil || found.Files != nil {
		t.Errorf("through a symlink: %v, %v", found, err)
	}
}

func TestCollectReportsItsCaps(t *testing.T) {
	kept, work := t.TempDir(), t.TempDir()
	if err := errors.Join(os.WriteFile(work+"/big", nil, 0o600), os.Truncate(work+"/big", maxArtifactBytes+1)); err != nil {
		t.Fatal(err)
	}
	if found, err := Collect(t.Context(), kept, work, []string{"*"}); err != nil || !strings.Contains(found.Capped, `1 GiB, so "big"`) {
		t.Errorf("got %v, %v", found, err)
	}
	for n := range maxArtifacts + 1 {
		if err := os.WriteFile(filepath.Join(kept, strconv.Itoa(n)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if found, err := Collect(t.Context(), kept, work, nil); err != nil || len(found.Files) != maxArtifacts || found.Capped == "" {
		t.Errorf("got %d files, %q, %v", len(found.Files), found.Capped, err)
	}
}
