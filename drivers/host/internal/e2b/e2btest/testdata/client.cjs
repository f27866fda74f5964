// Uses, through the official SDK, every call that fanloft makes of E2B.
const assert = require('node:assert/strict')
const { Sandbox, AuthenticationError } = require('e2b')

async function main() {
  await assert.rejects(Sandbox.create({ apiKey: 'e2b_' + 'f'.repeat(40) }), AuthenticationError)
  await assert.rejects(Sandbox.create('typo'), /not found/)

  const created = await Sandbox.create('agents', { timeoutMs: 60_000 })
  const { commands } = await Sandbox.connect(created.sandboxId, { timeoutMs: 120_000 })

  const result = await commands.run('echo "$TEMPLATE $WORD $PWD"; echo aside >&2', { envs: { WORD: 'é' }, cwd: '/' })
  assert.equal(result.exitCode, 0)
  assert.match(result.stdout, /agents é \/\n$/)
  assert.match(result.stderr, /aside\n$/)
  await assert.rejects(commands.run('exit 3'), { exitCode: 3 })
  await assert.rejects(commands.run('true', { cwd: '/no/such/folder' }), /no such file/)

  const cat = await commands.run('cat', { background: true, stdin: true })
  await commands.sendStdin(cat.pid, 'one\n')
  await commands.sendStdin(cat.pid, 'two\n')
  await commands.closeStdin(cat.pid)
  assert.match((await cat.wait()).stdout, /one\ntwo\n$/)

  const sleeper = await commands.run('exec sleep 600', { background: true })
  assert.equal(await commands.kill(sleeper.pid), true)
  await assert.rejects(sleeper.wait(), { exitCode: -1 })
  assert.equal(await commands.kill(sleeper.pid), false)

  assert.equal(await Sandbox.kill(created.sandboxId), true)
  assert.equal(await Sandbox.kill(created.sandboxId), false)
  await assert.rejects(commands.run('true'), /not found/)
  await assert.rejects(Sandbox.connect(created.sandboxId), /not found/)
  console.log('checked')
}

main()
