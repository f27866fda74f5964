package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// makeRunDir makes a folder that no other fanloft has. If runsDir will not
// take it, it goes among the temporary files and moved says why.
func makeRunDir(runsDir string, started time.Time) (id, dir string, moved error) {
	// Agents are told of folders in it, and they start elsewhere.
	runsDir, err := filepath.Abs(runsDir)
	if err == nil {
		err = os.MkdirAll(runsDir, 0o700)
	}
	for {
		id = started.Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
		dir = filepath.Join(runsDir, id)
		if err != nil {
			break
		}
		if err = os.Mkdir(dir, 0o700); err == nil {
			return id, dir, nil
		} else if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	if temporary, failed := os.MkdirTemp("", "fanloft-"+id+"-"); failed == nil {
		return id, temporary, fmt.Errorf("cannot write to the runs folder: %w; this run is kept in %s instead", err, temporary)
	}
	return id, dir, fmt.Errorf("cannot write to the runs folder: %w", err)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// folderName is unique by its numbers, and only a hint by the case's id.
func folderName(index int, id string, attempt int) string {
	hint := unsafeInName.ReplaceAllString(id, "-")
	name := fmt.Sprintf("%d-%s", index, strings.Trim(hint[:min(len(hint), 40)], "-"))
	if attempt > 1 {
		name += fmt.Sprintf(".%d", attempt)
	}
	return strings.TrimSuffix(name, "-")
}
