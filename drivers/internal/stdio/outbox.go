package stdio

import (
	"io"
	"sync"
)

// outbox writes to an agent's stdin in order, without ever making the sender
// wait: an agent that does not read must not stall the reading of its output.
type outbox struct {
	stdin io.WriteCloser

	mu      sync.Mutex
	pending []byte
	closed  bool
	wake    chan struct{}
}

func newOutbox(stdin io.WriteCloser) *outbox {
	return &outbox{stdin: stdin, wake: make(chan struct{}, 1)}
}

// put queues data. If last is set, stdin is closed after it.
func (o *outbox) put(data []byte, last bool) {
	o.mu.Lock()
	if !o.closed {
		o.pending, o.closed = append(o.pending, data...), last
	}
	o.mu.Unlock()
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// run writes until the outbox is closed or a write fails.
func (o *outbox) run() error {
	defer o.stdin.Close()
	for {
		<-o.wake
		o.mu.Lock()
		data, last := o.pending, o.closed
		o.pending = nil
		o.mu.Unlock()
		if len(data) > 0 {
			if _, err := o.stdin.Write(data); err != nil {
				o.put(nil, true)
				return err
			}
		}
		if last {
			return nil
		}
	}
}
