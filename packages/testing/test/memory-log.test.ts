import { systemClock } from '@millrace/core'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { logConformance } from '../../../test/conformance/log.ts'
import { newTopic, outboxOf, readAll, readValues, recordingMember, write } from '../../../test/conformance/log-steps.ts'
import { truncationConformance } from '../../../test/conformance/log-truncation.ts'
import { FakeClock } from '../src/fake-clock.ts'
import { MemoryCluster } from '../src/memory-log-cluster.ts'

const shared = new MemoryCluster({ clock: systemClock })
logConformance('the in-memory log', () => shared.connect())

it('tells readers where a truncated partition diverges', () =>
  truncationConformance(
    () => shared.connect(),
    (partitions) => partitions.map((partition) => shared.truncate(partition, partition.offset)),
  ))

async function setUp(config = {}) {
  const clock = new FakeClock()
  const cluster = new MemoryCluster({ clock })
  const log = cluster.connect()
  return { clock, cluster, log, place: await newTopic(log, 1, config) }
}

describe('faults', () => {
  const failAt = (failing) => (step) => {
    if (step === failing) throw new Error('lost')
  }

  it.each([
    ['a claim', ({ log }) => log.claim('task')],
    ['its timeout', ({ clock }) => clock.advance(60_000)],
  ])('an open transaction holds readers back until %s aborts it', async (_, abort) => {
    const rig = await setUp()
    const { cluster, log, place } = rig
    const writer = await cluster.connect({ hook: failAt('ending') }).claim('task')
    await expect(write(log, place, ['open'], writer)).rejects.toMatchObject({ code: 'MR_COMMIT_UNKNOWN' })
    await write(log, place, ['later'])
    expect(await log.bounds([place])).toEqual([{ start: 0, stable: 0, end: 3 }])
    await abort(rig)
    expect(await log.bounds([place])).toEqual([{ start: 0, stable: 4, end: 4 }])
    expect(await readValues(log, place)).toEqual(['later'])
  })

  it('a commit whose answer is lost has happened', async () => {
    const { cluster, log, place } = await setUp()
    const writer = await cluster.connect({ hook: failAt('ended') }).claim('task')
    await expect(write(log, place, ['kept'], writer)).rejects.toMatchObject({ code: 'MR_COMMIT_UNKNOWN' })
    expect(await readValues(log, place)).toEqual(['kept'])
  })

  it('a writer that wakes after a takeover is fenced', async () => {
    const { cluster, log, place } = await setUp()
    const sleeper = cluster.connect()
    const writer = await sleeper.claim('task')
    sleeper.freeze()
    const commit = writer.commit({ outboxes: [outboxOf(log, place, ['zombie'])] })
    await log.claim('task')
    sleeper.resume()
    await expect(commit).rejects.toMatchObject({ code: 'MR_FENCED' })
  })

  it.each(['sever', 'freeze'])('a session runs out after %s, and the member joins again', async (cut) => {
    const { clock, cluster, log, place } = await setUp()
    const other = cluster.connect()
    const [a, b] = ['a', 'b'].map((name) => recordingMember(name, name, place.topic))
    log.join('group', a)
    await other.join('group', b).confirm()
    other[cut]()
    await clock.advance(9999)
    expect(a.latest()).toBe('a of a+b')
    await clock.advance(1)
    expect([a.latest(), b.latest()]).toEqual(['a of a', 'b of a+b'])
    other.resume()
    await clock.advance(0)
    expect([a.latest(), b.failures]).toEqual(['a of a+b', []])
  })
})

it('compacts to the last record of each key, and drops tombstones once they are old', async () => {
  const { clock, cluster, log, place } = await setUp({ 'cleanup.policy': 'compact', 'delete.retention.ms': '10' })
  const outbox = log.outbox()
  for (const [key, value] of Object.entries({ a: '1', b: '2' }).concat([
    ['a', '3'],
    ['b', null],
  ])) {
    outbox.append(place.topic, 0, key, value, 0, [])
  }
  await (await log.claim('task')).commit({ outboxes: [outbox] })
  const offsets = async () => (await readAll(log, place)).map(({ offset }) => offset)
  cluster.compact()
  expect(await offsets()).toEqual([2, 3])
  await clock.advance(10)
  cluster.compact()
  expect(await offsets()).toEqual([2])
})

it('a fake clock fires timers in order at their own times, whatever the wall clock does', async () => {
  const clock = new FakeClock({ now: 1000 })
  const fired = []
  const note = (name) => () => fired.push([name, clock.now()])
  clock.timer(20, note('second'))
  clock.timer(20, note('third'))
  clock.timer(15, note('cancelled'))()
  clock.timer(5, () => Promise.resolve().then(() => clock.timer(5, note('first'))))
  clock.jump(-500)
  expect(clock.nextTimer()).toBe(505)
  await clock.advance(30)
  expect(fired).toEqual([
    ['first', 510],
    ['second', 520],
    ['third', 520],
  ])
  expect([clock.now(), clock.nextTimer()]).toEqual([530, Infinity])
})

it('runs on its clock and microtasks alone, the same way every time', async () => {
  async function run() {
    const clock = new FakeClock({
      async yield() {
        for (let turn = 0; turn < 50; turn++) await undefined
      },
    })
    const cluster = new MemoryCluster({ clock })
    const place = { topic: 'events', partition: 0 }
    const trace = []
    cluster.createTopic({ name: 'events' })
    for (const name of ['a', 'b', 'c']) {
      const log = cluster.connect()
      const note = (what) => trace.push([clock.now(), name, what])
      log.join('group', { ...recordingMember(name, name, 'events'), assigned: note })
      log.fetch({ ...place, offset: 0 }, { maxBytes: 100, waitMs: 500 }).then(note)
      log.claim('task').then((writer) => write(log, place, [name], writer).then(note, ({ code }) => note(code)))
      if (name === 'b') clock.timer(100, () => log.freeze())
    }
    await clock.advance(20_000)
    return [trace, cluster.describe('events')]
  }
  const spies = [
    ...['setTimeout', 'setInterval', 'setImmediate'].map((name) => vi.spyOn(globalThis, name)),
    vi.spyOn(Date, 'now'),
    vi.spyOn(Math, 'random'),
  ]
  onTestFinished(() => vi.restoreAllMocks())
  const [first, second] = [await run(), await run()]
  expect(spies.map(({ mock }) => mock.calls.length)).toEqual([0, 0, 0, 0, 0])
  expect(second).toEqual(first)
  expect(first[0].at(-1)).toEqual([10_100, 'c', 'c of a+c'])
})
