package host

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// Run runs a command to its end, or until ctx is done. Any of the streams may
// be nil, and stdout and stderr may be the same writer.
func Run(ctx context.Context, h drivers.Host, command drivers.Command, stdin io.Reader, stdout, stderr io.Writer) (drivers.Exit, error) {
	process, err := h.Start(ctx, command)
	if err != nil {
		return drivers.Exit{Code: -1}, err
	}
	cancelStop := context.AfterFunc(ctx, func() { process.Stop(time.Second) })

	var copies sync.WaitGroup
	var mu sync.Mutex
	copies.Go(func() { _, _ = io.Copy(&lenientWriter{to: stdout, mu: &mu}, process.Stdout()) })
	copies.Go(func() { _, _ = io.Copy(&lenientWriter{to: stderr, mu: &mu}, process.Stderr()) })
	copies.Go(func() {
		if stdin != nil {
			_, _ = io.Copy(process.Stdin(), stdin)
		}
		process.Stdin().Close()
	})
	exit := process.Wait()
	copies.Wait()
	if !cancelStop() {
		return exit, context.Cause(ctx)
	}
	return exit, nil
}

// lenientWriter discards what its destination will not take, since a process
// whose output is not read never ends.
type lenientWriter struct {
	to io.Writer
	mu *sync.Mutex
}

func (w *lenientWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.to != nil {
		if _, err := w.to.Write(data); err != nil {
			w.to = nil
		}
	}
	return len(data), nil
}
