// Package chans has the two channel operations that never wait.
package chans

// Signal leaves a token in a channel with one slot, unless one is there already.
// A burst of signals thus costs its receiver one wake-up.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Closed reports whether a channel that is only ever closed has been.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
