package demo

import (
	"errors"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// stories are keyed by the ids in demo.yaml. Their pauses stagger the prompts,
// so that the first is a plain command and the rest arrive a few at a time.
var stories = map[string]story{
	"fix-retry": fixRetry,
	"audit":     audit,
	"cache-ttl": cacheLifetime,
	"tidy":      tidy,
	"changelog": changelog,
}

const (
	retryFile = "internal/fetch/retry.go"
	cacheFile = "internal/cache/cache.go"

	brokenLoop = `	for try := 1; try < p.Attempts; try++ {
		if err = send(); err == nil {
			return nil
		}
		time.Sleep(wait)
		wait *= 2
	}
`
	fixedLoop = `	for try := 1; try <= p.Attempts; try++ {
		if err = send(); err == nil || try == p.Attempts {
			break
		}
		time.Sleep(wait)
		wait *= 2
	}
`
	testsFail = `--- FAIL: TestRetry (0.00s)
    retry_test.go:15: tried 2 times, want 3
FAIL
FAIL	courier/internal/fetch	0.004s
FAIL`
	testsPass = `ok  	courier/internal/cache	0.002s
ok  	courier/internal/fetch	0.003s`
)

func fixRetry(a *actor) error {
	steps := []string{"Find the cause", "Fix the loop", "Run the tests"}
	a.plan(0, steps)
	a.think("Either the loop or the test miscounts. The docs should say which, so I can look at both at once.")
	a.delegate(
		task{"explore", "Find out why TestRetry fails. Do not edit anything.", exploreRetry},
		task{"read-docs", "What do the docs promise about retries?", func(a *actor) string {
			a.grep("Attempts", "docs/*.md")
			a.read("docs/retries.md")
			return "`Attempts` counts **every** try, the first one included."
		}},
	)
	a.plan(1, steps)
	a.say("The test is right and the loop is wrong:\n\n- it makes **one try too few**\n- it sleeps after the last try, for nothing")
	if !a.edit("Make the last attempt, and do not wait after it.", retryFile, brokenLoop, fixedLoop) {
		a.say("`TestRetry` **still fails**. The cause is the `<` on line 15 of `retry.go`.")
		return nil
	}
	a.plan(2, steps)
	verdict := "I have not run the tests."
	if a.run(command{why: "Confirm the fix.", text: "go test ./...", takes: 2 * time.Second, output: testsPass}) {
		verdict = "All tests pass."
		a.plan(len(steps), steps)
	}
	a.say("## Fixed\n\n`Retry` now makes all of its attempts, and returns as soon as the last one fails. " + verdict)
	return nil
}

func exploreRetry(a *actor) string {
	a.grep("Retry(", "internal/*/*.go")
	a.read(retryFile)
	a.delegate(task{"run-tests", "Reproduce the failure, with nothing cached.", func(a *actor) string {
		a.read("internal/fetch/retry_test.go")
		if a.run(command{
			why: "Reproduce the failure from a clean cache.", text: "go clean -testcache && go test ./internal/fetch",
			takes: 2500 * time.Millisecond, output: testsFail, fails: true,
		}) {
			return "Reproduced: `Retry` tries **2** times where the test wants **3**."
		}
		return "I have not seen it fail. The test wants **3** tries."
	}})
	a.think("It counts from 1 and stops below Attempts. That is two tries for a policy of three.")
	return "An off-by-one in `retry.go:15`:\n\n```go\nfor try := 1; try < p.Attempts; try++ {\n```"
}

func audit(a *actor) error {
	a.think("Two packages and the docs, with nothing shared between them. One reviewer each.")
	a.grep("package ", "internal/*/*.go")
	a.delegate(task{"review", "Have each package reviewed, and collect the findings.", func(a *actor) string {
		a.pause(time.Second)
		a.delegate(
			task{"fetch", "Review internal/fetch.", reviewFetch},
			task{"cache", "Review internal/cache.", reviewCache},
			task{"docs", "Check the docs against the code.", reviewDocs},
		)
		return "Four findings, of which one should hold up the release."
	}})
	a.say(`## Findings

| Package | Finding | Severity |
|---|---|---|
| cache | The map has no lock | **high** |
| fetch | Retries cannot be cancelled | medium |
| cache | Nothing calls purge | low |
| docs | The cache has no page | low |

Fix the first before you release.`)
	return nil
}

// lint is what both reviewers ask for, word for word.
func lint(a *actor) {
	if !a.run(command{
		why: "Run the linter.", text: "staticcheck ./...", takes: 3 * time.Second,
		output: cacheFile + ":34:17: func (*Cache).purge is unused (U1000)", fails: true,
	}) {
		a.think("With no report from the linter, I go by what I read.")
	}
}

func reviewFetch(a *actor) string {
	a.read(retryFile)
	a.grep("context.", "internal/fetch/*.go")
	a.think("No context anywhere: a caller that gives up still waits out every backoff.")
	a.pause(4 * time.Second)
	lint(a)
	return "`Retry` takes no `context.Context`, so it cannot be cancelled."
}

func reviewCache(a *actor) string {
	a.read(cacheFile)
	a.delegate(task{"find-locks", "Does anything guard the cache's map?", func(a *actor) string {
		a.grep("sync.", "internal/*/*.go")
		a.grep("c.entries", "internal/*/*.go")
		a.pause(2 * time.Second)
		return "Nothing does. `Get` and `Put` use the map bare."
	}})
	lint(a)
	return "Two requests at once can **crash the process**: the map has no lock. Also, `purge` is dead code."
}

func reviewDocs(a *actor) string {
	a.read("docs/retries.md", "CHANGELOG.md")
	a.say("The page on retries matches `Policy`. Now for the cache.")
	a.pause(3 * time.Second)
	a.grep("cache", "docs/*.md")
	a.pause(3 * time.Second)
	return "The changelog announces a cache, but **no page** describes it."
}

func cacheLifetime(a *actor) error {
	a.grep("lifetime", "internal/*/*.go")
	a.read(cacheFile)
	a.think("Entries live for a year. How fresh they must be is a product decision, so I should ask.")
	a.pause(3 * time.Second)
	answer := a.ask("Lifetime", "How long may a cached response be served?",
		drivers.Choice{Label: "1 minute", Description: "Nearly live; saves only bursts"},
		drivers.Choice{Label: "15 minutes", Description: "A fair trade for most APIs"},
		drivers.Choice{Label: "1 day", Description: "Fewest requests; may be stale"},
	)
	inGo := map[string]string{"1 minute": "time.Minute", "15 minutes": "15 * time.Minute", "1 day": "24 * time.Hour"}
	if inGo[answer] == "" {
		a.say("That is none of the choices in my script, so I take the middle one.")
		answer = "15 minutes"
	}
	if a.edit("Shorten the lifetime.", cacheFile, "const lifetime = 365 * 24 * time.Hour\n", "const lifetime = "+inGo[answer]+"\n") {
		a.say("Cached responses now expire after **" + answer + "**.")
	}
	return nil
}

func tidy(a *actor) error {
	a.read("Makefile")
	a.think("The build writes to dist and the coverage run to tmp. I should make sure that no code reads from either.")
	a.pause(4 * time.Second)
	a.grep("dist/", "internal/*/*.go")
	a.grep("tmp/", "internal/*/*.go")
	a.pause(5 * time.Second)
	a.say("Only the `Makefile` mentions `dist` and `tmp`, and it can make both again.")
	if a.run(command{why: "Delete the build output.", text: "rm -rf dist tmp", takes: thinkingTime}) {
		a.say("`dist` and `tmp` are gone. Consider adding both to `.gitignore`.")
	}
	return nil
}

func changelog(a *actor) error {
	a.read("CHANGELOG.md")
	a.think("Only one entry under Unreleased. The merged pull requests should fill in the rest.")
	fetch := a.start("WebFetch", drivers.Action{Kind: drivers.Fetch, Text: "https://git.example.com/courier/pulls?state=merged"})
	a.pause(6 * time.Second)
	fetch.end("401 Unauthorized", true)
	return errors.New("GET git.example.com/courier/pulls: 401 Unauthorized: the token has expired\n" +
		"(this agent crashes on purpose, to show how a failure looks)")
}

// offScript answers a case that the user has added, or a message that no story expects.
func offScript(a *actor) error {
	a.say("I am a **scripted** agent, and have no script for this. For a real one, try:\n\n```sh\nfanloft new \"your task\"\n```")
	return nil
}
