package demo

import (
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// The turns of the demo's conversation. The first needs nobody, and each ends
// by naming the keys to try next.

const (
	conversationPrompt = "Fix the cache race"

	raceTest  = "go test -race ./internal/cache"
	raceFound = `==================
WARNING: DATA RACE
Write at 0x00c0000a2330 by goroutine 8:
  courier/internal/cache.(*Cache).Put()
      internal/cache/cache.go:31 +0xb4
Previous read at 0x00c0000a2330 by goroutine 9:
  courier/internal/cache.(*Cache).Get()
      internal/cache/cache.go:25 +0x6c
==================
--- FAIL: TestConcurrent (0.00s)
    race detected during execution of test
FAIL	courier/internal/cache	0.012s`

	getBody = "\te, ok := c.entries[url]\n"
	putBody = "\tc.entries[url] = entry{body, time.Now()}\n"
	locking = "\tc.mu.Lock()\n\tdefer c.mu.Unlock()\n"
)

var lockSteps = []string{"Find the race", "Add a lock", "Test again", "Note it in the changelog"}

func findRace(a *actor) error {
	a.plan(0, lockSteps)
	a.read(cacheFile, "internal/cache/cache_test.go", "CHANGELOG.md")
	a.grep("c.entries", "internal/*/*.go")
	a.run(command{why: "Look for a race.", text: raceTest, takes: 1500 * time.Millisecond, output: raceFound, fails: true})
	a.plan(1, lockSteps)
	a.say("`Get` reads the map while `Put` writes it. I would guard it with one mutex:\n\n" +
		"```go\ntype Cache struct {\n\tmu      sync.Mutex // guards entries\n\tentries map[string]entry\n}\n```\n\n" +
		"Shall I go ahead? Press `m` to reply. My script takes any reply for a yes.")
	return nil
}

func lockCache(a *actor) error {
	for _, change := range []struct{ why, before, after string }{
		{"Add a mutex to guard the map.", "type Cache struct {\n", "type Cache struct {\n\tmu      sync.Mutex // guards entries\n"},
		{"Import its package.", `import "time"`, "import (\n\t\"sync\"\n\t\"time\"\n)"},
		{"Lock while reading.", getBody, locking + getBody},
		{"Lock while writing.", putBody, locking + putBody},
	} {
		if !a.edit(change.why, cacheFile, change.before, change.after) {
			a.say("The cache is **not safe yet**. Press `d` to see what has changed so far.")
			return nil
		}
	}
	a.plan(2, lockSteps)
	if !a.run(command{why: "Confirm the fix.", text: raceTest, takes: 1500 * time.Millisecond, output: "ok  \tcourier/internal/cache\t1.011s"}) {
		return nil
	}
	a.plan(3, lockSteps)
	if a.edit("Tell the users.", "CHANGELOG.md", "in memory.\n", "in memory.\n- The cache is safe for concurrent use.\n") {
		a.plan(len(lockSteps), lockSteps)
	}
	a.say("The race is gone.\n\nA message that starts with `/` lists my commands. Outside the message field, `d` reviews my changes.")
	return nil
}

func compact(a *actor) error {
	a.emit(&drivers.Activity{Text: "compacting the context"})
	a.pause(2 * time.Second)
	a.cached = systemPrompt
	a.emit(&drivers.Activity{})
	a.emit(&drivers.Notice{Text: "The context was compacted."})
	a.emit(&drivers.Context{Used: a.cached, Size: contextSize})
	return nil
}
