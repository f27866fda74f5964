package check

import (
	"regexp"
	"strconv"
	"strings"
)

// maxExcerpt is how many characters of a text a result repeats.
const maxExcerpt = 300

func (c Check) wantedText() string {
	var wants []string
	if c.Contains != "" {
		wants = append(wants, "contains "+excerpt(c.Contains))
	}
	if c.Matches != "" {
		wants = append(wants, "matches /"+c.Matches+"/")
	}
	return strings.Join(wants, " and ")
}

// text judges a file or a message. Its line ends do not count, since those of
// the case file were lost when that was read.
func (c Check) text(r Result, text string) Result {
	pattern, err := regexp.Compile("(?m)" + c.Matches)
	if err != nil {
		return r.fault("%v", err)
	}
	unix := strings.ReplaceAll(text, "\r\n", "\n")
	contains := strings.Contains(text, c.Contains) || strings.Contains(unix, c.Contains)
	matches := pattern.MatchString(unix) || len(unix) < len(text) && pattern.MatchString(text)
	return r.verdict(contains && matches, "%s", excerpt(text))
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
