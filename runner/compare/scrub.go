package compare

import (
	"hash/maphash"
	"regexp"
	"strings"
	"unicode"
)

// A digest stands for a text within one process. That of no text is 0.
type digest uint64

var seed = maphash.MakeSeed()

func exact(text string) digest { return digest(maphash.String(seed, text)) }

// A scrubber makes digests of texts without what differs between any two
// attempts. It scans by hand, as regular expressions would take seconds on the
// results of a long attempt.
type scrubber struct {
	// places are the attempt's own folders, the longest first.
	places []string
	// caseFolder matches the one in the run's folder, which is numbered for the attempt.
	caseFolder *regexp.Regexp
	ids        map[string]bool
	buffer     []byte
}

func newScrubber(a Attempt) *scrubber {
	c, s := a.Case, &scrubber{ids: map[string]bool{}}
	s.caseFolder, _ = regexp.Compile(`(` + regexp.QuoteMeta(a.Run.ID) + `/cases/)\d+[\w.-]*`) // a damaged id has no folders
	for _, place := range []string{c.Workspace.Dir, c.Workspace.Root, flattened(c.Workspace.Dir), c.Workspace.Branch, a.Run.ID} {
		if len(place) > 1 {
			s.places = append(s.places, place)
		}
	}
	s.ids[c.Session] = true
	for _, agent := range c.Agents[1:] {
		// A short id such as "a1" may well be a word of the text.
		s.ids[agent.ID] = len(agent.ID) >= minID
	}
	return s
}

// flattened is a path as one name, which is how Claude Code calls its folders for a project.
func flattened(path string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !isAlphanumeric(byte(r)) {
			return '-'
		}
		return r
	}, path)
}

// learnID notes the id that Claude Code gives a task in the background, which may look like any word.
func (s *scrubber) learnID(result string) {
	if _, rest, found := strings.Cut(result, " with ID: "); found {
		s.ids[strings.Clone(rest[:span(rest, isAlphanumeric)])] = true
	}
}

// input keeps durations, since "sleep 5s" is another command than "sleep 9s".
func (s *scrubber) input(text string) digest { return s.digest(text, false) }

func (s *scrubber) result(text string) digest { return s.digest(text, true) }

func (s *scrubber) digest(text string, dropDurations bool) digest {
	if scrubbed := s.scrub(text, dropDurations); len(scrubbed) > 0 {
		return digest(maphash.Bytes(seed, scrubbed))
	}
	return 0
}

// relative makes a path in the workspace the same whether it was absolute or not.
func (s *scrubber) relative(text string) string {
	if s.caseFolder != nil && strings.Contains(text, "/cases/") {
		text = s.caseFolder.ReplaceAllString(text, "${1}"+varies)
	}
	for _, place := range s.places {
		text = strings.ReplaceAll(strings.ReplaceAll(text, place+"/", ""), place, ".")
	}
	return text
}

// varies stands in for an id or a time.
const varies = "<varies>"

// listedPlace matches the lines of ls -la whose figures tell where a workspace is.
var listedPlace = regexp.MustCompile(`(?m)^[d-]r.* (\.\.|\.git)$`)

// scrubbed is what is compared of a text.
func (s *scrubber) scrubbed(text string, dropDurations bool) string {
	return string(s.scrub(text, dropDurations))
}

// scrub is scrubbed without the copy, so its result is good until the next call.
func (s *scrubber) scrub(text string, dropDurations bool) []byte {
	text = s.relative(strings.TrimSpace(text))
	if strings.Contains(text, " ..\n") {
		text = listedPlace.ReplaceAllString(text, varies+" $1")
	}
	out := s.buffer[:0]
	for text != "" {
		n := span(text, isAlphanumeric)
		if n == 0 {
			n = span(text, func(b byte) bool { return !isAlphanumeric(b) })
		} else if skip := s.volatile(text, n, dropDurations); skip > 0 {
			out, text = append(out, varies...), text[skip:]
			continue
		}
		out, text = append(out, text[:n]...), text[n:]
	}
	s.buffer = out
	return out
}

