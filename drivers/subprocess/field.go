package subprocess

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A field is a member's value as it stands in the line, or empty if the member
// is absent. It is only read where it has a meaning: a name that is a string in
// one shape of line may be an agent's own, and anything at all, in another.
type field []byte

func (f field) kind() jsontext.Kind { return drivers.JSON(f).Kind() }
func (f field) isString() bool      { return len(f) > 0 && f[0] == '"' }
func (f field) isTrue() bool        { return f.kind() == 't' }

// isOdd reports whether the member holds something, but no string.
func (f field) isOdd() bool { return len(f) > 0 && f.kind() != 'n' && !f.isString() }

// text is empty unless the value is a string.
func (f field) text() string { return jsonx.String(drivers.JSON(f)) }

// shown is a string's content, and any other value as JSON.
func (f field) shown() string {
	if f.isString() {
		return f.text()
	}
	return jsonx.Text(drivers.JSON(f))
}

// word is text that is only to be compared, which seldom needs a copy.
func (f field) word() []byte {
	if f.isString() && bytes.IndexByte(f, '\\') < 0 {
		return f[1 : len(f)-1]
	}
	return []byte(f.text())
}

// kept returns a copy that outlives the line, or nil for a null.
func (f field) kept() drivers.JSON {
	if f.kind() == 'n' {
		return nil
	}
	return bytes.Clone(f)
}

// amount reads a number that is not negative.
func (f field) amount() (float64, bool) {
	if f.kind() != '0' {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(f), 64)
	if err != nil || n < 0 {
		return 0, false
	}
	return n, true
}

// count reads a whole amount, however it is spelt.
func (f field) count() (int64, bool) {
	if n, ok := f.amount(); ok && n < 1<<53 && n == float64(int64(n)) {
		return int64(n), true
	}
	return 0, false
}

func (f field) required(name string) error {
	if !f.isString() {
		return fmt.Errorf("%s must be a string", name)
	}
	return nil
}

func (f field) optional(name string) error {
	if len(f) == 0 {
		return nil
	}
	return f.required(name)
}

// member finds one member of an object. Shapes that every line has are read in
// one pass instead.
func (f field) member(name string) field { return field(jsonx.Member(drivers.JSON(f), name)) }

// without returns a copy of an object's other members, or nil if it has none.
func (f field) without(name string) drivers.JSON {
	rest := map[string]drivers.JSON{}
	jsonx.Members(f, func(n []byte, value drivers.JSON) { rest[string(n)] = value })
	if delete(rest, name); len(rest) == 0 {
		return nil
	}
	return jsonx.Encode(rest)
}

// firstText returns the first of those members that has any text.
func (f field) firstText(names ...string) string {
	for _, name := range names {
		if text := f.member(name).text(); text != "" {
			return text
		}
	}
	return ""
}
