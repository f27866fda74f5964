package text

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Highlight puts each occurrence of query in a styled line, whatever its letter
// case, between open and close. A hit may span styles; it is shown in none of
// them, and the line's own style resumes after it.
func Highlight(line, query, open, close string) string {
	if query == "" {
		return line
	}
	query = foldCase(query)
	plain := foldCase(ansi.Strip(line))
	start := strings.Index(plain, query)
	if start < 0 {
		return line
	}
	var (
		out   strings.Builder
		p     pen
		at    int // in plain
		inHit bool
	)
	for line != "" {
		size, _ := next(line)
		piece := line[:size]
		line, p = line[size:], p.after(piece)
		if piece[0] == escape {
			if !inHit {
				out.WriteString(piece)
			}
			continue
		}
		at = min(at+len(foldCase(piece)), len(plain))
		if !inHit && at > start {
			out.WriteString(p.lift() + open)
			inHit = true
		}
		out.WriteString(piece)
		if inHit && at >= start+len(query) {
			out.WriteString(close + string(p))
			inHit, start = false, len(plain)
			if i := strings.Index(plain[at:], query); i >= 0 {
				start = at + i
			}
		}
	}
	return out.String()
}

// foldCase goes by way of upper case so that both small sigmas come out the same.
func foldCase(s string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
}

// IndexFold finds about where query is in s, whatever the case, or returns -1.
func IndexFold(s, query string) int {
	if query == "" {
		return -1
	}
	return min(strings.Index(strings.ToLower(s), strings.ToLower(query)), len(s)-1)
}
