package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers/host/environ"
)

// installFolders are where installers and package managers put programs, as
// globs below the home folder. An interactive shell's profile adds them to PATH,
// so cron, ssh and a terminal that was opened before the install lack them.
var installFolders = []string{
	".local/bin", ".claude/local", ".opencode/bin", ".grok/bin", ".fx/bin", ".npm-global/bin", ".bun/bin", ".volta/bin",
	".local/share/pnpm", "Library/pnpm", ".yarn/bin", ".cargo/bin", ".linuxbrew/bin", ".nvm/versions/node/*/bin",
}

// LookPath finds a program as the local host does for a process that starts with
// env: on env's PATH, or else in the usual install folders of env's HOME. With an
// empty PATH, it finds only a program that is named by its path.
func LookPath(program string, env []string) (string, error) {
	return lookPath(program, "", env)
}

// lookPath takes a relative path from dir.
func lookPath(program, dir string, env []string) (string, error) {
	folders := []string{dir}
	if !strings.Contains(program, "/") {
		folders = searchFolders(env)
	} else if filepath.IsAbs(program) {
		folders = []string{""}
	}
	failure := error(&exec.Error{Name: program, Err: exec.ErrNotFound})
	for _, folder := range folders {
		path, _ := filepath.Abs(filepath.Join(folder, program))
		_, err := exec.LookPath(path)
		if err == nil {
			return path, nil
		}
		// A folder that we may not search gives the same error, with no file.
		if _, absent := os.Stat(path); absent == nil && errors.Is(err, os.ErrPermission) {
			failure = fmt.Errorf("%s is not executable; try chmod +x", path)
		}
	}
	return "", failure
}

func searchFolders(env []string) []string {
	folders := pathOf(env)
	if home := environ.Get(env, "HOME"); len(folders) > 0 && filepath.IsAbs(home) {
		for _, pattern := range installFolders {
			matches, _ := fs.Glob(os.DirFS(home), pattern)
			for _, match := range slices.Backward(matches) { // the latest version first
				folders = append(folders, filepath.Join(home, match))
			}
		}
	}
	return folders
}

// pathOf leaves out relative folders, which would let the workspace supply the program.
func pathOf(env []string) []string {
	return slices.DeleteFunc(filepath.SplitList(environ.Get(env, "PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
}

// withFolderOnPath lets a program that was found off PATH find what was
// installed beside it, such as its node.
func withFolderOnPath(env []string, program, path string) []string {
	folder := filepath.Dir(path)
	if strings.Contains(program, "/") || slices.ContainsFunc(pathOf(env), func(listed string) bool { return filepath.Clean(listed) == folder }) {
		return env
	}
	return append(env, "PATH="+environ.Get(env, "PATH")+":"+folder)
}
