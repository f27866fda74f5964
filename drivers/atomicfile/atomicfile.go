// Package atomicfile replaces a file in one step, so that a reader finds either
// all of the old content or all of the new. A file and the folders that are made
// for it are private to the user. A link is replaced, not followed.
//
// It is shared by all of fanloft, and is not a stable API.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces the file at path. It does not wait for the disk.
func Write(path string, content []byte) error {
	return Fill(path, func(draft *os.File) error {
		_, err := draft.Write(content)
		return err
	})
}

// Fill replaces the file at path with a draft, unless fill fails. Besides writing
// to the draft, fill may change its mode or sync it.
func Fill(path string, fill func(draft *os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
