package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/runner/internal/runtest"
)

func apply(t *testing.T, info Info) string {
	t.Helper()
	text, err := info.Apply(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %v with %q", err, kind, words)
	}
}

const (
	commitAll = "\ngit init -qb main; git add -A; git commit -qm first\n"
	// helpers are known to every script. change edits a file in place.
	helpers = `change() { sed "$1" "$2" >"$HOME/new"; cat "$HOME/new" >"$2"; }
perm() { ls -ld "$@" | cut -c1-10; }
crlf() { awk '{ printf "%s\r\n", $0 }'; }
`
	twins = `for name in Fetch Charge; do echo "func $name"; seq 4; echo retry 3; seq 5 8; done >code`
	ident = `echo '? ident' >.gitattributes; for name in a b c; do (echo '$Id$'; seq 9) >$name; done`
)

func TestApply(t *testing.T) {
	for name, c := range map[string]struct {
		needs               string
		only                Kind
		before, agent, user string
		// look prints want in the user's folder, unless the files conflict.
		look, want, conflict string
		except               string
	}{
		"the same line, with a twin elsewhere": {
			before: twins + commitAll, agent: "change 6s/3/5/ code", user: "change 6s/3/9/ code", conflict: "code (changed by both",
		},
		"another line, with a twin elsewhere": {
			before: twins + commitAll, agent: "change 6s/3/5/ code", user: "change 4s/3/mine/ code",
			look: "grep -n -e retry -e mine code", want: "4:mine\n6:retry 5\n16:retry 3",
		},
		"a rename of a file that the user edited": {
			before: "seq 20 >a; chmod 600 a" + commitAll, agent: "mkdir d; mv a d/b; echo 21 >>d/b", user: "seq 0 20 >a",
			look: "ls; perm d/b; sed -n '1p;$p' d/b", want: "d\n-rw-------\n0\n21",
		},
		"an edit of a file that the user has deleted since": {
			before: "seq 3 >a" + commitAll, agent: "echo 4 >>a", user: "git rm -q a; git commit -qm gone", conflict: "a (changed by the case, and not among",
		},
		"a rename of a binary file that the user edited": {
			before: `printf '\0a' >a` + commitAll, agent: "mv a b", user: `printf '\0mine' >a`, look: `ls; tr -d '\0' <b`, want: "b\nmine",
		},
		"a rename that both made": {
			before: "seq 20 >a" + commitAll, agent: "mv a b; echo 21 >>b", user: "mv a b", look: "ls; tail -1 b", want: "b\n21",
		},
		"a rename onto a file of the user's": {
			before: "seq 20 >a" + commitAll, agent: "mv a b", user: "echo mine >b", conflict: "b (you have another",
		},
		"an edit of a file that the user deleted": {
			before: "seq 20 >a" + commitAll, agent: "echo 21 >>a", user: "rm a", conflict: "a (changed by the case",
		},
		"a binary file that both changed": {
			before: `printf '\0a' >a` + commitAll, agent: `printf '\0b' >a`, user: `printf '\0c' >a`, conflict: "a (changed by both",
		},
		"permissions": {
			before: "for f in private run plain shared; do echo $f >$f; done; chmod 600 private; chmod 640 run; chmod 755 plain" + commitAll,
			agent:  "echo x | tee -a private shared >key; chmod 600 key; chmod +x run; chmod -x plain", user: "chmod 775 shared",
			look: "perm key plain private run shared", want: "-rw-------\n-rw-r--r--\n-rw-------\n-rwxr-x---\n-rwxrwxr-x",
		},
		"files, folders and symlinks that trade places": {
			before: "mkdir -p folder/in real gone/deep; echo 1 >folder/in/f; echo 2 >file; echo 3 >real/x; echo 4 >gone/deep/g; ln -s real link; ln -s file moves" + commitAll,
			agent:  "rm -r folder file link moves gone; echo 5 >folder; mkdir file link; echo 6 >file/f; echo 7 >link/x; ln -s real/x moves",
			look:   "LC_ALL=C ls -A; cat folder file/f link/x moves", want: ".git\nfile\nfolder\nlink\nmoves\nreal\n5\n6\n7\n3",
		},
		"a file that the user replaced by a symlink": {
			before: "seq 3 | tee a >b" + commitAll, agent: "echo 4 >>a", user: "rm a; ln -s b a", conflict: "a (changed by both",
		},
		"autocrlf, with files of either kind": {
			before: "git init -q; git config core.autocrlf true; git config core.safecrlf false; seq 9 >unix; seq 9 | crlf >dos" + commitAll,
			agent:  "change s/9/x/ unix; change s/9/x/ dos", user: "change s/1/y/ dos",
			look: `tr '\r\n' 'RN' <unix; tr '\r\n' 'RN' <dos`, want: "1N2N3N4N5N6N7N8NxN" + "yRN2RN3RN4RN5RN6RN7RN8RNxRN",
		},
		"line ends that the user converted": {
			before: "seq 3 >a" + commitAll, agent: "echo 4 >>a", user: "seq 3 | crlf >a", look: `tr '\r\n' 'RN' <a`, want: "1RN2RN3RN4RN",
		},
		"a filter that strips the user's own line": {
			before: `git init -q; git config filter.f.clean 'grep -v token'; echo 'a filter=f' >.gitattributes; (echo token; seq 9) >a` + commitAll,
			agent:  "echo 10 >>a", look: "sed -n '1p;$p' a", want: "token\n10",
		},
		"an $Id$ that was never expanded": {
			before: ident + commitAll, agent: "change s/1/x/ a; rm b; mv c d", look: "ls; head -2 a", want: "a\nd\n$Id$\nx",
		},
		"an $Id$ beside the user's edit": {
			before: ident + commitAll + "rm a; git checkout -q a", agent: "echo 10 >>a", user: "change 2s/1/mine/ a",
			look: "sed -n '2p;$p' a", want: "mine\n10",
		},
		"an $Id$ that the user's commit renewed": {
			before: ident + commitAll + "rm a; git checkout -q a", agent: "change 2s/1/x/ a", user: "echo mine >>a; git commit -qam mine; rm a; git checkout -q a",
			look: "sed -n '2p;$p' a", want: "x\nmine",
		},
		"an $Id$ that is only text": {
			before: `echo '$Id: 1 $' >a` + commitAll, agent: "change s/1/2/ a", user: "change s/1/3/ a", conflict: "a (changed by both",
		},
		"git-crypt": {
			needs:  "git-crypt",
			before: `git init -q; git-crypt init >/dev/null; echo 'secret* filter=git-crypt' >.gitattributes; seq 9 >secret` + commitAll,
			agent:  "grep -q 9 secret; echo 10 >>secret; echo new >secret2; git commit -qam work; git cat-file blob HEAD:secret | grep -qa GITCRYPT", user: "seq 0 9 >secret",
			look: "sed -n '1p;$p' secret; cat secret2", want: "0\n10\nnew",
		},
		"a tracked file that is ignored": {
			before: "echo 1 >kept.log" + commitAll + "echo '*.log' >.gitignore; echo 1 >staged.log; git add -f staged.log",
			agent:  "echo 2 | tee -a kept.log staged.log >new.log", look: "cat *.log", want: "1\n2\n1\n2", except: "new.log (ignored by git)",
		},
		"a file that the agent only stops tracking": {
			before: "echo key >.env" + commitAll, agent: "git rm -q --cached .env; echo .env >.gitignore; git commit -qm untrack", look: "cat .env", want: "key",
		},
		"a file that git is told to assume unchanged": {
			before: "echo 1 | tee a >b" + commitAll,
			agent:  "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 2 | tee a >b", look: "cat a b", want: "2\n2",
		},
		"a sparse checkout": {
			only: Worktree, before: "mkdir in out; echo 1 | tee in/a out/a >out/b" + commitAll + "git sparse-checkout set --sparse-index in",
			agent: "test ! -e out; echo 2 >in/a; mkdir -p out far; echo 2 >out/a; echo 3 | tee out/new >far/new",
			look:  "cat in/a out/new far/new; ls out", want: "2\n3\n3\nnew", except: "out/a (outside your sparse checkout)",
		},
		"a partial clone": {
			only: Worktree,
			before: `mkdir -p ../origin/in ../origin/out; cd ../origin; echo 1 >in/a; echo far >out/a` + commitAll + `git config uploadpack.allowFilter true
cd "$OLDPWD"; git clone -q --sparse --filter=blob:none "file://$HOME/origin" .; git sparse-checkout set in; rm -rf ../origin`,
			agent: "echo 2 >>in/a", look: "cat in/a; ls", want: "1\n2\nin",
		},
		"submodules and nested repositories": {
			before: "git init -q lib; echo 1 >lib/x; git -C lib add x; git -C lib commit -qm one; git init -q; git add lib 2>/dev/null" + commitAll,
			agent:  "echo 2 >lib/x; git init -q unborn; echo 1 >unborn/f; echo 1 >a",
			look:   "cat lib/x; ls", want: "1\na\nlib", except: "lib, unborn (in a submodule or a nested repository)",
		},
		"a dirty index": {
			before: "seq 9 >a" + commitAll + "seq 0 9 >a; git add a; echo new >n; git add -N n", agent: "echo 10 | tee -a n >>a",
			look: "git status --porcelain; git diff --cached --numstat", want: "MM a\n A n\n1\t0\ta",
		},
	} {
		for _, kind := range []Kind{Worktree, Copy} {
			if c.only != "" && c.only != kind {
				continue
			}
			t.Run(name+"/"+string(kind), func(t *testing.T) {
				drivertest.Require(t, cmp.Or(c.needs, "git"))
				dir, m := project(t, c.before)
				info := prepare(t, m, kind, dir)
				sh(t, info.Dir, c.agent)
				sh(t, dir, c.user)
				if c.conflict != "" {
					before := contents(t, dir)
					_, err := info.Apply(t.Context())
					wantError(t, err, ErrConflict, c.conflict)
					runtest.Equal(t, "the user's files", contents(t, dir), before)
					return
				}
				want := "Applied."
				if c.except != "" {
					want = "Applied, except " + c.except + "."
				}
				runtest.Equal(t, "words", apply(t, info), want+" Nothing was staged or committed.")
				runtest.Equal(t, c.look, sh(t, dir, c.look), c.want)
				_, err := info.Apply(t.Context())
				wantError(t, err, ErrNothingToApply, c.except)
			})
		}
	}
}

