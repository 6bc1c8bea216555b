import { memoryStorage } from '@millrace/runtime'
import { deadLetter, defineSink, rolling, topic, tumbling } from 'millrace'
import { describe, expect, it, vi } from 'vitest'
import { clusterRig } from './cluster-rig.ts'

const HOUR = 3_600_000
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 25 })
const sinkInto = (name, write) => defineSink(name, () => ({ write }))
const listInto = (rows, name = 'list') =>
  sinkInto(name, ({ records }) => rows.push(...records.map(({ value }) => value)))
const lagOf = ({ lag, sinks }) => ({ app: lag, ...Object.fromEntries(sinks.map((sink) => [sink.name, sink.lag])) })
const endOf = async (rig, topic, partition = 0) => (await rig.log.bounds([{ topic, partition }]))[0].end

async function pair(rig, build, options = {}) {
  const both = [await rig.launch(build, options), await rig.launch(build, { ...options, instanceId: 'two' })]
  await eventually(async () => {
    const { members, health } = await both[0].overview()
    expect([members.map(({ tasks }) => tasks.length > 0), health.state]).toEqual([[true, true], 'healthy'])
  })
  return both
}

describe('a pause', () => {
  it('holds in every process, and writes nothing by the clock, at a flush or at a stop', async () => {
    const rig = clusterRig({ in: 2 })
    const rows = []
    let due = Infinity
    const window = rolling({ triggers: [{ name: 'timer', at: () => (due === Infinity ? null : due) }] })
    const build = (app) => app.stream('in').window(window).to(listInto(rows))
    const [one, two] = await pair(rig, build)
    for (const partition of [0, 1]) await rig.write('in', [partition], { partition })
    await one.idle()

    await one.pause()
    expect(two.status().stages[0].paused).toBe(true)
    due = 0
    await expect(two.flush()).rejects.toThrow('MR_PAUSED')
    for (const partition of [0, 1]) await rig.write('in', [partition + 2], { partition })
    await Promise.all([one.stop(), two.stop()])

    const again = await rig.launch(build)
    await expect(again.flush()).rejects.toThrow('MR_PAUSED')
    expect(again.events.filter(({ code }) => code === 'MR_PAUSED')).toHaveLength(1)
    expect([rows, (await again.overview()).health.state]).toEqual([[], 'paused'])
    await again.resume({ sink: 'list' })
    await again.flush()
    expect(rows.sort()).toEqual([0, 1, 2, 3])
  })

  it('ends a batch at its next roll', async () => {
    const rig = clusterRig()
    const rows = []
    const write = ({ records }) => {
      if (rows.push(records[0].value) === 1) pipeline.pause()
    }
    const pipeline = await rig.launch((app) =>
      app
        .stream('in')
        .window(rolling({ flushSize: 1 }))
        .to(sinkInto('list', write)),
    )
    await rig.write('in', [1, 2, 3])
    await expect(pipeline.flush()).rejects.toThrow('MR_PAUSED')
    expect(rows).toEqual([1])
    await pipeline.resume()
    await pipeline.flush()
    expect(rows).toEqual([1, 2, 3])
  })
})

describe('lag', () => {
  it('counts a record once, however many sinks have yet to take it', async () => {
    const rig = clusterRig({ in: 1, other: 1 })
    const pipeline = await rig.launch((app) => {
      const input = app.stream('in')
      input.to(listInto([], 'a'))
      input.to(listInto([], 'b'))
      input.groupByKey().count('n').toStream().to(listInto([], 'fed'))
      app.stream('other').to(listInto([], 'apart'))
    })
    await pipeline.pause()
    await rig.write('in', [1, 2, 3, 4, 5])
    await rig.write('other', [1, 2])
    const [first, second] = [await endOf(rig, 'in'), await endOf(rig, 'other')]
    await eventually(async () => {
      const fed = await endOf(rig, 'app-fed-feed')
      expect(fed).toBeGreaterThan(0)
      const app = Math.max(first, fed) + second
      expect(lagOf(await pipeline.overview())).toEqual({ app, a: first, b: first, fed, apart: second })
    })
  })

  it('is that of the checkpoint for the tasks of a process that does not answer', async () => {
    const rig = clusterRig({ in: 2 })
    const build = (app) => app.stream('in').to(listInto([]))
    const [one, two] = await pair(rig, build)
    const [{ partition }] = two.status().tasks
    await rig.write('in', [0], { partition })
    await one.flush()
    expect((await one.overview()).sinks[0].written).toBe(1)
    // It stays in the group, and neither reads nor answers.
    vi.spyOn(two.host.log, 'fetch').mockImplementation(() => new Promise(() => {}))
    await rig.write('in', [1], { partition })
    await eventually(() => expect(two.status().stages[0].written).toBe(2))
    // The fetch that it had begun brings it one last question.
    await eventually(async () => expect((await one.overview()).sinks[0].written).toBe(2))
    await rig.write('in', [2, 3], { partition })
    const lag = (await endOf(rig, 'in', partition)) - two.status().tasks[0].inputs[0].committed
    await eventually(async () =>
      expect(await one.overview()).toMatchObject({
        lag,
        health: { state: 'unowned', cause: 'list (1 of 2 tasks): Its process, host-two, does not answer.' },
        sinks: [{ written: 2 }],
        members: [{ address: 'host-one' }, { address: 'host-two', process: null }],
      }),
    )
  })
})

