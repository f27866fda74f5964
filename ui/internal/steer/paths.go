package steer

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// The bounds of a listing, and of the suggestions from it.
const (
	mostFiles     = 200_000
	listingTime   = 10 * time.Second
	mostSuggested = 50
)

// paths completes the names of a workspace's files and folders after an @.
type paths struct {
	// names are relative to the workspace, and a folder's ends in a slash.
	names []string
	// The latest listing began at this time, when the case had so many rows.
	listedAt time.Time
	rows     int
	listing  bool
	last     view.Completion
}

// refresh lists the workspace in the background, at first and whenever the
// agent may have changed it.
func (p *paths) refresh(dir string, rows int) view.Request {
	const leastGap = 2 * time.Second
	if dir == "" || p.listing || !p.listedAt.IsZero() && (rows == p.rows || time.Since(p.listedAt) < leastGap) {
		return nil
	}
	p.listing, p.listedAt, p.rows = true, time.Now(), rows
	return view.Background(func(ctx context.Context) view.Step {
		ctx, cancel := context.WithTimeout(ctx, listingTime)
		defer cancel()
		names := withFolders(workspace.ListFiles(ctx, dir, mostFiles))
		return func(*view.Context) view.Request {
			p.names, p.listing, p.last = names, false, view.Completion{}
			return nil
		}
	})
}

// withFolders also drops the names that a field could not hold as they are.
func withFolders(files []string) (names []string) {
	seen := map[string]bool{".": true}
	for _, file := range files {
		if strings.ContainsFunc(file, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }) {
			continue
		}
		names = append(names, file)
		for dir := path.Dir(strings.TrimSuffix(file, "/")); !seen[dir]; dir = path.Dir(dir) {
			names, seen[dir] = append(names, dir+"/"), true
		}
	}
	return names
}

// complete suggests what goes on from the word, then what is named so in any
// folder, then what holds it anywhere. Among equals, the least deep comes first.
func (p *paths) complete(word string) view.Completion {
	if word == p.last.Word {
		return p.last
	}
	type match struct {
		name        string
		rank, depth int
	}
	var found []match
	part := strings.ToLower(strings.TrimPrefix(word[1:], "./"))
	for _, name := range p.names {
		lower := strings.ToLower(name)
		if !strings.Contains(lower, part) || lower == part && strings.HasSuffix(name, "/") {
			continue
		}
		rank := slices.Index([]bool{strings.HasPrefix(lower, part), strings.HasPrefix(path.Base(lower), part), true}, true)
		found = append(found, match{name, rank, strings.Count(strings.TrimSuffix(name, "/"), "/")})
	}
	slices.SortFunc(found, func(a, b match) int { return cmp.Or(a.rank-b.rank, a.depth-b.depth, strings.Compare(a.name, b.name)) })
	p.last = view.Completion{Word: word}
	for _, m := range found[:min(len(found), mostSuggested)] {
		if strings.Contains(m.name, " ") {
			m.name = `"` + m.name + `"`
		}
		p.last.Suggestions = append(p.last.Suggestions, view.Suggestion{Text: "@" + m.name})
	}
	return p.last
}
