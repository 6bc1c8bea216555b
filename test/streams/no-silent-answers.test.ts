// With default settings a result is right, or the record goes to onError.
import { deadLetter, hopping, json, session, sliding, topic, topology, tumbling } from '@millrace/core'
import { describe, expect, test } from 'vitest'
import { clusterRig } from '../../packages/runtime/test/cluster-rig.ts'
import { appOf, backlog, counted, drive, pair, rowsOf, sendEach } from './rig.ts'

const at = (timestamp, key: string | null = 'a', value: unknown = timestamp) => ({ key, value, timestamp })
const counting = (windows, source = {}) =>
  appOf((app) => app.stream('in', source).groupByKey().window(windows).count('count'))
const brief = async (driver) => (await rowsOf(driver)).map(({ key, window, value }) => [key, window.start, value])
const values = async (driver) => (await rowsOf(driver)).map(({ value }) => value)
const header = (record, name) => String(new Map(record.headers).get(`millrace.${name}`))
const dead = { onError: deadLetter('dead') }

describe('a late record', () => {
  const input = [at(1000), at(25_000), at(3000)]

  test('stops an app that has no grace, and says how late it was and what to set', async () => {
    const driver = await drive(counting(tumbling('10s')))
    await expect(driver.send('in', input)).rejects.toThrow(
      /MR_LATE in\[0\]@2: the record is 22s behind event time, and "count" had closed .* grace: '22s'.* late: 'skip'/,
    )
  })

  test('follows onError when there is no grace', async () => {
    const driver = await drive(counting(tumbling('10s'), dead))
    await driver.send('in', input)
    expect((await driver.read('dead')).map((each) => [each.value, header(each, 'error.code')])).toEqual([
      [3000, 'MR_LATE'],
    ])
    expect(await brief(driver)).toEqual([['a', 0, 1]])
  })

  test.each([0, '5s'])('is kept in <app>-late under a grace of %s, also behind a repartition', async (grace) => {
    const app = appOf((app) =>
      app
        .stream('in')
        .groupBy(() => 'all')
        .window(tumbling('10s', { grace }))
        .count('count'),
    )
    const driver = await drive(app, { partitions: 3 })
    await sendEach(driver, input, { crash: true })
    const kept = await driver.read('test-late')
    expect(kept.map((each) => [each.value, each.timestamp, header(each, 'origin.topic')])).toEqual([[3000, 3000, 'in']])
    expect(await brief(driver)).toEqual([['all', 0, 1]])
  })

  test(`is dropped and counted only under late: 'skip'`, async () => {
    const driver = await drive(counting(tumbling('10s', { grace: '5s', late: 'skip' })))
    await driver.send('in', input)
    expect([counted(driver, 'late'), counted(driver, 'deadLettered')]).toEqual([1, 0])
    await expect(driver.read('test-late')).rejects.toThrow('MR_TOPIC_MISSING')
  })

  test.each([
    ['some of its hopping windows', hopping(10, 5), [at(6), at(11), at(7)]],
    ['some of its sliding windows', sliding(10), [at(20), at(25), at(23)]],
    ['a session that it would have continued', session(10), [at(0), at(12, 'b'), at(5)]],
  ])('is one that misses %s', async (_, windows, records) => {
    const driver = await drive(counting(windows))
    await expect(driver.send('in', records)).rejects.toThrow('MR_LATE in[0]@2')
  })

  test('is not one that is out of order within an open window or session', async () => {
    for (const windows of [tumbling(20), session(10)]) {
      const driver = await drive(counting(windows))
      await driver.send('in', [at(12, 'b'), at(5)])
      await driver.flush({ closeWindows: true })
      expect(await values(driver)).toEqual([1, 1])
    }
  })

  const joined = (options) =>
    appOf((app) =>
      app.stream('left').leftJoin('join', app.stream('right'), { before: 20, after: 5, combine: pair, ...options }),
    )
  const partnerTooLate = [
    { topic: 'left', ...at(10) },
    { topic: 'left', ...at(20, 'b') },
    { topic: 'right', ...at(12) },
  ]

  test('of a join is one whose partner has come out alone', async () => {
    await expect(sendEach(await drive(joined({})), partnerTooLate)).rejects.toThrow('MR_LATE right[0]@0')
  })

  test.each([
    [{ grace: 1 }, 'test-late'],
    [{ late: topic('tardy') }, 'tardy'],
  ])('of a join with %o is kept in %s', async (options, name) => {
    const driver = await drive(joined(options))
    await sendEach(driver, partnerTooLate)
    expect(await rowsOf(driver, name)).toEqual([12])
  })
})

