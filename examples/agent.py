#!/usr/bin/env python3
"""An agent that asks before it runs a command. docs/protocol.md has the wire."""
import itertools, json, os, subprocess, sys

ids = map(str, itertools.count(1))

def send(type, **fields):
    print(json.dumps({"type": type, **fields}), flush=True)

def progress(kind, **payload):
    send("progress", id=next(ids), kind=kind, payload=payload)

def run(command):
    call = {"name": "shell", "toolUseId": next(ids), "input": {"command": command}}
    progress("tool-call", **call)
    send("interrupt", id=next(ids), kind="approve", request="The prompt asks for it.", context={"tool": call})
    reply = json.loads(sys.stdin.readline())
    if reply["type"] == "approve":
        command = reply.get("input", call["input"])["command"]  # the operator may have edited it
        ran = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
        text, failed = (ran.stdout + ran.stderr).decode(errors="replace"), ran.returncode != 0
    else:
        text, failed = "Denied. " + reply.get("reason", ""), True
    progress("tool-result", name="shell", toolUseId=call["toolUseId"], content=[], text=text, isError=failed)
    return text

send("ready", agentId="example")
progress("reasoning", text="I have no model, so I take the prompt for a shell command.")
progress("agent-message", text="The result:\n\n```\n" + run(os.environ["LUX_PROMPT"]).rstrip() + "\n```")
send("done")