func TestAFileThatSetupMadeDoesNotHoldUpTheRest(t *testing.T) {
	for _, kind := range []Kind{Worktree, Copy} {
		dir, m := project(t, "echo 1 >a"+commitAll)
		info := prepare(t, m, kind, dir)
		sh(t, info.Dir, "echo 1 >lock")
		info = m.Begin(t.Context(), info)
		sh(t, info.Dir, "echo 2 | tee -a a lock")
		runtest.Equal(t, "words", apply(t, info), "Applied, except lock ("+string(notYours)+"). Nothing was staged or committed.")
		runtest.Equal(t, "the user's files", sh(t, dir, "ls; cat a"), "a\n1\n2")

		sh(t, dir, "echo 1 >lock")
		apply(t, info)
		runtest.Equal(t, "once the user has it", sh(t, dir, "cat lock"), "1\n2")
	}
}

func TestApplyGoesOnFromTheLastTime(t *testing.T) {
	isolated(t, func(t *testing.T, dir string, info Info) {
		const look = "sed -n '1p;10p;$p' a; cat made* 2>/dev/null || :"
		sh(t, info.Dir, "change '1s/1/first/;$s/20/last/' a; echo made >made")
		apply(t, info)
		sh(t, dir, "change 10s/10/mine/ a")
		sh(t, info.Dir, "change 1s/first/1/ a; rm made")
		apply(t, info)
		runtest.Equal(t, "after the agent took some back", sh(t, dir, look), "1\nmine\nlast")

		sh(t, dir, "git checkout -q a")
		sh(t, info.Dir, "echo more >made2")
		runtest.Equal(t, "words", apply(t, info), "Applied, except a ("+string(undoneByUser)+"). Nothing was staged or committed.")
		runtest.Equal(t, "after the user took some back", sh(t, dir, look), "1\n10\n20\nmore")
		apply(t, info)
		runtest.Equal(t, "once more", sh(t, dir, look), "1\n10\nlast\nmore")
	})
}

