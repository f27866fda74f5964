package jsonx

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is the limit of [Decode].
const maxDepth = 10_000

// Members calls visit with each member of an object, and reports whether data
// is one object that [Decode] would accept. It stops at the first flaw. The
// values are parts of data. The objects along path are read on the same pass.
//
// It is for a million lines a run, on which reflection would be most of the
// cost. FuzzMembers holds it to the library's results.
func Members(data []byte, visit Visitor, path ...Nested) bool {
	start := skip(data, skipSpace(data, 0), '{')
	return skipSpace(data, skipObject(data, start, 1, visit, path)) == len(data)
}

// A Visitor is given the members of an object.
type Visitor = func(name []byte, value jsontext.Value)

// Nested names a member whose own members are visited too, before it is.
type Nested struct {
	Member string
	Visit  Visitor
}

// Member returns the value at a path of members, or nil. It shares memory with value.
func Member(value jsontext.Value, path ...string) jsontext.Value {
	for _, wanted := range path {
		object := value
		value = nil
		Members(object, func(name []byte, member jsontext.Value) {
			if string(name) == wanted {
				value = member
			}
		})
	}
	return value
}

// Valid reports whether data is one value that [Decode] would accept.
func Valid(data []byte) bool {
	return skipSpace(data, skipValue(data, skipSpace(data, 0), 0)) == len(data)
}

// String returns the content of a string from [Members], and "" for any other value.
func String(value jsontext.Value) string {
	if len(value) == 0 || value[0] != '"' {
		return ""
	}
	rest := value[1 : len(value)-1]
	if !utf8.Valid(rest) {
		return Text(value)
	}
	if bytes.IndexByte(rest, '\\') < 0 {
		return string(rest)
	}
	var text strings.Builder
	text.Grow(len(rest))
	for {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			text.Write(rest)
			return text.String()
		}
		c := unescaped[rest[at+1]]
		if c == 0 {
			return Text(value) // a \u, which may be half of a pair
		}
		text.Write(rest[:at])
		text.WriteByte(c)
		rest = rest[at+2:]
	}
}

// CutString returns the content of the string that data starts with, and what follows it.
func CutString(data []byte) (text string, rest []byte, ok bool) {
	end, _ := skipString(data, skip(data, 0, '"'))
	if end == flawed {
		return "", data, false
	}
	return String(data[:end]), data[end:], true
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Each of the functions below returns the place after what it names, or flawed
// if that is not there. Nothing is found at flawed, so a flaw passes through.
const flawed = math.MaxInt / 2

func has(data []byte, at int, c byte) bool { return uint(at) < uint(len(data)) && data[at] == c }

func hasAny(data []byte, at int, set string) bool {
	return at < len(data) && strings.IndexByte(set, data[at]) >= 0
}

func skip(data []byte, at int, c byte) int {
	if has(data, at, c) {
		return at + 1
	}
	return flawed
}

func skipSpace(data []byte, at int) int {
	for uint(at) < uint(len(data)) && isSpace[data[at]] {
		at++
	}
	return at
}

var isSpace = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

func skipValue(data []byte, at, depth int) int {
	if at >= len(data) {
		return flawed
	}
	switch data[at] {
	case '"':
		at, _ = skipString(data, at+1)
		return at
	case '{':
		return skipObject(data, at+1, depth+1, nil, nil)
	case '[':
		return skipArray(data, at+1, depth+1)
	case 't':
		return skipWord(data, at, "true")
	case 'f':
		return skipWord(data, at, "false")
	case 'n':
		return skipWord(data, at, "null")
	}
	return skipNumber(data, at)
}

// An object, an array and a string are skipped from after their opening byte.
func skipObject(data []byte, at, depth int, visit Visitor, path []Nested) int {
	if at = skipSpace(data, at); depth > maxDepth {
		return flawed
	} else if has(data, at, '}') {
		return at + 1
	}
	for has(data, at, '"') {
		end, escaped := skipString(data, at+1)
		if end == flawed {
			break
		}
		name := data[at+1 : end-1]
		if escaped {
			name = []byte(String(data[at:end]))
		}
		switch at = skipSpace(data, skip(data, skipSpace(data, end), ':')); {
		case has(data, at, '"'): // the common case, which saves a call
			end, _ = skipString(data, at+1)
		case len(path) > 0 && has(data, at, '{') && string(name) == path[0].Member:
			end = skipObject(data, at+1, depth+1, path[0].Visit, path[1:])
		default:
			end = skipValue(data, at, depth)
		}
		if visit != nil && end != flawed {
			visit(name, data[at:end])
		}
		if at = skipSpace(data, end); !has(data, at, ',') {
			return skip(data, at, '}')
		}
		at = skipSpace(data, at+1)
	}
	return flawed
}

func skipArray(data []byte, at, depth int) int {
	if at = skipSpace(data, at); depth > maxDepth {
		return flawed
	} else if has(data, at, ']') {
		return at + 1
	}
	for {
		if at = skipSpace(data, skipValue(data, at, depth)); !has(data, at, ',') {
			return skip(data, at, ']')
		}
		at = skipSpace(data, at+1)
	}
}

func skipString(data []byte, at int) (end int, escaped bool) {
	for at < len(data) {
		if at+8 <= len(data) {
			found := specials(binary.LittleEndian.Uint64(data[at : at+8]))
			if found == 0 {
				at += 8
				continue
			}
			at += bits.TrailingZeros64(found) / 8
		}
		switch c := data[at]; {
		case c == '"':
			return at + 1, escaped
		case c == '\\':
			at, escaped = skipEscape(data, at+1), true
		case c < ' ':
			return flawed, escaped
		default:
			at++
		}
	}
	return flawed, escaped
}

// specials marks the first quote, backslash or control among eight bytes.
// Subtracting sets the high bit of the first byte that was smaller.
func specials(word uint64) uint64 {
	const each, high = 0x0101010101010101, 0x8080808080808080
	quotes, backslashes := word^'"'*each, word^'\\'*each
	return ((word - ' '*each) | (quotes - each) | (backslashes - each)) &^ word & high
}

func skipEscape(data []byte, at int) int {
	if at < len(data) && unescaped[data[at]] != 0 {
		return at + 1
	}
	at = skip(data, at, 'u')
	for range 4 {
		if !hasAny(data, at, "0123456789abcdefABCDEF") {
			return flawed
		}
		at++
	}
	return at
}

func skipWord(data []byte, at int, word string) int {
	if end := at + len(word); end <= len(data) && string(data[at:end]) == word {
		return end
	}
	return flawed
}

func skipNumber(data []byte, at int) int {
	if has(data, at, '-') {
		at++
	}
	if has(data, at, '0') {
		at++
	} else {
		at = skipDigits(data, at)
	}
	if has(data, at, '.') {
		at = skipDigits(data, at+1)
	}
	if has(data, at, 'e') || has(data, at, 'E') {
		if at++; hasAny(data, at, "+-") {
			at++
		}
		at = skipDigits(data, at)
	}
	return at
}

func skipDigits(data []byte, at int) int {
	end := at
	for end < len(data) && data[end]-'0' <= 9 {
		end++
	}
	if end == at {
		return flawed
	}
	return end
}
