package native

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer file.Close()
		_, err = file.WriteString(text)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func scan(path string, digest *Digest) (lines []string, err error) {
	err = digest.Scan(path, func(line []byte) { lines = append(lines, string(line)) })
	return lines, err
}

func TestScanWaitsForTheEndOfALine(t *testing.T) {
	path, long := filepath.Join(t.TempDir(), "a"), strings.Repeat("x", 3*bufferSize)
	var digest Digest
	for i, step := range []struct {
		written string
		want    []string
	}{
		{"\ufeffone\r\n\n  \ntw", []string{"one"}},
		{"o", nil},
		{"\n" + long + "\nthree\n", []string{"two", long, "three"}},
		{strings.Repeat("y", maxLine+1) + "\nfour\n", []string{"four"}},
		{"five\n", []string{"five"}},
	} {
		appendTo(t, path, step.written)
		if got, err := scan(path, &digest); err != nil || !slices.Equal(got, step.want) {
			t.Fatalf("step %d: got %.20q, %v", i, got, err)
		}
	}
}

func TestScanDecompresses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.zst")
	encoder, _ := zstd.NewWriter(nil)
	appendTo(t, path, string(encoder.EncodeAll([]byte("one\ntwo\n"), nil)))
	if got, err := scan(path, &Digest{Offset: 4}); err != nil || !slices.Equal(got, []string{"two"}) {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestScanRefusesWhatIsNoFile(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"pipe", "missing", "."} {
		if _, err := scan(filepath.Join(dir, name), &Digest{}); err == nil {
			t.Errorf("%s gave no error", name)
		}
	}
}

func TestFollowerMergesByTime(t *testing.T) {
	a, b := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	follower := Follower[[]byte]{Parse: func(_ string, line []byte) (row []byte, at time.Time, ok bool) {
		if second, err := strconv.Atoi(string(line[1:])); err == nil {
			at = time.Unix(int64(second), 0)
		}
		return line, at, line[0] != '#'
	}}
	expect := func(want string) {
		t.Helper()
		var got []string
		for line := range follower.Read([]string{a, "missing", b}) {
			got = append(got, string(line.Row))
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("got %q, want %s", got, want)
		}
	}
	appendTo(t, a, "a1\na3\na-\n#4\na2\na6\n")
	appendTo(t, b, "b2\nb3\nb5\nb")
	expect("a1 b2 a3 a- a2 b3 b5 a6")
	appendTo(t, a, "a8\n")
	appendTo(t, b, "7\n")
	expect("b7 a8")
}
