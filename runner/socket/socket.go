// Package socket keeps the Unix sockets through which fanloft's processes reach
// each other. They live in one folder that only their user can enter, under a
// path that is short and the same for every login, as those of tmux do.
package socket

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Dir returns the folder, and makes it if need be.
func Dir() (string, error) {
	dir := filepath.Join(cmp.Or(os.Getenv("FANLOFT_SOCKET_DIR"), "/tmp"), fmt.Sprint("fanloft-", os.Getuid()))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", fmt.Errorf("%s is not a folder of yours alone; remove it, or set FANLOFT_SOCKET_DIR", dir)
	}
	return dir, nil
}

// A Name says what a socket is for, from the general to the particular. Its
// parts can be of any length.
type Name []string

// OfRuns names the sockets of the engines of a runs folder.
func OfRuns(runsDir string) Name {
	if resolved, err := filepath.EvalSymlinks(runsDir); err == nil {
		runsDir = resolved
	}
	return Name{runsDir}
}

// OfRun names the socket of one run's engine.
func OfRun(runsDir, run string) Name { return append(OfRuns(runsDir), run) }

// Prefix is how the file names of its sockets start.
func (n Name) Prefix() (prefix string) {
	for _, part := range n {
		sum := sha256.Sum256([]byte(part))
		prefix += fmt.Sprintf("%x-", sum[:6])
	}
	return prefix
}

// PrefixOf returns the [Name.Prefix] of the socket at path.
func PrefixOf(path string) string {
	name := filepath.Base(path)
	return name[:strings.LastIndexByte(name, '-')+1]
}

const suffix = ".sock"

// A Listener removes its socket when it is closed.
type Listener struct {
	*net.UnixListener
	path string
}

// Listen makes a socket. Its path is never used again, and appears only once it
// takes connections, so one that refuses them is stale and can be removed.
func Listen(name Name) (*Listener, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	unique := strings.ToLower(rand.Text()[:8])
	temporary, path := filepath.Join(dir, unique), filepath.Join(dir, name.Prefix()+unique+suffix)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: temporary, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Rename(temporary, path); err != nil {
		listener.Close()
		return nil, err
	}
	return &Listener{listener, path}, nil
}

// CheckGap is how often an engine checks that its socket is still there. Cleaners
// of /tmp remove old ones, and a run without one could not be stopped. The check
// is all that an idle engine does.
const CheckGap = 30 * time.Second

// Removed reports whether someone else has removed the socket.
func (l *Listener) Removed() bool {
	_, err := os.Lstat(l.path)
	return errors.Is(err, fs.ErrNotExist)
}

// Close implements [net.Listener].
func (l *Listener) Close() error {
	os.Remove(l.path)
	return l.UnixListener.Close()
}

// Find returns the paths of the sockets with that name, or one that goes on from it.
func Find(name Name) []string {
	dir, err := Dir()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name.Prefix()) && strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Dial connects to a socket, or removes it if its process has died.
func Dial(path string) (*net.UnixConn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	if errors.Is(err, syscall.ECONNREFUSED) {
		os.Remove(path)
	}
	return conn, err
}

// Peer returns the process at the other end, which must be this user's.
func Peer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var uid int
	if failed := raw.Control(func(fd uintptr) { pid, uid, err = credentials(int(fd)) }); failed != nil || err != nil {
		return 0, cmp.Or(failed, err)
	}
	if uid != os.Getuid() {
		return 0, errors.New("the connection is another user's")
	}
	return pid, nil
}

// Pair returns the ends of a connection that has no path, one of them for a child.
func Pair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(fds[1]), "socket")
	if ours, err = Inherit(fds[0]); err != nil {
		theirs.Close()
	}
	return ours, theirs, err
}

// Inherit takes over a connected descriptor, so that no child gets it.
func Inherit(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if unix, ok := conn.(*net.UnixConn); ok {
		return unix, nil
	}
	return nil, cmp.Or(err, errors.New("that is no Unix socket"))
}
