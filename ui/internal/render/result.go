package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/ui/internal/text"
)

var (
	numberedLine = regexp.MustCompile(`^ *\d+(→| |$)`)
	searchHit    = regexp.MustCompile(`^([^ :]+)(:\d+:|:|$)`)
)

// Result shows what a call returned, in the way that suits the call, which may
// be nil. A result with no text has no lines.
func (r Renderer) Result(call *drivers.ToolCall, result *drivers.ToolResult, w int) []string {
	if result == nil {
		return nil
	}
	kind, s := drivers.Other, ResultText(call, result)
	if call != nil {
		kind = call.Action.Kind
	}
	switch {
	case kind == drivers.Run && IsDiff(s):
		return r.PrintedDiff(s, w)
	case kind == drivers.Run || result.Failed:
		return r.Plain(s, w)
	case kind == drivers.Read && isNumbered(s):
		return r.output(s, w, r.listingLine)
	case kind == drivers.Read || kind == drivers.Edit:
		return r.Plain(s, w)
	case kind == drivers.Search:
		return r.output(s, w, r.searchLine)
	case isDocument(s):
		return r.JSON(drivers.JSON(s), w)
	case kind == drivers.Fetch || kind == drivers.Delegate || kind == drivers.Propose:
		return r.Markdown(s, w)
	}
	return r.Plain(s, w)
}

// InBackground reports whether a command was started to go on by itself, so that
// its result only says that it has started.
func InBackground(call *drivers.ToolCall) bool {
	if call.Action.Kind != drivers.Run || len(call.Input) > maxSummarised {
		return false
	}
	input, _ := parseJSON(call.Input)
	return slices.ContainsFunc(input.children, func(v value) bool {
		return v.kind == 't' && (v.name == "run_in_background" || v.name == "is_background")
	})
}

// IsDiff reports whether a command's output is a unified diff.
func IsDiff(output string) bool {
	return strings.HasPrefix(output, "diff ") || strings.Contains(output, "\n@@ -")
}

// PrintedDiff colours a diff, and leaves its lines as they were printed.
func (r Renderer) PrintedDiff(diff string, w int) []string { return r.output(diff, w, r.diffLine) }

// ResultText returns a result as it is meant to be read: without the tags round
// an error, and with a command's progress meters in their last state. It is
// still raw text. call may be nil.
func ResultText(call *drivers.ToolCall, result *drivers.ToolResult) string {
	s := result.Text
	if inner, tagged := strings.CutPrefix(s, "<tool_use_error>"); tagged {
		s = strings.TrimSuffix(strings.TrimSpace(inner), "</tool_use_error>")
	}
	if call == nil || call.Action.Command != "" || call.Action.Kind == drivers.Run {
		return lastState(s)
	}
	return s
}

// meterCodes are what progress meters use beside \r: going to the first column,
// erasing the line and hiding the cursor.
var meterCodes = strings.NewReplacer(
	"\x1b[G", "\r", "\x1b[0G", "\r", "\x1b[1G", "\r", "\x1b[K", "", "\x1b[0K", "", "\x1b[2K", "", "\x1b[?25l", "", "\x1b[?25h", "",
)

// lastState keeps, of each line that a program drew several times, the last
// version that is not blank.
func lastState(output string) string {
	if !strings.ContainsAny(output, "\r\x1b") {
		return output
	}
	var out strings.Builder
	for line := range strings.Lines(meterCodes.Replace(output)) {
		versions, ended := strings.CutSuffix(line, "\n")
		last := ""
		for version := range strings.SplitSeq(versions, "\r") {
			if last == "" || strings.TrimSpace(version) != "" {
				last = version
			}
		}
		if out.WriteString(last); ended {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

func isDocument(s string) bool {
	s = strings.TrimSpace(s)
	return (strings.HasPrefix(s, "{") || strings.HasPrefix(s, "[")) && drivers.JSON(s).IsValid()
}

// isNumbered reports whether a file comes with line numbers, as from cat -n.
func isNumbered(s string) bool {
	s = strings.TrimLeft(s, " ")
	rest := strings.TrimLeft(s, "0123456789")
	return rest != s && (strings.HasPrefix(rest, "\t") || strings.HasPrefix(rest, "→"))
}

func (r Renderer) listingLine(line string) string {
	number := numberedLine.FindString(line)
	return r.Theme.Dim.Paint(number) + r.Theme.Text.Paint(line[len(number):])
}

func (r Renderer) searchLine(line string) string {
	th := r.Theme
	hit := searchHit.FindStringSubmatch(line)
	if hit == nil || !strings.ContainsAny(hit[1], "./") {
		return th.Text.Paint(line)
	}
	return th.Accent.Paint(text.Clean(r.relative(hit[1]))) + th.Dim.Paint(hit[2]) + th.Text.Paint(line[len(hit[0]):])
}

// diffLine colours a line of a diff that is shown as it was printed.
func (r Renderer) diffLine(line string) string {
	th := r.Theme
	starts := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	switch {
	case starts("diff ") || starts("--- ") || starts("+++ "):
		return th.Strong.Paint(line)
	case starts("@@"):
		return th.Accent.Paint(line)
	case starts("+"):
		return th.Added.Paint(line)
	case starts("-"):
		return th.Removed.Paint(line)
	}
	return th.Text.Paint(line)
}
