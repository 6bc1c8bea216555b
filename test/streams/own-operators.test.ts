// Operators with named inputs, side outputs and new keys, reusable pieces, and trace context.
import { deadLetter, defineOperator, sideOutput, topic, topology, tumbling } from '@millrace/core'
import { trace } from '@opentelemetry/api'
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node'
import { expect, test } from 'vitest'
import { batchSize, check, driving, events, inTwoRuns, upTo } from './property-rig.ts'
import { appOf, drive, pair, rowsOf, sendEach, show, sorted } from './rig.ts'

const INPUTS = ['left', 'right', 'third']
const distinctTimes = events({ topics: INPUTS, disorder: 0 }).map((all) =>
  all.map(({ topic, key, value, timestamp }, index) => ({ topic, key, value, timestamp: timestamp + index })),
)

test('named inputs and timers are taken in timestamp order, whatever the partitions', () =>
  check({ input: distinctTimes, batchSize, cut: upTo(45) }, ({ input, batchSize, cut }) => {
    const echoes = sideOutput('echoes')
    const journal = defineOperator.withInputs(
      'journal',
      (context) => {
        const seen = context.store<number>('seen')
        const echo = context.timer('echo', 'event', () => context.emitTo(echoes, seen.get()))
        const note = (name) => (value, record) => {
          seen.set((seen.get() ?? 0) + 1)
          context.emit([name, value, seen.get(), context.eventTime >= record.timestamp], { key: name })
          echo.set(record.timestamp + 4)
        }
        return Object.fromEntries(INPUTS.map((name) => [name, note(name)]))
      },
      { outputs: [echoes], rekeys: true },
    )
    const app = topology('test')
    const entries = app.process(journal, Object.fromEntries(INPUTS.map((name) => [name, app.stream(name)])))
    show(entries)
    show(entries.sideOutput(echoes), 'echoes')
    const counts = entries.groupByKey().count('counts')

    return driving(app, { batchSize, partitions: { left: 2, right: 3, third: 4 } }, async (driver) => {
      await inTwoRuns(driver, input, cut)
      await driver.flush({ closeWindows: true })
      const before = (key, time) => input.filter((other) => other.key === key && other.timestamp < time).length
      const rows = input.map(({ topic, key, value, timestamp }) => ({
        key: topic,
        value: [topic, value, before(key, timestamp) + 1, true],
        timestamp,
      }))
      const echoed = input.map(({ key, timestamp }) => ({
        key,
        value: before(key, timestamp + 4),
        timestamp: timestamp + 4,
      }))
      expect(sorted(await rowsOf(driver))).toEqual(sorted(rows))
      expect(sorted(await rowsOf(driver, 'echoes'))).toEqual(sorted(echoed))
      for (const name of INPUTS)
        expect((await driver.store(counts).get(name)) ?? 0).toBe(rows.filter(({ key }) => key === name).length)
    })
  }))

test.each<[(context) => void, string]>([
  [(context) => context.emit(1, { key: 'b' }), 'rekeys: true'],
  [(context) => context.emitTo(sideOutput('odd'), 1), 'List that in its option outputs'],
])('an operator must declare what it emits, case %#', async (handle, reason) => {
  const driver = await drive(
    appOf((app) => app.stream('in').pipe(defineOperator('own', (context) => () => handle(context)))),
  )
  await expect(driver.send('in', [{ key: 'a', value: 1 }])).rejects.toThrow(reason)
})

test('an input with no handler refuses the start', async () => {
  const half = defineOperator.withInputs('half', () => ({ left() {} }))
  const app = appOf((app) => app.process(half, { left: app.stream('left'), rihgt: app.stream('right') }))
  await expect(drive(app).then((driver) => driver.idle())).rejects.toThrow('the handler "rihgt"')
})

