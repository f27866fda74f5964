package text

import (
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fanloft/fanloft/drivers"
)

// maxMessage bounds the text that is buffered for one message, in bytes. Longer
// output becomes several.
const maxMessage = 64 << 10

// stream emits output as it comes, until it ends, and reports whether there was any.
func stream(stdout io.Reader, sink drivers.Sink) (printed bool) {
	var open strings.Builder
	number := 1
	finish := func(text string) {
		sink.Emit(drivers.Main, &drivers.Message{ID: strconv.Itoa(number), Text: text})
		open.Reset()
		number++
	}

	buffer, filled := make([]byte, 16<<10), 0
	for ended := false; !ended; {
		n, err := stdout.Read(buffer[filled:])
		filled, ended = filled+n, err != nil
		end := filled
		if !ended {
			end = wholeRunes(buffer[:filled])
		}
		if end == 0 {
			continue
		}
		printed = true
		piece := string(buffer[:end])
		filled = copy(buffer, buffer[end:filled])
		// A piece is no line, so the wire log has it quoted.
		sink.Wire(drivers.FromAgent, strconv.AppendQuote(nil, piece))

		piece = strings.ToValidUTF8(piece, "\uFFFD")
		if open.Len()+len(piece) > maxMessage {
			finish(open.String())
		}
		open.WriteString(piece)
		sink.Emit(drivers.Main, &drivers.Message{ID: strconv.Itoa(number), Delta: true, Text: piece})
	}
	if open.Len() > 0 {
		finish(strings.TrimRight(open.String(), "\r\n"))
	}
	return printed
}

// wholeRunes returns the length of data without a last rune that is not all
// there yet.
func wholeRunes(data []byte) int {
	for start := len(data) - 1; start >= max(len(data)-utf8.UTFMax, 0); start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
			return start
		}
	}
	return len(data)
}
