package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// protectedNames are the files and folders, at any depth, whose content grants
// permissions or is run later by something that nobody watches.
var protectedNames = []string{
	// Git and its hooks.
	".git", ".gitconfig", ".config/git", ".githooks", ".husky", ".pre-commit-config.yaml",
	"lefthook.yml", "lefthook.yaml", "lefthook-local.yml", ".lefthook.yml", ".lefthook.yaml", ".lefthook",
	// fanloft.
	"fanloft.yaml", "fanloft.yml", ".fanloft", ".config/fanloft", "application support/fanloft", ".worktreeinclude",
	// Agents.
	".claude", ".claude.json", ".mcp.json", ".codex", ".agents", ".gemini", ".qwen", ".cursor", ".copilot", ".aider.conf.yml",
	".opencode", "opencode.json", "opencode.jsonc", ".config/opencode", ".config/goose", ".grok", ".kiro", ".windsurf", ".github/copilot",
	// Editors and CI.
	".vscode", ".idea", ".zed", ".devcontainer", ".github/workflows", ".github/hooks", ".gitlab-ci.yml",
	".github/actions", ".circleci", ".buildkite", ".vimrc", ".config/nvim",
	// Shells and logins.
	".envrc", ".bashrc", ".bash_profile", ".bash_aliases", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin",
	".config/fish", ".ssh", ".tmux.conf", ".local/bin", ".config/systemd", ".config/autostart", "library/launchagents",
	// Package managers.
	".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", ".cargo/config.toml", "mise.toml", ".mise.toml",
}

// edits reports whether the call may change the files that it names.
func (s *subject) edits() bool {
	kind := s.kind()
	return kind != drivers.Read && kind != drivers.Search || len(s.call.Action.Changes) > 0
}

// protection returns the protected name that an edit of f falls under, if any.
func (s *subject) protection(f file) string {
	if !s.edits() {
		return ""
	}
	for _, place := range f.places() {
		if name := s.holder(s.Protected, place); name != "" {
			return name
		}
		// The folders above the workspace are not the agent's doing.
		if relative, inside := s.workspace().relative(place); inside {
			place = relative
		}
		place = "/" + strings.ToLower(place) + "/"
		if i := slices.IndexFunc(protectedNames, func(name string) bool { return strings.Contains(place, "/"+name+"/") }); i >= 0 {
			return protectedNames[i]
		}
	}
	if s.RunByGit == nil {
		return ""
	}
	for _, place := range f.places() {
		if name := s.holder(s.RunByGit(), place); name != "" {
			return name
		}
	}
	return ""
}

// holder returns the base name of the first of paths that is place or a folder above it.
func (s *subject) holder(paths []string, place string) string {
	root := s.workspace()
	for _, name := range paths {
		for _, protected := range root.locate(name).places() {
			_, holdsPlace := below(strings.ToLower(protected), strings.ToLower(place))
			// A workspace may lie in the config folder, and is not part of it.
			_, holdsWorkspace := below(protected, root.real)
			if _, inWorkspace := root.relative(place); holdsPlace && (!holdsWorkspace || !inWorkspace) {
				return strings.ToLower(path.Base(name))
			}
		}
	}
	return ""
}

// spellsOut reports whether a path pattern names a protected file, and does not
// merely take it in with a wildcard.
func spellsOut(pattern, protected string) bool {
	names := strings.FieldsFunc(strings.ToLower(pattern), func(r rune) bool { return strings.ContainsRune("/{},", r) })
	top, _, _ := strings.Cut(protected, "/")
	return slices.Contains(names, top) || !strings.ContainsAny(pattern, "*?[") && !strings.HasSuffix(pattern, "/")
}
