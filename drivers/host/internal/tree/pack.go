package tree

import (
	"archive/tar"
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// Pack writes dir as an archive, without sockets, pipes and devices. For each
// folder that has a .git it asks gitFor what to send as that, if anything.
func Pack(w io.Writer, dir string, gitFor func(checkout string) string) (Manifest, error) {
	buffered := bufio.NewWriterSize(w, 1<<20)
	p := packer{archive: tar.NewWriter(buffered), gitFor: gitFor, gitDirs: gitDirs(dir)}
	manifest := Manifest{}
	if err := p.addFolder(dir, "", manifest); err != nil {
		return nil, err
	}
	if err := p.archive.Close(); err != nil {
		return nil, err
	}
	return manifest, buffered.Flush()
}

type packer struct {
	archive *tar.Writer
	gitFor  func(checkout string) string
	gitDirs []fs.FileInfo
	budget  budget
}

func (p *packer) addFolder(dir, prefix string, manifest Manifest) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		source, name := filepath.Join(dir, entry.Name()), path.Join(prefix, entry.Name())
		if !isGit(entry.Name()) {
			err = p.add(source, name, manifest)
		} else if git := p.gitFor(dir); git != "" {
			// It never comes back, so it stays out of the manifest.
			err = p.add(git, name, Manifest{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) add(source, name string, manifest Manifest) error {
	info, err := os.Lstat(source)
	// Files come and go, since the folder may be in use.
	if os.IsNotExist(err) || among(p.gitDirs, info) {
		return nil
	} else if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second), Format: tar.FormatGNU}
	switch kindOf(info.Mode()) {
	case folder:
		header.Typeflag, header.Mode = tar.TypeDir, header.Mode|0o700
		manifest[name] = state{kind: folder}
		if err := p.writeHeader(header); err != nil {
			return err
		}
		return p.addFolder(source, name, manifest)
	case symlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(source); err != nil {
			return err
		}
		manifest[name] = linkState(header.Linkname)
		return p.writeHeader(header)
	case file, executable:
		manifest[name], err = p.addFile(source, header, info)
	}
	return err
}

func (p *packer) addFile(source string, header *tar.Header, info fs.FileInfo) (state, error) {
	content, err := os.Open(source)
	if err != nil {
		return state{}, err
	}
	defer content.Close()
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	if err := p.writeHeader(header); err != nil {
		return state{}, err
	}
	rest := &io.LimitedReader{R: content, N: header.Size}
	s, err := copyState(p.archive, rest, kindOf(info.Mode()))
	if err == nil && rest.N > 0 {
		err = fmt.Errorf("%s shrank while it was being sent", source)
	}
	return s, err
}

func (p *packer) writeHeader(header *tar.Header) error {
	if err := p.budget.spend(header.Name, header.Size); err != nil {
		return err
	}
	return p.archive.WriteHeader(header)
}
