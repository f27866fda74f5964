package jsonx

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Scanner reads a nested value in one pass, where [Members] would take one
// for each level. Each method consumes the next value. One of another type than
// was asked for is skipped, and reads as zero.
type Scanner struct {
	data      []byte
	at, depth int
}

// Scan calls read to consume the value in data, and reports whether data is one
// value that [Decode] would accept. Reading stops at the first flaw.
func Scan(data []byte, read func(*Scanner)) bool {
	s := Scanner{data: data, at: skipSpace(data, 0)}
	s.value(func() { read(&s) })
	return skipSpace(data, s.at) == len(data)
}

// value skips the next value unless read consumes it.
func (s *Scanner) value(read func()) {
	start := s.at
	if read(); s.at == start {
		s.Raw()
	}
}

// Is reports whether the next value starts with that byte, and leaves it there.
func (s *Scanner) Is(first byte) bool { return has(s.data, s.at, first) }

// Raw returns the value as a part of the data.
func (s *Scanner) Raw() jsontext.Value {
	start := s.at
	if s.at = skipValue(s.data, start, s.depth); s.at == flawed {
		return nil
	}
	return s.data[start:s.at]
}

// Text returns a string's content.
func (s *Scanner) Text() string { return String(s.Raw()) }

// Bool reports whether the value is true.
func (s *Scanner) Bool() bool { return string(s.Raw()) == "true" }

// Int returns a whole number.
func (s *Scanner) Int() int64 {
	n, _ := strconv.ParseInt(string(s.Raw()), 10, 64)
	return n
}

// Object calls member with each name. It may consume the member's value.
func (s *Scanner) Object(member func(name []byte)) {
	for more := s.open('{', '}'); more; more = s.next('}') {
		end, escaped := skipString(s.data, skip(s.data, s.at, '"'))
		start := skipSpace(s.data, skip(s.data, skipSpace(s.data, end), ':'))
		if start == flawed {
			s.at = flawed
			return
		}
		name := s.data[s.at+1 : end-1]
		if escaped {
			name = []byte(String(s.data[s.at:end]))
		}
		s.at = start
		if member(name); s.at == start {
			s.at = skipValue(s.data, start, s.depth)
		}
	}
}

// Array calls element before each value, which it may consume.
func (s *Scanner) Array(element func()) {
	for more := s.open('[', ']'); more; more = s.next(']') {
		s.value(element)
	}
}

// open enters an object or array, and reports whether there is anything in it.
func (s *Scanner) open(opening, closing byte) bool {
	if !s.Is(opening) || s.depth >= maxDepth {
		s.Raw()
		return false
	}
	if s.at = skipSpace(s.data, s.at+1); s.Is(closing) {
		s.at++
		return false
	}
	s.depth++
	return true
}

// next passes a comma, or else the end of the object or array.
func (s *Scanner) next(closing byte) (more bool) {
	if s.at = skipSpace(s.data, s.at); s.Is(',') {
		s.at = skipSpace(s.data, s.at+1)
		return true
	}
	s.at = skip(s.data, s.at, closing)
	s.depth--
	return false
}
