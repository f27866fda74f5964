package jsonx

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// IsCompact reports whether data is a value that [Encode] would write just as it is.
func IsCompact(data []byte) bool {
	for at := 0; at < len(data); {
		switch c := data[at]; {
		case c == '"':
			at, _ = skipString(data, at+1)
		case isSpace[c]:
			return false
		default:
			at++
		}
	}
	return Valid(data) && utf8.Valid(data) && !HasRareEscape(data)
}

// HasRareEscape reports whether data may spell a character otherwise than
// [Encode] does, as Python does with all that are not ASCII.
func HasRareEscape(data []byte) bool {
	for {
		at := bytes.IndexByte(data, '\\')
		if at < 0 || at+1 == len(data) {
			return false
		} else if data[at+1] == 'u' || data[at+1] == '/' {
			return true
		}
		data = data[at+2:]
	}
}

// respell writes the strings in data as [Encode] would, and leaves all else as it is.
func respell(data []byte) []byte {
	if !HasRareEscape(data) {
		return data
	}
	var done []byte
	for {
		start := max(bytes.IndexByte(data, '"'), 0)
		text, rest, ok := CutString(data[start:])
		if !ok {
			return append(done, data...)
		}
		done, _ = jsontext.AppendQuote(append(done, data[:start]...), text) // text is valid UTF-8
		data = rest
	}
}
