package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// standardOutput is the name of a report's file that stands for stdout.
const standardOutput = "-"

// checkReportPath finds out before a run, rather than after it, that its
// report has nowhere to go. It makes the file's folder.
func checkReportPath(file string) error {
	if file == "" || file == standardOutput {
		return nil
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return usageErrorf("--junit needs a file, and %s is a folder", file)
	} else if err == nil {
		return nil
	}
	if err := checkWritable(filepath.Dir(file), 0o777); err != nil {
		return usageErrorf("cannot write the report %s: %w", file, err)
	}
	return nil
}

func checkWritable(dir string, mode os.FileMode) error {
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".fanloft-")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func writeReport(file string, write func(io.Writer) error) error {
	if file == standardOutput {
		return write(os.Stdout)
	}
	var whole bytes.Buffer
	if err := write(&whole); err != nil {
		return err
	}
	if err := os.WriteFile(file, whole.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}
