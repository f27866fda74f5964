package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fanloft/fanloft/ui/internal/bench/load"
)

// writeSession adds a session that ended n hours ago to a folder of Claude Code's.
func writeSession(claudeDir string, n, size int) {
	folder := fmt.Sprint("/home/user/project", n%20)
	path := filepath.Join(claudeDir, "projects", strings.ReplaceAll(folder, "/", "-"), load.SessionID(n)+".jsonl")
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	file, ended := must(os.Create(path)), time.Now().Add(-time.Duration(n)*time.Hour)
	defer file.Close()
	check(load.WriteSession(file, n, folder, ended.Add(-time.Hour), size))
	check(os.Chtimes(path, ended, ended))
}

// historyMaker returns a function that makes 1 GB of sessions the first time, and returns their folder.
func (b *bench) historyMaker() func() string {
	return sync.OnceValue(func() string {
		dir := filepath.Join(b.dir, "claude")
		for n := range b.sized(1000) {
			writeSession(dir, n+1, b.sized(1e6))
		}
		return dir
	})
}

// besideHistory makes a project whose user has that history, and no index of it yet.
func (b *bench) besideHistory(loads ...load.Load) *project {
	p := b.project(fanloft, loads...)
	check(os.Symlink(b.history(), p.path(".claude")))
	return p
}

func usageOfHistory(b *bench) []finding {
	var first, again, theirFirst, theirAgain []time.Duration
	var peak cost
	for range b.repeat {
		p := b.besideHistory()
		cold, warm := p.run(p.host[0], "usage", "--json"), p.run(p.host[0], "usage", "--json")
		first, again, peak.memory = append(first, cold.cpu), append(again, warm.wall), max(peak.memory, cold.memory)
		if b.ccusage != "" {
			cold, warm = p.run(b.ccusage, "daily", "--offline", "--json"), p.run(b.ccusage, "daily", "--offline", "--json")
			theirFirst, theirAgain = append(theirFirst, cold.cpu), append(theirAgain, warm.wall)
		}
		p.remove()
	}
	return []finding{
		fraction("CPU of `usage` over a 1 GB history, the first time", first, 2, 3, "ccusage", theirFirst),
		memory("Its memory", peak, 100),
		fraction("Wall time of the same again", again, 1, 10, "ccusage", theirAgain),
	}
}

// watchHistory has one of the sessions open, in a process that stands in for Claude Code.
func watchHistory(b *bench) []finding {
	agent := exec.CommandContext(b.ctx, "sleep", "3600")
	check(agent.Start())
	entry := filepath.Join(b.history(), "sessions", fmt.Sprint(agent.Process.Pid, ".json"))
	defer func() {
		_, _ = agent.Process.Kill(), agent.Wait()
		os.Remove(entry)
	}()
	check(os.MkdirAll(filepath.Dir(entry), 0o700))
	check(os.WriteFile(entry, fmt.Appendf(nil, `{"pid":%d,"sessionId":%q,"cwd":"/home/user/project1","status":"busy"}`, agent.Process.Pid, load.SessionID(1)), 0o600))

	var frames []time.Duration
	live := percentile(repeated(b.sized(11), func() time.Duration {
		p := b.besideHistory()
		defer p.remove()
		t := p.open(p.host[0], "watch")
		defer t.stop()
		frames = append(frames, t.see(anyFrame).Sub(t.started))
		return t.see(`1 (working|running)`).Sub(t.started)
	}), 50)
	return []finding{
		under("`watch` beside that history, with no index: the first frame", percentile(frames, 50), 100*time.Millisecond),
		under("Until it shows the live session", live, 300*time.Millisecond),
	}
}

func longSession(b *bench) []finding {
	var peak cost
	took := b.median(func() time.Duration {
		p := b.project(fanloft)
		defer p.remove()
		writeSession(p.path(".claude"), 1, b.sized(100e6))
		t := p.open(p.host[0], "watch", load.SessionID(1))
		shown := t.see(load.LastWords)
		peak.memory = max(peak.memory, t.stop().memory)
		return shown.Sub(t.started)
	})
	return []finding{under("Opening a 100 MB session, to the end of its stream", took, time.Second), memory("Its memory", peak, 100)}
}

func hookAlone(b *bench) []finding {
	p := b.project(fanloft)
	defer p.remove()
	samples := repeated(b.sized(21), func() time.Duration {
		cmd, started := p.command(p.host[0], "hook"), time.Now()
		cmd.Stdin = strings.NewReader(`{"hook_event_name":"PermissionRequest","session_id":"s","tool_name":"Bash","tool_input":{"command":"ls"}}`)
		if said := output(cmd); said != "" {
			fail("the hook did not pass in silence: %s", said)
		}
		return time.Since(started)
	})
	return []finding{under("The hook, with no screen open", percentile(samples, 50), 25*time.Millisecond)}
}
