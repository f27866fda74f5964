package journal

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// ErrLive reports that another process is writing the run.
var ErrLive = errors.New("it is still running")

// lock takes the journal's lock, which tells readers that the run is live, and
// dies with its holder. A reader that only tests it has it for an instant.
func lock(journal *os.File) error {
	const tries = 50
	for range tries {
		if err := syscall.Flock(int(journal.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil // a file system without locks is no reason to refuse
		}
		time.Sleep(2 * time.Millisecond)
	}
	return ErrLive
}

// Live reports whether a fanloft is still writing the run.
func (f *File) Live() bool {
	fd := int(f.journal.Fd())
	err := syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB)
	_ = syscall.Flock(fd, syscall.LOCK_UN)
	return errors.Is(err, syscall.EWOULDBLOCK)
}

// Lock keeps any engine from taking the run up, until Close.
func (f *File) Lock() error { return lock(f.journal) }

// Reopen goes on writing the stored run in dir, or fails with [ErrLive].
func Reopen(dir string) (*Writer, error) {
	stored, err := Open(dir) // which refuses a newer format
	if err != nil {
		return nil, err
	}
	stored.Close()
	journal, err := os.OpenFile(filepath.Join(dir, journalName), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	if err := lock(journal); err != nil {
		journal.Close()
		return nil, err
	}
	wire, err := os.OpenFile(filepath.Join(dir, wireName), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	return newWriter(reopened(journal, nil), reopened(wire, err)), nil
}

// reopened cuts off half a last line, which no reader has taken for a record.
func reopened(file *os.File, err error) *logFile {
	if err != nil {
		return newLogFile(nil, 0, err)
	}
	size, err := file.Seek(0, io.SeekEnd)
	for block := make([]byte, 4<<10); size > 0 && err == nil; {
		block = block[:min(int64(len(block)), size)]
		size -= int64(len(block))
		_, err = file.ReadAt(block, size)
		if last := bytes.LastIndexByte(block, '\n'); last >= 0 {
			size += int64(last) + 1
			break
		}
	}
	if err == nil {
		err = file.Truncate(size)
	}
	return newLogFile(file, size, err)
}
