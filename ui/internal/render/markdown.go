package render

import (
	"regexp"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// Quotes and lists nest this deep, and what lies deeper is shown as written.
const maxNesting = 12

var (
	headingMarker = regexp.MustCompile(`^#{1,6} +`)
	listMarker    = regexp.MustCompile(`^([-*+]|\d{1,9}[.)]) +(\[[ xX]\] +)?`)
)

// Markdown shows a message. It takes away only markup, keeps the author's line
// breaks and shows where links lead. Markup that is not closed yet, as in a
// message that is still streaming, stays as it was written.
func (r Renderer) Markdown(s string, w int) []string {
	return r.within(r.blocks(strings.Split(text.Clean(s), "\n"), w, 0), w)
}

func (r Renderer) blocks(src []string, w, depth int) []string {
	var lines []string
	spaced := false
	for len(src) > 0 {
		if isBlank(src[0]) {
			src, spaced = src[1:], len(lines) > 0
			continue
		}
		if spaced {
			lines, spaced = append(lines, ""), false
		}
		block, used := r.block(src, w, depth)
		lines, src = append(lines, block...), src[used:]
	}
	return lines
}

// block draws the block that src starts with, and says how many lines it took.
func (r Renderer) block(src []string, w, depth int) (lines []string, used int) {
	th := r.Theme
	line := strings.TrimLeft(src[0], " ")
	canNest := depth < maxNesting && w > 4*minBody
	switch {
	case fenceOf(line) != "":
		return r.fenced(src, w)
	case isRule(line):
		return []string{th.Border.Paint(strings.Repeat(th.Glyphs.Horizontal, max(w, 0)))}, 1
	case line[0] == '#' && headingMarker.MatchString(line):
		style := th.Heading
		if strings.HasPrefix(line, "###") {
			style = th.Strong
		}
		return text.Wrap(r.inline(line[len(headingMarker.FindString(line)):], style), w), 1
	case canNest && line[0] == '>':
		return r.quote(src, w, depth)
	case canNest && listMarker.MatchString(line):
		return r.listItem(src, w, depth)
	case startsTable(src):
		return r.table(src, w)
	}
	margin := text.Spaces(min(indentOf(src[0]), w/2))
	return hang(margin, margin, r.inline(strings.TrimRight(line, " "), th.Text), w, text.Wrap), 1
}

func (r Renderer) quote(src []string, w, depth int) (lines []string, used int) {
	var inner []string
	for _, line := range src {
		rest, quoted := strings.CutPrefix(strings.TrimLeft(line, " "), ">")
		if !quoted {
			break
		}
		inner = append(inner, strings.TrimPrefix(rest, " "))
	}
	edge := r.Theme.Dim.Paint(r.Theme.Glyphs.Quote) + " "
	return r.nested(edge, edge, inner, w, depth), len(inner)
}

func (r Renderer) listItem(src []string, w, depth int) (lines []string, used int) {
	th := r.Theme
	outer := indentOf(src[0])
	match := listMarker.FindStringSubmatch(src[0][outer:])
	marker, box := match[1], match[2]

	used = 1
	for i := 1; i < len(src) && (isBlank(src[i]) || indentOf(src[i]) > outer+1); i++ {
		if !isBlank(src[i]) {
			used = i + 1
		}
	}
	inner := []string{src[0][outer+len(match[0]):]}
	for _, line := range src[1:used] {
		inner = append(inner, dedent(line, outer+len(marker)+1))
	}

	var margin string
	switch {
	case len(marker) > 1:
		margin = th.Accent.Paint(marker) + " "
	case box != "":
	case marker == "+":
		margin = th.Accent.Paint(marker) + " " // it may mean "added"
	default:
		margin = th.Accent.Paint(th.Glyphs.Bullet) + " "
	}
	if strings.ContainsAny(box, "xX") {
		margin += th.Done.Paint(th.Glyphs.Done) + " "
	} else if box != "" {
		margin += th.Dim.Paint(th.Glyphs.CheckOff) + " "
	}
	return r.nested(margin, text.Spaces(text.Width(margin)), inner, w, depth), used
}

func (r Renderer) nested(first, rest string, src []string, w, depth int) []string {
	lines := r.blocks(src, w-text.Width(first), depth+1)
	if len(lines) == 0 {
		return []string{first}
	}
	return indent(first, rest, lines)
}

// fenced draws a block of code, which runs to the end if it is never closed.
func (r Renderer) fenced(src []string, w int) (lines []string, used int) {
	th := r.Theme
	outer := indentOf(src[0])
	fence := fenceOf(src[0][outer:])
	language := strings.TrimSpace(src[0][outer+len(fence):])

	var body []string
	for used = 1; used < len(src); {
		line := src[used]
		used++
		if bare := strings.TrimSpace(line); len(bare) >= len(fence) && strings.Trim(bare, fence[:1]) == "" {
			break
		}
		body = append(body, dedent(line, outer))
	}

	paint := th.Code.Paint
	switch strings.ToLower(language) {
	case "sh", "bash", "shell", "zsh":
		body, paint = splitStyled(r.shell(strings.Join(body, "\n"))), func(line string) string { return line }
	case "diff", "patch":
		paint = r.diffLine
	}
	edge := th.Border.Paint(th.Glyphs.Vertical) + " "
	if language != "" {
		lines = hang(th.Border.Paint(th.Glyphs.TopLeft)+" ", edge, th.Dim.Paint(language), w, text.Wrap)
	}
	for _, line := range body {
		lines = append(lines, r.code(edge, paint(line), w)...)
	}
	return lines, used
}

// fenceOf returns the fence that a line opens, if it does.
func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	fence := line[:runLength(line)]
	if strings.Contains(line[len(fence):], fence[:1]) {
		return ""
	}
	return fence
}

func isRule(line string) bool {
	mark := line[:1]
	return strings.ContainsAny(mark, "-*_") && strings.Trim(line, mark+" ") == "" && strings.Count(line, mark) >= 3
}

func isBlank(line string) bool         { return indentOf(line) == len(line) }
func indentOf(line string) int         { return len(line) - len(strings.TrimLeft(line, " ")) }
func dedent(line string, n int) string { return line[min(n, indentOf(line)):] }

// runLength counts how often s repeats its first byte.
func runLength(s string) int {
	n := 1
	for n < len(s) && s[n] == s[0] {
		n++
	}
	return n
}
