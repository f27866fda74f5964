// Package tree sends a folder as a tar archive and merges one that comes back.
//
// What comes back is not trusted. It is never written outside the folder,
// through a symlink, into a .git or over a local change.
package tree

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// The most that one transfer carries, in either direction.
const (
	maxBytes   = 4 << 30
	maxEntries = 1_000_000
)

// A Manifest is what a folder held, by slash-separated relative path.
type Manifest map[string]state

type kind uint8

const (
	absent kind = iota
	folder
	file
	executable
	symlink
	special
)

// state is as much of an entry as survives the trip. Times and most
// permissions do not, so they make no change.
type state struct {
	kind kind
	sum  [sha256.Size]byte // of a file's content or a symlink's target
}

func kindOf(mode fs.FileMode) kind {
	switch {
	case mode.IsDir():
		return folder
	case mode&fs.ModeSymlink != 0:
		return symlink
	case !mode.IsRegular():
		return special
	case mode&0o100 != 0:
		return executable
	}
	return file
}

func linkState(target string) state { return state{symlink, sha256.Sum256([]byte(target))} }

// copyState copies a file's content and returns its state.
func copyState(to io.Writer, from io.Reader, k kind) (state, error) {
	hash := sha256.New()
	_, err := io.Copy(io.MultiWriter(to, hash), from)
	return state{k, [sha256.Size]byte(hash.Sum(nil))}, err
}

// stateAt looks at an entry whose parents are known to be real folders.
func stateAt(root *os.Root, name string) (state, error) {
	info, err := root.Lstat(name)
	if os.IsNotExist(err) {
		return state{}, nil
	} else if err != nil {
		return state{}, err
	}
	switch k := kindOf(info.Mode()); k {
	case symlink:
		target, err := root.Readlink(name)
		return linkState(target), err
	case file, executable:
		content, err := root.Open(name)
		if err != nil {
			return state{}, err
		}
		defer content.Close()
		return copyState(io.Discard, content, k)
	default:
		return state{kind: k}, nil
	}
}

// budget counts a transfer against the limits.
type budget struct{ bytes, entries int64 }

func (b *budget) spend(name string, size int64) error {
	b.entries++
	b.bytes += min(size, maxBytes) + int64(len(name))
	if b.bytes > maxBytes || b.entries > maxEntries {
		return fmt.Errorf("the folder passes the limit of %d GiB or %d files at %q", maxBytes>>30, maxEntries, name)
	}
	return nil
}