describe('a key that can never match is an error', () => {
  const numbers = { key: json() }
  const byNumber = (app) => app.stream('left').keyBy((value) => value)
  const foreignKey = (value) => value
  const combine = pair

  test.each<[string, (app) => unknown, unknown]>([
    ['a table', (app) => byNumber(app).join('j', app.table('right'), { combine }), '1'],
    [
      'a global table',
      (app) => app.stream('left').leftJoin('j', app.globalTable('right'), { combine, foreignKey }),
      '1',
    ],
    ['a stream', (app) => byNumber(app).join('j', app.stream('right'), { combine, after: 5 }), '1'],
    ['a window', (app) => byNumber(app).join('j', app.stream('right'), { combine, window: tumbling(5) }), '1'],
    [
      'a foreign key',
      (app) => app.table('left').join('j', app.table('right'), { combine, foreignKey }).toStream(),
      '1',
    ],
    ['a table of numbers', (app) => app.stream('left').join('j', app.table('right', numbers), { combine }), 1],
    [
      'a global table of numbers',
      (app) => app.stream('left').join('j', app.globalTable('right', numbers), { combine }),
      1,
    ],
    [
      'a stream of numbers',
      (app) =>
        app.stream('left').join(
          'j',
          app
            .stream('right')
            .keyBy(() => 1)
            .keyBy(() => 1n),
          { combine, after: 5 },
        ),
      '1',
    ],
    ['two tables', (app) => app.table('left').join('j', app.table('right', numbers), { combine }).toStream(), 1],
    [
      'a foreign key into objects',
      (app) => app.table('left').join('j', app.table('right', numbers), { combine, foreignKey }).toStream(),
      { id: 1 },
    ],
  ])('with %s', async (_, build, key) => {
    const driver = await drive(appOf(build))
    const input = [
      { topic: 'right', key, value: 'row', timestamp: 1 },
      { topic: 'left', key: '1', value: 1, timestamp: 1 },
    ]
    await expect(sendEach(driver, input)).rejects.toThrow(/MR_KEY_TYPE .*"j" can never match this key/)
  })

  const regrouped = (app) => app.stream('right').keyBy((_, { key }) => key)
  test.each<[string, (app) => unknown]>([
    ['a table of a topic', (app) => byNumber(app).join('j', app.table('right', numbers), { combine })],
    ['a repartitioned table', (app) => byNumber(app).join('j', regrouped(app).toTable('t'), { combine })],
    ['a versioned table', (app) => byNumber(app).join('j', regrouped(app).toTable('t', { history: 5 }), { combine })],
    ['a stream', (app) => byNumber(app).join('j', app.stream('right', numbers), { combine, after: 5 })],
    [
      'a foreign key',
      (app) => app.table('left').join('j', regrouped(app).toTable('t'), { combine, foreignKey }).toStream(),
    ],
  ])('with %s, also in a partition where that is empty', async (_, build) => {
    for (const restarts of [false, true]) {
      const driver = await drive(appOf(build), { partitions: 5 })
      await driver.send('right', [{ key: 'a', value: 'row', timestamp: 1 }])
      if (restarts) {
        // Internal topics are trimmed meanwhile.
        await driver.advance('1m')
        await driver.crash()
      }
      await expect(driver.send('left', [{ key: 'k', value: 1, timestamp: 1 }])).rejects.toThrow(
        /MR_KEY_TYPE .* is text/,
      )
    }
  })

  test('but a number that no row has is only unmatched', async () => {
    const driver = await drive(
      appOf((app) =>
        byNumber(app)
          .leftJoin('j', app.table('right', numbers), { combine })
          .keyBy(() => 'k'),
      ),
    )
    await driver.send('right', [{ key: 1, value: 'one', timestamp: 0 }])
    await driver.send('left', [at(1), at(2)])
    expect(await values(driver)).toEqual([
      [1, 'one'],
      [2, null],
    ])
  })
})

test.each<[string, (app, left) => unknown]>([
  ['a table', (app, left) => left.leftJoin('j', app.table('right'), { combine: pair })],
  ['a global table', (app, left) => left.leftJoin('j', app.globalTable('right'), { combine: pair })],
  ['a stream', (app, left) => left.leftJoin('j', app.stream('right'), { combine: pair, after: 5 })],
  ['a window', (app, left) => left.outerJoin('j', app.stream('right'), { combine: pair, window: tumbling(5) })],
])('a leftJoin with %s keeps a record whose lookup key is null', async (_, join) => {
  const app = appOf((app) =>
    join(
      app,
      app.stream('left').keyBy((order) => order.customer),
    ),
  )
  const driver = await drive(app, { partitions: 3 })
  await driver.send('left', [at(1, 'o1', { customer: null }), at(1, 'o1', {})])
  await driver.flush({ closeWindows: true })
  expect(await values(driver)).toEqual([
    [{ customer: null }, null],
    [{}, null],
  ])
})

