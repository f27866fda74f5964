package relay

import (
	"io"
	"iter"
)

// tap returns a body that reads like the one given, and lets observe read the
// same bytes.
//
// The observer is a coroutine and sees each piece before the agent does. So what
// it emits precedes whatever the agent does about the reply, such as finish, and
// nothing queues up between the two.
func tap(body io.ReadCloser, observe func(io.Reader)) io.ReadCloser {
	t := &tapped{body: body}
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		observe(readerFunc(func(p []byte) (int, error) {
			for len(t.unseen) == 0 {
				if t.ended || !yield(struct{}{}) {
					return 0, io.EOF
				}
			}
			n := copy(p, t.unseen)
			t.unseen = t.unseen[n:]
			return n, nil
		}))
	})
	return t
}

type tapped struct {
	body   io.ReadCloser
	resume func() (struct{}, bool)
	stop   func()
	unseen []byte
	ended  bool
}

func (t *tapped) Read(p []byte) (int, error) {
	n, err := t.body.Read(p)
	t.unseen, t.ended = p[:n], err != nil
	t.resume()
	return n, err
}

func (t *tapped) Close() error {
	t.stop()
	return t.body.Close()
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
