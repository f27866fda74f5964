package host

import (
	"bytes"
	"io"
)

// reportStart comes before the token. Output seldom holds it, so output is
// seldom delayed to see whether a report follows.
const reportStart = "\x1e"

// maxReport is longer than any report, in bytes.
const maxReport = 64

// splitReports reads the supervisor's stdout, in which a report may interrupt
// the command's output anywhere. It stops at the end or when report says so.
func splitReports(r io.Reader, token string, output func([]byte), report func(string) (more bool)) {
	start := []byte(reportStart + token)
	buffer, kept := make([]byte, 32<<10), 0
	for {
		n, err := r.Read(buffer[kept:])
		data := buffer[:kept+n]
		for {
			at := indexOrPrefix(data, start)
			output(data[:at])
			data = data[at:]
			text, _, whole := bytes.Cut(data[:min(len(data), len(start)+maxReport)], []byte("\n"))
			if whole {
				if !report(string(text[len(start):])) {
					return
				}
				data = data[len(text)+1:]
				continue
			}
			if len(text) < len(start)+maxReport {
				break // the rest of it is still to come
			}
			output(data[:1])
			data = data[1:]
		}
		if err != nil {
			output(data)
			return
		}
		kept = copy(buffer, data)
	}
}

// indexOrPrefix returns where start is in data, or may be once more arrives.
func indexOrPrefix(data, start []byte) int {
	if at := bytes.Index(data, start); at >= 0 {
		return at
	}
	if at := bytes.LastIndexByte(data, start[0]); at >= 0 && bytes.HasPrefix(start, data[at:]) {
		return at
	}
	return len(data)
}
