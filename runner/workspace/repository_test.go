package workspace

import (
	"path/filepath"
	"testing"

	"github.com/fanloft/fanloft/runner/internal/runtest"
)

func TestRepository(t *testing.T) {
	dir, _ := project(t, `mkdir plain; git init -qb new/born unborn; git init -qb main repo; cd repo; mkdir sub; git commit -qm one --allow-empty
git worktree add -qb topic ../linked; git worktree add -q --detach ../detached; ln -s repo/sub ../link
git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../of-bare main
git -c protocol.file.allow=always submodule -q add "$PWD" module`)
	for path, want := range map[string][2]string{
		"plain": {}, "missing": {}, "unborn": {"unborn", "new/born"}, "repo/sub": {"repo", "main"}, "link": {"repo", "main"},
		"linked": {"repo", "topic"}, "detached": {"repo", sh(t, dir+"/repo", "git rev-parse --short=7 HEAD")},
		"of-bare": {"bare.git", "main"}, "repo/module": {"repo/module", "main"},
	} {
		root, branch := Repository(t.Context(), filepath.Join(dir, path))
		root, _ = below(dir, root)
		runtest.Equal(t, path, [2]string{root, branch}, want)
	}
}
