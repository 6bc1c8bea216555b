// Which row a stream's record finds in an ordinary table.
import { defineSource, json, topology } from '@millrace/core'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { batchSize, checkBriefly, driving, events, inTwoRuns, upTo } from './property-rig.ts'
import { appOf, backlog, drive, pair, rowsOf, show } from './rig.ts'

const at = (timestamp, key, value) => ({ key, value, timestamp })
const found = async (driver) => (await rowsOf(driver)).map(({ value }) => value).sort(([a], [b]) => a - b)
const rekeyed = (stream) => stream.keyBy((_, { key }) => key)
const joining = (streamOf, tableOf) =>
  appOf((app) => streamOf(app.stream('left')).leftJoin('j', tableOf(app), { combine: pair }))
const same = (stream) => stream
const ofTopic = (app, options = {}) => app.table('right', options)
const regrouped = (app, options = {}) => rekeyed(app.stream('right', { tombstones: true })).toTable('t', options)

const LAYOUTS = [
  ['both are partitioned alike', same, ofTopic, 2],
  ['the partition counts differ', same, ofTopic, 3],
  ['the stream is repartitioned', rekeyed, ofTopic, 2],
  ['the table is repartitioned', same, regrouped, 2],
  ['both are repartitioned', rekeyed, regrouped, 3],
] as const

describe.each(LAYOUTS)('where %s', (_, streamOf, tableOf, left) => {
  const partitions = { left, right: 2 }
  const ordered = events({ topics: ['left', 'right'], disorder: 0 }).map((all) =>
    [{ ...all[0], topic: 'right' }, ...all].map(({ topic, key, value, timestamp }, index) => ({
      ...at(timestamp + index, key, topic === 'right' && value % 5 === 0 ? null : value),
      topic,
    })),
  )

  test('a backlog sees each row as it was, also one that is deleted or expires later', () =>
    checkBriefly(
      { input: ordered, batchSize, cut: upTo(45), ttl: fc.constantFrom(undefined, 9) },
      ({ input, batchSize, cut, ttl }) =>
        driving(
          joining(streamOf, (app) => tableOf(app, { ttl })),
          { batchSize, partitions },
          async (driver) => {
            await inTwoRuns(driver, input, cut)
            const expected = input.flatMap(({ topic, key, value, timestamp }, index) => {
              const row = input.slice(0, index).findLast((each) => each.topic === 'right' && each.key === key)
              const isAlive = row && timestamp < row.timestamp + (ttl ?? Infinity)
              return topic === 'left' ? [[value, isAlive ? row.value : null]] : []
            })
            expect(await found(driver)).toEqual(expected)
          },
        ),
    ))

  test(`only a record from before the table's first row sees later rows`, async () => {
    const driver = await drive(joining(streamOf, tableOf), { partitions })
    // The keys are in different partitions.
    await driver.write({
      right: [at(10, 'a', 'a1'), at(20, 'a', 'a2'), at(30, 'd', 'd1')],
      left: [at(5, 'a', 1), at(6, 'd', 2), at(15, 'a', 3), at(16, 'd', 4), at(30, 'd', 5)],
    })
    await driver.idle()
    expect(await found(driver)).toEqual([
      [1, 'a2'],
      [2, 'd1'],
      [3, 'a1'],
      [4, null],
      [5, 'd1'],
    ])
  })

  test('a record that is written after a change sees it, whatever its timestamp', async () => {
    const driver = await drive(joining(streamOf, tableOf), { partitions })
    await driver.send('right', [at(10, 'a', 'a1'), at(20, 'a', 'a2')])
    await driver.send('left', [at(15, 'a', 1)])
    expect(await found(driver)).toEqual([[1, 'a2']])
  })
})

test('a total behind a repartition is looked up as it was', async () => {
  const app = appOf((app) =>
    rekeyed(app.stream('left')).join(
      'j',
      app
        .stream('right')
        .groupBy(() => 'a')
        .count('n'),
      { combine: pair },
    ),
  )
  const driver = await drive(app)
  await driver.write({
    right: [10, 20, 30].map((time) => at(time, 'x', 1)),
    left: [15, 25, 35].map((time) => at(time, 'a', time)),
  })
  await driver.idle()
  expect(await found(driver)).toEqual([
    [15, 1],
    [25, 2],
    [35, 3],
  ])
})

test(`each record in a custom source's batch sees the row of its own time`, async () => {
  const source = defineSource('feed', async function* ({ position, sleep }) {
    if (!position) yield { records: [at(15, 'a', 1), at(25, 'a', 2), at(35, 'a', 3)], position: 1, caughtUp: true }
    for (;;) {
      yield { records: [], position: 1, caughtUp: true }
      await sleep(60_000)
    }
  })
  const driver = await drive(
    appOf((app) =>
      app
        .table('rows')
        .toStream()
        .filter(() => false),
    ),
  )
  await driver.write({ rows: [10, 20, 30, 40].map((time) => at(time, 'a', time)) })
  await driver.crash(appOf((app) => app.stream(source).join('j', app.table('rows'), { combine: pair })))
  await driver.idle()
  expect(await found(driver)).toEqual([
    [1, 10],
    [2, 20],
    [3, 30],
  ])
})

test('a change is seen at once, though more rows expire than a batch can delete', async () => {
  const driver = await drive(
    joining(same, (app) => ofTopic(app, { ttl: 10 })),
    { batchSize: 2 },
  )
  await driver.send(
    'right',
    Array.from({ length: 100 }, (_, index) => at(0, `k${index}`, 'old')),
  )
  await backlog(driver, [
    { ...at(50, 'a', 'new'), topic: 'right' },
    { ...at(51, 'a', 1), topic: 'left' },
  ])
  await driver.idle()
  expect(await found(driver)).toEqual([[1, 'new']])
})

describe('a row that is looked up again', () => {
  class Tally {
    uses = 0
  }
  async function usesOf(decode) {
    const app = topology('test')
    const rows = app.table('right', { value: { ...json(), decodeRange: undefined, decode } })
    show(app.stream('left').join('j', rows, { combine: (_, row) => ++row.tally.uses }))
    const driver = await drive(app)
    await driver.send('right', [at(0, 'a', 0)])
    await driver.send('left', Array(20).fill(at(1, 'a', 0)))
    return new Set((await rowsOf(driver)).map(({ value }) => value))
  }

  test('is not decoded again, and shows nothing of what a callback did to it', async () => {
    let decoded = 0
    expect(await usesOf(() => ({ tally: { uses: 0 }, decoded: decoded++ }))).toEqual(new Set([1]))
    // To find the table's start, as it is read, and for all lookups.
    expect(decoded).toBe(3)
  })

  test('is decoded again if it cannot be copied', async () => {
    expect(await usesOf(() => ({ tally: new Tally() }))).toEqual(new Set([1]))
  })
})
