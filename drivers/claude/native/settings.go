package native

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fanloft/fanloft/drivers/atomicfile"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A Change is an edit to the user's settings that has not been saved yet. All that
// it does not add or remove stays byte for byte.
type Change struct {
	Path     string
	Old, New []byte
}

// hookTimeout is in seconds. Claude Code's own is ten minutes.
const hookTimeout = 86400

// hookCommand is one line for the shell, since a version that does not know
// "args" would start a bare fanloft, which runs the folder's case file.
func hookCommand(program string) string {
	command := "'" + strings.ReplaceAll(program, "'", `'\''`) + "' hook"
	if !ourCommand.MatchString(command) {
		command += " # fanloft"
	}
	return command
}

// ourCommand recognises the hook wherever its program is, and whatever its name.
var ourCommand = regexp.MustCompile(`^(?:'((?s:.*)/fanloft)' hook|(\S*\bfanloft) hook|'((?s:.*))' hook # fanloft)$`)

// programOf returns the program of a hook's entry, if the entry is ours.
func programOf(entry []byte) (program string, ours bool) {
	match := ourCommand.FindStringSubmatch(field(entry).member("command").String())
	if match == nil {
		return "", false
	}
	return strings.ReplaceAll(strings.Join(match[1:], ""), `'\''`, "'"), true
}

func (h Home) settings() string { return filepath.Join(h.Dir, "settings.json") }

// readSettings returns a change that changes nothing, and the file as a document.
func (h Home) readSettings() (*Change, document, error) {
	change := &Change{Path: h.settings()}
	var err error
	if change.Old, err = os.ReadFile(change.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	change.New = change.Old
	doc := document(change.Old)
	if len(bytes.TrimSpace(bytes.TrimPrefix(doc, []byte(byteOrderMark)))) == 0 {
		doc = document("{}\n")
	}
	var shape struct {
		Hooks struct {
			Groups []struct {
				Hooks []struct{} `json:"hooks"`
			} `json:"PermissionRequest"`
		} `json:"hooks"`
	}
	root := doc.root()
	if err := jsonx.DecodeStrict(doc.text(root), &shape); err != nil || doc[root.start] != '{' {
		return nil, nil, fmt.Errorf("%s:%d: these are not settings that fanloft can change: %s", change.Path, doc.lineOf(err), explain(err))
	}
	return change, doc, nil
}

func explain(err error) string {
	if err == nil {
		return "they are not a JSON object"
	}
	return jsonx.Explain(err)
}

// findHook returns the way from the root to our first entry, or nil.
func findHook(doc document) []span {
	root := doc.root()
	hooks, _ := doc.member(root, "hooks")
	groups, _ := doc.member(hooks, hookEvent)
	for _, group := range doc.items(groups) {
		list, _ := doc.member(group, "hooks")
		for _, entry := range doc.items(list) {
			if _, ours := programOf(doc.text(entry)); ours {
				return []span{root, hooks, groups, group, list, entry}
			}
		}
	}
	return nil
}

// withoutHook removes our entries, with whatever they leave empty.
func withoutHook(doc document) document {
	for way := findHook(doc); way != nil; way = findHook(doc) {
		const groupDepth = 3 // a group is empty without hooks, whatever else it has
		depth := len(way) - 1
		for depth > 1 && (len(doc.items(way[depth-1])) == 1 || depth-1 == groupDepth) {
			depth--
		}
		doc = doc.remove(way[depth-1], way[depth])
	}
	return doc
}

// InstallHook returns the change that makes program the hook, in place of any
// other fanloft.
func (h Home) InstallHook(program string) (*Change, error) {
	change, doc, err := h.readSettings()
	if err != nil {
		return nil, err
	}
	if way := findHook(doc); way != nil {
		if installed, _ := programOf(doc.text(way[len(way)-1])); installed == program {
			return change, nil
		}
	}
	doc = withoutHook(doc)
	group := fmt.Sprintf(`{"hooks":[{"type":"command","command":%s,"timeout":%d}]}`, jsonx.Encode(hookCommand(program)), hookTimeout)
	hooks, _ := doc.member(doc.root(), "hooks")
	if groups, _ := doc.member(hooks, hookEvent); doc.holds(groups, '[') {
		change.New = doc.add(groups, 3, "", group)
	} else if doc.holds(hooks, '{') {
		change.New = doc.add(hooks, 2, hookEvent, "["+group+"]")
	} else {
		change.New = doc.add(doc.root(), 1, "hooks", fmt.Sprintf(`{%q:[%s]}`, hookEvent, group))
	}
	return change, nil
}

// RemoveHook returns the change that undoes [Home.InstallHook].
func (h Home) RemoveHook() (*Change, error) {
	change, doc, err := h.readSettings()
	if err == nil && findHook(doc) != nil {
		change.New = withoutHook(doc)
	}
	return change, err
}

// HookStatus says whether prompts can be answered through the hook.
func (h Home) HookStatus() native.Finding {
	limited := func(format string, args ...any) native.Finding {
		return native.Finding{Limited: true, Text: fmt.Sprintf(format, args...)}
	}
	_, doc, err := h.readSettings()
	if err != nil {
		return limited("%v", err)
	}
	way := findHook(doc)
	if way == nil {
		return limited("the hook is not installed, so its prompts can be seen but not answered; run `fanloft hooks install`")
	}
	program, _ := programOf(doc.text(way[len(way)-1]))
	if _, err := exec.LookPath(program); err != nil {
		return limited("the hook runs %s, which is no longer there, so Claude Code asks by itself; run `fanloft hooks install`", program)
	}
	if field(doc.text(doc.root())).member("disableAllHooks").isTrue() {
		return limited("the hook is installed, but disableAllHooks in %s turns it off", h.settings())
	}
	return native.Finding{Text: fmt.Sprintf("the hook is installed in %s, and runs %s", h.settings(), program)}
}

// Save writes the change in one step, through any link and with the same
// permissions. It fails if the file is no longer as it was read.
func (c *Change) Save() error {
	path, mode := c.Path, fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	} else if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s is a link to a file that is not there", path)
	}
	if now, _ := os.ReadFile(path); !bytes.Equal(now, c.Old) {
		return fmt.Errorf("%s has changed meanwhile; try again", c.Path)
	}
	return atomicfile.Fill(path, func(draft *os.File) error {
		_, err := draft.Write(c.New)
		return errors.Join(err, draft.Chmod(mode), draft.Sync())
	})
}
