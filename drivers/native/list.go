package native

import (
	"time"

	"golang.org/x/sys/unix"
)

// List returns the regular files in a folder whose names are wanted, and the names
// that are not, in no order. It reports whether the folder could be opened.
//
// Listing is most of the time that a history takes once it is indexed, and package
// os would resolve the whole path again for each file.
func List(folder string, wanted func(name string) bool) (files []File, others []string, ok bool) {
	fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, false
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	var names []string
	for {
		n, err := unix.ReadDirent(fd, buffer[:])
		if err == nil && n > 0 {
			_, _, names = unix.ParseDirent(buffer[:n], -1, names)
		} else if err != unix.EINTR {
			break
		}
	}
	for _, name := range names {
		var info unix.Stat_t
		if !wanted(name) {
			others = append(others, name)
		} else if unix.Fstatat(fd, name, &info, 0) == nil && info.Mode&unix.S_IFMT == unix.S_IFREG {
			files = append(files, File{Path: folder + "/" + name, Size: info.Size, Modified: time.Unix(info.Mtim.Unix())})
		}
	}
	return files, others, true
}
