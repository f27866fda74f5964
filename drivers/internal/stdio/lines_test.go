package stdio

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func linesOf(r io.Reader) (lines []string, err error) {
	err = readLines(r, func(line []byte) { lines = append(lines, string(line)) })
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
	line := func(size int64) io.Reader {
		return io.MultiReader(io.LimitReader(endless{}, size), strings.NewReader("\r\n"))
	}
	for name, test := range map[string]struct {
		input io.Reader
		want  error
	}{
		"at the limit": {line(MaxLine), nil},
		"one over":     {line(MaxLine + 1), errLineTooLong},
		"70 MB":        {line(70e6), errLineTooLong},
		"endless":      {endless{}, errLineTooLong},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		handled := 0
		err := readLines(test.input, func(line []byte) { handled += len(line) })
		runtime.ReadMemStats(&after)

		if !errors.Is(err, test.want) || err == nil && handled != MaxLine || err != nil && handled > 0 {
			t.Errorf("%s: handled %d bytes, and then %v", name, handled, err)
		}
		// A buffer that doubles adds up to twice its last size.
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2*MaxLine+1<<20 {
			t.Errorf("%s: allocated %d MiB", name, allocated>>20)
		}
	}
}