func TestAFailedWriteIsTakenBack(t *testing.T) {
	dir, _ := project(t, "mkdir folder; echo 1 | tee a b folder/f >../new; chmod 600 a")
	before, from := contents(t, dir), dir+"/../new"
	err := transact(dir, []string{"b", "folder/f"}, []write{{"a", from, 0o644}, {"b/deep/c", from, 0o644}, {"folder", from, 0o644}, {"z", from + ".missing", 0o644}})
	wantError(t, err, fs.ErrNotExist, "z: ")
	runtest.Equal(t, "the files", contents(t, dir), before)
	runtest.Equal(t, "a", sh(t, dir, "perm a"), "-rw-------")
}

// The release kept one store for both kinds in a repository, and nothing in it but objects.
func TestWorkspacesOfTheFirstRelease(t *testing.T) {
	isolated(t, func(t *testing.T, dir string, info Info) {
		sh(t, info.Store, "rm -f *.index")
		sh(t, info.Dir, edits)
		runtest.Equal(t, "changes", changed(t, info), edited)
		if info.Kind == Worktree {
			here := Info{Kind: Here, Dir: dir, Root: dir, Source: dir, Store: info.Store, Base: info.Base}
			defer func() { runtest.Equal(t, "here", changed(t, here), edited) }()
		}
		apply(t, info)
		if err := info.Remove(t.Context(), losses(t, info)); err != nil {
			t.Error(err)
		}
	})
}

