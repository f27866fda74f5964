// Package fetch makes requests that survive a flaky network.
package fetch

import "time"

// A Policy says how hard to try.
type Policy struct {
	Attempts int
	Backoff  time.Duration
}

// Retry calls send until it succeeds or the attempts run out.
func (p Policy) Retry(send func() error) (err error) {
	wait := p.Backoff
	for try := 1; try < p.Attempts; try++ {
		if err = send(); err == nil {
			return nil
		}
		time.Sleep(wait)
		wait *= 2
	}
	return err
}
