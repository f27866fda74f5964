package fetch

import (
	"io"
	"testing"
)

func TestRetry(t *testing.T) {
	tries := 0
	_ = Policy{Attempts: 3}.Retry(func() error {
		tries++
		return io.ErrUnexpectedEOF
	})
	if tries != 3 {
		t.Errorf("tried %d times, want 3", tries)
	}
}
