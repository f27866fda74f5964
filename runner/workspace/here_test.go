package workspace

import (
	"testing"

	"github.com/fanloft/fanloft/runner/internal/runtest"
)

// stored returns all the file contents that the run's folder holds.
func stored(t *testing.T, info Info) string {
	t.Helper()
	return sh(t, info.Store, `git init -q --bare --object-format=`+map[int]string{40: "sha1", 64: "sha256"}[len(info.Base)]+` "$HOME/reader"; for objects in objects pending scratch; do
	test -d $objects || continue
	for hash in $(cd $objects; ls -d [0-9a-f][0-9a-f]/* 2>/dev/null | tr -d /); do
		GIT_DIR="$HOME/reader" GIT_OBJECT_DIRECTORY="$PWD/$objects" git cat-file blob $hash 2>/dev/null | head -c 20
	done
done | LC_ALL=C sort`)
}

func texts(t *testing.T, info Info, scope Scope) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, file := range diffOf(t, info, scope).Files {
		if all[file.Path] = file.Diff; len(file.Hunks) > 0 {
			all[file.Path] = file.Hunks[0].Text
		}
	}
	return all
}

func TestHereStoresOnlyWhatTheDiffNeeds(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			home, m := project(t, `git init -q --object-format=`+format+`; echo rc >.rc; git add .rc; git commit -qm dotfiles
mkdir -p .ssh src/other src/app; echo key >.ssh/id; echo history >.history; echo other >src/other/f; cd src/app
echo draft >draft; echo idle >idle; echo token | tee .env >.env2; chmod 600 .env*; head -c 9000000 /dev/zero | tee big >big2`)
			info := prepare(t, m, Here, home+"/src/app")
			runtest.Equal(t, "stored at the start", stored(t, info), "draft\nidle")

			sh(t, info.Dir, "echo more | tee -a draft .env big ../../.rc ../../.history >>../../.ssh/id; echo new >../../new; git add big2 .env2")
			want := map[string]string{
				"draft": " draft\n+more\n", "../../.rc": " rc\n+more\n", "../../new": "+new\n", ".env": noContents, "big": noContents, "../../.history": noContents,
			}
			runtest.Equal(t, "while it runs", texts(t, info, WholeCase), want)
			info = m.Finish(t.Context(), info)
			runtest.Equal(t, "closing", m.Close(), nil)
			runtest.Equal(t, "stored at the end", stored(t, info), "draft\ndraft\nmore\nmore\nnew\nrc")
			runtest.Equal(t, "afterwards", texts(t, info, WholeCase), want)

			// Another process continues the case.
			m = NewMaker(m.runDir)
			info = m.BeginTurn(t.Context(), info)
			sh(t, info.Dir, "echo woken >>idle")
			info = m.Finish(t.Context(), info)
			runtest.Equal(t, "closing", m.Close(), nil)
			want["idle"] = " idle\n+woken\n"
			runtest.Equal(t, "continued", texts(t, info, WholeCase), want)
			runtest.Equal(t, "the last turn", texts(t, info, LastTurn), map[string]string{"idle": want["idle"]})
		})
	}
}

func TestOverlappingReadersKeepEachOthersContents(t *testing.T) {
	for name, overlap := range map[string]func(*testing.T, *Maker, Info) (Info, func()){
		"another reader": func(_ *testing.T, _ *Maker, info Info) (Info, func()) { return info, info.holdScratch() },
		"an engine that continues the case": func(t *testing.T, m *Maker, info Info) (Info, func()) {
			return m.BeginTurn(t.Context(), info), func() { runtest.Equal(t, "closing", m.Close(), nil) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, m := project(t, "echo 1 >a"+commitAll)
			info := m.Finish(t.Context(), prepare(t, m, Here, dir))
			runtest.Equal(t, "closing", m.Close(), nil)
			sh(t, dir, "echo later >b")

			releaseFirst := info.holdScratch()
			_, err := info.snapshot(t.Context())
			runtest.Equal(t, "the first snapshot", err, nil)
			info, releaseSecond := overlap(t, NewMaker(m.runDir), info)
			now, err := info.snapshot(t.Context())
			runtest.Equal(t, "the second snapshot", err, nil)
			releaseFirst()

			lost, err := info.notKept(t.Context(), info.Base, now)
			runtest.Equal(t, "looking", err, nil)
			runtest.Equal(t, "lost contents", len(lost), 0)
			releaseSecond()
			runtest.Equal(t, "stored at the end", stored(t, info), "")
		})
	}
}

func BenchmarkBeginTurn(b *testing.B) {
	for _, kind := range []Kind{Here, Worktree, Copy} {
		b.Run(string(kind), func(b *testing.B) {
			dir, m := project(b, "for n in $(seq 5000); do echo $n >$n; done; touch -t 202001010000 *"+commitAll+"head -c 144000000 /dev/zero >../big")
			if kind == Here {
				sh(b, dir, "mv ../big .")
			}
			info := prepare(b, m, kind, dir)
			for b.Loop() {
				info = m.BeginTurn(b.Context(), info)
			}
		})
	}
}
