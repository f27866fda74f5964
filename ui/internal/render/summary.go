package render

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/ui/internal/text"
)

const (
	// A summary holds about this many bytes of any one text: more than a row.
	maxSummary = 400
	// Input larger than this is neither parsed nor compared for a summary.
	maxSummarised = 128 << 10
)

var headingMarker = regexp.MustCompile(`^#{1,6} +`)

// Summary describes a call on one safe, unstyled line, without its tool's name.
// It may leave things out, so it is no basis for an approval. Its cost has a
// bound, however large the call.
func (r Renderer) Summary(call *drivers.ToolCall) string {
	if call == nil {
		return ""
	}
	switch a := call.Action; {
	case a.Command != "":
		command := a.Command
		if len(command) <= maxSummarised {
			command = rules.Unwrap(command)
		}
		// With spaces for line breaks, two commands would read as one.
		return text.Line(strings.ReplaceAll(text.Clean(r.clip(command)), "\n", " "+r.Theme.Glyphs.Return+" "))
	case len(a.Changes) > 0:
		return r.changesSummary(a.Changes)
	case a.Kind == drivers.Search && a.Text != "":
		pattern := `"` + r.brief(a.Text) + `"`
		if where := r.pathsSummary(a.Paths); where != "" && where != "." {
			return pattern + " in " + where
		}
		return pattern
	case a.Text != "":
		title, _, _ := strings.Cut(r.clip(a.Text), "\n")
		return text.Line(headingMarker.ReplaceAllString(title, ""))
	case len(a.Paths) > 0:
		return r.pathsSummary(a.Paths)
	}
	return r.inputSummary(call.Input)
}

// Subject is the briefest summary of a read or a search: a file's name, or a pattern.
func (r Renderer) Subject(a drivers.Action) string {
	switch {
	case a.Text != "":
		return `"` + r.brief(a.Text) + `"`
	case len(a.Paths) > 0:
		return r.brief(filepath.Base(a.Paths[0])) + andMore(len(a.Paths)-1)
	}
	return ""
}

func (r Renderer) changesSummary(changes []drivers.Change) string {
	first := changes[0]
	summary := r.brief(r.relative(first.Path))
	if first.MoveTo != "" {
		summary += " " + r.Theme.Glyphs.Right + " " + r.brief(r.relative(first.MoveTo))
	}
	if first.Delete {
		summary += " (delete)"
	}
	size, others := 0, map[string]bool{}
	for _, change := range changes {
		size += len(change.Old) + len(change.New) + len(change.Diff) + len(change.InFile)
		if change.Path != first.Path {
			others[change.Path] = true
		}
	}
	summary += andMore(len(others))
	if size > maxSummarised {
		return summary
	}
	var rows []row
	for _, change := range changes {
		rows = append(rows, diffRows(change)...)
	}
	plus, minus := countChanges(rows)
	if plus > 0 {
		summary += fmt.Sprintf(" +%d", plus)
	}
	if minus > 0 {
		summary += fmt.Sprintf(" -%d", minus)
	}
	return summary
}

func (r Renderer) pathsSummary(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return r.brief(r.relative(paths[0])) + andMore(len(paths)-1)
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", n)
}

// inputSummary lists the members of an input that has no action to speak for it.
func (r Renderer) inputSummary(input drivers.JSON) string {
	var object value
	if len(input) <= maxSummarised {
		object, _ = parseJSON(input)
	}
	if object.kind != '{' {
		return r.brief(string(input[:min(len(input), 2*maxSummary)]))
	}
	members := make([]string, len(object.children))
	for i, member := range object.children {
		members[i] = member.name + ": " + member.text
		if len(member.children) > 0 {
			members[i] += r.Theme.Glyphs.Ellipsis
		}
		if member.isContainer() {
			members[i] += member.closer()
		}
	}
	return r.brief(strings.Join(members, ", "))
}

func (r Renderer) brief(s string) string { return text.Line(r.clip(s)) }

// clip keeps the start of raw text, and says if there was more.
func (r Renderer) clip(s string) string {
	if len(s) <= maxSummary {
		return strings.TrimSpace(s)
	}
	end := maxSummary
	for end > maxSummary-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return strings.TrimSpace(s[:end]) + r.Theme.Glyphs.Ellipsis
}
