package e2b

import (
	"bytes"
	"strings"
	"testing"
)

func TestReadEvent(t *testing.T) {
	last := func(message string) string { return "\x02" + string(frame([]byte(message))[1:]) }
	for stream, want := range map[string]string{
		last(`{"error":{"code":"invalid_argument","message":"no such folder"}}`): "no such folder",
		last(`{}`):                 "unexpected EOF",
		"\x00\x00\x00\x00\x09{\"e": "unexpected EOF",
		"<html>":                   "past the limit",
	} {
		if _, err := readEvent(strings.NewReader(stream)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", stream, err, want)
		}
	}
}

func FuzzReadEvent(f *testing.F) {
	for _, member := range []string{`"start":{"pid":7}`, `"data":{"stdout":"eAo="}`, `"keepalive":{}`, `"end":{"exited":true}`} {
		f.Add([]byte(`{"event":{` + member + `}}`))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		stream := bytes.NewBuffer(append(frame(message), "next"...))
		if _, _ = readEvent(stream); stream.String() != "next" {
			t.Errorf("after one frame, %q is left", stream)
		}
		if _, err := readEvent(bytes.NewReader(frame(message)[:len(message)+4])); err == nil {
			t.Error("a frame that was cut short was accepted")
		}
	})
}
