package workspace

import (
	"bytes"
	"os"
)

// maxMergeBytes is the size past which a file is not merged by its lines.
const maxMergeBytes = 64 << 20

func readText(path string) (text []byte, ok bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxMergeBytes {
		return nil, false
	}
	text, err := os.ReadFile(path)
	return text, err == nil && bytes.IndexByte(text, 0) < 0
}

// lineEnd returns what all lines of a text end in, or nothing if they differ.
func lineEnd(text []byte) string {
	switch all, crlf := bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r\n")); {
	case all > 0 && crlf == 0:
		return "\n"
	case all > 0 && crlf == all:
		return "\r\n"
	}
	return ""
}

func withLineEnd(text []byte, end string) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte(end))
}

// sameLines is [sameContent], but for the ends of lines.
func sameLines(a, b string) bool {
	if sameContent(a, b) {
		return true
	}
	textA, okA := readText(a)
	textB, okB := readText(b)
	return okA && okB && bytes.Equal(withLineEnd(textA, "\n"), withLineEnd(textB, "\n"))
}
