package report

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// A page is Markdown being written. Whatever text it is given stays inside the
// block that it is given for. The first error sticks, until Flush.
type page struct {
	*bufio.Writer
	// depth is how many block quotes it is in, and midLine whether their marks are written.
	depth   int
	midLine bool
}

func newPage(w io.Writer) *page { return &page{Writer: bufio.NewWriterSize(w, 64<<10)} }

// maxDepth is how deep block quotes are nested before they just go on.
const maxDepth = 8

func (p *page) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		if marks := strings.Repeat("> ", min(p.depth, maxDepth)); !p.midLine && line[0] == '\n' {
			_, _ = p.WriteString(strings.TrimSpace(marks))
		} else if !p.midLine {
			_, _ = p.WriteString(marks)
		}
		_, _ = p.Writer.Write(line) // Flush reports the first error
		p.midLine = line[len(line)-1] != '\n'
	}
	return len(data), nil
}

// nested puts all that write writes into a block quote.
func (p *page) nested(write func()) {
	p.depth++
	write()
	p.depth--
	fmt.Fprintln(p)
}

// block writes a block that is Markdown already.
func (p *page) block(format string, args ...any) {
	fmt.Fprintf(p, format+"\n\n", args...)
}

var backticks = regexp.MustCompile("`{3,}")

// code fences text with more backticks than any run inside it.
func (p *page) code(language, s string) {
	if s = strings.TrimRight(text.Clean(s), "\n"); s == "" {
		return
	}
	fence := "```"
	for _, run := range backticks.FindAllString(s, -1) {
		fence = max(fence, run+"`")
	}
	p.block("%s%s\n%s\n%s", fence, language, s, fence)
}

var (
	fenceLine = regexp.MustCompile("^ *(?:(`{3,})[^`]*$|(~{3,}))")
	spanOrTag = regexp.MustCompile("\\\\.|`[^`]*`|<")
)

// quote sets Markdown of someone else's in a block quote, whose end closes
// whatever it leaves open. Its tags are shown rather than obeyed.
func (p *page) quote(s string) {
	if s = strings.TrimSpace(text.Clean(s)); s == "" {
		return
	}
	fence := ""
	for line := range strings.SplitSeq(s, "\n") {
		mark := ""
		if match := fenceLine.FindStringSubmatch(line); match != nil {
			mark = match[1] + match[2]
		}
		switch {
		case fence == "" && mark == "":
			line = spanOrTag.ReplaceAllStringFunc(line, func(found string) string {
				if found == "<" {
					return "&lt;"
				}
				return found
			})
		case fence == "":
			fence = mark
		case strings.HasPrefix(mark, fence) && mark == strings.TrimSpace(line):
			fence = ""
		}
		fmt.Fprintln(p, strings.TrimRight("> "+line, " "))
	}
	fmt.Fprintln(p)
}

func (p *page) table(header []string, rows [][]string) {
	line := func(cells []string) {
		for _, cell := range cells {
			fmt.Fprintf(p, "| %s ", inline(cmp.Or(cell, " ")))
		}
		fmt.Fprintln(p, "|")
	}
	line(header)
	fmt.Fprintln(p, strings.Repeat("|---", len(header))+"|")
	for _, row := range rows {
		line(row)
	}
	fmt.Fprintln(p)
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#]")

// inline makes text read as itself within a line.
func inline(s string) string { return markup.ReplaceAllString(text.Line(s), `\$0`) }