describe('health', () => {
  it('stays `retrying` from a failed write until one gets through, and its errors are one problem', async () => {
    const rig = clusterRig()
    let tries = 0
    let isAway = true
    const write = () => {
      if (isAway) throw Object.assign(new Error(`away on try ${++tries}`), { retryable: true })
    }
    const pipeline = await rig.launch((app) => {
      app.stream('in').to(sinkInto('list', write))
      app.stream('in').to(topic('copy'))
    })
    await rig.write('in', [1, 2])
    await eventually(() => expect(tries).toBeGreaterThan(2))
    const { sinks, problems, lag } = await pipeline.overview()
    const since = pipeline.events.find(({ type }) => type === 'retrying').at
    expect(sinks.map(({ health }) => health)).toMatchObject([
      { state: 'retrying', since, cause: expect.stringContaining('away on try') },
      { state: 'healthy' },
    ])
    expect(lag).toBe(await endOf(rig, 'in'))
    expect(problems).toMatchObject([{ type: 'retrying', stage: 'list', code: 'MR_SINK', count: tries, firstAt: since }])
    isAway = false
    await pipeline.flush()
    expect(await pipeline.overview()).toMatchObject({ lag: 0, health: { state: 'healthy', cause: null } })
  })

  it('is `disconnected` while the log gives no offsets, and the last ones stand', async () => {
    const rig = clusterRig()
    const pipeline = await rig.launch((app) => app.stream('in').to(listInto([])))
    await pipeline.pause()
    await rig.write('in', [1, 2])
    const { lag } = await pipeline.overview()
    const away = vi.spyOn(pipeline.host.log, 'bounds').mockRejectedValue(new Error('No broker answers.'))
    const health = { state: 'disconnected', cause: expect.stringContaining('No broker answers.') }
    await eventually(async () => expect(await pipeline.overview()).toMatchObject({ lag, health }))
    away.mockRestore()
    await eventually(async () => expect((await pipeline.overview()).health.state).toBe('paused'))
  })

  it('is `restoring` while state is read back, and `rebuilding` while a new operator gets its history', async () => {
    const rig = clusterRig()
    const counts = (app) => app.stream('in').groupByKey().count('n')
    await rig.write('in', [1, 2])
    await rig.deploy(counts)
    const gates = []
    const gate = () => new Promise((resolve) => gates.push(resolve))
    const storage = memoryStorage()
    const restore = storage.restore.bind(storage)
    vi.spyOn(storage, 'restore').mockImplementationOnce((request) => gate().then(() => restore(request)))
    const edited = (app) => {
      counts(app)
      app
        .stream('in', { from: 'earliest' })
        .mapAsync((value) => (value === 1 ? gate().then(() => value) : value))
        .groupByKey()
        .count('again')
    }
    const pipeline = await rig.launch(edited, { storage })
    for (const state of ['restoring', 'rebuilding']) {
      await eventually(async () => expect([(await pipeline.overview()).health.state, gates.length]).toEqual([state, 1]))
      gates.pop()()
    }
    await pipeline.flush()
    expect((await pipeline.overview()).health.state).toBe('healthy')
  })

  it('gives the cause of a failure', async () => {
    const rig = clusterRig()
    const boom = () => {
      throw new Error('boom')
    }
    const pipeline = await rig.launch((app) => app.stream('in').map(boom).to(topic('out')))
    await rig.write('in', [1])
    await expect(pipeline.done).rejects.toThrow('boom')
    expect((await pipeline.overview()).health).toMatchObject({
      state: 'failed',
      cause: expect.stringContaining('boom'),
    })
  })
})

describe('event time', () => {
  const hourly = (app) =>
    app
      .stream('in')
      .groupBy(() => 'all')
      .window(tumbling('1h', { grace: '1m' }))
      .count('hourly')
      .to(topic('out'))

  it('names the partition that holds a window back, and when the window closes', async () => {
    const rig = clusterRig({ in: 2 })
    const pipeline = await rig.launch(hourly, { idleAfter: HOUR })
    await rig.write('in', [1], { partition: 0, timestamp: 3 * HOUR })
    await rig.write('in', [2], { partition: 1, timestamp: HOUR + 5 })
    const heldBy = { kind: 'slowest', topic: 'in', partition: 1, eventTime: HOUR + 5, lag: 0 }
    await eventually(async () =>
      expect((await pipeline.overview()).eventTime).toMatchObject([
        { name: 'hourly', watermark: HOUR + 5, closesAt: 2 * HOUR + 60_000, open: 1, heldBy },
      ]),
    )
  })

  it('says so when all input is quiet', async () => {
    const rig = clusterRig({ in: 2 })
    const pipeline = await rig.launch(hourly)
    await rig.write('in', [1], { timestamp: 7 })
    await pipeline.flush()
    expect((await pipeline.overview()).eventTime).toMatchObject([
      { watermark: 7, closesAt: HOUR + 60_000, heldBy: { kind: 'quiet', partition: 0, eventTime: 7 } },
    ])
  })
})

