package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

// listing describes a folder in a way that owes nothing to the code under test.
func listing(t *testing.T, dir string) string {
	t.Helper()
	return output(t, localHost(), shellIn(dir, `{ find . -printf '%y %p %l\n'; find . -type f -perm -u+x; find . -type f -exec cksum {} +; } | LC_ALL=C sort`), "")
}

func TestAFolderGoesThereAndItsChangesComeBack(t *testing.T) {
	everywhere(t, func(t *testing.T, m *host.Machine) {
		here, there := t.TempDir(), filepath.Join(m.Dir(), "new", awkward)
		act := func(h drivers.Host, dir, script string) {
			command := shellIn(dir, "set -e; "+script)
			command.Env = []string{"ODD=" + awkward, "LONG=" + strings.Repeat("long", 50)}
			output(t, h, command, "")
		}
		act(localHost(), here, `mkdir -p gone/deep empty "$LONG" folder; echo 1 | tee edited gone/deep/file "$ODD" "$LONG/$LONG" script file folder/file
			ln -s edited link; ln -s /nowhere dangling; head -c 3000000 /dev/urandom >big`)
		expect.NoError(t, m.Push(t.Context(), here, there))
		for _, change := range []string{
			":",
			`echo 2 | tee edited "$ODD" "$ODD$ODD"; rm -r gone link file folder; chmod +x script; ln -s big link; ln big hard; mkdir file; echo 3 | tee file/in folder`,
			`echo 1 >edited; rm hard`,
		} {
			act(m, there, change)
			expect.NoError(t, m.Pull(t.Context(), there, here))
			if got, want := listing(t, here), listing(t, there); got != want || !strings.Contains(got, "./empty") {
				t.Fatalf("after %s, here is\n%s\nand there is\n%s", change, got, want)
			}
		}
	})
}

func TestAFailedPullChangesNothing(t *testing.T) {
	m, here := open(t, plainWrapper(t)), t.TempDir()
	there := filepath.Join(m.Dir(), "work")
	expect.NoError(t, os.WriteFile(filepath.Join(here, "precious"), nil, 0o600))
	expect.NoError(t, m.Push(t.Context(), here, there))
	before := listing(t, here)

	output(t, m, shellIn(there, "rm precious; truncate -s 5G huge"), "")
	expect.Error(t, m.Pull(t.Context(), there, here), `limit of 4 GiB or 1000000 files at "huge"`)
	expect.Error(t, m.Push(t.Context(), there, filepath.Join(m.Dir(), "copy")), "limit of 4 GiB")
	expect.NoError(t, os.RemoveAll(there))
	expect.Error(t, m.Pull(t.Context(), there, here), "folder is missing")
	if after := listing(t, here); after != before {
		t.Errorf("the folder became\n%s", after)
	}
}

func TestGitWorksThereAndIsUntouchedHere(t *testing.T) {
	drivertest.Require(t, "git")
	const git = `set -e; git() { command git -c user.name=test -c user.email=test@example.invalid "$@"; }; `
	top := t.TempDir()
	output(t, localHost(), shellIn(top, git+`git init -q -b main checkout; git init -q -b main unborn; mkdir broken; echo "gitdir: /nowhere" >broken/.git
		cd checkout; git remote add origin https://token@example.invalid/r; echo 1 >file; git add file; git commit -qm first
		git worktree add -q -b topic ../worktree; git worktree add -q --detach ../detached
		git -C ../detached commit -q --allow-empty -m apart
		for dir in . ../worktree ../detached ../unborn; do echo 2 >$dir/file; done`), "")
	for name, want := range map[string]string{
		"checkout": "## main\n M file\n", "worktree": "## topic\n M file\n", "detached": "## HEAD (no branch)\n M file\n", "unborn": "## No commits yet on main\n?? file\n",
	} {
		m, here := open(t, plainWrapper(t)), filepath.Join(top, name)
		expect.NoError(t, m.Push(t.Context(), here, m.Dir()))
		before := listing(t, top)
		if got := output(t, m, shellIn(m.Dir(), git+`git status -sb; grep -rl -e token@ -e "`+top+`" .git || :; git add file; git commit -qm second`), ""); got != want {
			t.Errorf("%s: git says %q, want %q", name, got, want)
		}
		expect.NoError(t, m.Pull(t.Context(), m.Dir(), here))
		if listing(t, top) != before {
			t.Errorf("%s: a commit there changed something here", name)
		}
	}

	m, said := openNoting(t, plainWrapper(t))
	expect.NoError(t, m.Push(t.Context(), filepath.Join(top, "broken"), m.Dir()))
	if left, _ := os.ReadDir(m.Dir()); len(left) > 0 || !strings.Contains(said.String(), "without its git history") {
		t.Errorf("a broken .git gave %v and the notes %q", left, said)
	}
}

func TestEachKindOfCloneArrivesClean(t *testing.T) {
	drivertest.Require(t, "git")
	const git = `set -e; git() { command git -c user.name=test -c user.email=test@example.invalid "$@"; }; `
	top := t.TempDir()
	output(t, localHost(), shellIn(top, git+`git init -q -b main origin; cd origin; mkdir in out; git config uploadpack.allowFilter true
		for n in 1 2; do echo in$n >in/file; echo out$n >'out/é "x"'; git add .; git commit -qm $n; done; git tag -am tag v1; cd ..
		clone() { name=$1; shift; git clone -q "$@" "file://$PWD/origin" $name; }
		clone sparse --sparse; clone both --sparse --filter=blob:none; clone blobless --filter=blob:none; clone treeless --filter=tree:0
		clone shallow --depth=1; clone crlf -c core.autocrlf=true; echo notes >>crlf/.git/info/exclude; touch crlf/notes
		git -C sparse sparse-checkout set --sparse-index in; git -C both sparse-checkout set in; rm -rf origin`), "")
	for _, name := range []string{"sparse", "both", "blobless", "treeless", "shallow", "crlf"} {
		m, said := openNoting(t, plainWrapper(t))
		expect.NoError(t, m.Push(t.Context(), filepath.Join(top, name), m.Dir()))
		if said.String() != "" {
			t.Fatalf("%s: %s", name, said)
		}
		got := output(t, m, shellIn(m.Dir(), git+`git status -s; git describe; echo 3 >in/file; git commit -qam 3; git show --format= --name-status`), "")
		if want := "v1\nM\tin/file\n"; got != want {
			t.Errorf("%s: git says %q, want %q", name, got, want)
		}
	}
}
