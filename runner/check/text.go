package check

import (
	"regexp"
	"strconv"
	"strings"
)

// maxExcerpt is how many characters of a text a result repeats.
const maxExcerpt = 300

// wanted says what is asked for.
func (t Text) wanted() string {
	var wants []string
	if t.Contains != "" {
		wants = append(wants, "contains "+excerpt(t.Contains))
	}
	if t.Matches != "" {
		wants = append(wants, "matches /"+t.Matches+"/")
	}
	if t.NotContains != "" {
		wants = append(wants, "does not contain "+excerpt(t.NotContains))
	}
	return strings.Join(wants, " and ")
}

// A matcher is a Text that is ready for use. Line ends do not count, since those
// of the case file were lost when that was read, and nor does a byte order mark.
type matcher struct {
	Text
	pattern *regexp.Regexp
}

func (t Text) compile() (matcher, error) {
	pattern, err := regexp.Compile("(?m)" + t.Matches)
	return matcher{t, pattern}, err
}

// holds reports whether text has what Contains and Matches ask for.
func (m matcher) holds(text string) bool {
	unix := strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	contains := strings.Contains(text, m.Contains) || strings.Contains(unix, m.Contains)
	return contains && (m.pattern.MatchString(unix) || len(unix) < len(text) && m.pattern.MatchString(text))
}

// forbidden returns text from the line on that holds NotContains, if one does.
func (m matcher) forbidden(text string) (from string, found bool) {
	if m.NotContains == "" {
		return "", false
	}
	for _, form := range []string{text, strings.ReplaceAll(text, "\r\n", "\n")} {
		if at := strings.Index(form, m.NotContains); at >= 0 {
			start := max(strings.LastIndexByte(form[:at], '\n')+1, at-maxExcerpt/2)
			return strings.ToValidUTF8(form[start:], ""), true
		}
	}
	return "", false
}

// text judges a file or the final message.
func (c Check) text(r Result, text string) Result {
	m, err := c.compile()
	if err != nil {
		return r.fault("%v", err)
	}
	if from, found := m.forbidden(text); found {
		return r.verdict(false, "%s", excerpt(from))
	}
	return r.verdict(m.holds(text), "%s", excerpt(text))
}

func excerpt(text string) string {
	count := 0
	for i := range text {
		if count++; count > maxExcerpt {
			return strconv.Quote(text[:i]) + " and " + strconv.Itoa(len(text)-i) + " more bytes"
		}
	}
	return strconv.Quote(text)
}