it("lists each process's standbys", async () => {
  const rig = clusterRig({ in: 2 })
  const [one, two] = await pair(rig, (app) => app.stream('in').groupByKey().count('n'), { standbyReplicas: 1 })
  const copiesOf = (other) => other.status().tasks.map(({ id }) => ({ id, warm: true }))
  await eventually(async () =>
    expect((await one.overview()).members.map(({ process }) => process.standbys)).toEqual([
      copiesOf(two),
      copiesOf(one),
    ]),
  )
})

it('shows a join that matches nothing, and its silent input', async () => {
  const rig = clusterRig({ in: 1, users: 1 })
  const pipeline = await rig.launch((app) =>
    app
      .stream('in')
      .join('named', app.table('users'), { combine: (a) => a })
      .to(topic('out')),
  )
  await rig.write('in', [1, 2, 3])
  await pipeline.flush()
  const { steps } = await pipeline.overview()
  const step = (label, kind) =>
    steps.find(
      ({ id }) => id === pipeline.outline().nodes.find((node) => node.label === label && node.kind === kind).id,
    )
  expect([step('in', 'topics'), step('users', 'topics'), step('named', 'state')]).toMatchObject([
    { emitted: 3 },
    { emitted: 0, lastAt: null },
    { received: 3, emitted: 0, counters: { unmatched: 3 } },
  ])
})

it('counts every dead letter in the topic, by cause and with its origin', async () => {
  const rig = clusterRig()
  const check = (value) => {
    throw new Error(value % 5 === 0 ? `no price in ${value}` : `order "${value}" is unknown`)
  }
  const build = (app) =>
    app
      .stream('in', { onError: deadLetter('dead') })
      .map(check)
      .to(topic('out'))
  await rig.write('in', [...Array(250).keys()])
  await rig.deploy(build)
  const pipeline = await rig.launch(build)
  expect((await pipeline.overview()).deadLetters).toMatchObject([
    { topic: 'dead', records: 250, complete: true, causes: [{ records: 200 }, { records: 50 }] },
  ])
  const letters = await pipeline.deadLetters('dead')
  expect(letters).toHaveLength(250)
  expect(letters[0]).toMatchObject({
    origin: { topic: 'in', partition: 0, offset: 249 },
    code: 'MR_CALLBACK',
    message: 'map threw: order "249" is unknown',
  })
})

describe('a sample', () => {
  it('comes from any process, before a commit, and leaves no value in the control topic', async () => {
    const rig = clusterRig({ in: 2 })
    const [one, two] = await pair(rig, (app) =>
      app
        .stream('in')
        .map((card) => ({ card }))
        .window(rolling({ flushSize: 1e6 }))
        .to(listInto([])),
    )
    const [{ partition }] = two.status().tasks
    const traffic = setInterval(() => void rig.write('in', ['4111-secret'], { partition, timestamp: 5 }), 20)
    const taken = await Promise.all(['in', 'list'].map((step) => one.sample(step, { limit: 2, timeout: '20s' })))
    clearInterval(traffic)
    const record = (value) => ({ key: '"k"', value, timestamp: 5, origin: expect.objectContaining({ partition }) })
    expect(taken).toEqual([Array(2).fill(record('"4111-secret"')), Array(2).fill(record('{"card":"4111-secret"}'))])
    expect(JSON.stringify(rig.values('app-control'))).not.toContain('secret')
  })

  it('shows the values of a table, and names the steps when there is no such one', async () => {
    const rig = clusterRig()
    const pipeline = await rig.launch((app) => app.table('in').toStream().to(topic('out')))
    const steps = pipeline.outline().nodes.map(({ id }) => id)
    const taking = Promise.all(steps.map((step) => pipeline.sample(step, { limit: 1 })))
    await rig.write('in', [{ a: 1 }])
    expect((await taking).map(([{ value }]) => value)).toEqual(steps.map(() => '{"a":1}'))
    await expect(pipeline.sample('ot')).rejects.toThrow(/^MR_NO_SUCH_STEP.* Name one of n0 \(in\)/)
  })
})

it('asks the log nothing until it is asked, and shares an answer', async () => {
  const rig = clusterRig()
  const pipeline = await rig.launch((app) => app.stream('in').to(topic('out')))
  await pipeline.idle()
  const bounds = vi.spyOn(pipeline.host.log, 'bounds')
  await Promise.all([pipeline.overview(), pipeline.overview(), pipeline.overview()])
  expect([bounds.mock.calls.length, rig.values('app-control')]).toEqual([1, []])
})
