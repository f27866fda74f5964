package stream

import (
	"strings"
	"unicode/utf8"
)

// A long message is laid out in parts, each when it comes into sight. A part
// ends before the first paragraph past partBytes, and else at mostPartBytes.
const partBytes, mostPartBytes = 8 << 10, 32 << 10

// Each part of a code block repeats its opening line, unless that is longer than this.
const mostFenceBytes = 80

// A part is a piece of a row. Its lines are nil until they are needed.
type part struct {
	markdown string
	// fence opens the code block that the part starts in, if it starts in one.
	fence string
	// spaced is set if a blank line comes before it.
	spaced bool
	lines  []string
}

// split cuts a message into parts. As the message grows, only the last changes.
func split(message string) []part {
	var parts []part
	for next := (part{}); ; {
		end, following := next.end(message)
		next.markdown, message = message[:end], message[end:]
		if parts, next = append(parts, next), following; message == "" {
			return parts
		}
	}
}

// end finds where the part that starts a text ends, and how the following one starts.
func (p part) end(s string) (at int, following part) {
	if len(s) <= partBytes {
		return len(s), part{}
	}
	fence, blank := p.fence, false
	for line := range strings.Lines(s[:min(len(s), 2*mostPartBytes)]) {
		trimmed := strings.TrimSpace(line)
		switch {
		case at >= partBytes && fence == "" && blank && trimmed != "" && line[0] == trimmed[0]:
			return at, part{spaced: true}
		case at+len(line) > mostPartBytes && at > 0:
			return at, part{fence: fence}
		case len(line) > mostPartBytes:
			return wordEnd(line, mostPartBytes), part{fence: fence}
		case fence == "" && fenceOf(trimmed) != "":
			if fence = trimmed; len(fence) > mostFenceBytes {
				fence = fenceOf(trimmed)
			}
		case fence != "" && trimmed == fenceOf(trimmed) && strings.HasPrefix(trimmed, fenceOf(fence)):
			fence = ""
		}
		at, blank = at+len(line), trimmed == ""
	}
	return at, part{}
}

// fenceOf returns the marks with which a line opens or closes a code block, if it does.
func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

// wordEnd returns the last place up to limit at which a long line can be cut.
func wordEnd(line string, limit int) int {
	if space := strings.LastIndexByte(line[:limit], ' '); space > limit/2 {
		return space + 1
	}
	for back := range utf8.UTFMax {
		if utf8.RuneStart(line[limit-back]) {
			return limit - back
		}
	}
	return limit
}

func (p part) layOut(markdown layout, w int) []string {
	source := p.markdown
	if p.fence != "" {
		source = p.fence + "\n" + source
	}
	lines := markdown(source, w)
	if p.spaced || len(lines) == 0 {
		return append([]string{""}, lines...)
	}
	return lines
}
