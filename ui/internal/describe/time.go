package describe

import (
	"time"

	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// IsLong reports whether a run's times are shown as times of day. Up to ten
// minutes, a time since the start has one digit before its colon, so the two
// cannot be taken for each other.
func IsLong(run *view.Run) bool { return run.State.Elapsed(run.Now) >= 10*time.Minute }

// Moment returns the local time of a time in a run.
func Moment(run *view.Run, at time.Duration) time.Time { return run.Summary.Started.Add(at).Local() }

// When writes a time in a run: 2:14 since its start or, if the run is long, 14:05.
func When(run *view.Run, at time.Duration) string {
	if IsLong(run) {
		return Moment(run, at).Format("15:04")
	}
	return text.Clock(at)
}
