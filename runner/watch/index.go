package watch

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"

	"github.com/fanloft/fanloft/drivers/atomicfile"
	"github.com/fanloft/fanloft/drivers/native"
)

// indexVersion must change whenever the same file would get another digest, or the
// same run another [runSpending].
const indexVersion = 7

// An entry is what the index knows of one file.
type entry struct {
	Path           string
	Size, Modified int64
	// Check is a sum of the last bytes that were scanned, by which a large file that
	// was rewritten is told from one that has grown.
	Check uint32
	native.Digest

	// thread is the one that the file has been put in, if any.
	thread *thread
	// listing is the number of the latest that had the file.
	listing int
}

// An index holds the digests of one agent's files. It is a cache: any fanloft may
// replace its file with its own, and one that cannot be read is made again.
type index struct {
	file    string
	entries map[string]*entry
	// unsaved is how many bytes were scanned since it was loaded or saved.
	unsaved int64
}

// cachePath returns that of a cache for something that has a long name.
func cachePath(cacheDir, kind, name string) string {
	if cacheDir == "" {
		return ""
	}
	return filepath.Join(cacheDir, "index", fmt.Sprintf("%s-%d-%.8x", kind, indexVersion, sha256.Sum256([]byte(name))))
}

func loadIndex(file string) *index {
	x := &index{file: file, entries: map[string]*entry{}}
	load(file, func(e *entry) { x.entries[e.Path] = e })
	return x
}

// smallFile is the size up to which a file that has changed is scanned afresh. Most
// never change, and their checks would cost more than that does.
const smallFile = 256 << 10

// matches reports whether a file has an entry, and is as it was when it was scanned.
func (e *entry) matches(file native.File) bool {
	return e != nil && e.Size == file.Size && e.Modified == file.Modified.UnixNano()
}

// scan brings the entry of a file up to date.
func (x *index) scan(agent native.Agent, file native.File) *entry {
	e := x.entries[file.Path]
	if e == nil {
		e = &entry{Path: file.Path}
		x.entries[file.Path] = e
	} else if e.Size <= smallFile || file.Size <= e.Size || e.Check != checkOf(e) {
		e.Digest, e.Size = native.Digest{}, 0
	}
	// A file that cannot be read stays out of date, and is tried again.
	if agent.Scan(file.Path, &e.Digest) == nil {
		x.unsaved += file.Size - e.Size
		e.Size, e.Modified = file.Size, file.Modified.UnixNano()
	}
	if e.Size > smallFile {
		e.Check = checkOf(e)
	}
	return e
}

func checkOf(e *entry) uint32 {
	const length = 256
	file, err := os.Open(e.Path)
	if err != nil {
		return 0
	}
	defer file.Close()
	var tail [length]byte
	n, _ := file.ReadAt(tail[:min(length, e.Offset)], max(e.Offset-length, 0))
	return crc32.ChecksumIEEE(tail[:n])
}

// save writes the index, unless what is new takes less time to scan again than
// the whole takes to write.
func (x *index) save() {
	const worthwhile = 100
	var total int64
	for _, e := range x.entries {
		total += e.Size
	}
	if x.unsaved > total/worthwhile {
		x.unsaved = 0
		save(x.file, maps.Values(x.entries))
	}
}

// load reads the values of a cache, or none if it is damaged.
func load[T any](path string, take func(*T)) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(bufio.NewReader(file))
	if err != nil {
		return
	}
	var values []*T
	for decoder := gob.NewDecoder(unpacked); err == nil; {
		value := new(T)
		if err = decoder.Decode(value); err == nil {
			values = append(values, value)
		}
	}
	if errors.Is(err, io.EOF) {
		for _, value := range values {
			take(value)
		}
	}
}

// save replaces a cache in one step. A failure only costs the next reader time.
func save[T any](path string, values iter.Seq[*T]) {
	if path == "" {
		return
	}
	_ = atomicfile.Fill(path, func(draft *os.File) (err error) {
		// It is not compressed. The format is only there for its checksum.
		packed, _ := gzip.NewWriterLevel(draft, gzip.NoCompression)
		encoder := gob.NewEncoder(packed)
		for value := range values {
			err = cmp.Or(err, encoder.Encode(value))
		}
		return cmp.Or(err, packed.Close())
	})
}