func TestWorktreeInclude(t *testing.T) {
	dir, m := project(t, dirty+`printf '.env\nconf/\n' >>.gitignore; printf '\357\273\277.env\r\n*.pem\r\n' >.worktreeinclude
mkdir conf; echo s | tee .env sub/.env conf/a.pem >conf/other; chmod 600 .env`)
	info := prepare(t, m, Worktree, dir)
	runtest.Equal(t, "files", sh(t, info.Dir, "git ls-files -oi --exclude-standard; perm .env"), ".env\nconf/a.pem\nsub/.env\n-rw-------")
	runtest.Equal(t, "changes", changed(t, info), nil)
	runtest.Equal(t, "losses", losses(t, info).None(), true)
}

func TestAHiddenEditIsALoss(t *testing.T) {
	dir, m := project(t, dirty)
	info := prepare(t, m, Worktree, dir)
	sh(t, info.Dir, "git update-index --assume-unchanged a; echo work >a")
	runtest.Equal(t, "losses", losses(t, info).Files, []string{"a"})
}

func TestGitGetsNoTerminal(t *testing.T) {
	dir, m := project(t, dirty+`git config filter.f.clean 'echo "[$GPG_TTY]" >"$HOME/seen"; cat'; echo 'untracked filter=f' >.gitattributes`)
	t.Setenv("GPG_TTY", "/dev/pts/99")
	prepare(t, m, Here, dir)
	runtest.Equal(t, "GPG_TTY", sh(t, dir, "cat ../seen"), "[]")
}
