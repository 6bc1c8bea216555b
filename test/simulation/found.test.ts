import { NO_HEADERS, planOf, silentLogger, sleep } from '@millrace/core'
import { DEFAULT_SETTINGS, memoryStorage, start } from '@millrace/runtime'
import { defineSink, topic, topology } from 'millrace'
import { expect, it } from 'vitest'
import { Random } from './random.ts'
import { committed } from './visible.ts'
import { START, World } from './world.ts'

// Faults that the simulation has found, each in a test of its own, since a seed means another run after any change.

function setUp(app, topics, world = new World(new Random(0), undefined)) {
  for (const name of topics) world.cluster.createTopic({ name })
  const log = world.cluster.connect()
  const host = { log, clock: world.clock, storage: memoryStorage(), scratch: undefined, logger: silentLogger }
  const identity = { instanceId: 'one', address: 'here', token: () => world.token() }
  const pipeline = start(planOf(app), { ...host, ...identity, settings: DEFAULT_SETTINGS, close: () => log.close() })
  /** The result ends its transaction. */
  function write(name, value, timestamp = 0) {
    const [place, transaction] = [{ topic: name, partition: 0 }, {}]
    const partition = world.cluster.partition(place)
    partition.append(
      transaction,
      { ...place, key: Buffer.from('k'), value: Buffer.from(value), timestamp, headers: NO_HEADERS },
      0,
    )
    return (commits) => partition.finish(transaction, commits)
  }
  return { world, log, pipeline, write }
}

it('resolves a flush only once no open transaction hides its output', async () => {
  const app = topology('shop')
  app.stream('in').to(topic('out'))
  const { world, pipeline, write } = setUp(app, ['in', 'out'])
  const warnings = []
  pipeline.events$.subscribe((event) => event.type === 'warning' && warnings.push(event.code))
  const end = write('out', '"open"')
  write('in', '1')(true)
  const seen = pipeline.flush().then(() => committed(world, 'out')[0].map(({ value }) => String(value)))
  await world.clock.advance(10_000)
  end(false)
  await world.clock.advance(2000)
  expect([await seen, warnings]).toEqual([['1'], ['MR_OPEN_TRANSACTION']])
})

it("holds a stream back for a table whose last fetch is older than the stream's", async () => {
  const app = topology('shop')
  app
    .stream('orders')
    .leftJoin('priced', app.table('prices'), { combine: (_, price) => price ?? 'none' })
    .to(topic('out'))
  const { world, log, write } = setUp(app, ['orders', 'prices', 'out'])
  const fetch = log.fetch.bind(log)
  log.fetch = async (from, options) => {
    const fetched = await fetch(from, options)
    if (from.topic === 'prices') await sleep(world.clock, 3000)
    return fetched
  }
  await world.clock.advance(1000)
  write('prices', '5', 1)(true)
  write('orders', '1', 2)(true)
  await world.clock.advance(10_000)
  expect(committed(world, 'out')[0].map(({ value }) => String(value))).toEqual(['5'])
})

it("fences a dead process's open transaction for a task that is wanted while others are being claimed", async () => {
  const app = topology('shop')
  app.stream('in').to(topic('out'))
  app.stream('other').to(defineSink('nowhere', () => ({ write() {} })))
  const { world, log, pipeline } = setUp(app, ['in', 'other'])
  await world.clock.advance(1000)
  const { owner } = JSON.parse(
    committed(world, 'shop-checkpoints')[0].findLast(({ key }) => String(key).startsWith('sink/')).value,
  )
  const dying = world.cluster.connect({ hook: (step) => (step === 'appended' ? new Promise(() => {}) : undefined) })
  const outbox = log.outbox()
  outbox.append('shop-checkpoints', 0, 'probe', null, 0, NO_HEADERS)
  await pipeline.abandon()
  void (await dying.claim(`shop/${owner}`)).commit({ outboxes: [outbox] })
  await world.clock.advance(1)

  const next = setUp(app, [], world)
  // The sinks' session is the second to open.
  const claim = next.log.claim.bind(next.log)
  let sessions = 0
  next.log.claim = async (id) => {
    if (id.includes('/session/') && ++sessions === 2) await sleep(world.clock, 50)
    return claim(id)
  }
  // Less than the transaction's timeout.
  for (let step = 0; step < 30; step++) await world.clock.advance(100)
  expect(next.pipeline.status().tasks.map(({ phase }) => phase)).toEqual(['running', 'running'])
})

it("does not trust word that a join's other side is idle, if that is older than the records in hand", async () => {
  const app = topology('shop')
  const right = app.stream('right').keyBy(() => 'k')
  app
    .stream('left')
    .leftJoin('pairs', right, { after: 10, grace: 0, combine: (a, b) => [a, b] })
    .to(topic('out'))
  const { world, log, write } = setUp(app, ['left', 'right', 'out'])
  const run = async (ms) => {
    for (let step = 0; step < ms; step += 50) await world.clock.advance(50)
  }
  const [recentEnds, fetch] = [log.recentEnds.bind(log), log.fetch.bind(log)]
  let isAsked = false
  // The first look at the quiet side is answered slowly. Both sides get records meanwhile.
  log.recentEnds = async (places) => {
    const ends = await recentEnds(places)
    if (isAsked || places.length > 1 || places[0].topic !== 'right' || world.clock.now() < START + 900) return ends
    isAsked = true
    write('right', '"partner"', 5)(true)
    write('left', '"first"', 0)(true)
    write('left', '"later"', 1000)(true)
    await sleep(world.clock, 300)
    return ends
  }
  log.fetch = async (from, options) => {
    const fetched = await fetch(from, options)
    if (from.topic === 'right' && fetched.records.length > 0) await sleep(world.clock, 800)
    return fetched
  }
  await run(5000)
  expect(committed(world, 'out')[0].map(({ value }) => JSON.parse(value))).toEqual([['first', 'partner']])
})
