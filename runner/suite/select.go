package suite

import (
	"maps"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/internal/wildcard"
)

// selected keeps the cases that any of the globs matches.
func (p *planner) selected(cases []Case, globs []string) []Case {
	if len(globs) == 0 {
		return cases
	}
	var kept []Case
	var groups []string
	used := make([]bool, len(globs))
	for _, c := range cases {
		keep := false
		for i, glob := range globs {
			if Selects(glob, c.ID, c.Group) {
				keep, used[i] = true, true
			}
		}
		if keep {
			kept = append(kept, c)
		}
		groups = append(groups, c.Group)
	}
	groups = slices.Compact(groups)
	for i, glob := range globs {
		if !used[i] {
			p.Unknown(0, "--case", glob, groups)
		}
	}
	return kept
}

// Selects reports whether a glob names a case, its repeats or its group.
func Selects(glob, id, group string) bool {
	repeats := id
	if i := strings.LastIndexByte(id, '#'); i >= len(group) {
		repeats = id[:i]
	}
	return wildcard.Match(glob, id) || wildcard.Match(glob, group) || wildcard.Match(glob, repeats)
}

func (p *planner) tags(names []name) (tags []string) {
	for _, tag := range names {
		if !tag.Usable() {
			continue
		}
		p.checkName("tag", tag)
		if strings.ContainsAny(tag.Value, ", ") {
			p.Add(tag.Line, "the tag %s holds a comma or a space; write several tags as a list: [a, b]", quote(tag.Value))
		}
		tags = append(tags, strings.ToLower(tag.Value))
	}
	return tags
}

// tagged keeps the cases that have any of the tags, in any letter case.
func (p *planner) tagged(cases []Case, wanted []string) []Case {
	if len(wanted) == 0 || len(cases) == 0 {
		return cases
	}
	present, chosen := map[string]bool{}, map[string]bool{}
	for _, c := range cases {
		for _, tag := range c.Tags {
			present[tag] = true
		}
	}
	for _, tag := range wanted {
		if chosen[strings.ToLower(tag)] = true; !present[strings.ToLower(tag)] {
			p.Unknown(0, "--tag", tag, slices.Sorted(maps.Keys(present)))
		}
	}
	return slices.DeleteFunc(cases, func(c Case) bool {
		return !slices.ContainsFunc(c.Tags, func(tag string) bool { return chosen[tag] })
	})
}

// Counterpart returns what has become of a case of a stored run: the case with
// the same id, or else of the same entry. If there is none, it returns the defaults.
func (s *Suite) Counterpart(id, group string) (c Case, found bool) {
	for _, same := range []func(Case) bool{func(c Case) bool { return c.ID == id }, func(c Case) bool { return c.Group == group }} {
		if i := slices.IndexFunc(s.Cases, same); i >= 0 {
			return s.Cases[i], true
		}
	}
	return s.planner.template(), false
}
