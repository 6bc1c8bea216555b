import { spawnSync } from 'node:child_process'
import { beforeAll, expect, it, onTestFinished } from 'vitest'
import { MEGABYTE, PATIENCE, readAll, recordingMember, valuesOf } from '../../../test/conformance/log-steps.ts'
import { startProcess, temporaryFolder } from '../../../test/servers/process.ts'
import { bundledScript } from '../../../test/support/script.ts'
import { FakeClock } from '../../testing/src/fake-clock.ts'
import { openLocalLog } from '../src/index.ts'

let script
beforeAll(async () => {
  script = await bundledScript(new URL('worker.ts', import.meta.url))
})

async function setUp(options = {}) {
  const folder = temporaryFolder('log')
  const log = await openLocalLog(folder, options)
  onTestFinished(() => log.close())
  await log.createTopics([{ name: 'left' }, { name: 'right' }])
  function start(role, ...args) {
    const worker = startProcess(process.execPath, [script, role, folder, ...args.map(String)])
    onTestFinished(() => worker.stop())
    return worker
  }
  return { folder, log, start }
}

const linesOf = (text) => text.split('\n').slice(0, -1)

/** Checks that both topics hold exactly the writer's whole steps, and gives their number. */
async function wholeSteps(log, name) {
  const steps = (await log.groupOffsets(name))[0]?.offset ?? 0
  const expected = Array.from({ length: steps * 3 }, (_, index) => `${Math.floor(index / 3)}.${index % 3}`)
  for (const topic of ['left', 'right']) {
    const records = await readAll(log, { topic, partition: 0 })
    expect(records.map(({ offset }) => offset)).toEqual([...records.keys()])
    expect(valuesOf(records.filter(({ key }) => String(key) === name)).map((value) => value.trim())).toEqual(expected)
  }
  return steps
}

it('wakes a fetch when another process commits, with no timer running', async () => {
  const { log, start } = await setUp({ clock: new FakeClock() })
  const fetched = log.fetch({ topic: 'right', partition: 0, offset: 0 }, { maxBytes: MEGABYTE, waitMs: 1 })
  start('visit', 'guest', 1)
  expect(valuesOf((await fetched).records).map((value) => value.trim())).toEqual(['0.0', '0.1', '0.2'])
})

it.each([
  ['beside a steady writer', true],
  ['with nobody holding it open', false],
])('loses nothing while processes open and close the log %s', async (_, steady) => {
  const { folder, log, start } = await setUp()
  await log.close()
  const resident = steady ? start('write', 'resident') : undefined
  const names = ['a', 'b', 'c']
  const exits = await Promise.all(names.map((name) => start('visit', name, 40).exited))
  expect(exits.map(({ code, stderr }) => [code, stderr])).toEqual(names.map(() => [0, '']))
  const acknowledged = linesOf((await resident?.stop())?.stdout ?? '')
  expect(acknowledged).toEqual([...acknowledged.keys()].map(String))
  const reader = await openLocalLog(folder)
  onTestFinished(() => reader.close())
  for (const name of names) expect(await wholeSteps(reader, name)).toBe(40)
  expect(await wholeSteps(reader, 'resident')).toBeGreaterThanOrEqual(acknowledged.length)
})

it('keeps every acknowledged commit, and no part of another, through kill -9', async () => {
  const { log, start } = await setUp()
  for (let round = 1; round <= 4; round++) {
    const writers = ['a', 'b'].map((name) => ({ name, worker: start('write', name, 3000) }))
    for (const { worker } of writers)
      await worker.until(() => linesOf(worker.stdout()).length >= round, { interval: 3 })
    const exits = await Promise.all(writers.map(({ worker }) => worker.stop()))
    for (const [index, { name }] of writers.entries()) {
      const acknowledged = Number(linesOf(exits[index].stdout).at(-1)) + 1
      expect([acknowledged, acknowledged + 1]).toContain(await wholeSteps(log, name))
    }
  }
})

it('fences a writer in another process', async () => {
  const { log, start } = await setUp()
  const worker = start('write', 'task')
  await worker.until(() => worker.stdout())
  await log.claim('task')
  const steps = await wholeSteps(log, 'task')
  expect(linesOf((await worker.exited).stdout).slice(-2)).toEqual([`${steps - 1}`, expect.stringMatching(/^MR_FENCED/)])
  expect(await wholeSteps(log, 'task')).toBe(steps)
})

it('says so when the file cannot grow, and keeps what it acknowledged', async () => {
  const { folder, log } = await setUp()
  const args = ['-c', 'ulimit -f 4000; exec "$@"', 'sh', process.execPath, script, 'write', folder, 'task', '20000']
  const lines = linesOf((await startProcess('sh', args).exited).stdout)
  expect(lines.pop()).toMatch(/^MR_LOG_DISK.*disk has room/)
  expect(lines.length).toBeGreaterThan(0)
  expect(await wholeSteps(log, 'task')).toBe(lines.length)
})

const AS_PROCESS_ONE = ['--user', '--map-root-user', '--pid', '--fork']

it.runIf(spawnSync('unshare', [...AS_PROCESS_ONE, 'true']).status === 0)(
  'refuses a second container with the same process id, and names that cause',
  async () => {
    const { folder, log } = await setUp()
    function inContainer(role, name, count) {
      const worker = startProcess('unshare', [...AS_PROCESS_ONE, process.execPath, script, role, folder, name, count])
      onTestFinished(() => worker.stop())
      return worker
    }
    const first = inContainer('join', 'first', '3600000')
    await first.until(() => first.stdout())
    const refused = await inContainer('visit', 'second', '1').exited
    expect(refused.stderr).toMatch(/MR_LOG_SHARED: .* another container, by a process that also has the id 1,/)
    expect([await wholeSteps(log, 'second'), await log.groupMembers('group')]).toEqual([0, ['first']])
    await first.stop()
    expect(await inContainer('visit', 'second', '1').exited).toMatchObject({ code: 0, stderr: '' })
    expect(await wholeSteps(log, 'second')).toBe(1)
  },
)

it('moves a group on at once when a member is killed', async () => {
  const { log, start } = await setUp()
  const member = recordingMember('here', 'here', 'left')
  log.join('group', member)
  const other = start('join', 'there', 3_600_000)
  await expect.poll(member.latest, PATIENCE).toBe('here of here+there')
  await other.stop()
  await expect.poll(member.latest, PATIENCE).toBe('here of here')
  expect(await log.groupMembers('group')).toEqual(['here'])
})
