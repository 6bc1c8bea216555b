// Where records go and what they carry: topics by record, partitioners, repartitions, headers, schemas and captured sinks.
import { deadLetter, defineSink, defineSource, rolling, topic, topology } from '@millrace/core'
import fc from 'fast-check'
import { jdbc } from 'millrace/jdbc'
import { s3 } from 'millrace/s3'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { batchSize, check, driving, events, inTwoRuns, upTo } from './property-rig.ts'
import { appOf, drive, rowsOf, sorted } from './rig.ts'

const placed = async (driver, name) => (await driver.read(name)).map(({ origin, value }) => [origin.partition, value])

describe('a topic by record', () => {
  test('gets each record once, in the partition that the partitioner gives, with its new headers and time', () =>
    check({ input: events(), batchSize, cut: upTo(45), rolls: fc.boolean() }, ({ input, batchSize, cut, rolls }) => {
      const app = topology('test')
      const stamped = app
        .stream<number>('in')
        .setHeaders((value) => ({ odd: value % 2 ? 'yes' : undefined }))
        .setTimestamp((value) => value * 1000)
      const sink = topic<number>((_, { key }) => `out-${key}`, {
        partitions: 3,
        partitioner: (value, _, count) => value % count,
      })
      if (rolls) stamped.window(rolling({ flushSize: 7 })).to(sink)
      else stamped.to(sink)
      return driving(app, { batchSize }, async (driver) => {
        await inTwoRuns(driver, input, cut)
        await driver.flush()
        for (const key of new Set(input.map(({ key }) => key))) {
          const values = input.filter((record) => record.key === key).map(({ value }) => value)
          const got = (await driver.read(`out-${key}`)).map(({ origin, value, timestamp, headers }) => [
            origin.partition,
            value,
            timestamp,
            headers.length,
          ])
          expect(got).toEqual(
            values.map((value) => [value % 3, value, value * 1000, value % 2]).sort((a, b) => a[0] - b[0]),
          )
        }
      })
    }))

  test('is created once when several tasks choose it at the same moment', async () => {
    const app = topology('test')
    app.stream('in').to(topic(() => 'shared'))
    const driver = await drive(app, { partitions: 3 })
    await driver.send(
      'in',
      [0, 1, 2].map((partition) => ({ value: partition, partition })),
    )
    expect(await placed(driver, 'shared')).toEqual([0, 1, 2].map((partition) => [partition, partition]))
  })

  test(`leaves a bad name or partition to the sink's onError`, async () => {
    const app = topology('test')
    const partitioner = (value) => (value === 'beyond' ? 1 : 0)
    app.stream<string>(/^in/).to(topic<string>((value) => value, { partitioner, onError: deadLetter('dead') }))
    const driver = await drive(app, { partitions: { in: 1 } })
    const bad = ['no spaces', null, 'test-checkpoints', 'in-again', 'beyond']
    await driver.send('in', [...bad.map((value) => ({ value: value ?? 7 })), { value: 'good' }])
    expect([await rowsOf(driver, 'good'), await rowsOf(driver, 'dead')]).toEqual([
      ['good'],
      bad.map((value) => value ?? 7),
    ])
  })
})

test('setHeaders replaces and removes headers by name', async () => {
  const app = topology('test')
  app
    .stream('in')
    .setHeaders(() => ({ a: 'new', b: undefined, d: null }))
    .to(topic('out'))
  const driver = await drive(app)
  await driver.send('in', [
    {
      value: 1,
      headers: [
        ['a', '1'],
        ['a', '2'],
        ['b', '3'],
        ['c', '4'],
      ],
    },
  ])
  expect((await driver.read('out'))[0].headers).toEqual([
    ['c', Buffer.from('4')],
    ['a', Buffer.from('new')],
    ['d', null],
  ])
})

