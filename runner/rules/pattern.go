package rules

import "strings"

// literal returns a pattern, for any key of a rule, that matches just text.
func literal(text string) string {
	return escape(text, `\*?[]{}~"'`)
}

// literalCommand is [literal] without the escapes that only paths need.
func literalCommand(text string) string {
	return escape(text, `\*"'`)
}

func escape(text, special string) string {
	if !strings.ContainsAny(text, special) {
		return text
	}
	var pattern strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(text[i])
	}
	return pattern.String()
}

// matchText reports whether pattern matches all of text. A * stands for any
// run of characters, and a backslash makes the next one plain.
func matchText(pattern, text string) bool {
	p, t := 0, 0
	afterStar, retry := -1, 0
	for t < len(text) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			afterStar, retry = p, t
			continue
		}
		if p+1 < len(pattern) && pattern[p] == '\\' {
			p++
		}
		switch {
		case p < len(pattern) && pattern[p] == text[t]:
			p, t = p+1, t+1
		case afterStar == len(pattern):
			return true
		case afterStar >= 0:
			retry++
			p, t = afterStar, retry
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// matchCommand matches a command whose quotes have been removed. So that a
// pattern may be written like a command, it is also tried without its own.
func matchCommand(pattern, command string) bool {
	return matchArguments(pattern, command) ||
		strings.ContainsAny(pattern, `"'`) && matchArguments(withoutQuotes(pattern), command)
}

// matchArguments lets a final " *" stand for no arguments too.
func matchArguments(pattern, command string) bool {
	bare, open := strings.CutSuffix(pattern, " *")
	return matchText(pattern, command) || open && matchText(bare, command)
}

func withoutQuotes(pattern string) string {
	var plain strings.Builder
	var open byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			plain.WriteString(pattern[i : i+2])
			i++
		case open == 0 && (c == '"' || c == '\''):
			open = c
		case open != 0 && c == open:
			open = 0
		default:
			plain.WriteByte(c)
		}
	}
	return plain.String()
}
