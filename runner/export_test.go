package runner

import "github.com/fanloft/fanloft/runner/state"

var (
	LogLimit   = &logLimit
	View       = (*Runner).view
	NextChange = (*Runner).nextChange
)

func (r *Runner) view(look func(*state.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	look(r.state)
}
