package host

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func split(stream io.Reader) (output string, reports []string) {
	splitReports(stream, "TOKEN", func(data []byte) { output += string(data) }, func(report string) bool {
		reports = append(reports, report)
		return true
	})
	return output, reports
}

func TestReportsComeOutOfAnyOutput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream, output strings.Builder
		var reports []string
		for _, piece := range rapid.SliceOf(rapid.SampledFrom([]string{"a", "\n", "\x1e", "\x1eTOKE", "written", "exit 0"})).Draw(t, "pieces") {
			if piece == "written" || piece == "exit 0" {
				reports = append(reports, piece)
				stream.WriteString("\x1eTOKEN" + piece + "\n")
			} else {
				output.WriteString(piece)
				stream.WriteString(piece)
			}
		}
		cut := rapid.IntRange(0, stream.Len()).Draw(t, "cut")
		gotOutput, gotReports := split(io.MultiReader(strings.NewReader(stream.String()[:cut]), strings.NewReader(stream.String()[cut:])))
		if gotOutput != output.String() || !slices.Equal(gotReports, reports) {
			t.Fatalf("got %q and %q, want %q and %q", gotOutput, gotReports, &output, reports)
		}
	})
}

func FuzzSplitReports(f *testing.F) {
	f.Add("out\x1eTOKENready 7\nput\x1eTOK")
	f.Add("\x1eTOKEN" + strings.Repeat("x", 100) + "\x1eTOKEN\n")
	f.Fuzz(func(t *testing.T, stream string) {
		output, reports := split(strings.NewReader(stream))
		if kept := len(output) + len(strings.Join(reports, "")) + len(reports)*len("\x1eTOKEN\n"); kept != len(stream) {
			t.Errorf("%d of %d bytes are accounted for", kept, len(stream))
		}
		if trickled, same := split(iotest.OneByteReader(strings.NewReader(stream))); trickled != output || !slices.Equal(same, reports) {
			t.Errorf("byte by byte it gives %q and %q, not %q and %q", trickled, same, output, reports)
		}
	})
}
