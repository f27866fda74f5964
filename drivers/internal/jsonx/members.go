package jsonx

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is the limit of [Decode].
const maxDepth = 10_000

// Members calls visit with each member of an object, and reports whether data
// is one object that [Decode] would accept. It stops at the first flaw. The
// values are parts of data.
//
// It is for a million lines a run, on which reflection would be most of the
// cost. FuzzMembers holds it to the library's results.
func Members(data []byte, visit func(name []byte, value jsontext.Value)) bool {
	s := scanner{data: data}
	s.space()
	ok := s.take('{') && s.object(1, visit)
	s.space()
	return ok && s.at == len(data)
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

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// A scanner's methods each consume what they name, or report that it is not there.
type scanner struct {
	data []byte
	at   int
	// escapes counts those seen so far.
	escapes int
}

func (s *scanner) take(c byte) bool {
	if s.at < len(s.data) && s.data[s.at] == c {
		s.at++
		return true
	}
	return false
}

func (s *scanner) takeAny(set string) bool {
	if s.at < len(s.data) && strings.IndexByte(set, s.data[s.at]) >= 0 {
		s.at++
		return true
	}
	return false
}

func (s *scanner) space() {
	for s.at < len(s.data) && isSpace[s.data[s.at]] {
		s.at++
	}
}

var isSpace = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

func (s *scanner) value(depth int) bool {
	switch {
	case s.take('"'):
		return s.string()
	case s.take('{'):
		return depth < maxDepth && s.object(depth+1, nil)
	case s.take('['):
		return depth < maxDepth && s.array(depth+1)
	}
	return s.word("true") || s.word("false") || s.word("null") || s.number()
}

// object, array and string start after their opening byte.
func (s *scanner) object(depth int, visit func([]byte, jsontext.Value)) bool {
	if s.space(); s.take('}') {
		return true
	}
	for {
		start, escapes := s.at, s.escapes
		if !s.take('"') || !s.string() {
			return false
		}
		name := s.data[start+1 : s.at-1]
		if s.escapes > escapes {
			name = []byte(String(s.data[start:s.at]))
		}
		if s.space(); !s.take(':') {
			return false
		}
		s.space()
		if start = s.at; !s.value(depth) {
			return false
		}
		if visit != nil {
			visit(name, s.data[start:s.at])
		}
		if s.space(); !s.take(',') {
			return s.take('}')
		}
		s.space()
	}
}

func (s *scanner) array(depth int) bool {
	if s.space(); s.take(']') {
		return true
	}
	for s.value(depth) {
		if s.space(); !s.take(',') {
			return s.take(']')
		}
		s.space()
	}
	return false
}

func (s *scanner) string() bool {
	for {
		if s.at = endOfPlain(s.data, s.at); !s.take('\\') {
			return s.take('"')
		}
		if s.escapes++; !s.escape() {
			return false
		}
	}
}

// endOfPlain finds the next quote, backslash or control byte, eight bytes at a
// time. Subtracting sets the high bit of the first byte that was smaller.
func endOfPlain(data []byte, at int) int {
	const each, high = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		quotes, backslashes := word^'"'*each, word^'\\'*each
		if found := ((word - ' '*each) | (quotes - each) | (backslashes - each)) &^ word & high; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(data) && data[at] >= ' ' && data[at] != '"' && data[at] != '\\' {
		at++
	}
	return at
}

func (s *scanner) escape() bool {
	if s.at < len(s.data) && unescaped[s.data[s.at]] != 0 {
		s.at++
		return true
	}
	if !s.take('u') {
		return false
	}
	for range 4 {
		if !s.takeAny("0123456789abcdefABCDEF") {
			return false
		}
	}
	return true
}

func (s *scanner) word(word string) bool {
	end := s.at + len(word)
	if end > len(s.data) || string(s.data[s.at:end]) != word {
		return false
	}
	s.at = end
	return true
}

func (s *scanner) number() bool {
	s.take('-')
	if !s.take('0') && !s.digits() || s.take('.') && !s.digits() {
		return false
	}
	if !s.take('e') && !s.take('E') {
		return true
	}
	s.takeAny("+-")
	return s.digits()
}

func (s *scanner) digits() bool {
	start := s.at
	for s.at < len(s.data) && '0' <= s.data[s.at] && s.data[s.at] <= '9' {
		s.at++
	}
	return s.at > start
}
