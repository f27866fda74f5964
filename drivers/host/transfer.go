package host

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host/internal/tree"
)

// A route pairs a folder here with its copy there.
type route struct{ here, there string }

func routeOf(localDir, remoteDir string) route {
	return route{filepath.Clean(localDir), path.Clean(remoteDir)}
}

// Push copies a folder there, over whatever remoteDir holds. In place of each
// .git goes a clone of its current branch.
func (m *Machine) Push(ctx context.Context, localDir, remoteDir string) error {
	m.transfer.Lock()
	defer m.transfer.Unlock()
	scratch, err := os.MkdirTemp("", "fanloft-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	var manifest tree.Manifest
	pack := func(archive io.Writer) (err error) {
		manifest, err = tree.Pack(archive, localDir, func(dir string) string { return m.clone(ctx, dir, scratch) })
		return err
	}
	bulk := hostFunc(func(ctx context.Context, command drivers.Command) (drivers.Process, error) {
		return m.start(ctx, launch{Command: command, bulk: true})
	})
	unpack := shellCommand(`mkdir -p -- "$1" && CDPATH= cd -- "$1" && exec tar -xof -`, remoteDir)
	if err := pipe(pack, func(archive io.Reader) error { return succeed(ctx, bulk, unpack, archive, nil) }); err != nil {
		return fmt.Errorf("cannot send %s to %s: %w", localDir, m.name(), err)
	}
	route := routeOf(localDir, remoteDir)
	if earlier := m.sent[route]; earlier != nil {
		maps.Copy(earlier, manifest)
	} else {
		m.sent[route] = manifest
	}
	return nil
}

//go:embed clone.sh
var cloneScript string

// clone returns a .git that stands alone, for the checkout at dir. The real
// one may point at paths of this machine, and may hold tokens and hooks.
func (m *Machine) clone(ctx context.Context, dir, scratch string) string {
	clone, err := os.MkdirTemp(scratch, "")
	if err == nil {
		err = succeed(ctx, m.local, shellCommand(cloneScript, dir, clone), nil, nil)
	}
	if err != nil {
		m.note(fmt.Sprintf("%s goes without its git history: %v", dir, err))
		return ""
	}
	return filepath.Join(clone, ".git")
}

// Pull applies to localDir what has changed in remoteDir since the last Push
// or Pull between the two. It changes nothing unless the whole folder arrives.
// Where both sides have changed a file, the local one stays and note is told.
func (m *Machine) Pull(ctx context.Context, remoteDir, localDir string) error {
	m.transfer.Lock()
	defer m.transfer.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var received *tree.Received
	// The variable keeps macOS from adding a ._ file for each file.
	pack := drivers.Command{Program: "tar", Args: []string{"-cf", "-", "--exclude=.git", "."}, Dir: remoteDir, Env: []string{"COPYFILE_DISABLE=1"}}
	var refusal error
	err := pipe(func(archive io.Writer) error { return succeed(ctx, m, pack, nil, archive) }, func(archive io.Reader) error {
		if received, refusal = tree.Receive(archive); refusal != nil {
			cancel()
		}
		_, _ = io.Copy(io.Discard, archive)
		return nil
	})
	if received != nil {
		defer received.Close()
	}
	route := routeOf(localDir, remoteDir)
	if err = cmp.Or(refusal, err); err == nil {
		m.sent[route], err = received.Apply(localDir, m.sent[route], m.note)
	}
	if err != nil {
		return fmt.Errorf("cannot bring %s back from %s: %w", remoteDir, m.name(), err)
	}
	return nil
}

// pipe runs both ends of a stream, and returns the error that came first.
func pipe(write func(io.Writer) error, read func(io.Reader) error) error {
	r, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(w)
		w.CloseWithError(err)
		written <- err
	}()
	readErr := read(r)
	r.Close()
	if err := <-written; err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	return readErr
}
