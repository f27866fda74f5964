package stdio

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func TestOnlyFloodsAreThrottled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		semaphore, began := make(chan struct{}, 1), time.Now()
		plenty := func() io.Reader { return bytes.NewReader(make([]byte, 4*floodBytes)) }
		drain := func(source io.Reader) time.Duration {
			if _, err := io.Copy(io.Discard, newThrottledReader(source, semaphore)); err != nil {
				t.Fatal(err)
			}
			return time.Since(began)
		}
		// This one takes the semaphore, and never comes back for more.
		_, _ = newThrottledReader(plenty(), semaphore).Read(make([]byte, 2*floodBytes))

		if waited := drain(iotest.OneByteReader(plenty())); waited != 0 {
			t.Errorf("a trickle waited for %v", waited)
		}
		if waited := drain(plenty()); waited != longestHold {
			t.Errorf("a flood waited for %v, want %v", waited, longestHold)
		}
		if len(semaphore) > 0 {
			t.Error("the semaphore was not released")
		}
	})
}

func TestALongFloodArrivesWhole(t *testing.T) {
	flood := bytes.Repeat([]byte("0123456"), longFlood/3)
	var got bytes.Buffer
	reader := newThrottledReader(bytes.NewReader(flood), make(chan struct{}, 1))
	_, err := io.CopyBuffer(struct{ io.Writer }{&got}, reader, make([]byte, 10_000))
	if err != nil || !bytes.Equal(got.Bytes(), flood) {
		t.Errorf("%d of %d bytes came, or not in order (%v)", got.Len(), len(flood), err)
	}
}