test('an operator can hand a record to onError', async () => {
  const picky = defineOperator<number>(
    'picky',
    (context) => (value) => (value < 0 ? context.reject('it is negative') : context.emit(value)),
  )
  const driver = await drive(appOf((app) => app.stream('in', { onError: deadLetter('dead') }).pipe(picky)))
  await driver.send(
    'in',
    [1, -1, 2].map((value) => ({ key: 'a', value })),
  )
  expect([(await rowsOf(driver)).map(({ value }) => value), await rowsOf(driver, 'dead')]).toEqual([[1, 2], [-1]])
})

test('a piece that is applied twice has state of its own under each name', async () => {
  const counting = (stream) => stream.apply('inner', (same) => same.groupByKey().count('count')).toStream()
  const driver = await drive(
    appOf((app) => app.stream('web').apply('web', counting).merge(app.stream('shop').apply('shop', counting))),
  )
  await sendEach(
    driver,
    ['web', 'web', 'shop'].map((topic) => ({ topic, key: 'a', value: 1 })),
    { crash: true },
  )
  expect([await driver.store('web.inner.count').get('a'), await driver.store('shop.inner.count').get('a')]).toEqual([
    2, 1,
  ])
})

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736'
const traceparent = `00-${TRACE}-00f067aa0ba902b7-01`
const traced = {
  key: 'a',
  value: 1,
  timestamp: 5,
  headers: [
    ['traceparent', traceparent],
    ['tracestate', 'x=1'],
  ] as const,
}
const delayed = defineOperator('delayed', (context) => {
  const timer = context.timer('later', 'event', () => context.emit(1))
  return () => timer.set(9)
})
const combine = pair

test.each<[string, (stream, app) => unknown, boolean]>([
  [
    'a repartition and a count',
    (stream) =>
      stream
        .groupBy(() => 'b')
        .count('n')
        .toStream(),
    true,
  ],
  [
    'updates of a window',
    (stream) =>
      stream
        .groupByKey()
        .window(tumbling(9, { emit: 'updates' }))
        .count('n'),
    true,
  ],
  ['a timer that it set', (stream) => stream.pipe(delayed), true],
  ['a throttle', (stream) => stream.throttle('calm', '1s'), true],
  ['a lookup', (stream, app) => stream.leftJoin('j', app.table('t', { history: 9 }), { combine }), true],
  ['a wait for a partner', (stream, app) => stream.leftJoin('j', app.stream('t'), { combine, after: 1 }), true],
  [
    'a join of tables',
    (stream, app) => stream.toTable('s').leftJoin('j', app.table('t'), { combine }).toStream(),
    true,
  ],
  [
    'a join by foreign key',
    (stream, app) => stream.toTable('s').leftJoin('j', app.table('t'), { combine, foreignKey: String }).toStream(),
    true,
  ],
  [`a table's totals`, (stream) => stream.toTable('s').groupBy(String).count('n').toStream(), true],
  [`a window's final result`, (stream) => stream.groupByKey().window(tumbling(9)).count('n'), false],
])('the trace context after %s is kept only if there is one cause', async (_, build, isKept) => {
  const driver = await drive(
    appOf((app) => build(app.stream('in'), app)),
    { partitions: 2 },
  )
  await driver.send('in', [traced])
  await driver.flush({ closeWindows: true })
  const headers = (await driver.read('out')).map(({ headers }) =>
    headers.filter(([name]) => name.startsWith('trace')).map(([name, bytes]) => [name, String(bytes)]),
  )
  expect(headers).toEqual([isKept ? traced.headers : []])
})

test(`a span that starts inside mapAsync continues its record's trace`, async () => {
  new NodeTracerProvider().register()
  const app = topology('test')
  app
    .stream('in')
    .mapAsync(
      async () => {
        await new Promise((resolve) => setTimeout(resolve, 1))
        return trace.getTracer('test').startSpan('call').spanContext().traceId === TRACE
      },
      { concurrency: 1 },
    )
    .to(topic('out'))
  const driver = await drive(app)
  await driver.send('in', [traced, { key: 'b', value: 2 }, traced])
  expect(await rowsOf(driver)).toEqual([true, false, true])
})
