package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// SessionID is that of the session in [ClaudeHome].
const SessionID = "5e551011-de30-4c1a-9d52-7b0c6a1f2e84"

var (
	//go:embed all:_claude
	transcripts embed.FS
	// A transcript's times are seconds from its start.
	timeMark = regexp.MustCompile(`"@\d+"`)
)

// ClaudeHome fills a folder as Claude Code would, with one made-up session that
// waits for a message. It counts as open for as long as this process lives.
func ClaudeHome(dir string) error {
	write := func(name, content string) error {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(content), 0o600)
	}
	started := time.Now().Add(-3 * time.Minute)
	err := fs.WalkDir(transcripts, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, _ := transcripts.ReadFile(name) // it is embedded
		return write(strings.TrimPrefix(name, "_claude/"), timeMark.ReplaceAllStringFunc(string(content), func(mark string) string {
			seconds, _ := strconv.Atoi(strings.Trim(mark, `"@`))
			return strconv.Quote(started.Add(time.Duration(seconds) * time.Second).Format(time.RFC3339))
		}))
	})
	if err != nil {
		return err
	}
	return write("sessions/demo.json", fmt.Sprintf(`{"pid": %d, "sessionId": %q, "status": "idle"}`, os.Getpid(), SessionID))
}