describe('a callback that changes a value in place', () => {
  const draining = {
    initial: () => 0,
    add(total, order, record) {
      const { cents } = order
      order.cents = record.value.cents = 0
      return total + cents
    },
  }

  test.each([
    ['hopping', hopping(10, 5), {}, [7, 7]],
    ['sliding', sliding(10), {}, [3, 7, 4]],
    ['merged sliding', sliding(10), { merge: (a, b) => a + b }, [3, 7, 4]],
  ])('does not affect another %s window', async (_, windows, more, totals) => {
    const app = appOf((app) =>
      app
        .stream('in')
        .groupByKey()
        .window(windows)
        .aggregate('sum', { ...draining, ...more }),
    )
    const driver = await drive(app)
    await driver.send('in', [at(21, 'a', { cents: 3 }), at(22, 'a', { cents: 4 })])
    await driver.flush({ closeWindows: true })
    expect(await values(driver)).toEqual(totals)
  })

  test('does not affect another branch', async () => {
    const app = appOf((app) => {
      const orders = app.stream('in')
      orders.map((order) => Object.assign(order, { card: '****' })).to(topic('masked'))
      return orders.map((order) => order.card)
    })
    const driver = await drive(app)
    await driver.send('in', [at(1, 'a', { card: '4111' })])
    expect([await values(driver), await rowsOf(driver, 'masked')]).toEqual([['4111'], [{ card: '****' }]])
  })
})

test('a second window keeps the results of one hopping window together', async () => {
  const app = appOf((app) =>
    app
      .stream('in')
      .groupByKey()
      .window(hopping('10s', '2s'))
      .count('per-key')
      .groupBy((_, { window }) => String(window.start))
      .window(tumbling('10s'))
      .count('keys')
      .filter((_, { key }) => key === '4000'),
  )
  const driver = await drive(app, { partitions: 2 })
  await backlog(driver, [at(5000, 'a'), at(13_000, 'b')])
  await driver.flush({ closeWindows: true })
  expect(await brief(driver)).toEqual([['4000', 10_000, 2]])
})

test('a record that is stamped hours ahead makes no punctual record late', async () => {
  const rig = clusterRig()
  const minute = Math.floor(Date.now() / 60_000) * 60_000 - 120_000
  await rig.write('in', [0], { timestamp: Date.now() + 5 * 3_600_000 })
  await rig.write('in', [1, 2, 3], { timestamp: minute })
  await rig.write('in', [4], { timestamp: minute + 60_000 })
  await rig.deploy((app) => app.stream('in').groupByKey().window(tumbling('1m')).count('count').to(topic('out')))
  expect(rig.values('out')).toEqual([3])
})

test('a timestamp in epoch seconds is an error that says so', async () => {
  const driver = await drive(counting(tumbling('1h'), { timestamp: (value) => value }))
  await expect(driver.send('in', [at(0, 'a', 1_700_000_000)])).rejects.toThrow(/MR_TIMESTAMP .* looks like seconds/)
})

test(`a record from before a table's first row sees the table as it was loaded`, async () => {
  const driver = await drive(appOf((app) => app.stream('left').join('j', app.table('right'), { combine: pair })))
  const today = driver.now
  await driver.write({ left: [at(1, 'a'), at(2, 'b')], right: [at(today, 'a', 'Ann'), at(today + 1, 'b', 'Bob')] })
  await driver.idle()
  expect(await values(driver)).toEqual([
    [1, 'Ann'],
    [2, 'Bob'],
  ])
})

test('the promise of a tap is awaited before the commit, and its rejection follows onError', async () => {
  const audited = []
  const app = topology('test')
  app
    .stream('in', dead)
    .tap(async (value) => {
      await new Promise((resolve) => setTimeout(resolve, 20))
      if (value === 2) throw new Error('the audit said 500')
      audited.push(value)
    })
    .to(topic('out'))
  const driver = await drive(app)
  await driver.send('in', [at(1), at(2), at(3)])
  expect([audited, await rowsOf(driver), await rowsOf(driver, 'dead')]).toEqual([[1, 3], [1, 3], [2]])
})
