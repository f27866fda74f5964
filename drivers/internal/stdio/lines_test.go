package stdio

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/fanloft/fanloft/drivers/jsonx"
)

func linesOf(r io.Reader) (lines []string, err error) {
	err = ReadLines(r, func(line []byte, _ bool) { lines = append(lines, string(line)) })
	return lines, err
}

func TestLineEnds(t *testing.T) {
	for input, want := range map[string][]string{
		"a\nb\r\nc\rd":       {"a", "b", "c", "d"},
		"\ufeffa\n":          {"a"},
		"\n \t\r\n\r\r a \n": {" a "},
		"a\xff\x00\u2028b\n": {"a\xff\x00\u2028b"},
		"":                   nil,
	} {
		if got, err := linesOf(strings.NewReader(input)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %q and %v, want %q", input, got, err, want)
		}
	}
}

// FuzzLines checks that it makes no difference how the output is cut into reads.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{"a\r\nb\rc\n\nd", "\ufeff\n\ufeffa", "\r\r\n\x00\xff", strings.Repeat("long", 10_000) + "\r\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var want []string
		for line := range strings.FieldsFuncSeq(input, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if line = strings.TrimPrefix(line, "\ufeff"); strings.TrimSpace(line) != "" {
				want = append(want, line)
			}
		}
		for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			if got, err := linesOf(cut(strings.NewReader(input))); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q and %v, want %q", got, err, want)
			}
		}
	})
}

// endless is a line that never ends, in the pieces that a pipe brings.
type endless struct{}

var piece = strings.Repeat("x", 64<<10)

func (endless) Read(buffer []byte) (int, error) { return copy(buffer, piece), nil }

func TestTheLimitOnALine(t *testing.T) {
	line := func(size int64, after string) io.Reader {
		return io.MultiReader(io.LimitReader(endless{}, size), strings.NewReader(after))
	}
	const clipped = longString + len(clipMark)
	for name, test := range map[string]struct {
		input   io.Reader
		lengths []int
		err     error
	}{
		"at the limit":  {line(MaxLine, "\r\nnext"), []int{MaxLine, 4}, nil},
		"one over":      {line(MaxLine+1, "\r\nnext"), []int{clipped, 4}, nil},
		"the last line": {line(70e6, ""), []int{clipped}, nil},
		"endless":       {endless{}, nil, errEndlessLine},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		var lengths []int
		err := ReadLines(test.input, func(line []byte, wasClipped bool) {
			if lengths = append(lengths, len(line)); wasClipped != (len(line) == clipped) {
				t.Errorf("%s: clipped is %t for %d bytes", name, wasClipped, len(line))
			}
		})
		runtime.ReadMemStats(&after)

		if !errors.Is(err, test.err) || !slices.Equal(lengths, test.lengths) {
			t.Errorf("%s: got lines of %v bytes, and then %v", name, lengths, err)
		}
		// A buffer that doubles adds up to twice its last size.
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 3*MaxLine {
			t.Errorf("%s: allocated %d MiB", name, allocated>>20)
		}
	}
}

func TestAClippedLineIsStillJSONAndKeepsItsIDs(t *testing.T) {
	repeat := func(open, piece, end string) string { return open + strings.Repeat(piece, 5<<20/len(piece)) + end }
	for name, bulk := range map[string]string{
		"plain":        repeat(`"`, "x", `"`),
		"escapes":      repeat(`"`, `\"\\\u00e9}`, `"`),
		"wide letters": repeat(`"`, "✓", `"`),
		"array":        repeat(`[`, `{"a":["],",1]},`, `0]`),
		"long strings": repeat(`[`, `"`+piece+piece+`",`, `0]`),
		"object":       repeat(`{`, `"k":[1,"}"],`, `"z":0}`),
	} {
		var c clipper
		for data := range slices.Chunk([]byte(`{"params":{"bulk":`+bulk+`},"id":7}`), 4099) {
			c.add(data)
		}
		var message struct {
			ID int `json:"id"`
		}
		if line := c.line(); jsonx.Decode(line, &message) != nil || message.ID != 7 || !utf8.Valid(line) || len(line) > 3<<20 {
			t.Errorf("%s: kept %d bytes, which end in %s", name, len(line), line[len(line)-40:])
		}
	}
}
