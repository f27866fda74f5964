package suite

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// withheld stands in a stored argument for what may be a key.
const withheld = "REDACTED"

const secretName = `(?:key|token|secret|passw(?:or)?d|credential|auth|cookie)`

var (
	// secretFlag is a flag whose value, in the next word, may be a key.
	secretFlag = regexp.MustCompile(`(?i)^--?(?:[\w-]*` + secretName + `[\w-]*|header|user)$`)
	// secretParts each keep their first group, and lose the rest.
	secretParts = []*regexp.Regexp{
		regexp.MustCompile(`(?is)(` + secretName + `[\w.-]*["']?\s*[=:]|bearer |--header=|"env"\s*:|\benv(?:\.\w+)?\s*=).+`),
		regexp.MustCompile(`(?s)((?:^|[\s=]|^-e)[A-Z_][A-Z0-9_]*=).+`), // a variable, as for env or docker
		regexp.MustCompile(`(://)[^/\s]+@.*`),
		regexp.MustCompile(`(://[^?\s]+\?).+`),
		regexp.MustCompile(`(^|\W)(?:sk-|xai-|e2b_|gh[opsu]_|github_pat_|glpat-|xox[a-z]-|AIza|AKIA|eyJ)[\w.-]{8,}`),
	}
)

// withoutSecrets returns the words of a command line with all that looks like
// a key or the value of a variable withheld.
func withoutSecrets(words []string) []string {
	hidden := slices.Clone(words)
	for i, word := range words {
		if i > 0 && secretFlag.MatchString(words[i-1]) && !strings.HasPrefix(word, "-") {
			hidden[i] = withheld
			continue
		}
		for _, part := range secretParts {
			hidden[i] = part.ReplaceAllString(hidden[i], "${1}"+withheld)
		}
	}
	return hidden
}

// withSecrets fills the withheld words of stored from those of today that
// stand in the same place, and reports whether it found them all.
func withSecrets(stored, today []string) (words []string, complete bool) {
	words, complete = slices.Clone(stored), true
	hidden, next := withoutSecrets(today), 0
	for i, word := range stored {
		if !strings.Contains(word, withheld) {
			continue
		}
		j := next
		for j < len(today) && (hidden[j] != word || word == withheld && i > 0 && (j == 0 || hidden[j-1] != stored[i-1])) {
			j++
		}
		if j == len(today) {
			complete = false
			continue
		}
		words[i], next = today[j], j+1
	}
	return words, complete
}

// digest tells whether a text that is not stored is still the same.
func digest(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
