# The cases of `fanloft demo`. Each id names a story in stories.go.
defaults:
  agent: scripted
  cwd: courier
  workspace: copy
prices:
  demo-large: {input: 3, output: 15, cache_read: 0.3, cache_creation: 3.75}
  demo-small: {input: 1, output: 5, cache_read: 0.1, cache_creation: 1.25}
rules:
  - allow: {command: "go test *"}
cases:
  - id: fix-retry
    prompt: TestRetry fails on main. Find out why and fix it.
    checks:
      - {name: the last attempt is made, file: internal/fetch/retry.go, contains: try == p.Attempts}
      - {name: the test is unchanged, file: internal/fetch/retry_test.go, contains: tries != 3}
      - cost: {max: 1}
  - id: audit
    prompt: Review every package before the release. Change nothing.
  - id: cache-ttl
    prompt: Cached responses go stale. Give them a sensible lifetime.
    rules:
      - allow: {tool: edit, path: "internal/cache/**"}
  - id: tidy
    prompt: Clear out whatever the build has left behind.
  - id: changelog
    prompt: Draft the release notes for 0.4.0.
