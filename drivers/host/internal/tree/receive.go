package tree

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxPath is the longest path or link target that any supported system takes.
const maxPath = 4096

// Received is a whole folder, kept in a temporary file until it is applied.
type Received struct {
	entries  map[string]entry
	contents *os.File // of all files, end to end
	size     int64
}

type entry struct {
	state
	perm         fs.FileMode
	target       string
	offset, size int64
}

// Receive reads an archive. The result must be closed.
func Receive(archive io.Reader) (*Received, error) {
	contents, err := os.CreateTemp("", "fanloft-pull-")
	if err != nil {
		return nil, err
	}
	// Without a name, it takes no space after even a crash.
	_ = os.Remove(contents.Name())
	r := &Received{entries: map[string]entry{}, contents: contents}
	if err := r.read(tar.NewReader(archive)); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close frees the space that the folder takes.
func (r *Received) Close() { r.contents.Close() }

func (r *Received) read(archive *tar.Reader) error {
	var spent budget
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := path.Clean(header.Name)
		if !filepath.IsLocal(name) || max(len(name), len(header.Linkname)) > maxPath {
			return fmt.Errorf("the archive has a path that does not fit in the folder: %.200q", header.Name)
		}
		if err := spent.spend(name, header.Size); err != nil {
			return err
		}
		if name == "." || slices.ContainsFunc(strings.Split(name, "/"), isGit) {
			continue
		}
		if r.entries[name], err = r.readEntry(header, archive); err != nil {
			return err
		}
	}
}

func (r *Received) readEntry(header *tar.Header, content io.Reader) (entry, error) {
	e := entry{perm: fs.FileMode(header.Mode).Perm()}
	var err error
	switch header.Typeflag {
	case tar.TypeDir:
		e.kind = folder
	case tar.TypeSymlink:
		e.state, e.target = linkState(header.Linkname), header.Linkname
	case tar.TypeLink:
		// A hard link becomes a copy, so it can lead nowhere but into the archive.
		var ok bool
		if e, ok = r.entries[path.Clean(header.Linkname)]; !ok {
			err = fmt.Errorf("%q is a hard link to %q, which is not in the archive", header.Name, header.Linkname)
		}
	case tar.TypeReg, tar.TypeGNUSparse:
		e.offset, e.size = r.size, header.Size
		e.state, err = copyState(r.contents, content, kindOf(e.perm))
		r.size += e.size
	default:
		e.kind = special
	}
	return e, err
}