test('a repartition keeps the order of each key, in as many partitions as were asked for', () =>
  check(
    { input: events(), batchSize, cut: upTo(45), partitions: upTo(6, 1) },
    ({ input, batchSize, cut, partitions }) => {
      const app = appOf((app) =>
        app
          .stream('in')
          .repartition('wide', { partitions })
          .scan('all', { initial: () => '', add: (all, value) => `${all} ${value}` }),
      )
      return driving(app, { batchSize }, async (driver) => {
        await inTwoRuns(driver, input, cut)
        const rows = input.map(({ key, timestamp }, index) => {
          const own = input.slice(0, index + 1).filter((other) => other.key === key)
          return { key, timestamp, value: own.map(({ value }) => ` ${value}`).join('') }
        })
        expect(sorted(await rowsOf(driver))).toEqual(sorted(rows))
        expect(driver.status().tasks).toHaveLength(1 + partitions)
      })
    },
  ))

test('a repartition spreads null keys', async () => {
  const app = topology('test')
  app.stream('in').repartition('wide', { partitions: 3 }).to(topic('out'))
  const driver = await drive(app)
  await driver.send(
    'in',
    [0, 1, 2, 3].map((value) => ({ value })),
  )
  expect(await placed(driver, 'out')).toEqual([
    [0, 0],
    [0, 3],
    [1, 1],
    [2, 2],
  ])
})

test('a stream that looks up a table of a custom source keeps its partitions', async () => {
  const keys = [...'abcdefgh']
  const names = defineSource('names', async function* ({ position }) {
    if (position === undefined)
      yield { records: keys.map((key) => ({ key, value: key.toUpperCase() })), position: 'end' }
  })
  const app = topology('test')
  const table = app.stream(names).toTable('names')
  app
    .stream('in')
    .join('named', table, { combine: (_, name) => name })
    .to(topic('out'))
  const driver = await drive(app, { partitions: 4 })
  await driver.write(
    'in',
    keys.map((key) => ({ key, value: 1, timestamp: 0 })),
  )
  await driver.idle()
  expect((await rowsOf(driver)).sort()).toEqual(keys.map((key) => key.toUpperCase()))
  expect(driver.status().tasks.filter(({ inputs }) => inputs.some(({ topic }) => topic === 'in'))).toHaveLength(4)
  expect(new Set((await placed(driver, 'out')).map(([partition]) => partition)).size).toBeGreaterThan(1)
})

test('validate checks values, and declares their schema to a sink, also behind state', async () => {
  const Line = z.object({ count: z.int() })
  const schemas = []
  const sink = defineSink('schemas', (task) => ({
    encode(record) {
      schemas.push([record.value, task.schemaOf(record)])
      return ''
    },
    write() {},
  }))
  const app = topology('test')
  app
    .stream('in', { onError: deadLetter('dead') })
    .map((count) => ({ count }))
    .validate(Line)
    .repartition('moved')
    .to(sink)
  const driver = await drive(app)
  await driver.send('in', [{ value: 1 }, { value: 1.5 }])
  expect(schemas).toEqual([[{ count: 1 }, { kind: 'standard', schema: Line }]])
  expect(await rowsOf(driver, 'dead')).toEqual([1.5])
})

test('the driver captures the batches of S3, SQL and custom sinks, and reaches none of them', async () => {
  const unreachable = () => {
    throw new Error('the real sink was opened')
  }
  const files = s3('file:/dev/null/lake', { name: 'lake' })
  const table = jdbc('jdbc:sqlite:/dev/null/shop.db', { table: 'orders' })
  const catalog = defineSink.withCommitter('catalog', unreachable, { commitInterval: '1m', committer: unreachable })
  const app = topology('test')
  const orders = app.stream('in')
  orders.window(rolling({ partitionDuration: '1h' })).to(files)
  orders.groupByKey().count('count').toStream().to(table)
  orders.to(catalog)
  const driver = await drive(app, { capture: true })
  const records = [5, 3_600_005].map((timestamp) => ({ key: 'a', value: { timestamp }, timestamp }))
  await driver.send('in', records)
  await driver.crash()
  await driver.flush()
  expect(driver.captured('lake').map(({ bucket, records }) => [bucket.start, records])).toEqual([
    [0, [records[0]]],
    [3_600_000, [records[1]]],
  ])
  expect(driver.captured(table).flatMap(({ records }) => records.map(({ value }) => value))).toEqual([1, 2])
  expect(driver.captured(catalog).flatMap(({ records }) => records)).toEqual(records)
  expect(() => driver.captured('lak')).toThrow('Did you mean "lake"?')
})
