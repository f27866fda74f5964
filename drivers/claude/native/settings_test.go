package native

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func homeWith(t *testing.T, settings string) Home {
	home := Home{t.TempDir()}
	if err := os.WriteFile(home.settings(), []byte(settings), 0o640); err != nil {
		t.Fatal(err)
	}
	return home
}

func save(t *testing.T) func(*Change, error) string {
	return func(change *Change, err error) string {
		t.Helper()
		if err := must[*Change](t)(change, err).Save(); err != nil {
			t.Fatal(err)
		}
		return string(must[[]byte](t)(os.ReadFile(change.Path)))
	}
}

func TestRemoveUndoesInstall(t *testing.T) {
	const theirs = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "'/bin/other' hook"}]}`
	program := filepath.Join(t.TempDir(), "it's $(mine)")
	if err := os.WriteFile(program, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, before := range []string{
		"{}\n",
		`{"z":1.0,"a":"\u00e9<"}`,
		"\ufeff{\r\n\t\"model\": \"opus\"\r\n}\r\n",
		"{\n    \"hooks\": {\n        \"Stop\": []\n    },\n    \"big\": 12345678901234567890\n}\n",
		`{"hooks": {"PermissionRequest": [` + theirs + `]}}`,
	} {
		home := homeWith(t, before)
		save(t)(home.InstallHook("/gone/fanloft"))
		if status := home.HookStatus(); !status.Limited || !strings.Contains(status.Text, "/gone/fanloft, which is no longer there") {
			t.Errorf("with a program that has moved: %+v", status)
		}
		installed := save(t)(home.InstallHook(program))
		if status := home.HookStatus(); status.Limited || strings.Contains(installed, "/gone") {
			t.Errorf("%+v in\n%s", status, installed)
		}
		if strings.Contains(before, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
			t.Errorf("the line ends are mixed in %q", installed)
		}
		if again := save(t)(home.InstallHook(program)); again != installed {
			t.Errorf("a second install made\n%s\nof\n%s", again, installed)
		}
		if after := save(t)(home.RemoveHook()); after != before {
			t.Errorf("got %q, want %q", after, before)
		}
	}
}

func TestRemoveKeepsAHookInTheSameGroup(t *testing.T) {
	home := homeWith(t, `{"hooks":{"PermissionRequest":[{"hooks":[{"command":"fanloft hook"},{"command":"theirs"}]}]}}`)
	if got, want := save(t)(home.RemoveHook()), `{"hooks":{"PermissionRequest":[{"hooks":[{"command":"theirs"}]}]}}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestInstallFillsWhatIsEmpty(t *testing.T) {
	for _, before := range []string{"", " \n", `{"hooks":null}`, `{"hooks":{"PermissionRequest":null}}`, `{"hooks":{"PermissionRequest":[]}}`} {
		home := homeWith(t, before)
		if after := save(t)(home.InstallHook("/bin/sh")); home.HookStatus().Limited {
			t.Errorf("%q became %s", before, after)
		}
	}
}

func TestSettingsThatCannotBeChanged(t *testing.T) {
	for settings, line := range map[string]string{
		"{\n\"a\": 1,\n}": ":2:", "[]": ":1:", "null": ":1:", "{\n\n\"hooks\": []}": ":3:", "{\"a\":1,\n\"a\":2}": ":2:",
	} {
		if _, err := homeWith(t, settings).InstallHook("/bin/sh"); err == nil || !strings.Contains(err.Error(), "settings.json"+line) {
			t.Errorf("%q: %v", settings, err)
		}
	}
}

func TestSaveKeepsALinkAndNoticesAnotherEdit(t *testing.T) {
	target, home := homeWith(t, "{}").settings(), Home{t.TempDir()}
	if err := os.Symlink(target, home.settings()); err != nil {
		t.Fatal(err)
	}
	stale := must[*Change](t)(home.InstallHook("/bin/ls"))
	save(t)(home.InstallHook("/bin/sh"))
	if info := must[os.FileInfo](t)(os.Stat(target)); info.Size() < 10 || info.Mode().Perm() != 0o640 {
		t.Errorf("the link's target has size %d and mode %v", info.Size(), info.Mode())
	}
	if stale.Save() == nil {
		t.Error("a change overwrote a later one")
	}
}
