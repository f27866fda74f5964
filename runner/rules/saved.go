package rules

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/fanloft/fanloft/drivers/atomicfile"
)

// A savedLine is a line of a project's file. A comment or blank has no rule.
type savedLine struct {
	text string
	rule Rule
}

// Load returns the rules saved for the project in that folder. configDir is
// fanloft's own folder of settings.
func Load(configDir, project string) ([]Rule, error) {
	lines, err := readSaved(savedFile(configDir, project))
	var rules []Rule
	for _, line := range lines {
		if line.rule != (Rule{}) {
			rules = append(rules, line.rule)
		}
	}
	return rules, err
}

// SavedWarnings returns the warnings about the project's saved rules, each with
// its file and line. A file that cannot be read has none: [Load] reports it.
func SavedWarnings(configDir, project string) []string {
	file := savedFile(configDir, project)
	lines, _ := readSaved(file)
	var warnings []string
	for i, line := range lines {
		for _, warning := range line.rule.Warnings() {
			warnings = append(warnings, fmt.Sprintf("%s:%d: %s", file, i+1, warning))
		}
	}
	return warnings
}

// Save adds a rule to the project's, unless it is there.
func Save(configDir, project string, rule Rule) error {
	if err := rule.Check(); err != nil {
		return err
	}
	return rewriteSaved(savedFile(configDir, project), func(lines []savedLine) []savedLine {
		if len(lines) == 0 {
			lines = []savedLine{{text: "# fanloft's rules for " + strconv.Quote(canonical(project))}}
		}
		if slices.ContainsFunc(lines, func(line savedLine) bool { return line.rule == rule }) {
			return lines
		}
		return append(lines, savedLine{text: rule.String()})
	})
}

// Forget removes a rule from the project's, if it is there.
func Forget(configDir, project string, rule Rule) error {
	return rewriteSaved(savedFile(configDir, project), func(lines []savedLine) []savedLine {
		return slices.DeleteFunc(lines, func(line savedLine) bool { return line.rule == rule && rule != Rule{} })
	})
}

// canonical gives a project one name however it was reached.
func canonical(project string) string {
	if absolute, err := filepath.Abs(project); err == nil {
		project = absolute
	}
	if real, err := filepath.EvalSymlinks(project); err == nil {
		project = real
	}
	return project
}

func savedFile(configDir, project string) string {
	project = canonical(project)
	sum := sha256.Sum256([]byte(project))
	return filepath.Join(configDir, "rules", fmt.Sprintf("%.40s-%x.rules", filepath.Base(project), sum[:8]))
}

func readSaved(file string) ([]savedLine, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the saved rules: %w", err)
	}
	var lines []savedLine
	for text := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		line := savedLine{text: strings.TrimSpace(text)}
		if line.text != "" && line.text[0] != '#' {
			if line.rule, err = Parse(line.text); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file, len(lines)+1, err)
			}
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// rewriteSaved edits the file under a lock, so that two fanlofts keep each
// other's changes. Readers need none: the file is replaced whole.
func rewriteSaved(file string, edit func([]savedLine) []savedLine) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return fmt.Errorf("cannot save rules: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(filepath.Dir(file), ".lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("cannot save rules: %w", err)
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("cannot lock %s: %w", lock.Name(), err)
	}
	lines, err := readSaved(file)
	if err != nil {
		return err
	}
	var content strings.Builder
	for _, line := range edit(lines) {
		content.WriteString(line.text + "\n")
	}
	err = atomicfile.Fill(file, func(draft *os.File) error {
		_, err := draft.WriteString(content.String())
		return errors.Join(err, draft.Sync())
	})
	if err != nil {
		return fmt.Errorf("cannot save rules: %w", err)
	}
	return nil
}
