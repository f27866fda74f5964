# yaml-language-server: $schema=../docs/fanloft.schema.json
#
# Two real agents on the same task, each in a folder of its own:
#
#   fanloft doctor          says which agents are installed
#   fanloft run examples/side-by-side.yaml
#
# They use your own logins and spend real tokens. The check needs Python 3.

agents:
  sonnet: {driver: claude-code, model: sonnet}   # codex needs no entry

rules:
  - allow: {command: "python3 -m unittest *"}
  - allow: {tool: edit, path: slug.py}
  - deny: {tool: edit, path: test_slug.py, reason: "Fix the code, not the test."}

cases:
  - id: fix-slug
    agent: [sonnet, codex]  # makes fix-slug/sonnet and fix-slug/codex
    prompt: The tests fail. Fix slug.py, and run `python3 -m unittest` to confirm.
    timeout: 10m
    budget: {tokens: 1_000_000}
    # For a project of your own, drop `workspace` and `files` and set `cwd`.
    # Each agent then gets a git worktree of it.
    workspace: empty
    files:
      - to: slug.py
        content: |
          def slug(title):
              return title.lower().replace(" ", "-")
      - to: test_slug.py
        content: |
          import unittest
          from slug import slug

          class SlugTest(unittest.TestCase):
              def test_punctuation(self):
                  self.assertEqual(slug("  Hello,  world! "), "hello-world")

              def test_accents(self):
                  self.assertEqual(slug("Crème brûlée"), "creme-brulee")
    checks:
      - command: python3 -m unittest
