package native_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	codex "github.com/fanloft/fanloft/drivers/codex/native"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/expect"
	"github.com/fanloft/fanloft/drivers/native"
)

// inOrder checks that text holds each of the parts, one after the other.
func inOrder(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%s is missing, or out of order, in:\n%s", part, text)
			return
		}
	}
}

// A history is all that the files of a home say.
type history struct {
	digests map[string]*native.Digest // by thread, its latest file's
	paths   map[string][]string       // by thread
	billed  map[string]drivers.Usage  // by thread
	titles  map[string]string
}

func scanAll(t testing.TB, home *codex.Home) history {
	t.Helper()
	h := history{digests: map[string]*native.Digest{}, paths: map[string][]string{}, billed: map[string]drivers.Usage{}}
	for _, file := range home.Files() {
		digest := &native.Digest{}
		expect.NoError(t, home.Scan(file.Path, digest))
		if digest.Titles != nil {
			h.titles = digest.Titles
		} else if digest.ID != "" {
			h.digests[digest.ID], h.paths[digest.ID] = digest, append(h.paths[digest.ID], file.Path)
		}
		for _, call := range digest.Calls {
			h.billed[digest.ID] = h.billed[digest.ID].Plus(call.Usage)
		}
	}
	return h
}

// filesOf lists those of a thread and of all below it.
func (h history) filesOf(thread string) []string {
	paths := slices.Clone(h.paths[thread])
	for _, id := range slices.Sorted(maps.Keys(h.digests)) {
		if h.digests[id].Parent == thread {
			paths = append(paths, h.filesOf(id)...)
		}
	}
	return paths
}

// read returns the events that are new to the reader, with each call as a Spend.
func read(reader native.Reader, paths []string) *dt.Sink {
	sink := &dt.Sink{}
	for event := range reader.Read(paths) {
		if call, ok := event.Body.(*native.Call); ok {
			event.Body = &drivers.Spend{Usage: call.Usage, Model: call.Model}
		}
		sink.Emit(event.Agent, event.Body)
	}
	return sink
}

func cost(n int64) drivers.Usage { return drivers.Usage{Input: 10 * n, Output: n, CacheRead: 3 * n} }

// priced gives each turn a cost of its own, too small to make Codex compact.
func priced(script dt.Script) dt.Script {
	n := int64(1)
	for _, turns := range script {
		for i := range turns {
			turns[i].Usage, n = cost(n*n), n+1
		}
	}
	return script
}