const minID = 7

var idPrefixes = map[string]bool{"toolu": true, "call": true, "msg": true, "req": true, "ses": true, "prt": true}

// volatile returns the length of the id or time that text starts with, or 0.
// Its first word has that length.
func (s *scrubber) volatile(text string, word int, durations bool) int {
	if isDigit(text[0]) {
		if n := timestamp(text); n > 0 {
			return n
		}
		if n := duration(text); n > 0 && durations {
			return n
		}
	}
	if n := fits(text, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"); n > 0 {
		return n
	}
	if rest, ok := strings.CutPrefix(text, "tmp."); ok && span(rest, isAlphanumeric) == 10 { // from mktemp
		return len("tmp.") + 10
	}
	joined := word + span(text[word:min(len(text), word+64)], func(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' })
	if joined < minID {
		return 0
	}
	hasDigit := span(text[:joined], func(b byte) bool { return !isDigit(b) }) < joined
	switch digits := span(text, isDigit); {
	case s.ids[text[:joined]], hasDigit && joined >= word+minID && text[word] == '_' && idPrefixes[text[:word]]:
		return joined
	case digits == word && text[0] == '1' && (word == 10 || word == 13): // seconds or milliseconds since 1970
		return word
	case word >= minID && hasDigit && digits < word && span(text, isHex) == word: // such as a commit
		return word
	}
	return 0
}

func timestamp(text string) int {
	for _, pattern := range []string{"0000-00-00T00:00:00", "0000-00-00 00:00:00", "0000-00-00", "0000/00/00", "00:00:00"} {
		if n := fits(text, pattern); n > 0 {
			if n += fraction(text[n:]); strings.HasPrefix(text[n:], "Z") {
				n++
			}
			return n
		}
	}
	// Such as ls prints. After a file's name it would be a line and a column.
	if n := fits(text, "00:00 "); n > 0 {
		return n - 1
	}
	return 0
}

func duration(text string) int {
	n := span(text, isDigit)
	if rest, ok := strings.CutPrefix(text[n:], "m"); ok && rest != "" && isDigit(rest[0]) { // as in 1m2.5s
		n += 1 + span(rest, isDigit)
	}
	decimals := fraction(text[n:])
	n += decimals
	if strings.HasPrefix(text[n:], "% cpu") || decimals > 0 && strings.HasPrefix(text[n:], " total") { // from zsh's time
		return n
	}
	if strings.HasPrefix(text[n:], " ") {
		n++
	}
	switch unit := text[n : n+span(text[n:], isAlphanumeric)]; unit {
	case "s", "ms", "us", "ns", "sec", "secs", "seconds":
		return n + len(unit)
	}
	return 0
}

func fraction(text string) int {
	if digits := span(strings.TrimPrefix(text, "."), isDigit); digits > 0 && text[0] == '.' {
		return 1 + digits
	}
	return 0
}

// fits returns the length of pattern if text starts so. In it, 0 is any digit and x any hexadecimal one.
func fits(text, pattern string) int {
	if len(text) < len(pattern) {
		return 0
	}
	for i := range len(pattern) {
		if p, b := pattern[i], text[i]; p != b && (p != '0' || !isDigit(b)) && (p != 'x' || !isHex(b)) {
			return 0
		}
	}
	return len(pattern)
}

func span(text string, belongs func(byte) bool) int {
	n := 0
	for n < len(text) && belongs(text[n]) {
		n++
	}
	return n
}

func isDigit(b byte) bool        { return b-'0' <= 9 }
func isHex(b byte) bool          { return isDigit(b) || (b|0x20)-'a' < 6 }
func isAlphanumeric(b byte) bool { return isDigit(b) || (b|0x20)-'a' < 26 }
