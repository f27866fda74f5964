package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/host/internal/e2b/e2btest"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

func withSetup(t *testing.T, script string) host.Config {
	path := filepath.Join(t.TempDir(), "it's $(a) setup")
	expect.NoError(t, os.WriteFile(path, []byte(script), 0o600))
	return host.Config{Kind: host.E2B, SetupScript: path}
}

func TestSetupScriptRunsInTheWorkingFolder(t *testing.T) {
	const script = "#!/bin/sh\necho \"in $PWD\"\nprintf last >&2\n"
	for name, saved := range map[string]string{"plain": script, "from Windows": "\ufeff" + strings.ReplaceAll(script, "\n", "\r\n")} {
		t.Run(name, func(t *testing.T) {
			server := e2btest.New(t, e2btest.Options{})
			m, said := openNoting(t, withSetup(t, saved))
			home := server.Home(server.Sandboxes()[0])
			if want := "\nin " + home + "\nlast"; !strings.HasSuffix(said.String(), want) {
				t.Errorf("the notes are %q, want them to end in %q", said, want)
			}
			if left, err := os.ReadDir(m.Dir()); err != nil || len(left) > 0 || filepath.Dir(m.Dir()) != home {
				t.Errorf("%s holds %v, %v; want an empty folder in %s", m.Dir(), left, err, home)
			}
			expect.NoError(t, m.Close())
			if left := server.Sandboxes(); len(left) > 0 {
				t.Errorf("left running: %v", left)
			}
		})
	}
}

func TestAFailedSetupKillsOnlyOurOwnSandbox(t *testing.T) {
	server := e2btest.New(t, e2btest.Options{})
	open(t, host.Config{Kind: host.E2B})
	existing := server.Sandboxes()[0]
	for _, attach := range []string{"", existing} {
		config, said := withSetup(t, "echo no such package; exit 100"), &notes{}
		config.Sandbox = attach
		_, err := host.Open(t.Context(), config, localHost(), said.add)
		expect.Error(t, err, "failed: exit code 100")
		folders, _ := os.ReadDir(server.Home(existing))
		if live := server.Sandboxes(); len(live) != 1 || live[0] != existing || len(folders) != 1 || !strings.Contains(said.String(), "no such package") {
			t.Errorf("attached to %q: the sandboxes are %v, the folders %v and the notes %q", attach, live, folders, said)
		}
	}
}

func TestLosingASandbox(t *testing.T) {
	for want, lose := range map[string]func(*e2btest.Server){
		"broke":   (*e2btest.Server).Drop,
		"is gone": func(s *e2btest.Server) { s.Kill(s.Sandboxes()[0]) },
	} {
		t.Run(want, func(t *testing.T) {
			server := e2btest.New(t, e2btest.Options{})
			m := open(t, host.Config{Kind: host.E2B})
			p := startStubborn(t, m, "exec sleep 600")
			lose(server)
			expect.Error(t, p.Wait().Lost, want)
			eventually(t, "the tree is gone", func() bool { return residents(m.Dir()) == 0 })
			expect.NoError(t, m.Close())
		})
	}
}
