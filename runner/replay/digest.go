package replay

import (
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// digestName is a cache: it can always be made again from the journal.
const digestName = "digest.json"

// A Digest is a run in a few figures, so that a listing need not fold it.
type Digest struct {
	// Size is that of the journal which it was made from.
	Size          int64
	Cases, Passed int
	Counts        map[journal.Status]int
	Tally         state.Tally
	TookMs        int64
}

// Took is how long the run has taken.
func (d Digest) Took() time.Duration { return time.Duration(d.TookMs) * time.Millisecond }

// DigestOf returns the digest of the run in dir, and keeps it for next time.
func DigestOf(dir string) (Digest, error) {
	file, err := journal.Open(dir)
	if err != nil {
		return Digest{}, err
	}
	defer file.Close()
	var kept Digest
	live, size := file.Live(), file.Size()
	if data, err := os.ReadFile(filepath.Join(dir, digestName)); err == nil && json.Unmarshal(data, &kept) == nil && kept.Size == size {
		return kept, nil
	}
	fresh := digest(fold(file, live), size)
	if !live {
		fresh.keep(dir)
	}
	return fresh, nil
}

// KeepDigest stores the digest of a run that has just been closed.
func KeepDigest(dir string, run *state.Run) { digest(run, run.Offset).keep(dir) }

func digest(run *state.Run, size int64) Digest {
	d := Digest{Size: size, Cases: len(run.Cases), Counts: run.Counts(), Tally: run.Tally(), TookMs: run.Now.Milliseconds()}
	for _, c := range run.Cases {
		if c.Passed() {
			d.Passed++
		}
	}
	return d
}

// keep may fail, or be read half written: either only costs a fold.
func (d Digest) keep(dir string) {
	if data, err := json.Marshal(d, json.Deterministic(true)); err == nil {
		_ = os.WriteFile(filepath.Join(dir, digestName), data, 0o600)
	}
}
