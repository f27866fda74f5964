package tree

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// isGit knows the spellings that a Mac's file systems take for .git.
func isGit(element string) bool {
	return strings.EqualFold(".git", strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, element))
}

// gitDirs finds the folders that a checkout's .git stands for. As a file or a
// symlink, it can lead to one in the checkout that has any other name.
func gitDirs(checkout string) []fs.FileInfo {
	follow := func(dir, pointer, prefix string) string {
		text, err := os.ReadFile(filepath.Join(dir, pointer))
		target := strings.TrimSpace(strings.TrimPrefix(string(text), prefix))
		if err != nil {
			target = pointer
		} else if filepath.IsAbs(target) {
			return target
		}
		return filepath.Join(dir, target)
	}
	own := follow(checkout, ".git", "gitdir:")
	var found []fs.FileInfo
	for _, dir := range []string{own, follow(own, "commondir", "")} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			found = append(found, info)
		}
	}
	return found
}

func among(folders []fs.FileInfo, info fs.FileInfo) bool {
	return slices.ContainsFunc(folders, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) })
}
