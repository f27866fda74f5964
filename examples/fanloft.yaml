# yaml-language-server: $schema=../docs/fanloft.schema.json
#
#   fanloft run examples/fanloft.yaml                     you answer, with y or n
#   fanloft run examples/fanloft.yaml --answerer approve  nobody is asked
#
# This needs Python 3 and no account. docs/case-file.md lists every key.

agents:
  example:
    driver: subprocess      # any program that speaks lux-jsonl
    command: ./agent.py     # relative to this file; it runs its prompt as a command

defaults:                   # for each case that does not say otherwise
  agent: example
  workspace: empty          # a new folder for each case, kept with the run
  idle_timeout: 1m          # the clock stops while a prompt waits for you

rules:                      # deny beats allow; what neither covers comes to you
  - allow: {command: "wc *"}
  - deny: {path: "**/.env", reason: Secrets stay closed.}

cases:
  - id: count               # allowed by a rule
    prompt: wc -w poem.txt
    files:
      - {to: poem.txt, content: "so much depends upon a passing test\n"}
    checks:
      - message: {contains: 7 poem.txt}

  - id: greet               # waits for you; its check fails if you deny it
    prompt: echo hello > greeting.txt
    checks:
      - {file: greeting.txt, contains: hello}

  - id: snoop               # denied by a rule, and told why
    prompt: cat .env
    checks:
      - message: {contains: Secrets stay closed}
