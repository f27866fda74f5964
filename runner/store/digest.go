package store

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// digestName is a cache of a run's summary, so that a listing need not read journals.
const digestName = "digest.json"

// Summary returns that of the run in dir, as far as its files tell.
func Summary(dir string) (*api.Summary, error) {
	file, err := Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	summary, live, size := new(api.Summary), file.Live(), file.Size()
	data, err := os.ReadFile(filepath.Join(dir, digestName))
	if live || err != nil || json.Unmarshal(data, summary) != nil || summary.Size != size {
		summary = api.Summarize(reduce(file, live))
		if summary.Size = size; !live && journal.Exists(dir) {
			keep(dir, summary)
		}
	}
	summary.ID, summary.Dir, summary.Live = cmp.Or(summary.ID, filepath.Base(dir)), dir, live
	return summary, nil
}

// KeepDigest stores the summary of a run that has just been closed.
func KeepDigest(dir string, run *state.Run) { keep(dir, api.Summarize(run)) }

// keep may fail, or be read half written: either only costs a reading of the journal.
func keep(dir string, summary *api.Summary) {
	if data, err := json.Marshal(summary, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err == nil {
		_ = os.WriteFile(filepath.Join(dir, digestName), data, 0o600)
	}
}
